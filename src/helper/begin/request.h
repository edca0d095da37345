/*
 * request.h
 *	  What a client asks of a load.
 */
#ifndef BULKFILL_REQUEST_H
#define BULKFILL_REQUEST_H

#include "nodes/bitmapset.h"
#include "nodes/pg_list.h"

#include "base/protocol.h"

typedef struct LoadRequest
{
	const char *table_name; /* as in SQL */
	Bitmapset *given;		/* the attnums that the input may have fields for */
	Bitmapset *defaulted;	/* and those that it may leave to their defaults */
	bool truncate;
	bool freeze;
	bool wal_off;
	bool skip_logical_decoding;
	bool dry_run;

	/*
	 * From SECTION_SHARING, which the clients before version 1.2 do not send.
	 */
	bool can_share;
	Locking locking;
	int32 expected_kb; /* the input's size, or -1 */
	const char *label;
	bool may_use_copy;

	/* From SECTION_WORK, of which the same is true. */
	int nworkers; /* 0 without that */
	const char *wal_compression;

	/* From SECTION_SHARDS. */
	bool forwards;
	List *sibling_names;
} LoadRequest;

/* Make the request of a client that has said nothing but the table's name. */
extern LoadRequest request_make(const text *table_name);

/* Read a request's sections; see protocol.h. */
extern LoadRequest request_read(const text *table_name, const bytea *sections);

/* Add a client's attnum to a set, or raise an error if it is out of range. */
extern Bitmapset *request_add_attnum(Bitmapset *attnums, int32 attnum);

#endif
