/*
 * row.h
 *	  Turn a scanned row into a heap tuple.
 */
#ifndef BULKFILL_ROW_H
#define BULKFILL_ROW_H

#include "base/field.h"
#include "pagebuild/heap/tuple.h"
#include "pagebuild/types/encoder.h"

/* The datums of one column that come from the server. */
typedef struct Supply
{
	/* The default, for a column without a field or with FIELD_DEFAULT. */
	Value constant_default;
	const Value *row_defaults; /* by row number; overrides it unless NULL */

	/*
	 * By row number, for the fields that the encoder declines; its other
	 * entries are never read.  NULL until the server has been asked.
	 */
	const Value *converted;
} Supply;

/* What came of building a row, and so what the caller must do next. */
typedef enum RowResult
{
	ROW_BUILT,
	ROW_NEEDS_SERVER, /* fill the column's Supply.converted, and try again */
	ROW_BAD_VALUE,	  /* the column's converted Value is VALUE_ERROR */
	ROW_BAD_DEFAULT,  /* the column's default is VALUE_ERROR */
	ROW_TOO_LONG	  /* the tuple would pass MAX_VALUE_BYTES */
} RowResult;

/* The plan for one order of fields, and working memory, for one thread. */
typedef struct RowBuilder RowBuilder;

/*
 * Create a builder for a table.  The arrays have an entry for each attribute,
 * and are borrowed; supplies may change between rows.  An encoder is NULL if
 * only the server can convert the column's values, and field_of_column is -1
 * if the input has no field for the column.
 */
extern RowBuilder *row_builder_create(const Layout *layout,
									  const ColumnType *types,
									  const Encoder *const *encoders,
									  const int *field_of_column,
									  const Supply *supplies);

/* Free a builder, which may be NULL, and with it the last tuple built. */
extern void row_builder_free(RowBuilder *builder);

/*
 * Prepare for a batch of rows.  "ascii" says that the batch is known to be all
 * ASCII, which lets char(n) values be padded without counting characters.
 */
extern void row_builder_start(RowBuilder *builder, bool ascii);

/*
 * Build row number "row" from its fields, whose offsets count from data.  The
 * tuple is valid until the next call.  NOT NULL is left to the caller.  Any
 * other result than ROW_BUILT and ROW_TOO_LONG sets *column.
 */
extern RowResult row_build(RowBuilder *builder, const char *data,
						   const Field *fields, uint32_t row, Tuple *tuple,
						   int *column);

#endif
