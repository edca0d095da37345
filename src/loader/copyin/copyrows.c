/*
 * copyrows.c
 *	  Write scanned rows again, in the one form of COPY's input that we send.
 */
#include "loader/copyin/copyrows.h"

#include <stdio.h>

#include "base/ascii.h"
#include "pagebuild/types/wire.h"

/*
 * The text that asks for a column's default.  No escaped value looks like it.
 */
#define DEFAULT_MARKER "\\D"

CopyForm
copyrows_form(const Table *table, const Connection *connection)
{
	const PGconn *conn = connection_handle(connection);
	CopyForm form = {.table = table,
					 .target = table->name,
					 .defaults = PQserverVersion(conn) >= 160000
									 ? DEFAULTS_MARKED
									 : DEFAULTS_OMITTED};

	snprintf(form.encoding, sizeof(form.encoding), "%s",
			 PQparameterStatus(conn, "server_encoding"));
	return form;
}

/*
 * Is the column with this field number part of the row's COPY? It is not if the
 * input lacks it (number < 0), or if its field asks for a default that the
 * statement must supply by leaving it out.  "fields" may be NULL.
 */
static inline bool
is_sent(const CopyForm *form, int number, const Field *fields)
{
	return number >= 0 &&
		   (fields == NULL || fields[number].len != FIELD_DEFAULT ||
			form->defaults != DEFAULTS_OMITTED);
}

/*
 * Append a value in COPY's text format, escaping backslashes, tabs and line
 * ends so that the server's CopyReadAttributesText() gives back the same bytes.
 */
static inline void
write_escaped(const char *bytes, size_t len, Buffer *out)
{
	static const char letters[256] = {
		['\\'] = '\\', ['\t'] = 't', ['\n'] = 'n', ['\r'] = 'r'};
	char *next = buffer_reserve(out, 2 * len);

	for (size_t i = 0; i < len; i++)
	{
		char letter = letters[(uint8_t) bytes[i]];

		*next++ = letter != '\0' ? '\\' : bytes[i];
		if (letter != '\0')
			*next++ = letter;
	}
	out->len = (size_t) (next - out->data);
}

/* Append a row as one line of COPY's text format. */
static void
write_text(const CopyForm *form, const RowBatch *batch, const Field *fields,
		   Buffer *out)
{
	size_t start = out->len;

	for (int column = 0; column < form->table->ncolumns; column++)
	{
		int number = batch->source->field_of_column[column];

		if (!is_sent(form, number, fields))
			continue;
		if (fields[number].len >= 0)
			write_escaped(batch->data + fields[number].offset,
						  (size_t) fields[number].len, out);
		else if (fields[number].len == FIELD_DEFAULT &&
				 form->defaults == DEFAULTS_MARKED)
			buffer_append(out, DEFAULT_MARKER, 2);
		else
			buffer_append(out, "\\N", 2);
		buffer_append_byte(out, '\t');
	}
	out->len -= out->len > start;
	buffer_append_byte(out, '\n');
}

/*
 * Append a row in COPY's binary format, as the server's CopyFromBinaryOneRow()
 * reads it.  Binary input is passed on as it is, and text is encoded.  Returns
 * false if a field asks for its default, or no encoder takes its value.
 */
static bool
write_binary(const CopyForm *form, const RowBatch *batch, const Field *fields,
			 Buffer *out)
{
	bool encoded = batch->source->format->values == FORM_BINARY;
	size_t start = out->len;
	uint16_t count = 0;

	buffer_append(out, &count, sizeof(count));
	for (int column = 0; column < form->table->ncolumns; column++)
	{
		int number = batch->source->field_of_column[column];
		Field field;

		if (number < 0)
			continue;
		field = fields[number];
		count++;
		if (field.len == FIELD_NULL || encoded)
		{
			buffer_append(out, &(uint32_t){htobe32((uint32_t) field.len)},
						  sizeof(uint32_t));
			buffer_append(out, batch->data + field.offset,
						  field.len > 0 ? (size_t) field.len : 0);
		}
		else if (field.len < 0 || form->encoders[column] == NULL ||
				 !wire_encode(form->encoders[column],
							  batch->data + field.offset, (size_t) field.len,
							  out))
			return false;
	}
	memcpy(out->data + start, &(uint16_t){htobe16(count)}, sizeof(count));
	return true;
}

bool
copyrows_write(const CopyForm *form, const RowBatch *batch, uint32_t row,
			   bool binary, Buffer *out)
{
	const Field *fields = batch->fields + batch->rows[row].fields;

	if (binary)
		return write_binary(form, batch, fields, out);
	write_text(form, batch, fields, out);
	return true;
}

bool
copyrows_statement(const CopyForm *form, const Source *source,
				   const Field *fields, bool binary, Buffer *out,
				   LoadError *err)
{
	const Table *table = form->table;
	int nsent = 0;
	int nloadable = 0;

	out->len = 0;
	buffer_printf(out, "COPY %s", form->target);
	for (int i = 0; i < table->ncolumns; i++)
	{
		nloadable += table->input_columns[i].loadable;
		if (is_sent(form, source->field_of_column[i], fields))
			buffer_printf(out, "%s%s", nsent++ == 0 ? " (" : ", ",
						  table->columns[i].quoted_name);
	}
	buffer_printf(out, "%s FROM STDIN ", nsent > 0 ? ")" : "");

	if (binary)
		buffer_printf(out, "(FORMAT binary)");
	else
		buffer_printf(out, "(ENCODING '%s'%s)", form->encoding,
					  form->defaults == DEFAULTS_MARKED && source->asks_defaults
						  ? ", DEFAULT E'\\" DEFAULT_MARKER "'"
						  : "");
	return nsent > 0 || nloadable == 0 ||
		   error_set(err,
					 "cannot use COPY for a row that gives no column a value");
}
