/*
 * reading.c
 *	  Run the reader over bytes in memory, and write down all that it gives.
 */
#include "reading.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

static void
ignore_notice(bool warning, const char *message)
{
	(void) warning;
	(void) message;
}

ReaderOptions
reading_options(Dialect dialect)
{
	static const InputColumn columns[] = {
		{.name = "a",
		 .kind = COLUMN_TEXT,
		 .loadable = true,
		 .has_default = true},
		{.name = "b", .kind = COLUMN_TEXT, .loadable = true},
		{.name = "c", .kind = COLUMN_TEXT, .loadable = true}};

	return (ReaderOptions){.dialect = dialect,
						   .ncolumns = lengthof_array(columns),
						   .columns = columns,
						   .input_encoding = "UTF8",
						   .database_encoding = "UTF8",
						   .server_version = 180000,
						   .ordered = true,
						   .notice = ignore_notice};
}

/* Returns false at a row that ends the load. */
static bool
describe_row(const RowBatch *batch, uint32_t number, Buffer *out)
{
	const Row *row = &batch->rows[number];
	LoadError err;

	buffer_printf(out,
				  "%llu:", (unsigned long long) batch->first_line + row->line);
	if (row->fields == ROW_BAD)
	{
		bool excusable = batch_row_error(batch, number, &err);

		buffer_printf(out, "%s%s\n", excusable ? "!" : "!!", err.message);
		return excusable;
	}
	for (int i = 0; i < batch->source->nfields; i++)
	{
		Field field = batch->fields[row->fields + i];

		if (field.len < 0)
			buffer_printf(out, "%c", field.len == FIELD_NULL ? 'N' : 'D');
		else
			buffer_printf(out, "[%.*s]", field.len, batch->data + field.offset);
	}
	buffer_printf(out, "\n");
	return true;
}

static bool
describe_rows(Reader *reader, Buffer *out, LoadError *err)
{
	RowBatch *batch = batch_create();
	ReadResult result = READ_END;
	bool going = true;

	while (going && (result = reader_next(reader, batch, err)) == READ_BATCH)
		for (uint32_t i = 0; going && i < batch->nrows; i++)
			going = describe_row(batch, i, out);
	batch_free(batch);
	return !going || (result == READ_END && reader_finish(reader, err));
}

char *
reading_run(ReaderOptions options, const char *bytes, size_t len)
{
	int fd = memfd_create("input", 0);
	char path[32];
	const char *files[] = {path};
	Buffer out = {0};
	LoadError err;
	Reader *reader;

	if (fd < 0 || pwrite(fd, bytes, len, 0) != (ssize_t) len)
		abort();
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	options.nfiles = 1;
	options.files = files;

	buffer_printf(&out, "%s", "");
	reader = reader_create(&options, &err);
	if (reader == NULL || !describe_rows(reader, &out, &err))
		buffer_printf(&out, "!!%s\n", err.message);
	reader_free(reader);
	close(fd);
	return out.data;
}

Buffer
reading_compress(const char *bytes, size_t len)
{
	Buffer frame = {0};
	size_t bound = ZSTD_compressBound(len);

	frame.len =
		ZSTD_compress(buffer_reserve(&frame, bound), bound, bytes, len, 1);
	return frame;
}
