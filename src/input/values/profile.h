/*
 * profile.h
 *	  Collect the columns that the input has, and their types, for --create.
 *
 * Each thread keeps a profile of the chunks that it has read, and those are
 * then merged.
 */
#ifndef BULKFILL_PROFILE_H
#define BULKFILL_PROFILE_H

#include "input/chunk/chunk.h"
#include "input/values/typing.h"

/* The server's limit for a table. */
#define PROFILE_MAX_COLUMNS 1600

typedef struct FoundColumn
{
	char *label; /* see labels.h */
	int ordinal; /* among those of one header that have this label, from 0 */
	TypeSet types;
	int precision; /* of a numeric, if all files declare the same; else 0 */
	int scale;

	/* Where it was first seen: in which batch, and how early in that. */
	uint64_t position;
	size_t rank;
} FoundColumn;

/* A zeroed Profile is empty. */
struct Profile
{
	VECTOR(FoundColumn) columns;
	bool is_overfull; /* further columns were left out */
	size_t nfinds;
	size_t next; /* the column that is likely to be looked for next */
};

/*
 * Return a column, which is added if this batch is the first to have it; or
 * NULL if there are too many.  It is valid until the next call.
 */
extern FoundColumn *profile_find(Profile *profile, const RowBatch *batch,
								 View label, int ordinal);

/* The same for one of the fields that the batch's source has labels for. */
extern FoundColumn *profile_find_field(Profile *profile, const RowBatch *batch,
									   int number);

/* Report that there are too many columns.  Returns false. */
extern bool profile_report_overfull(LoadError *err);

/* Note the types that a file declares for a column. */
extern void profile_declare(FoundColumn *column, TypeSet types, int precision,
							int scale);

/* Note the fields of a chunk of CSV or text.  This serves as Format.profile. */
extern void profile_fields(const Chunk *chunk, Profile *profile);

/* Add another profile, and sort the columns as the input first has them. */
extern void profile_merge(Profile *profile, const Profile *other);

extern void profile_free(Profile *profile);

#endif
