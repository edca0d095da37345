/*
 * range.h
 *	  Log and store finished pages, in blocks that have been reserved.
 */
#ifndef BULKFILL_RANGE_H
#define BULKFILL_RANGE_H

#include "storage/buf.h"

#include "walgen/segment.h"

/*
 * Log the pages, if their storage needs it, and write them straight to a file
 * that no other transaction can see.  This sets their LSNs and checksums in
 * place.  The run may have at most RANGE_MAX_PAGES.
 */
extern void range_write_new(BlockRun run, char *pages);

/*
 * Return the ring of shared buffers for adding to a table.  It is kept for the
 * session, so that a load recycles its own few buffers.
 */
extern BufferAccessStrategy range_get_ring(void);

/*
 * Put the pages in shared buffers, where readers may meet them.  Returns how
 * many were stored.  That is all of them, unless the blocks are "contested" by
 * other writers: this then stops at the first block that one of those has
 * taken.
 */
extern int range_append(BlockRun run, const char *pages, bool contested);

#endif
