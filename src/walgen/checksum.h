/*
 * checksum.h
 *	  The server's page checksum, compiled for the CPU at hand.
 */
#ifndef BULKFILL_CHECKSUM_H
#define BULKFILL_CHECKSUM_H

#include "storage/block.h"

/* As PageSetChecksumInplace, for a page that has been initialised. */
extern void checksum_set(char *page, BlockNumber blkno);

#endif
