/*
 * request.h
 *	  What a client asks of a load.
 */
#ifndef BULKFILL_REQUEST_H
#define BULKFILL_REQUEST_H

#include "nodes/bitmapset.h"

typedef struct LoadRequest
{
	const char *table_name; /* as in SQL */
	Bitmapset *given;		/* the attnums that the input may have fields for */
	Bitmapset *defaulted;	/* and those that it may leave to their defaults */
	bool truncate;
	bool freeze;
	bool wal_off;
	bool skip_logical_decoding;
	bool dry_run;
} LoadRequest;

/* Read a request's sections; see protocol.h. */
extern LoadRequest request_read(const text *table_name, const bytea *sections);

/* Add a client's attnum to a set, or raise an error if it is out of range. */
extern Bitmapset *request_add_attnum(Bitmapset *attnums, int32 attnum);

#endif
