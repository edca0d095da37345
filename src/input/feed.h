/*
 * feed.h
 *	  One open file, whose slices become chunks in any number of threads.
 *
 * A plain file's slices are read side by side, and only cut in turn.  Any other
 * stream is read and cut by one thread at a time.
 */
#ifndef BULKFILL_FEED_H
#define BULKFILL_FEED_H

#include "input/chunk/chunk.h"
#include "input/cutter.h"
#include "input/opening.h"

/* With its index, a slice this long stays in a core's own cache. */
#define FEED_SLICE_BYTES ((size_t) 128 * 1024)

typedef struct Feed
{
	SourceInfo *source;
	OpenFile open;
	size_t slice_bytes;
	atomic_bool abandoned; /* stop waiting for a pipe */

	/* The Reader's lock guards these. */
	bool busy;		/* being opened, or its stream is being read */
	bool exhausted; /* no slice is left to claim */
	int nclaims;	/* slices that threads are working on */
	uint64_t next_slice;
	uint64_t busy_position;

	pthread_mutex_t lock;
	pthread_cond_t turn_came;
	uint64_t turn; /* the slice to cut next; the rest is for whoever has it */
	Cutter cutter;
	Buffer rest;	   /* a stream's bytes since the last cut */
	uint64_t ncounted; /* the file's bytes that progress has been told of */
	bool failed;
} Feed;

typedef enum FeedResult
{
	FEED_MORE,
	FEED_LAST,
	FEED_FAILED,	  /* no chunk */
	FEED_FAILED_AFTER /* a chunk, and an error in what follows it */
} FeedResult;

/* Make a feed for a source, which it borrows.  The file is not opened yet. */
extern Feed *feed_create(SourceInfo *source);
extern void feed_free(Feed *feed);

/* Open the file and read it up to its first row, ready for feed_take. */
extern bool feed_open(Feed *feed, const InputTools *tools, LoadError *err);

/* Is this the last slice of a plain file?  That slice may be empty. */
extern bool feed_is_last_slice(const Feed *feed, uint64_t slice);

/*
 * Read and cut a slice.  Every slice before it must have been claimed.  After
 * a stream's last, this also checks that it was whole.
 */
extern FeedResult feed_take(Feed *feed, uint64_t slice, Chunk *chunk,
							LoadError *err);

#endif
