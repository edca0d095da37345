/*
 * copyrows.h
 *	  Write scanned rows again, in the one form of COPY's input that we send.
 *
 * That is the text format in the database's encoding, or the binary format,
 * with the columns in the table's order.  So the server needs no feature that
 * the input's own dialect might, and each row is one line to it.
 */
#ifndef BULKFILL_COPYROWS_H
#define BULKFILL_COPYROWS_H

#include "loader/target/table.h"
#include "pagebuild/types/encoder.h"

/* What becomes of a field that asks for its column's default. */
typedef enum DefaultWay
{
	DEFAULTS_MARKED,  /* COPY's DEFAULT option, from version 16 */
	DEFAULTS_OMITTED, /* the row's statement leaves the column out */
	DEFAULTS_NULL
} DefaultWay;

typedef struct CopyForm
{
	const Table *table;
	const char *target; /* the table to name in COPY */
	char encoding[32];	/* the database's */
	DefaultWay defaults;

	/* By column, to send text input in binary; or NULL. */
	const Encoder *const *encoders;
} CopyForm;

/* Text for the table itself, which needs nothing of the server but its version.
 */
extern CopyForm copyrows_form(const Table *table, const Connection *connection);

/* With "binary", false if an encoder declines; out is then spoilt. */
extern bool copyrows_write(const CopyForm *form, const RowBatch *batch,
						   uint32_t row, bool binary, Buffer *out);

/*
 * Replace out's text with the COPY for a row's fields, or for any row if
 * NULL.
 */
extern bool copyrows_statement(const CopyForm *form, const Source *source,
							   const Field *fields, bool binary, Buffer *out,
							   LoadError *err);

/* Might the source's rows need different statements? */
static inline bool
copyrows_statement_varies(const CopyForm *form, const Source *source)
{
	return form->defaults == DEFAULTS_OMITTED &&
		   source->dialect.default_marker != NULL;
}

#endif
