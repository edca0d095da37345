/*
 * sender.h
 *	  Send ranges of pages to bulkfill.write_range, on one connection.
 */
#ifndef BULKFILL_SENDER_H
#define BULKFILL_SENDER_H

#include <zstd.h>

#include "base/vector.h"
#include "loader/server/connection.h"
#include "pagebuild/heap/layout.h"

typedef struct Sender Sender;
typedef VECTOR(uint32_t) ToastIds;

/*
 * Where a direct load's pages go, and where the ids for its TOAST values come
 * from.
 */
typedef struct PageSink
{
	bool stores; /* false in a dry run */
	bool (*write)(Sender *sender, int target, const char *pages, int npages,
				  LoadError *err);
	bool (*draw_ids)(Connection *leader, int target, int count, ToastIds *ids,
					 LoadError *err);
} PageSink;

extern const PageSink server_pages;
extern const PageSink discarded_pages; /* for a dry run */

struct Sender
{
	const PageSink *sink;
	Connection *connection;
	Value token;	 /* names the load to the writer */
	ZSTD_CCtx *zstd; /* NULL unless ranges are compressed */
	Buffer frame;
	int nto_skip;	 /* ranges to send as they are, since one did not shrink */
	bool prepared;	 /* sender_prepare has succeeded */
	uint64_t npages; /* sent so far */
};

/* Make a sender, which borrows the connection and the token. */
extern Sender sender_make(const PageSink *sink, Connection *connection,
						  Value token, bool compress);
extern void sender_free(Sender *sender);

/* Set up a connection that is the sender's alone, and prepare its statement. */
extern bool sender_prepare(Sender *sender, LoadError *err);

/*
 * Count a range and pass it to the sink, without waiting for the writer.  This
 * is a RangeSender (see pagebuffers.h) whose argument is a Sender.
 */
extern bool sender_send(void *sender, int target, const char *pages, int npages,
						LoadError *err);

#endif
