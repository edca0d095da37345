/*
 * source.h
 *	  All that the input modules know of one file; a Source is its public part.
 */
#ifndef BULKFILL_SOURCE_H
#define BULKFILL_SOURCE_H

#include <pthread.h>

#include "input/recode.h"

/* What one date column has shown so far; see dates.c. */
typedef struct DateEvidence
{
	int field;
	bool order_shown;
	uint64_t doubtful_line; /* the first; 0 if there is none */
	Excerpt doubtful_value;
} DateEvidence;

/* Backslashes that would mean that tab-separated input is not CSV after all. */
typedef enum Suspicion
{
	SUSPECT_NOTHING,
	SUSPECT_NULLS,
	SUSPECT_BACKSLASHES
} Suspicion;

/* Only the dates change once the file's rows are being read. */
typedef struct SourceInfo
{
	Source public;
	const ReaderOptions *options;
	Syntax syntax;
	bool detected; /* no --format was given */
	Suspicion suspicion;
	uint64_t first_line; /* of its rows */

	Recoder *recoder;
	Recoder *verifier; /* for bytes that escapes have made */

	pthread_mutex_t dates_lock;
	int ndates;
	DateEvidence *dates;
} SourceInfo;

extern SourceInfo *source_create(const ReaderOptions *options, int index);
extern void source_free(SourceInfo *source);

/* Give it nfields fields, with a column or -1 for each. */
extern void source_map_fields(SourceInfo *source, const int *columns,
							  int nfields);

/* The fields of --columns, or else one for each column that can be loaded. */
extern void source_map_by_position(SourceInfo *source);

/* The column that a field is for, or NULL if it is ignored. */
static inline const InputColumn *
source_field_column(const SourceInfo *source, int field)
{
	int column = source->public.column_of_field[field];

	return column >= 0 ? &source->options->columns[column] : NULL;
}

/* Say that an error is in this file; line may be 0.  Returns false. */
extern bool source_place_error(const SourceInfo *source, uint64_t line,
							   LoadError *err);

/* Warn of a likely accident. */
extern void source_warn(const SourceInfo *source, const char *what);

#endif
