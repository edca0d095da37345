/*
 * rejects.c
 *	  Account for the rows that a run skips, and hold it to --max-errors.
 */
#include "loader/reject/rejects.h"

#include <inttypes.h>
#include <stdlib.h>

#include "loader/display/progress.h"
#include "loader/reject/rejectfile.h"
#include "loader/reject/rejectrows.h"

struct Rejects
{
	uint64_t max_errors;
	uint64_t nbad;
	uint64_t nrejected; /* the bad rows and the orphans */
	uint64_t nduplicates;
	Tally tally;
	RejectFile list;  /* closed without --reject-file */
	RejectRows *rows; /* NULL without --reject-rows */
};

/* Open the outputs that the options name. */
static bool
open_outputs(Rejects *rejects, RejectOptions options,
			 const Table *const *tables, int ntables, FileList inputs,
			 LoadError *err)
{
	LoadError ignored;

	if (options.file != NULL &&
		(!output_spares_inputs(options.file, inputs, err) ||
		 !output_open(&rejects->list.output, options.file, "we", err)))
		return false;
	if (options.rows == NULL)
		return true;
	if (options.file != NULL &&
		!output_spares_inputs(options.rows,
							  (FileList){.count = 1, .paths = &options.file},
							  &ignored))
		return error_set_usage(
			err, "--reject-file and --reject-rows name the same file");
	rejects->rows =
		options.rows_is_folder
			? rejectrows_open_folder(options.rows, tables, ntables, inputs, err)
			: rejectrows_open_file(options.rows, inputs, err);
	return rejects->rows != NULL;
}

Rejects *
rejects_create(RejectOptions options, const Table *const *tables, int ntables,
			   FileList inputs, LoadError *err)
{
	Rejects *rejects = memory_alloc(1, sizeof(Rejects));

	rejects->max_errors = options.max_errors;
	if (open_outputs(rejects, options, tables, ntables, inputs, err))
		return rejects;
	rejects_free(rejects);
	return NULL;
}

void
rejects_free(Rejects *rejects)
{
	if (rejects == NULL)
		return;
	rejectfile_close(&rejects->list);
	rejectrows_close(rejects->rows);
	vector_free(&rejects->tally.causes);
	free(rejects);
}

/*
 * Tell the user of the count'th skipped row of its kind, when there is no
 * reject file.  After REJECTS_SHOWN rows, say once that there are more.
 */
static void
show(uint64_t count, bool warning, const LoadError *err)
{
	Buffer text = {0};

	if (count == REJECTS_SHOWN + 1)
		progress_notice(
			warning,
			"more rows are skipped; --reject-file would list them all");
	if (count > REJECTS_SHOWN)
		return;
	buffer_printf(&text, "skipped %s %" PRIu64 " of file \"%s\"",
				  err->line_is_row ? "row" : "line", err->line, err->file);
	if (err->column[0] != '\0')
		buffer_printf(&text, ", column \"%s\"", err->column);
	buffer_printf(&text, ": %s", err->message);
	progress_notice(warning, text.data);
	buffer_free(&text);
}

/* Add to a bad row's error that it is one too many.  Returns false. */
static bool
report_excess(const Rejects *rejects, LoadError *err)
{
	char earlier[ERROR_TEXT_BYTES];

	memcpy(earlier, err->detail, sizeof(earlier));
	error_detail(err,
				 "%s%sThis is one bad row more than --max-errors=%" PRIu64
				 " allows.",
				 earlier, earlier[0] != '\0' ? " " : "", rejects->max_errors);
	return false;
}

bool
rejects_add(Rejects *rejects, const SkippedRow *row, LoadError *err)
{
	bool is_rejected = row->kind != SKIP_DUPLICATE;
	uint64_t *count = is_rejected ? &rejects->nrejected : &rejects->nduplicates;

	if (row->kind == SKIP_BAD && rejects_allowance(rejects) == 0)
		return rejects->max_errors > 0 && report_excess(rejects, err);
	rejects->nbad += row->kind == SKIP_BAD;
	++*count;
	if (is_rejected)
		tally_add(&rejects->tally, row->table, err);

	if (rejects->list.output.file == NULL)
		show(*count, is_rejected, err);
	else if (!rejectfile_write(&rejects->list, row->source, row->text, err))
		return false;
	return !is_rejected || rejects->rows == NULL ||
		   rejectrows_write(rejects->rows, row->table, row->source,
							row->written, err);
}

uint64_t
rejects_allowance(const Rejects *rejects)
{
	return rejects->max_errors - rejects->nbad;
}

const Tally *
rejects_tally(Rejects *rejects)
{
	tally_sort(&rejects->tally);
	return &rejects->tally;
}

bool
rejects_flush(Rejects *rejects, LoadError *err)
{
	if (rejects->nrejected + rejects->nduplicates == 0)
		return true;
	return output_sync(&rejects->list.output, err) &&
		   (rejects->rows == NULL || rejectrows_finish(rejects->rows, err));
}
