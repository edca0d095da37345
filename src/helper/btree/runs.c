/*
 * runs.c
 *	  Sequences of index tuples, in temporary files that a load's writers share.
 *
 * Zeros fill the end of a block that the next tuple does not fit.  A file ends
 * with its list of Runs, and then their count.
 */
#include "postgres.h"

#include "helper/btree/runs.h"

#include <fcntl.h>

#include "utils/wait_event.h"

#define BUFFER_BYTES (RUN_BUFFER_BLOCKS * RUN_BLOCK_BYTES)

struct RunWriter
{
	uint32 number;
	File file;
	off_t written;
	Run run;
	char *buffer;
	size_t used;
};

struct RunReader
{
	Run run;
	File file;
	off_t done; /* of the run's bytes, those up to the buffer's end */
	char *buffer;
	size_t size;
	size_t len;
	size_t next;
};

typedef struct FileName
{
	char text[16];
} FileName;

static FileName
name_file(uint32 number)
{
	FileName name;

	snprintf(name.text, sizeof(name.text), "keys%u", number);
	return name;
}

static File
open_file(SharedLoad *shared, uint32 number)
{
	FileName name = name_file(number);
	File file = FileSetOpen(&shared->files.fs, name.text, O_RDONLY);

	if (file <= 0)
		ereport(ERROR, errcode_for_file_access(),
				errmsg("could not open temporary file \"%s\": %m", name.text));
	return file;
}

/* Read exactly len bytes. */
static void
read_bytes(File file, void *bytes, size_t len, off_t offset)
{
	ssize_t nread = FileRead(file, bytes, len, offset, WAIT_EVENT_BUFFILE_READ);

	if (nread < 0)
		ereport(ERROR, errcode_for_file_access(),
				errmsg("could not read file \"%s\": %m", FilePathName(file)));
	if ((size_t) nread != len)
		ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED),
				errmsg("file \"%s\" is too short", FilePathName(file)));
}

/* Append bytes to the writer's file.  A short write sets errno to ENOSPC. */
static void
write_bytes(RunWriter *writer, const void *bytes, size_t len)
{
	if (len > 0 &&
		FileWrite(writer->file, unconstify(void *, bytes), len, writer->written,
				  WAIT_EVENT_BUFFILE_WRITE) != (ssize_t) len)
		ereport(ERROR, errcode_for_file_access(),
				errmsg("could not write to file \"%s\": %m",
					   FilePathName(writer->file)));
	writer->written += (off_t) len;
}

RunWriter *
runwriter_create(SharedLoad *shared)
{
	RunWriter *writer = palloc0(sizeof(RunWriter));

	writer->number =
		pg_atomic_fetch_add_u32(&tree_get_forest(shared)->nfiles, 1);
	writer->file =
		FileSetCreate(&shared->files.fs, name_file(writer->number).text);
	writer->buffer = palloc(BUFFER_BYTES);
	return writer;
}

static void
flush(RunWriter *writer)
{
	write_bytes(writer, writer->buffer, writer->used);
	writer->used = 0;
}

void
runwriter_add(RunWriter *writer, IndexTuple tuple)
{
	size_t len = IndexTupleSize(tuple);
	size_t room = -writer->used % RUN_BLOCK_BYTES;

	if (len > room)
	{
		memset(writer->buffer + writer->used, 0, room);
		writer->used += room;
		if (writer->used == BUFFER_BYTES)
			flush(writer);
	}
	runs_copy_tuple(writer->buffer + writer->used, tuple);
	writer->used += len;
	writer->run.ntuples++;
}

Run
runwriter_end_run(RunWriter *writer, int tree)
{
	Run run = writer->run;

	flush(writer);
	run.tree = tree;
	run.file = writer->number;
	run.len = writer->written - run.start;
	writer->run = (Run){.start = writer->written};
	return run;
}

void
runwriter_close(RunWriter *writer, const Run *runs, int nruns)
{
	write_bytes(writer, runs, nruns * sizeof(Run));
	write_bytes(writer, &nruns, sizeof(nruns));
	FileClose(writer->file);
	pfree(writer->buffer);
	pfree(writer);
}

void
runs_list(SharedLoad *shared, uint32 file, StringInfo out)
{
	File opened = open_file(shared, file);
	off_t end = FileSize(opened) - (off_t) sizeof(int);
	int nruns;
	int len;

	read_bytes(opened, &nruns, sizeof(nruns), end);
	if (nruns < 0 || nruns > tree_get_forest(shared)->ntrees)
		elog(ERROR, "file \"%s\" is incomplete", FilePathName(opened));
	len = nruns * (int) sizeof(Run);
	enlargeStringInfo(out, len);
	read_bytes(opened, out->data + out->len, len, end - len);
	out->len += len;
	FileClose(opened);
}

void
runs_delete_file(SharedLoad *shared, const Run *run)
{
	(void) FileSetDelete(&shared->files.fs, name_file(run->file).text, true);
}

RunReader *
runreader_open(SharedLoad *shared, const Run *run, int nblocks)
{
	RunReader *reader = palloc0(sizeof(RunReader));

	reader->run = *run;
	reader->file = open_file(shared, run->file);
	reader->size = Min(run->len, (off_t) nblocks * RUN_BLOCK_BYTES);
	reader->buffer = palloc(reader->size);
	return reader;
}

void
runreader_close(RunReader *reader)
{
	FileClose(reader->file);
	pfree(reader->buffer);
	pfree(reader);
}

/* Read up to "most" further bytes into the buffer. */
static void
fill(RunReader *reader, size_t most)
{
	CHECK_FOR_INTERRUPTS();
	reader->len = Min((off_t) most, reader->run.len - reader->done);
	reader->next = 0;
	read_bytes(reader->file, reader->buffer, reader->len,
			   reader->run.start + reader->done);
	reader->done += (off_t) reader->len;
}

void
runreader_seek(RunReader *reader, int64 block)
{
	reader->done = block * RUN_BLOCK_BYTES;
	fill(reader, RUN_BLOCK_BYTES);
}

IndexTuple
runreader_next(RunReader *reader)
{
	for (;;)
	{
		IndexTuple tuple = (IndexTuple) (reader->buffer + reader->next);

		if (reader->next >= reader->len)
		{
			if (reader->done == reader->run.len)
				return NULL;
			fill(reader, reader->size);
		}
		else if (IndexTupleSize(tuple) == 0)
			reader->next = TYPEALIGN(RUN_BLOCK_BYTES, reader->next + 1);
		else
		{
			reader->next += IndexTupleSize(tuple);
			return tuple;
		}
	}
}
