/*
 * checksum.h
 *	  The server's page checksum, compiled for the CPU at hand.
 */
#ifndef BULKFILL_CHECKSUM_H
#define BULKFILL_CHECKSUM_H

#include "storage/block.h"

/*
 * Set the checksum of an initialised page, if the cluster has checksums.  The
 * result must agree with PageSetChecksumInplace().
 */
extern void checksum_set(char *page, BlockNumber blkno);

#endif
