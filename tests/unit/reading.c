/*
 * reading.c
 *	  Run the reader over bytes in memory, and write down all that it gives.
 */
#include "reading.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

#include "base/vector.h"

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

	return (ReaderOptions){.nfiles = 1,
						   .dialect = dialect,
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

#define NUM_THREADS 3

/* What one batch gave, or the error in its place. */
typedef struct Part
{
	uint64_t position;
	Buffer text;
	bool ends_load;
} Part;

/* The parts of one reading, in the order in which threads have come by them. */
typedef struct Transcript
{
	Reader *reader;
	pthread_mutex_t lock;
	VECTOR(Part) parts;
} Transcript;

/* As a worker does: read until the end, and stop the reader at a failure. */
static void *
collect_parts(void *arg)
{
	Transcript *transcript = arg;
	RowBatch *batch = batch_create();
	Part part = {0};
	ReadResult result;
	LoadError err;

	while (!part.ends_load &&
		   (result = reader_next(transcript->reader, batch, &err)) != READ_END)
	{
		part = (Part){.position = batch->position,
					  .ends_load = result == READ_ERROR};
		if (part.ends_load)
			buffer_printf(&part.text, "!!%s\n", err.message);
		for (uint32_t i = 0; !part.ends_load && i < batch->nrows; i++)
			part.ends_load = !describe_row(batch, i, &part.text);
		if (part.ends_load)
			reader_stop_at(transcript->reader, part.position);

		pthread_mutex_lock(&transcript->lock);
		vector_push(&transcript->parts, part);
		pthread_mutex_unlock(&transcript->lock);
	}
	batch_free(batch);
	return NULL;
}

static int
compare_positions(const void *left, const void *right)
{
	uint64_t a = ((const Part *) left)->position;
	uint64_t b = ((const Part *) right)->position;

	return (a > b) - (a < b);
}

/* Returns false for an error that only the whole input has shown. */
static bool
describe_rows(Reader *reader, bool ordered, Buffer *out, LoadError *err)
{
	Transcript transcript = {.reader = reader,
							 .lock = PTHREAD_MUTEX_INITIALIZER};
	pthread_t others[NUM_THREADS - 1];
	size_t nothers = ordered ? 0 : lengthof_array(others);
	bool ended = false;

	for (size_t i = 0; i < nothers; i++)
		if (pthread_create(&others[i], NULL, collect_parts, &transcript) != 0)
			abort();
	collect_parts(&transcript);
	for (size_t i = 0; i < nothers; i++)
		pthread_join(others[i], NULL);

	if (transcript.parts.count > 1)
		qsort(transcript.parts.items, transcript.parts.count, sizeof(Part),
			  compare_positions);
	for (size_t i = 0; i < transcript.parts.count; i++)
	{
		Part *part = &transcript.parts.items[i];

		if (!ended && part->text.len > 0)
			buffer_printf(out, "%s", part->text.data);
		ended |= part->ends_load;
		buffer_free(&part->text);
	}
	vector_free(&transcript.parts);
	return ended || reader_finish(reader, err);
}

char *
reading_run(ReaderOptions options, const char *bytes, size_t len)
{
	int fd = memfd_create("input", 0);
	char path[32];
	const char *files[] = {path, path, path};
	Buffer out = {0};
	LoadError err;
	Reader *reader;

	if (options.nfiles > (int) lengthof_array(files) || fd < 0 ||
		pwrite(fd, bytes, len, 0) != (ssize_t) len)
		abort();
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	options.files = files;

	buffer_printf(&out, "%s", "");
	reader = reader_create(&options, &err);
	if (reader == NULL || !describe_rows(reader, options.ordered, &out, &err))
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

bool
reading_agrees_unordered(ReaderOptions options, const char *bytes, size_t len)
{
	char *ordered;
	char *unordered;
	bool same;

	options.nfiles = 3;
	ordered = reading_run(options, bytes, len);
	options.ordered = false;
	unordered = reading_run(options, bytes, len);
	same = strcmp(ordered, unordered) == 0;
	free(ordered);
	free(unordered);
	return same;
}
