/*
 * rows.h
 *	  Turn the vectors of a chunk of Parquet into rows of fields.
 */
#ifndef BULKFILL_PARQUET_ROWS_H
#define BULKFILL_PARQUET_ROWS_H

#include "input/chunk/chunk.h"
#include "input/format/parquet/shape.h"

/* A file's columns, by field.  This is its source's "details". */
typedef struct Schema
{
	int ncolumns;
	Shape *columns;
} Schema;

/*
 * Can all the values that are wanted be written in their columns' binary forms?
 * Otherwise they are all written as text, since a row has only one form.
 */
extern bool rows_can_be_typed(const SourceInfo *source);

/*
 * The format's scan.  chunk->fetched has a vector for each field that is not
 * ignored, or is NULL.
 */
extern bool rows_scan(Chunk *chunk, LoadError *err);

#endif
