/*
 * translation.h
 *	  Turn the coordinator's tuples into those of a node.
 *
 * The two must have the same types, but may give them other OIDs.  Those stand
 * in an enum's values and in an array's header, and are replaced.
 */
#ifndef BULKFILL_TRANSLATION_H
#define BULKFILL_TRANSLATION_H

#include "base/vector.h"
#include "loader/run/method.h"
#include "pagebuild/heap/tuple.h"

/* What one OID of the coordinator's is on the node. */
typedef struct OidPair
{
	Oid from;
	Oid to;
} OidPair;

/* What must change in the values of one of the node's columns. */
typedef struct Patch
{
	int column;
	Oid element;			/* of an array; or InvalidOid */
	VECTOR(OidPair) labels; /* of an enum, or of such elements; sorted */
} Patch;

/* A zeroed Translation is empty. */
typedef struct Translation
{
	/* By the node's column. */
	int ncolumns;
	int *from_column; /* the coordinator's, or -1 */
	int *same_column; /* that, unless its values are patched */
	VECTOR(Patch) patches;

	/*
	 * By the coordinator's column: the node's type, if that can read its text.
	 */
	Oid *converter_types;

	Buffer select_list; /* SQL that gives the node's columns the coordinator's
						   names */
} Translation;

/* One side of a translation. */
typedef struct Side
{
	Connection *connection;
	const Table *table;
} Side;

/*
 * Match a shard's columns with the table's, or decline if they cannot take its
 * tuples.  "foreign" is the OID of the foreign table between them, or NULL.
 */
extern Verdict translation_make(Translation *self, Side table,
								const char *foreign, Side shard,
								LoadError *err);
extern void translation_free(Translation *self);

/* Do tuples need more than to be handed on? */
extern bool translation_is_needed(const Translation *self, const Layout *from,
								  const Layout *to);

/* Replace *tuple with its translation, which is kept in "out". */
extern bool translation_apply(const Translation *self, const Layout *from,
							  const Layout *to, Tuple *tuple, Buffer *out,
							  LoadError *err);

#endif
