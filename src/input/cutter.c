/*
 * cutter.c
 *	  Cut one file's slices at row ends.
 */
#include "input/cutter.h"

#include <stdlib.h>

Cutter
cutter_make(const SourceInfo *source)
{
	return (Cutter){.source = source,
					.framing =
						memory_alloc(1, source->public.format->framing_bytes),
					.rest_first_line = source->first_line};
}

void
cutter_free(Cutter *cutter)
{
	free(cutter->framing);
}

Slice
cutter_survey(const SourceInfo *source, const char *data, size_t len,
			  bool is_last)
{
	const Format *format = source->public.format;

	return (Slice){data, len, is_last,
				   format->survey != NULL ? format->survey(source, data, len)
										  : (Survey){0}};
}

Cut
cutter_cut(Cutter *cutter, const Slice *slice)
{
	Cut cut = {.first_line = cutter->rest_first_line};
	SliceEnds ends;

	if (cutter->ended)
		return cut;
	ends = cutter->source->public.format->find_row_ends(cutter->source,
														cutter->framing, slice);
	cutter->ended = ends.rows.at_marker;
	if (ends.ends_last_row)
		return (Cut){cutter->rest_bytes, slice->len, cut.first_line};

	if (ends.rows.end > 0)
	{
		cut.earlier_bytes = cutter->rest_bytes;
		cut.slice_bytes = ends.rows.end;
		cutter->rest_first_line += cutter->rest_nlines + ends.rows.nlines;
		cutter->rest_bytes = cutter->rest_nlines = 0;
	}
	cutter->rest_bytes += slice->len - ends.rows.end;
	cutter->rest_nlines += ends.rows.nlines_after;
	return cut;
}

bool
cutter_check(const Cutter *cutter, bool was_last, LoadError *err)
{
	Remainder remainder = {cutter->rest_first_line, cutter->rest_bytes,
						   was_last};

	return cutter->source->public.format->check_remainder(
		cutter->source, cutter->framing, remainder, err);
}
