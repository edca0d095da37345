/*
 * sender.h
 *	  Send ranges of pages to bulkfill.write_range, on one connection.
 */
#ifndef BULKFILL_SENDER_H
#define BULKFILL_SENDER_H

#include <zstd.h>

#include "base/memory.h"
#include "loader/server/connection.h"

typedef struct Sender
{
	Connection *connection;
	const char *token; /* in bytea's text form; NULL to drop the pages */
	ZSTD_CCtx *zstd;   /* NULL unless ranges are compressed */
	Buffer frame;
	int nskipped; /* ranges to send as they are, since one did not shrink */
	bool prepared;
	uint64_t npages;
} Sender;

extern Sender sender_make(Connection *connection, const char *token,
						  bool compress);
extern void sender_free(Sender *sender);

/* Tune a connection that is the sender's alone. */
extern bool sender_prepare(Sender *sender, LoadError *err);

/* RANGE_PAD_BYTES of zeros must come before the pages.  Does not wait. */
extern bool sender_send(Sender *sender, int target, const char *pages,
						int npages, LoadError *err);

#endif
