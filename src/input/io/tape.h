/*
 * tape.h
 *	  Read the start of a pipe twice.
 *
 * The first reading is recorded in memory.  The second gets those bytes again,
 * and then the rest of the pipe.
 */
#ifndef BULKFILL_TAPE_H
#define BULKFILL_TAPE_H

#include "input/io/file.h"

/* A zeroed Tape has not been read yet. */
typedef struct Tape
{
	InputFile *pipe;
	Buffer recorded;
	int nreadings;
} Tape;

/*
 * Start a reading.  Before the first, set "pipe", which the tape then owns.
 * Close the result with stream_close.
 */
extern InputFile *tape_open(Tape *tape, const atomic_bool *abandoned);

/* Close the pipe, and free what was recorded. */
extern void tape_free(Tape *tape);

#endif
