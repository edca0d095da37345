/*
 * toast.h
 *	  Shorten a wide tuple by compressing values and moving them out of line.
 *
 * The result must agree with the server's heap_toast_insert_or_update().
 */
#ifndef BULKFILL_TOAST_H
#define BULKFILL_TOAST_H

#include "pagebuild/heap/tuple.h"

/* What toasting needs to know about the table that a tuple is for. */
typedef struct ToastTable
{
	const Layout *layout;
	uint32_t toast_relid; /* 0 if the table has no TOAST table */
	size_t target_bytes;  /* toast_tuple_target */
} ToastTable;

/* Where out-of-line values go.  Either function may fail, and stop the work. */
typedef struct ToastSink
{
	bool (*next_value_id)(void *arg, uint32_t *value_id);
	bool (*add_chunk)(void *arg, Tuple chunk);
	void *arg;
} ToastSink;

typedef enum ToastResult
{
	TOAST_OK,
	TOAST_TOO_BIG, /* the sink was not called; tuple->len is the least size */
	TOAST_SINK_FAILED
} ToastResult;

/* Working memory, for one thread. */
typedef struct Toaster Toaster;

/* Create a toaster, which may serve any number of tables. */
extern Toaster *toaster_create(void);

/* Free a toaster, which may be NULL, and with it the last tuple it made. */
extern void toaster_free(Toaster *toaster);

/*
 * Replace *tuple, which is longer than TOAST_THRESHOLD_BYTES, with the tuple to
 * store.  That one is valid until the next call.  With no sink, the values that
 * belong out of line stay in it, compressed if they can be, for the server to
 * move.
 */
extern ToastResult toaster_shorten(Toaster *toaster, const ToastTable *table,
								   const ToastSink *sink, Tuple *tuple);

#endif
