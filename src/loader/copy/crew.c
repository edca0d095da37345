/*
 * crew.c
 *	  The workers and streams of a load by COPY, on one connection or several.
 */
#include "loader/copy/crew.h"

#include <stdlib.h>

#include "loader/run/appname.h"

void
crew_create(Copy *copy, int nworkers, bool parallel)
{
	copy->parallel = parallel;
	copy->nworkers = nworkers;
	copy->workers = memory_alloc(copy->nworkers, sizeof(CopyWorker));
	for (int i = 0; i < copy->nworkers; i++)
		copy->workers[i] =
			(CopyWorker){.plan = &copy->plan,
						 .shares_stream = !parallel,
						 .skips_rows = copy->load->options.max_errors > 0,
						 .window = UINT32_MAX};
}

/*
 * Does this worker have a stream that it must end and free?  A shared stream
 * belongs to the first worker.
 */
static bool
owns_stream(const Copy *copy, int index)
{
	return copy->workers[index].stream != NULL &&
		   (copy->parallel || index == 0);
}

void
crew_free(Copy *copy)
{
	for (int i = 0; i < copy->nworkers; i++)
	{
		if (owns_stream(copy, i))
			crew_close_stream(&copy->workers[i]);
		copyworker_free(&copy->workers[i]);
	}
	free(copy->workers);
}

bool
crew_open_stream(Copy *copy, CopyWorker *worker, Connection *connection,
				 LoadError *err)
{
	worker->stream = copystream_create(connection, copy->load->table);
	return copyplan_lock_types(&copy->plan, connection, err) &&
		   (worker != copy->workers ||
			copyplan_find_not_nulls(&copy->plan, connection, err)) &&
		   appname_show(copy->load, connection, PHASE_LOAD, err) &&
		   copyworker_open(worker, reader_first_source(copy->load->reader),
						   err);
}

void
crew_close_stream(CopyWorker *worker)
{
	if (worker->stream != NULL)
		copystream_abandon(worker->stream);
	copystream_free(worker->stream);
	worker->stream = NULL;
}

/*
 * After a failure, end every stream and leave in *err the error that comes
 * first in the input.  COPY's errors reach us late, so a server may have
 * refused a row before the one that we heard of first.
 */
static void
find_first_error(const Copy *copy, LoadError *err)
{
	const Reader *reader = copy->load->reader;

	for (int i = 0; i < copy->nworkers; i++)
	{
		CopyStream *stream = copy->workers[i].stream;
		int order;

		if (!owns_stream(copy, i))
			continue;
		copystream_abandon(stream);
		if (stream->failed_row == 0 || err->file == NULL)
			continue;
		order = reader_find_source(reader, stream->failure.file) -
				reader_find_source(reader, err->file);
		if (order < 0 || (order == 0 && stream->failure.line < err->line))
			*err = stream->failure;
	}
}

bool
crew_run(Copy *copy, const WorkerSteps *steps, LoadError *err)
{
	if (workers_run(copy->load, steps, copy->nworkers, err))
		return true;
	find_first_error(copy, err);
	return false;
}

bool
crew_end_streams(const Copy *copy, LoadError *err)
{
	Summary *summary = &copy->load->summary;

	for (int i = 0; i < copy->nworkers; i++)
	{
		CopyStream *stream = copy->workers[i].stream;

		if (!owns_stream(copy, i))
			continue;
		if (!copystream_end(stream, err))
			return false;
		summary->rows += stream->nrows;
		summary->server_seconds += stream->seconds;
	}
	return true;
}
