/*
 * minrows.c
 *	  Guard a table against an input that has too few rows.
 */
#include "loader/run/minrows.h"

#include <inttypes.h>

#include "loader/display/progress.h"

bool
minrows_check(const TableLoad *load, LoadError *err)
{
	const LoadOptions *options = load->run->options;
	const Summary *summary = &load->summary;
	bool is_implied = options->min_rows < 0;
	uint64_t least = is_implied ? options->sync : (uint64_t) options->min_rows;

	if (summary->good >= least)
		return true;
	error_set(err,
			  "the input for %s has %" PRIu64
			  " good row%s, fewer than --min-rows=%" PRIu64 "%s",
			  load->target->name, summary->good, summary->good == 1 ? "" : "s",
			  least, is_implied ? ", which --sync implies" : "");
	if (summary->rejected > 0)
		error_detail(err, "%" PRIu64 " %s rejected.", summary->rejected,
					 summary->rejected == 1 ? "row was" : "rows were");
	else if (is_implied)
		error_hint(err, "To delete all the table's rows, give --min-rows=0.");
	return false;
}

void
minrows_warn(const TableLoad *load)
{
	const LoadOptions *options = load->run->options;
	Buffer text = {0};

	if (!options->truncate || options->min_rows == 0 || load->summary.rows > 0)
		return;
	buffer_printf(
		&text, "--truncate %s %s empty, since %s",
		options->dry_run ? "would leave" : "has left", load->target->name,
		load->summary.good > 0
			? "triggers have kept all the rows out"
			: "its input has no good rows; --min-rows=1 makes that an error");
	progress_notice(true, text.data);
	buffer_free(&text);
}
