/*
 * newstorage.h
 *	  Give a table new files, which no other transaction can see.
 */
#ifndef BULKFILL_NEWSTORAGE_H
#define BULKFILL_NEWSTORAGE_H

#include "helper/begin/request.h"
#include "helper/core/load.h"

/*
 * Give the load new storage if it truncates, or if the table is empty and
 * nobody would miss it, and set load->new_storage.  Returns the reason for the
 * choice. relids lists the table and its partitions.  A dry run only predicts
 * the choice, without trying for the locks.
 */
extern const char *newstorage_consider(Load *load, List *relids,
									   const LoadRequest *request);

#endif
