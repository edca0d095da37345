/*
 * job.c
 *	  Set up a run's tables and their inputs, and take them down again.
 *
 * A table's input is opened only at its turn, so that neither memory nor the
 * number of open files grows with the number of tables.
 */
#include "loader/tables/job.h"

#include <stdlib.h>

#include "loader/display/progress.h"
#include "loader/stage/staging.h"
#include "loader/reject/rejects.h"
#include "loader/run/verify.h"
#include "loader/tables/order.h"

/* Return the options with which a table's method is to load it. */
static LoadOptions
derive_options(const TableLoad *load)
{
	LoadOptions options = *load->run->options;

	if (load->is_staged)
	{
		options.dry_run = options.no_freeze = false;
		options.wal = CHOICE_AUTO;
		options.wal_compression = NULL;
	}

	/* The method then finds a table that is empty, and all its own. */
	if (load->is_staged ||
		(load->run->is_compound && options.truncate && !options.dry_run))
	{
		options.truncate = false;
		options.locking = LOCKING_EXCLUSIVE;
	}
	return options;
}

/* Order a manifest's entries by their tables' OIDs, for qsort. */
static int
compare_oids(const void *left, const void *right)
{
	Oid a = ((const Entry *) left)->table->oid;
	Oid b = ((const Entry *) right)->table->oid;

	return (a > b) - (a < b);
}

/*
 * Make the loads for the manifest's entries.  Their order does not depend on
 * the command line, so that two runs take the same rows' locks in the same
 * order.
 */
static bool
create_loads(Job *job, Run *run, LoadError *err)
{
	job->nloads = (int) job->manifest.count;
	qsort(job->manifest.items, job->manifest.count, sizeof(Entry),
		  compare_oids);
	job->loads = memory_alloc(job->nloads, sizeof(TableLoad));
	for (int i = 0; i < job->nloads; i++)
	{
		Entry *entry = &job->manifest.items[i];

		job->loads[i] =
			(TableLoad){.run = run,
						.target = entry->table,
						.table = entry->table,
						.files = {(int) entry->paths.count,
								  (const char *const *) entry->paths.items}};
		buffer_printf(&run->targets, "%c%s", i > 0 ? ',' : '{',
					  entry->table->oid_text);
	}
	buffer_printf(&run->targets, "}");
	if (job->nloads > 1 && !order_tables(job->loads, job->nloads, err))
		return false;

	run->is_compound = job->nloads > 1 || options_merge(run->options);
	for (int i = 0; i < job->nloads; i++)
	{
		TableLoad *load = &job->loads[i];

		/*
		 * One table's deletions may depend on any other's, so all go together.
		 */
		if (options_merge(run->options))
		{
			load->is_staged = true;
			load->ends_group = i == job->nloads - 1;
		}
		load->options = derive_options(load);
		load->first_file = (int) job->paths.count;
		for (int n = 0; n < load->files.count; n++)
			vector_push(&job->paths, load->files.paths[n]);
	}
	return true;
}

bool
job_open_input(TableLoad *load, LoadError *err)
{
	const Run *run = load->run;

	if (load->input == NULL &&
		(load->input = input_open(run->input_options, load->files,
								  staging_choose_stamps(load), run->leader,
								  load->target, err)) == NULL)
		return false;
	load->reader = input_reader(load->input);
	return true;
}

void
job_close_input(TableLoad *load)
{
	verifier_free(load->verifier);
	load->verifier = NULL;
	if (load->input != NULL)
		input_disconnect(load->input);
}

/*
 * See that every file can be read, and tell the display their size.  The first
 * table's input is opened now, and so is one that starts with a pipe: it may be
 * long in coming, and no lock is to be held meanwhile.
 */
static bool
survey_inputs(const Job *job, LoadError *err)
{
	int64_t total;

	if (!job_open_input(&job->loads[0], err))
		return false;
	total = reader_total_bytes(job->loads[0].reader);
	for (int i = 1; i < job->nloads; i++)
		for (int n = 0; n < job->loads[i].files.count; n++)
		{
			int64_t size;

			if (!file_probe(job->loads[i].files.paths[n], &size, err) ||
				(n == 0 && size < 0 && !job_open_input(&job->loads[i], err)))
				return false;
			total = size < 0 || total < 0 ? -1 : total + size;
		}
	progress_set_total(total);
	return true;
}

/* Create the run's record of skipped rows. */
static bool
open_rejects(const Job *job, Run *run, LoadError *err)
{
	const LoadOptions *options = run->options;
	const Table **tables = memory_alloc(job->nloads, sizeof(void *));

	for (int i = 0; i < job->nloads; i++)
		tables[i] = job->loads[i].target;
	run->rejects = rejects_create(
		(RejectOptions){options->max_errors, options->reject_file,
						options->reject_rows, options->many_tables},
		tables, job->nloads,
		(FileList){(int) job->paths.count, job->paths.items}, err);
	free(tables);
	return run->rejects != NULL;
}

/*
 * In a compound run, the methods are chosen within the transaction.  Ask now
 * what the direct method must ask outside one.
 */
static bool
survey_server(Run *run, int nloads, LoadError *err)
{
	if (!run->is_compound || run->options->method == METHOD_COPY)
		return true;
	slots_count(&run->slots, run->leader);
	if (nloads > 1)
		slots_keep(&run->slots, run->options->max_workers);
	return extension_find(run->leader, &run->extension, err);
}

bool
job_prepare(Job *job, Run *run, const char *table, FileList files,
			LoadError *err)
{
	return (table != NULL ? manifest_add_table(&job->manifest, run->leader,
											   table, files, err)
						  : manifest_add_operands(&job->manifest, run->leader,
												  files, err)) &&
		   create_loads(job, run, err) && survey_inputs(job, err) &&
		   open_rejects(job, run, err) && survey_server(run, job->nloads, err);
}

void
job_free(Job *job, Run *run)
{
	slots_close(&run->slots);
	buffer_free(&run->targets);
	rejects_free(run->rejects);
	for (int i = 0; i < job->nloads; i++)
	{
		job_close_input(&job->loads[i]);
		staging_free(&job->loads[i]);
		input_close(job->loads[i].input);
	}
	free(job->loads);
	vector_free(&job->paths);
	manifest_free(&job->manifest);
}
