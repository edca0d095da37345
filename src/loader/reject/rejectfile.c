/*
 * rejectfile.c
 *	  Write --reject-file: a line of CSV for each skipped row, with its reason.
 */
#include "loader/reject/rejectfile.h"

#include <csv.h>
#include <inttypes.h>

#include "base/ascii.h"

void
rejectfile_close(RejectFile *list)
{
	output_close(&list->output);
	buffer_free(&list->hex);
	buffer_free(&list->defused);
}

/* Is the first field a signed number and no more?  "next" is at the sign. */
static bool
starts_with_number(const char *next, const char *end, char delimiter)
{
	size_t ndigits = count_digits(++next, end);

	next += ndigits;
	if (next < end && *next == '.')
	{
		ndigits += count_digits(next + 1, end);
		next += 1 + count_digits(next + 1, end);
	}
	if (end - next > 2 && (*next | 0x20) == 'e')
	{
		next += 1 + (next[1] == '+' || next[1] == '-');
		next += count_digits(next, end);
	}
	return ndigits > 0 && (next == end || *next == delimiter);
}

/* Might a spreadsheet run the cell as a formula? */
static bool
looks_like_formula(const char *next, const char *end, char delimiter)
{
	while (next < end && (*next == ' ' || *next == '\t' || is_line_end(*next)))
		next++;
	if (next < end && (*next == '+' || *next == '-'))
		return !starts_with_number(next, end, delimiter);
	return next < end && (*next == '=' || *next == '@');
}

/*
 * Write one CSV cell and its terminator.  A cell that a spreadsheet might run
 * as a formula gets an apostrophe in front.  If the bytes are a row of input,
 * "delimiter" is the one between its fields; otherwise it is NUL.
 */
static bool
write_cell(RejectFile *list, const char *bytes, size_t len, char delimiter,
		   char terminator)
{
	Buffer *defused = &list->defused;

	if (looks_like_formula(bytes, bytes + len, delimiter))
	{
		buffer_recycle(defused);
		buffer_append_byte(defused, '\'');
		buffer_append(defused, bytes, len);
		bytes = defused->data;
		len = defused->len;
	}

	/* An empty cell stays unquoted, so that COPY reads it as NULL. */
	return (len == 0 || csv_fwrite(list->output.file, bytes, len) == 0) &&
		   fputc(terminator, list->output.file) != EOF;
}

/* Write a string as a cell that is not the last of its line. */
static bool
write_label(RejectFile *list, const char *string)
{
	return write_cell(list, string, strlen(string), '\0', ',');
}

bool
rejectfile_write(RejectFile *list, const Source *source, View text,
				 LoadError *err)
{
	Buffer *hex = &list->hex;

	/* A row of binary input is written as a bytea would be. */
	if (source->format->has_binary_rows)
	{
		hex->len = 0;
		buffer_printf(hex, "\\x");
		buffer_append_hex(hex, text.data, text.len);
		text = (View){hex->data, hex->len};
	}
	return (write_label(list, err->file) &&
			fprintf(list->output.file, "%" PRIu64 ",", err->line) > 0 &&
			write_label(list, err->column) && write_label(list, err->message) &&
			write_cell(list, text.data, text.len, source->dialect.delimiter,
					   '\n')) ||
		   output_report_failure(&list->output, err);
}
