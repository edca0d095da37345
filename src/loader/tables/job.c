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
#include "loader/run/transaction.h"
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
	if (load->is_staged || load->run->input_options->create ||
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

/* Return the most sources that the files can be, since a pipe may hold many. */
static int
count_sources(FileList files)
{
	int count = 0;

	for (int i = 0; i < files.count; i++)
	{
		FileFacts facts;
		LoadError ignored;
		bool is_one =
			members_probe(files.members, files.paths[i], &facts, &ignored) &&
			facts.size >= 0 && strcmp(files.paths[i], "-") != 0;

		count += is_one ? 1 : ARCHIVE_MAX_MEMBERS;
	}
	return count;
}

/*
 * Make the loads for the manifest's entries.  Their order does not depend on
 * the command line, so that two runs take the same rows' locks in the same
 * order.
 */
static bool
create_loads(Job *job, Run *run, LoadError *err)
{
	int nsources = 0;

	job->nloads = (int) job->manifest.entries.count;
	qsort(job->manifest.entries.items, job->manifest.entries.count,
		  sizeof(Entry), compare_oids);
	job->loads = memory_alloc(job->nloads, sizeof(TableLoad));
	for (int i = 0; i < job->nloads; i++)
	{
		Entry *entry = &job->manifest.entries.items[i];

		job->loads[i] =
			(TableLoad){.run = run,
						.target = entry->table,
						.table = entry->table,
						.files = manifest_list_files(&job->manifest, entry)};
		buffer_printf(&run->targets, "%c%s", i > 0 ? ',' : '{',
					  entry->table->oid_text);
	}
	buffer_printf(&run->targets, "}");
	if (job->nloads > 1 && !order_tables(job->loads, job->nloads, err))
		return false;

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
		load->first_file = nsources;
		nsources += load->is_staged ? count_sources(load->files) : 1;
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
			FileFacts facts;

			if (!members_probe(job->manifest.members,
							   job->loads[i].files.paths[n], &facts, err) ||
				(n == 0 && facts.size < 0 &&
				 !job_open_input(&job->loads[i], err)))
				return false;
			total = facts.size < 0 || total < 0 ? -1 : total + facts.size;
		}
	progress_set_total(total);
	return true;
}

/* Return the job's tables, in an array that the caller frees. */
static const Table **
list_tables(const Job *job)
{
	const Table **tables = memory_alloc(job->nloads, sizeof(void *));

	for (int i = 0; i < job->nloads; i++)
		tables[i] = job->loads[i].target;
	return tables;
}

/* See that --as and --set name only columns that some table has. */
static bool
check_assignments(const Job *job, const Run *run, LoadError *err)
{
	const Table **tables = list_tables(job);
	bool ok = namelist_check_assignments(tables, job->nloads,
										 &run->input_options->names, err);

	free(tables);
	return ok;
}

/* Create the run's record of skipped rows, which must overwrite no input. */
static bool
open_rejects(const Job *job, Run *run, LoadError *err)
{
	const LoadOptions *options = run->options;
	const Table **tables = list_tables(job);
	PathList inputs = {0};

	members_list_archives(job->manifest.members, &inputs);
	for (int i = 0; i < job->nloads; i++)
		for (int n = 0; n < job->loads[i].files.count; n++)
			vector_push(&inputs, memory_strdup(job->loads[i].files.paths[n]));
	run->rejects = rejects_create(
		(RejectOptions){options->max_errors, options->reject_file,
						options->reject_rows, options->many_tables},
		tables, job->nloads,
		(FileList){.count = (int) inputs.count,
				   .paths = (const char *const *) inputs.items},
		err);
	path_list_free(&inputs);
	free(tables);
	return run->rejects != NULL;
}

/*
 * Settle whether the run is compound.  If so, the methods are chosen within the
 * transaction, so ask now what the direct method must ask outside one.
 */
static bool
survey_server(Run *run, int nloads, LoadError *err)
{
	run->is_compound =
		nloads > 1 || options_merge(run->options) || run->input_options->create;
	if (!run->is_compound || run->options->method == METHOD_COPY)
		return true;
	slots_count(&run->slots, run->leader);
	if (nloads > 1)
		slots_keep(&run->slots, run->options->max_workers);
	return extension_find(run->leader, &run->extension, err);
}

/* Read each new table's input to design it, before any lock is taken. */
static bool
design_tables(Manifest *manifest, LoadError *err)
{
	for (size_t i = 0; i < manifest->entries.count; i++)
	{
		Entry *entry = &manifest->entries.items[i];

		entry->tapes = memory_alloc(entry->paths.count, sizeof(Tape));
		if (!design_columns(&entry->design, manifest->run,
							manifest_list_files(manifest, entry), err))
			return false;
	}
	return true;
}

/* Begin the run's transaction, and make the tables in it. */
static bool
make_tables(Manifest *manifest, Run *run, LoadError *err)
{
	bool ok = run->has_begun = transaction_begin(run->transaction, err);

	for (size_t i = 0; ok && i < manifest->entries.count; i++)
	{
		Entry *entry = &manifest->entries.items[i];

		entry->table = design_carry_out(&entry->design, run->leader, err);
		ok = entry->table != NULL;
	}
	return ok;
}

bool
job_prepare(Job *job, Run *run, const char *table, FileList files,
			LoadError *err)
{
	Manifest *manifest = &job->manifest;
	bool creates = run->input_options->create;

	manifest->run = run;
	if (!(table != NULL ? manifest_add_table(manifest, table, files, err)
						: manifest_add_operands(manifest, files, err)) ||
		(creates && !design_tables(manifest, err)))
		return false;
	if (creates && run->options->dry_run)
		return true;
	return survey_server(run, (int) manifest->entries.count, err) &&
		   (!creates || make_tables(manifest, run, err)) &&
		   create_loads(job, run, err) && check_assignments(job, run, err) &&
		   survey_inputs(job, err) && open_rejects(job, run, err);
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
		for (size_t n = 0; n < job->loads[i].holdings.count; n++)
			free(job->loads[i].holdings.items[n].from);
		vector_free(&job->loads[i].holdings);
		input_close(job->loads[i].input);
	}
	free(job->loads);
	manifest_free(&job->manifest);
}
