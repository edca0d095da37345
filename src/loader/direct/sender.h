/*
 * sender.h
 *	  Send one worker's pages to its writer, and its rows to the leader.
 */
#ifndef BULKFILL_SENDER_H
#define BULKFILL_SENDER_H

#include <stdatomic.h>
#include <zstd.h>

#include "base/vector.h"
#include "loader/server/connection.h"
#include "pagebuild/heap/layout.h"

typedef struct Sender Sender;
typedef VECTOR(uint32_t) ToastIds;

/*
 * Where a direct load's pages and inserted rows go, and where the ids for its
 * TOAST values come from.
 */
typedef struct PageSink
{
	bool stores; /* false in a dry run */
	bool (*write)(Sender *sender, int target, const char *pages, int npages,
				  LoadError *err);
	bool (*insert)(Sender *sender, const Buffer *rows, LoadError *err);
	bool (*draw_ids)(Connection *leader, int target, int count, ToastIds *ids,
					 LoadError *err);
} PageSink;

extern const PageSink server_pages;
extern const PageSink discarded_pages; /* for a dry run */

/* What all the senders of a load share. */
typedef struct Outlet
{
	const PageSink *sink;
	Connection *leader;
	Value token; /* names the load to the writers */
	bool compress;
	atomic_bool *claimed; /* by target; NULL if all were claimed at the start */

	/* Rows are inserted until they have used this up; pages take the rest. */
	_Atomic int64_t insert_bytes;
} Outlet;

struct Sender
{
	Outlet *outlet;
	Connection *connection; /* to the writer, who may be the leader */
	ZSTD_CCtx *zstd;		/* NULL unless messages are compressed */
	Buffer frame;
	int nto_skip; /* messages to send as they are, since one did not shrink */
	uint64_t npages; /* sent so far */
};

/* Make a sender on the leader's connection.  It borrows the outlet. */
extern Sender sender_make(Outlet *outlet);
extern void sender_free(Sender *sender);

/* Set up a connection that is the sender's alone, and prepare its statement. */
extern bool sender_prepare(Sender *sender, LoadError *err);

/*
 * Count a range and pass it to the sink, without waiting for the writer.  This
 * is a RangeSender (see pagebuffers.h) whose argument is a Sender.
 */
extern bool sender_send(void *sender, int target, const char *pages, int npages,
						LoadError *err);

/* Should the next rows be inserted, rather than put in pages? */
static inline bool
sender_wants_rows(const Sender *sender)
{
	return sender->outlet->insert_bytes > 0;
}

/*
 * Pass the sink a message for bulkfill.insert_rows, without waiting for the
 * leader.
 */
extern bool sender_insert(Sender *sender, const Buffer *rows, LoadError *err);

#endif
