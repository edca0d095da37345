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
	DEFAULTS_NULL	  /* a null is sent instead; for trial COPYs */
} DefaultWay;

/* All that decides how rows and their COPY statements are written. */
typedef struct CopyForm
{
	const Table *table;
	const char *target; /* the table to name in COPY */
	char encoding[32];	/* the database's */
	DefaultWay defaults;

	/* By column, to send text input in binary; or NULL. */
	const Encoder *const *encoders;
} CopyForm;

/*
 * Return the form that sends text to the table itself.  This runs no query: it
 * needs only the server's version and encoding.
 */
extern CopyForm copyrows_form(const Table *table, const Connection *connection);

/*
 * Append one good row of the batch to "out".  With "binary", returns false if
 * an encoder declines a value; "out" then holds part of a row.
 */
extern bool copyrows_write(const CopyForm *form, const RowBatch *batch,
						   uint32_t row, bool binary, Buffer *out);

/*
 * Replace the text in "out" with the COPY statement for a row with these
 * fields.  If "fields" is NULL, it is for a row that asks for no default.
 */
extern bool copyrows_statement(const CopyForm *form, const Source *source,
							   const Field *fields, bool binary, Buffer *out,
							   LoadError *err);

/* Might the source's rows need different statements? */
static inline bool
copyrows_statement_varies(const CopyForm *form, const Source *source)
{
	return form->defaults == DEFAULTS_OMITTED && source->asks_defaults;
}

#endif
