/*
 * range.h
 *	  Log and store finished pages, in blocks that have been reserved.
 */
#ifndef BULKFILL_RANGE_H
#define BULKFILL_RANGE_H

#include "walgen/segment.h"

/*
 * Log the pages, if their storage needs it, and write them straight to a file
 * that no other transaction can see.  This sets their LSNs and checksums in
 * place.  The run may have at most RANGE_MAX_PAGES.
 */
extern void range_write_new(BlockRun run, char *pages);

/* Put the pages in shared buffers, where readers may meet them. */
extern void range_append(BlockRun run, const char *pages);

#endif
