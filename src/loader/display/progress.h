/*
 * progress.h
 *	  Show how far the load has come, and time its phases.
 *
 * There is one display, on standard error, drawn by a thread of its own.  All
 * but progress_start and progress_stop may be called from any thread.
 */
#ifndef BULKFILL_PROGRESS_H
#define BULKFILL_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

#include "base/memory.h"

typedef struct DisplayOptions
{
	bool progress;
	bool quiet;
	bool verbose;
	bool json;
} DisplayOptions;

typedef enum Phase
{
	PHASE_START,
	PHASE_EXAMINE,
	PHASE_LOCK,
	PHASE_LOAD,
	PHASE_INDEXES,
	PHASE_CONSTRAINTS,
	PHASE_VERIFY,
	PHASE_MERGE,
	PHASE_COMMIT,
	PHASE_ANALYZE,
	PHASE_SEARCH,
	NUM_PHASES
} Phase;

/* Start the clock, in PHASE_START, and the display's thread if it is needed. */
extern void progress_start(const DisplayOptions *options);

/* Stop the clock and the thread, and clear the display. */
extern void progress_stop(void);

/* Set the input's size, or -1 if that is not known. */
extern void progress_set_total(int64_t bytes);

/*
 * Count further bytes of input as read, and further rows as loaded or skipped.
 */
extern void progress_add(uint64_t bytes, uint64_t rows, uint64_t skipped);

/* The sums of what progress_add has been told. */
typedef struct ProgressCounts
{
	uint64_t bytes;
	uint64_t rows;
	uint64_t skipped;
} ProgressCounts;

extern ProgressCounts progress_counts(void);

/* Enter a phase, and charge the time since the last change to the old one. */
extern void progress_set_phase(Phase phase);

/* Append who keeps that process waiting; false if nobody is known to. */
typedef bool (*BlockerFinder)(const void *arg, int pid, Buffer *out);

/*
 * Enter PHASE_LOCK.  If it lasts, the display's thread calls the finder, unless
 * that is NULL, and prints its answer.
 */
extern void progress_await_lock(BlockerFinder finder, const void *arg, int pid);

/*
 * Print a line, with its control characters escaped, and without garbling the
 * display.  --quiet keeps only warnings.
 */
extern void progress_notice(bool warning, const char *message);

/* Was --verbose given? */
extern bool progress_is_verbose(void);

/* Print a notice, but only with --verbose. */
extern void progress_detail(const char *message);

/* Return the time spent in a phase, which is complete after progress_stop. */
extern double progress_phase_seconds(Phase phase);

/* Return the words for a phase in messages, such as "loading rows". */
extern const char *progress_phase_name(Phase phase);

#endif
