/*
 * forcopy.c
 *	  Have COPY read CSV or text as it was written, for --verify.
 */
#include "input/format/delimited/delimited.h"

/* Can the dialect be expressed in COPY's options, on every server version? */
static bool
copy_can_read(const Dialect *dialect)
{
	return dialect->nnulls == 1 && !dialect->no_quote &&
		   !dialect->trailing_delimiter && !dialect->decimal_comma &&
		   dialect->default_marker == NULL && !dialect->trim &&
		   !dialect->fill_missing &&
		   kernel_get()->is_ascii(dialect->nulls[0], strlen(dialect->nulls[0]));
}

/*
 * Append an option of COPY with a string for its value.  The string is spelt
 * in hexadecimal escapes alone, which no setting or encoding can misread.
 */
static void
append_option(Buffer *sql, const char *name, const char *bytes, size_t len)
{
	buffer_printf(sql, ", %s E'", name);
	for (size_t i = 0; i < len; i++)
		buffer_printf(sql, "\\x%02x", (uint8_t) bytes[i]);
	buffer_printf(sql, "'");
}

/* Append FORCE_NULL, or else FORCE_NOT_NULL, if any column has it. */
static void
append_forced(Buffer *sql, const ReaderOptions *options, bool to_null)
{
	const char *opening = to_null ? ", FORCE_NULL (" : ", FORCE_NOT_NULL (";
	int count = 0;

	for (int i = 0; i < options->ncolumns; i++)
		if (to_null ? options->columns[i].force_null
					: options->columns[i].force_not_null)
			buffer_printf(sql, "%s%s", count++ > 0 ? ", " : opening,
						  options->columns[i].sql_name);
	if (count > 0)
		buffer_printf(sql, ")");
}

bool
delimited_write_copy_options(const Source *source, Buffer *sql)
{
	const ReaderOptions *options = ((const SourceInfo *) source)->options;
	const Dialect *dialect = &source->dialect;

	if (!copy_can_read(dialect))
		return false;
	buffer_printf(sql, "FORMAT %s, ENCODING '%s'", source->format->name,
				  options->database_encoding);
	append_option(sql, "DELIMITER", &dialect->delimiter, 1);
	append_option(sql, "NULL", dialect->nulls[0], strlen(dialect->nulls[0]));
	if (dialect->format == FORMAT_CSV)
	{
		append_option(sql, "QUOTE", &dialect->quote, 1);
		append_option(sql, "ESCAPE", &dialect->escape, 1);
		append_forced(sql, options, true);
		append_forced(sql, options, false);
	}
	return true;
}

void
delimited_write_copy_row(const RowBatch *batch, const Row *row, Buffer *out)
{
	const Dialect *dialect = &batch->source->dialect;
	const char *text = batch->data + row->offset;

	/*
	 * Before version 18, COPY takes a line of just \. for the end of the data
	 * even in CSV, so that value is sent in quotes.
	 */
	if (dialect->format == FORMAT_CSV && bytes_equal(text, row->len, "\\."))
		buffer_printf(out, "%c%c%s%c", dialect->quote, '\\',
					  dialect->escape == '\\' ? "\\." : ".", dialect->quote);
	else
		buffer_append(out, text, row->len);
	buffer_append_byte(out, '\n');
}
