/*
 * rejectrows.c
 *	  Write --reject-rows: the rejected rows as they were, fit to load again.
 *
 * The options that read the input must read these files too.  So a file has its
 * input's header, encoding and line ends, and as many lines on top as --skip
 * drops.  Rows from inputs that differ in those cannot share a file.
 */
#include "loader/reject/rejectrows.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "input/io/folder.h"
#include "loader/display/progress.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

/* One file, which takes a table's rows from all sources that are alike. */
typedef struct RowsFile
{
	Output output;
	const Table *table;
	const Source *model;
} RowsFile;

struct RejectRows
{
	const char *path;
	bool is_folder;
	bool is_finished;
	Output unused; /* the one file that was named, until it gets a row */
	VECTOR(RowsFile) files;
};

RejectRows *
rejectrows_open_file(const char *path, FileList inputs, LoadError *err)
{
	RejectRows *rows = memory_alloc(1, sizeof(RejectRows));

	rows->path = path;
	if (output_spares_inputs(path, inputs, err) &&
		output_open(&rows->unused, path, "we", err))
		return rows;
	free(rows);
	return NULL;
}

/*
 * Append the start of the name of a table's file, from which --tables knows it.
 */
static void
append_stem(const Table *table, Buffer *path)
{
	size_t start = path->len;

	buffer_printf(path, "%s.%s.rejected", table->schema, table->relname);
	for (char *c = path->data + start; *c != '\0'; c++)
		if (*c == '/')
			*c = '_';
}

/* Is this the name of a file that we write for one of the tables? */
static bool
is_our_name(const char *name, const Table *const *tables, int ntables)
{
	Buffer stem = {0};
	bool found = false;

	for (int i = 0; !found && i < ntables; i++)
	{
		stem.len = 0;
		append_stem(tables[i], &stem);
		found =
			strncmp(name, stem.data, stem.len) == 0 && name[stem.len] == '.';
	}
	buffer_free(&stem);
	return found;
}

RejectRows *
rejectrows_open_folder(const char *path, const Table *const *tables,
					   int ntables, FileList inputs, LoadError *err)
{
	PathList entries = {0};
	RejectRows *rows = NULL;
	bool ok = (mkdir(path, 0777) == 0 || errno == EEXIST ||
			   error_set_errno(err, "could not create folder \"%s\"", path)) &&
			  folder_list_entries(path, &entries, err);

	for (size_t i = 0; ok && i < entries.count; i++)
		ok = output_spares_inputs(entries.items[i], inputs, err) ||
			 error_set_usage(
				 err, "the folder for --reject-rows holds input file \"%s\"",
				 entries.items[i]);
	for (size_t i = 0; ok && i < entries.count; i++)
		if (is_our_name(path_last_name(entries.items[i]), tables, ntables) &&
			unlink(entries.items[i]) != 0)
			ok = error_set_errno(err, "could not remove reject file \"%s\"",
								 entries.items[i]);
	path_list_free(&entries);
	if (ok)
	{
		rows = memory_alloc(1, sizeof(RejectRows));
		*rows = (RejectRows){.path = path, .is_folder = true};
	}
	return rows;
}

static bool
views_equal(View a, View b)
{
	return a.len == b.len && (a.len == 0 || memcmp(a.data, b.data, a.len) == 0);
}

static View
get_head(const Source *source)
{
	return (View){source->frame.head.data, source->frame.head.len};
}

/* Would the rows of one source be read rightly in a file made for the other? */
static bool
are_alike(const Source *a, const Source *b)
{
	return a->format == b->format &&
		   a->dialect.delimiter == b->dialect.delimiter &&
		   a->dialect.trailing_delimiter == b->dialect.trailing_delimiter &&
		   a->frame.is_marked == b->frame.is_marked &&
		   views_equal(get_head(a), get_head(b));
}

static bool
write_view(const RowsFile *file, View view)
{
	return view.len == 0 ||
		   fwrite(view.data, 1, view.len, file->output.file) == view.len;
}

/* Write all that comes before a file's first row. */
static bool
write_head(const RowsFile *file)
{
	const Source *model = file->model;
	bool ok =
		!model->frame.is_marked || write_view(file, (View){BYTE_ORDER_MARK, 3});

	for (uint64_t i = 0; ok && i < model->dialect.skip_lines; i++)
		ok = write_view(file, model->frame.row_end);
	return ok && write_view(file, get_head(model));
}

/*
 * Create a further file, under the first free name: the usual one, or that with
 * a number after it.
 */
static bool
create_output(const RejectRows *rows, RowsFile *file, LoadError *err)
{
	Buffer path = {0};
	size_t usual_len;
	bool ok;

	buffer_printf(&path, "%s%s", rows->path, rows->is_folder ? "/" : "");
	if (rows->is_folder)
	{
		append_stem(file->table, &path);
		buffer_printf(&path, ".%s", file->model->format->suffix);
	}
	usual_len = path.len;
	for (int number = 2; access(path.data, F_OK) == 0; number++)
	{
		path.len = usual_len;
		buffer_printf(&path, ".%d", number);
	}
	ok = output_open(&file->output, path.data, "wxe", err);
	if (ok && path.len > usual_len)
	{
		path.len = 0;
		buffer_printf(
			&path,
			"the rejected rows of file \"%s\" go to \"%s\", since it is written in another way",
			file->model->name, file->output.path);
		progress_notice(true, path.data);
	}
	buffer_free(&path);
	return ok;
}

/* Return the file for a source's rows, starting it if there is none. */
static RowsFile *
find_file(RejectRows *rows, const Table *table, const Source *source,
		  LoadError *err)
{
	RowsFile file = {rows->unused, table, source};

	for (size_t i = 0; i < rows->files.count; i++)
		if (rows->files.items[i].table == table &&
			are_alike(rows->files.items[i].model, source))
			return &rows->files.items[i];

	rows->unused = (Output){0};
	if (file.output.file == NULL && !create_output(rows, &file, err))
		return NULL;
	vector_push(&rows->files, file);
	return write_head(&file) || output_report_failure(&file.output, err)
			   ? &rows->files.items[rows->files.count - 1]
			   : NULL;
}

bool
rejectrows_write(RejectRows *rows, const Table *table, const Source *source,
				 View bytes, LoadError *err)
{
	const RowsFile *file = find_file(rows, table, source, err);

	return file != NULL && ((write_view(file, bytes) &&
							 write_view(file, file->model->frame.row_end)) ||
							output_report_failure(&file->output, err));
}

bool
rejectrows_finish(RejectRows *rows, LoadError *err)
{
	bool ok = true;

	rows->is_finished = true;
	for (size_t i = 0; ok && i < rows->files.count; i++)
	{
		const RowsFile *file = &rows->files.items[i];

		ok = write_view(file, file->model->frame.tail)
				 ? output_sync(&file->output, err)
				 : output_report_failure(&file->output, err);
	}
	return ok;
}

void
rejectrows_close(RejectRows *rows)
{
	LoadError ignored;

	if (rows == NULL)
		return;
	if (!rows->is_finished)
		(void) rejectrows_finish(rows, &ignored);
	for (size_t i = 0; i < rows->files.count; i++)
		output_close(&rows->files.items[i].output);
	output_close(&rows->unused);
	vector_free(&rows->files);
	free(rows);
}
