/*
 * run.c
 *	  What the parts of one load share.
 */
#include "loader/run/run.h"

void
load_list_attnums(const TableLoad *load, bool given, Buffer *out)
{
	const Source *source = reader_first_source(load->reader);
	bool any = reader_columns_may_vary(load->reader) ||
			   (!given && source->dialect.default_marker != NULL);

	buffer_printf(out, "{");
	for (int i = 0; i < load->table->ncolumns; i++)
		if (load->table->input_columns[i].loadable &&
			(any || (source->field_of_column[i] >= 0) == given))
			buffer_printf(out, "%s%d", out->len > 1 ? "," : "", i + 1);
	buffer_printf(out, "}");
}
