/*
 * examine.c
 *	  Read the input of a table that is yet to be made, to find its columns.
 */
#include "loader/create/examine.h"

#include <pthread.h>

#include "loader/display/progress.h"

/*
 * This much of a pipe's rows decides.  Its bytes are held in memory meanwhile.
 */
#define SAMPLE_BYTES ((uint64_t) 16 * 1024 * 1024)

/* Below this much input for each, more threads are not worth starting. */
#define THREAD_BYTES ((int64_t) 1024 * 1024)

/* One thread's share of the work. */
typedef struct Examiner
{
	pthread_t thread;
	Reader *reader;
	bool skips_rows;
	uint64_t max_bytes;

	Profile profile;
	bool is_cut_short;
	uint64_t failed_position; /* UINT64_MAX unless "error" is set */
	LoadError error;
} Examiner;

/*
 * Fail at a bad row that would end the load, rather than read on for nothing.
 */
static bool
check_rows(const Examiner *self, const RowBatch *batch, LoadError *err)
{
	for (uint32_t row = 0; row < batch->nrows; row++)
		if (batch->rows[row].fields == ROW_BAD &&
			(!batch_row_error(batch, row, err) || !self->skips_rows))
			return false;
	return true;
}

/* Take batches until the input ends, the sample is full, or something fails. */
static void *
examine_batches(void *arg)
{
	Examiner *self = arg;
	RowBatch *batch = batch_create();
	uint64_t nbytes = 0;
	ReadResult result;

	while (!self->is_cut_short &&
		   (result = reader_next(self->reader, batch, &self->error)) !=
			   READ_END)
	{
		const Chunk *chunk = (const Chunk *) batch;

		if (result == READ_BATCH)
			batch->source->format->profile(chunk, &self->profile);
		if (result == READ_ERROR || !check_rows(self, batch, &self->error) ||
			(self->profile.is_overfull &&
			 !profile_report_overfull(&self->error)))
		{
			self->failed_position = batch->position;
			reader_stop_at(self->reader, batch->position);
			break;
		}
		nbytes += chunk->len;
		self->is_cut_short = nbytes > self->max_bytes;
	}
	batch_free(batch);
	return NULL;
}

static int
count_threads(const Run *run, const Reader *reader)
{
	int64_t useful = reader_expected_bytes(reader) / THREAD_BYTES + 1;
	int count = run->options->max_workers < run->options->ncpus
					? run->options->max_workers
					: run->options->ncpus;

	return useful < count ? (int) useful : count;
}

/* Run the examiners.  If a thread cannot start, the others do its share. */
static void
run_examiners(Examiner *examiners, int count)
{
	int nstarted = 1;

	while (nstarted < count &&
		   pthread_create(&examiners[nstarted].thread, NULL, examine_batches,
						  &examiners[nstarted]) == 0)
		nstarted++;
	examine_batches(&examiners[0]);
	for (int i = 1; i < nstarted; i++)
		pthread_join(examiners[i].thread, NULL);
}

bool
examine_input(const Run *run, FileList files, Profile *profile, bool *is_whole,
			  LoadError *err)
{
	Input *input = input_open(run->input_options, files, (Stamping){0},
							  run->leader, NULL, err);
	Reader *reader = input != NULL ? input_reader(input) : NULL;
	bool samples = input != NULL && reader_has_pipe(reader);
	int count = input == NULL || samples ? 1 : count_threads(run, reader);
	uint64_t failed_position = UINT64_MAX;
	Examiner *examiners;

	if (input == NULL)
		return false;
	examiners = memory_alloc(count, sizeof(Examiner));
	for (int i = 0; i < count; i++)
		examiners[i] =
			(Examiner){.reader = reader,
					   .skips_rows = run->options->max_errors > 0,
					   .max_bytes = samples ? SAMPLE_BYTES : UINT64_MAX,
					   .failed_position = UINT64_MAX};
	progress_set_phase(PHASE_EXAMINE);
	run_examiners(examiners, count);
	progress_set_phase(PHASE_START);

	*is_whole = !examiners[0].is_cut_short;
	for (int i = 0; i < count; i++)
	{
		if (examiners[i].failed_position < failed_position)
		{
			failed_position = examiners[i].failed_position;
			*err = examiners[i].error;
		}
		profile_merge(profile, &examiners[i].profile);
		profile_free(&examiners[i].profile);
	}
	free(examiners);
	input_close(input);
	return failed_position == UINT64_MAX &&
		   (!profile->is_overfull || profile_report_overfull(err));
}
