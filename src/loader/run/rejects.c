/*
 * rejects.c
 *	  Count bad rows against --max-errors, and write --reject-file.
 */
#include "loader/run/rejects.h"

#include <csv.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/ascii.h"
#include "loader/display/progress.h"

/* Without a reject file, this many skipped rows get a warning each. */
#define MAX_WARNINGS 10

struct Rejects
{
	const LoadOptions *options;
	FILE *file; /* NULL without --reject-file */
	uint64_t count;
	Buffer text;
	Buffer defused;
};

/*
 * Is this path one of the input files, under any name?  Opening it as the
 * reject file would then empty it.
 */
static bool
is_an_input(FileList inputs, const char *path)
{
	struct stat output;
	struct stat input;

	if (stat(path, &output) != 0 || !S_ISREG(output.st_mode))
		return false;
	for (int i = 0; i < inputs.count; i++)
	{
		const char *name = inputs.paths[i];
		int failed = strcmp(name, "-") == 0 ? fstat(STDIN_FILENO, &input)
											: stat(name, &input);

		if (!failed && input.st_dev == output.st_dev &&
			input.st_ino == output.st_ino)
			return true;
	}
	return false;
}

Rejects *
rejects_create(const LoadOptions *options, FileList inputs, LoadError *err)
{
	const char *path = options->reject_file;
	Rejects *rejects;
	FILE *file = NULL;

	if (path != NULL && is_an_input(inputs, path))
	{
		error_set(err, "reject file \"%s\" is also an input file", path);
		err->outcome = OUTCOME_USAGE;
		return NULL;
	}
	if (path != NULL && (file = fopen(path, "we")) == NULL)
	{
		error_set_errno(err, "could not open reject file \"%s\"", path);
		return NULL;
	}
	rejects = memory_alloc(1, sizeof(Rejects));
	rejects->options = options;
	rejects->file = file;
	return rejects;
}

void
rejects_free(Rejects *rejects)
{
	if (rejects == NULL)
		return;
	if (rejects->file != NULL)
		fclose(rejects->file);
	buffer_free(&rejects->text);
	buffer_free(&rejects->defused);
	free(rejects);
}

/* Report a failure to write the reject file, from errno.  Returns false. */
static bool
write_failed(const Rejects *rejects, LoadError *err)
{
	return error_set_errno(err, "could not write to reject file \"%s\"",
						   rejects->options->reject_file);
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
write_cell(Rejects *rejects, const char *bytes, size_t len, char delimiter,
		   char terminator)
{
	Buffer *defused = &rejects->defused;

	if (looks_like_formula(bytes, bytes + len, delimiter))
	{
		buffer_recycle(defused);
		buffer_append_byte(defused, '\'');
		buffer_append(defused, bytes, len);
		bytes = defused->data;
		len = defused->len;
	}

	/* An empty cell stays unquoted, so that COPY reads it as NULL. */
	return (len == 0 || csv_fwrite(rejects->file, bytes, len) == 0) &&
		   fputc(terminator, rejects->file) != EOF;
}

/* Write a string as a cell that is not the last of its line. */
static bool
write_label(Rejects *rejects, const char *string)
{
	return write_cell(rejects, string, strlen(string), '\0', ',');
}

/* Write a bad row to the reject file: file, line, column, error and text. */
static bool
write_row(Rejects *rejects, const RowBatch *batch, const Row *row,
		  const LoadError *err)
{
	const char *text = batch->data + row->offset;
	size_t len = row->len;
	Buffer *hex = &rejects->text;

	/* A row of binary input is written as a bytea would be. */
	if (!batch->source->format->is_text)
	{
		hex->len = 0;
		buffer_printf(hex, "\\x");
		for (size_t i = 0; i < len; i++)
			buffer_printf(hex, "%02x", (unsigned char) text[i]);
		text = hex->data;
		len = hex->len;
	}
	return write_label(rejects, err->file) &&
		   fprintf(rejects->file, "%" PRIu64 ",", err->line) > 0 &&
		   write_label(rejects, err->column) &&
		   write_label(rejects, err->message) &&
		   write_cell(rejects, text, len, batch->source->dialect.delimiter,
					  '\n');
}

/*
 * Warn of a skipped row, when there is no reject file.  After MAX_WARNINGS
 * rows, say once that there are more, and then stay silent.
 */
static void
warn(Rejects *rejects, const LoadError *err)
{
	Buffer *text = &rejects->text;

	if (rejects->count > MAX_WARNINGS)
	{
		if (rejects->count == MAX_WARNINGS + 1)
			progress_notice(
				true,
				"more rows are skipped; --reject-file would list them all");
		return;
	}
	text->len = 0;
	buffer_printf(text, "skipped %s %" PRIu64 " of file \"%s\"",
				  err->line_is_row ? "row" : "line", err->line, err->file);
	if (err->column[0] != '\0')
		buffer_printf(text, ", column \"%s\"", err->column);
	buffer_printf(text, ": %s", err->message);
	progress_notice(true, text->data);
}

bool
rejects_add(Rejects *rejects, const RowBatch *batch, const Row *row,
			LoadError *err)
{
	if (rejects->count == rejects->options->max_errors)
	{
		char earlier[ERROR_TEXT_BYTES];

		memcpy(earlier, err->detail, sizeof(earlier));
		error_detail(err,
					 "%s%sThis is one bad row more than --max-errors=%" PRIu64
					 " allows.",
					 earlier, earlier[0] != '\0' ? " " : "", rejects->count);
		return false;
	}
	rejects->count++;
	if (rejects->file == NULL)
		warn(rejects, err);
	else if (!write_row(rejects, batch, row, err))
		return write_failed(rejects, err);
	return true;
}

bool
rejects_flush(Rejects *rejects, LoadError *err)
{
	if (rejects->file == NULL || rejects->count == 0)
		return true;

	/* Pipes and terminals cannot be synced. */
	if (fflush(rejects->file) != 0 ||
		(fsync(fileno(rejects->file)) != 0 && errno != EINVAL))
		return write_failed(rejects, err);
	return true;
}
