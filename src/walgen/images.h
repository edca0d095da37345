/*
 * images.h
 *	  Log images of whole pages, compressed for as long as that pays.
 */
#ifndef BULKFILL_IMAGES_H
#define BULKFILL_IMAGES_H

#include "storage/buf.h"

#include "walgen/segment.h"

/*
 * The logging of one range.  If it is to be compressed, its first few pages are
 * a trial, and the rest are compressed only if those have shrunk.
 */
typedef struct Imaging
{
	int compression; /* a WalCompression */
	bool on_trial;
} Imaging;

/* Start on a range of this storage. */
extern Imaging images_begin(const Storage *storage);

/* Return how many of so many pages may be logged in the next call. */
extern int images_limit(const Imaging *imaging, int npages);

/* Log an image of each page of a run, and set the pages' LSNs. */
extern void images_log_pages(Imaging *imaging, BlockRun run, char *pages);

/* Do so for locked, dirty buffers, in one record and a critical section. */
extern void images_log_buffers(Imaging *imaging, const Buffer *buffers,
							   int nbuffers);

/*
 * Return the microseconds that this session has spent on images since the last
 * call.
 */
extern int64 images_take_time(void);

#endif
