/*
 * output.c
 *	  Write rows of text fields to standard output in one of COPY's formats.
 *
 * Binary fields hold the same text, so they suit only columns of type text.
 * A failed write ends the program.
 */
#include <arpa/inet.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "output.h"

#define FLUSH_BYTES ((size_t) 256 * 1024)

static void
append_byte(Buffer *buffer, char byte)
{
	buffer_append(buffer, &byte, 1);
}

static void
append_int16(Buffer *buffer, int value)
{
	uint16_t word = htons((uint16_t) value);

	buffer_append(buffer, &word, sizeof(word));
}

static void
append_int32(Buffer *buffer, size_t value)
{
	uint32_t word = htonl((uint32_t) value);

	buffer_append(buffer, &word, sizeof(word));
}

static void
flush_rows(Output *out)
{
	if (fwrite(out->rows.data, 1, out->rows.len, stdout) != out->rows.len ||
		fflush(stdout) != 0)
		err(EXIT_FAILURE, "could not write");
	out->rows.len = 0;
}

void
output_begin(Output *out)
{
	static const char signature[] = "PGCOPY\n\377\r\n";

	buffer_reserve(&out->field, 1);
	buffer_reserve(&out->rows, FLUSH_BYTES);
	if (out->format != OUTPUT_BINARY)
		return;
	buffer_append(&out->rows, signature, sizeof(signature));
	append_int32(&out->rows, 0); /* flags */
	append_int32(&out->rows, 0); /* length of the header's extension */
}

void
output_finish(Output *out)
{
	if (out->format == OUTPUT_BINARY)
		append_int16(&out->rows, -1);
	flush_rows(out);
	buffer_free(&out->field);
	buffer_free(&out->rows);
}

void
output_bytes(Output *out, const char *bytes, size_t len)
{
	buffer_append(&out->field, bytes, len);
}

void
output_string(Output *out, const char *string)
{
	output_bytes(out, string, strlen(string));
}

void
output_digits(Output *out, uint64_t value, int min_digits)
{
	char digits[20];
	size_t start = sizeof(digits);

	do
	{
		digits[--start] = (char) ('0' + value % 10);
		value /= 10;
	} while (--min_digits > 0 || value > 0);
	output_bytes(out, digits + start, sizeof(digits) - start);
}

/* Quoted only where it must be, as COPY TO writes it. */
static void
append_csv_field(Buffer *rows, const Buffer *field)
{
	if (memchr(field->data, ',', field->len) == NULL &&
		memchr(field->data, '"', field->len) == NULL)
	{
		buffer_append(rows, field->data, field->len);
		return;
	}
	append_byte(rows, '"');
	for (size_t i = 0; i < field->len; i++)
	{
		if (field->data[i] == '"')
			append_byte(rows, '"');
		append_byte(rows, field->data[i]);
	}
	append_byte(rows, '"');
}

void
output_end_field(Output *out)
{
	int position = out->fields_done++;
	int last = out->nfields - 1;

	switch (out->format)
	{
		case OUTPUT_CSV:
			append_csv_field(&out->rows, &out->field);
			append_byte(&out->rows, position == last ? '\n' : ',');
			break;
		case OUTPUT_TEXT:
			buffer_append(&out->rows, out->field.data, out->field.len);
			append_byte(&out->rows, position == last ? '\n' : '\t');
			break;
		case OUTPUT_BINARY:
			if (position == 0)
				append_int16(&out->rows, out->nfields);
			append_int32(&out->rows, out->field.len);
			buffer_append(&out->rows, out->field.data, out->field.len);
			break;
	}
	out->field.len = 0;
	out->fields_done %= out->nfields;
	if (out->rows.len >= FLUSH_BYTES)
		flush_rows(out);
}
