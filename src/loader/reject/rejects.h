/*
 * rejects.h
 *	  Account for the rows that a run skips, and hold it to --max-errors.
 */
#ifndef BULKFILL_REJECTS_H
#define BULKFILL_REJECTS_H

#include "loader/reject/tally.h"
#include "loader/target/inputsetup.h"

/* Without a reject file, this many skipped rows of a kind get a line each. */
#define REJECTS_SHOWN 10

typedef struct RejectOptions
{
	uint64_t max_errors; /* UINT64_MAX for "all" */
	const char *file;	 /* --reject-file, or NULL */
	const char *rows;	 /* --reject-rows, or NULL */
	bool rows_is_folder;
} RejectOptions;

/* Why a row is skipped.  The first two are "rejected". */
typedef enum SkipKind
{
	SKIP_BAD,	   /* it counts against --max-errors */
	SKIP_ORPHAN,   /* --on-orphan=skip */
	SKIP_DUPLICATE /* another row has its key; nothing is wrong with it */
} SkipKind;

typedef struct SkippedRow
{
	SkipKind kind;
	const Table *table;
	const Source *source;
	View text;	  /* in the database's encoding; needed for --reject-file */
	View written; /* in the file's; needed for --reject-rows */
} SkippedRow;

typedef struct Rejects Rejects;

/*
 * Start counting, and create or empty the files that were named.  Fails if one
 * of those is among the inputs.
 */
extern Rejects *rejects_create(RejectOptions options,
							   const Table *const *tables, int ntables,
							   FileList inputs, LoadError *err);

/* Close the files, before their rows' sources are freed.  Accepts NULL. */
extern void rejects_free(Rejects *rejects);

/*
 * Record a skipped row, whose error *err is.  Callers take turns.  Returns
 * false, with the load's error in *err, if it is one bad row too many.
 */
extern bool rejects_add(Rejects *rejects, const SkippedRow *row,
						LoadError *err);

/* Return how many more bad rows --max-errors allows. */
extern uint64_t rejects_allowance(const Rejects *rejects);

/* Return the rejected rows' causes, the commonest first. */
extern const Tally *rejects_tally(Rejects *rejects);

/*
 * After the last row, make the files durable.  Call this before the commit, so
 * that a crash cannot lose the record of a skipped row.
 */
extern bool rejects_flush(Rejects *rejects, LoadError *err);

#endif
