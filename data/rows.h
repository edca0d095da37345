/*
 * rows.h
 *	  The kinds of row that the generator makes.
 *
 * A row depends only on the seed and on its number, so a range of rows is the
 * same whether it is made alone or as a part of a longer file.
 */
#ifndef BULKFILL_ROWS_H
#define BULKFILL_ROWS_H

#include "output.h"

/* The most bytes that a text or noise value can have. */
#define ROWS_MAX_WIDTH (1 << 20)

typedef struct RowRequest
{
	uint64_t seed;
	uint64_t number; /* from 0 */
	size_t width;
} RowRequest;

/* Call this once, before the others. */
extern void rows_prepare(uint64_t seed);

extern void rows_lineitem(Output *out, const RowRequest *row);
extern void rows_events(Output *out, const RowRequest *row);
extern void rows_readings(Output *out, const RowRequest *row);
extern void rows_orders(Output *out, const RowRequest *row);
extern void rows_flows(Output *out, const RowRequest *row);
extern void rows_trips(Output *out, const RowRequest *row);
extern void rows_numbers(Output *out, const RowRequest *row);
extern void rows_text(Output *out, const RowRequest *row);
extern void rows_noise(Output *out, const RowRequest *row);

#endif
