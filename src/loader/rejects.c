/*
 * rejects.c
 *	  Count bad rows against --max-errors, and write --reject-file.
 */
#include "loader/rejects.h"

#include <csv.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "loader/progress.h"

/* Without a reject file, this many skipped rows get a warning each. */
#define MAX_WARNINGS 10

struct Rejects
{
	const Options *options;
	FILE *file; /* NULL without --reject-file */
	uint64_t count;
	Buffer scratch;
};

static bool
is_an_input(const Options *options, const char *path)
{
	struct stat output;
	struct stat input;

	if (stat(path, &output) != 0 || !S_ISREG(output.st_mode))
		return false;
	for (int i = 0; i < options->nfiles; i++)
	{
		const char *name = options->files[i];
		int failed = strcmp(name, "-") == 0 ? fstat(STDIN_FILENO, &input)
											: stat(name, &input);

		if (!failed && input.st_dev == output.st_dev &&
			input.st_ino == output.st_ino)
			return true;
	}
	return false;
}

Rejects *
rejects_create(const Options *options, LoadError *err)
{
	const char *path = options->reject_file;
	Rejects *rejects;
	FILE *file = NULL;

	if (path != NULL && is_an_input(options, path))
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
	buffer_free(&rejects->scratch);
	free(rejects);
}

static bool
write_failed(const Rejects *rejects, LoadError *err)
{
	return error_set_errno(err, "could not write to reject file \"%s\"",
						   rejects->options->reject_file);
}

static bool
write_field(FILE *file, const char *bytes, size_t len, char terminator)
{
	/* An empty field stays unquoted, so that COPY reads it as NULL. */
	return (len == 0 || csv_fwrite(file, bytes, len) == 0) &&
		   fputc(terminator, file) != EOF;
}

static bool
write_row(Rejects *rejects, const char *text, size_t len, const LoadError *err)
{
	FILE *file = rejects->file;
	Buffer *hex = &rejects->scratch;

	/* A row of binary input is written as a bytea would be. */
	if (err->line_is_row)
	{
		hex->len = 0;
		buffer_printf(hex, "\\x");
		for (size_t i = 0; i < len; i++)
			buffer_printf(hex, "%02x", (unsigned char) text[i]);
		text = hex->data;
		len = hex->len;
	}
	return write_field(file, err->file, strlen(err->file), ',') &&
		   fprintf(file, "%" PRIu64 ",", err->line) > 0 &&
		   write_field(file, err->column, strlen(err->column), ',') &&
		   write_field(file, err->message, strlen(err->message), ',') &&
		   write_field(file, text, len, '\n');
}

static void
warn(Rejects *rejects, const LoadError *err)
{
	Buffer *text = &rejects->scratch;
	char shown[ERROR_TEXT_BYTES];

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
	error_escape(shown, sizeof(shown), text->data, text->len);
	progress_notice(true, shown);
}

bool
rejects_add(Rejects *rejects, const char *row_text, size_t len, LoadError *err)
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
	else if (!write_row(rejects, row_text, len, err))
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

uint64_t
rejects_count(const Rejects *rejects)
{
	return rejects->count;
}
