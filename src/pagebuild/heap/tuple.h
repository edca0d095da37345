/*
 * tuple.h
 *	  The heap tuple format.
 *
 * Tuples leave the client with their transaction fields, ctid and visibility
 * bits zero; the server stamps those.  Padding is zero, as in COPY's tuples.
 *
 * The layout must agree with the server's heap_form_tuple() and
 * heap_deform_tuple().
 */
#ifndef BULKFILL_TUPLE_H
#define BULKFILL_TUPLE_H

#include "base/memory.h"
#include "pagebuild/heap/layout.h"

/*
 * The server's HeapTupleHeaderData.  The null bitmap, if there is one, follows
 * the hoff member without padding; a set bit means that the column is not
 * null.
 */
typedef struct TupleHeader
{
	uint32_t xmin;
	uint32_t xmax;
	uint32_t cid;
	uint16_t ctid[3];
	uint16_t natts; /* t_infomask2 */
	uint16_t infomask;
	uint8_t hoff;
	uint8_t bits[];
} TupleHeader;

#define TUPLE_HEADER_BYTES offsetof(TupleHeader, bits)

/* Bits of infomask: HEAP_HASNULL, HEAP_HASVARWIDTH and HEAP_HASEXTERNAL. */
#define TUPLE_HAS_NULL 0x0001
#define TUPLE_HAS_VARWIDTH 0x0002
#define TUPLE_HAS_EXTERNAL 0x0004

/* A tuple at an aligned address, with zeros up to the next aligned one. */
typedef struct Tuple
{
	const char *data;
	size_t len;
} Tuple;

/* The server's limit on a table's columns, dropped ones included. */
#define TUPLE_MAX_ATTS 1600

/* Where the data of a tuple start: its hoff. */
static inline size_t
tuple_header_size(int natts, bool has_null)
{
	size_t bitmap_bytes = has_null ? ((size_t) natts + 7) / 8 : 0;

	return ALIGN_UP(TUPLE_HEADER_BYTES + bitmap_bytes, MAX_ALIGN);
}

/*
 * The next four functions deal in Values as a tuple stores them: a varlena may
 * have any form of header.
 */

/* Return one column's value, without looking at the columns after it. */
extern Value tuple_get_value(const Layout *layout, Tuple tuple, int column);

/* Fill values, one for each attribute, with pointers into the tuple. */
extern void tuple_deform(const Layout *layout, Tuple tuple, Value *values);

/*
 * Count the bytes that tuple_form would put after the header, as the server's
 * heap_compute_data_size() does.
 */
extern size_t tuple_data_size(const Layout *layout, const Value *values);

/*
 * Make a tuple of the values, giving varlenas one-byte headers where it may.
 * The tuple replaces what out held.
 */
extern Tuple tuple_form(const Layout *layout, const Value *values, Buffer *out);

/* The first NOT NULL column that is null in the tuple, or -1. */
extern int tuple_find_forbidden_null(const Layout *layout, Tuple tuple);

/*
 * Rearrange a tuple for a table with the same columns in another layout.
 * from_column gives, for each attribute of "to", its number in "from", or -1 if
 * it is dropped.  The result replaces what out held.
 */
extern Tuple tuple_rearrange(const Layout *from, const Layout *to,
							 const int *from_column, Tuple tuple, Buffer *out);

#endif
