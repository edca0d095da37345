/*
 * source.c
 *	  All that the input modules know of one file.
 */
#include "input/chunk/source.h"

#include <stdlib.h>

#include "input/io/file.h"

SourceInfo *
source_create(const ReaderOptions *options, int operand, int index)
{
	SourceInfo *source = memory_alloc(1, sizeof(SourceInfo));

	source->public.name = file_display_name(options->files[operand]);
	source->public.index = index;
	source->public.dialect = options->dialect;
	source->options = options;
	source->operand = operand;
	source->detected = options->dialect.format == FORMAT_DETECT;
	source->is_wary = source->detected;
	source->first_line = 1;
	pthread_mutex_init(&source->dates_lock, NULL);
	source_map_by_position(source);
	return source;
}

/* Free both maps between fields and columns, which the source owns. */
static void
free_maps(SourceInfo *source)
{
	free((void *) source->public.column_of_field);
	free((void *) source->public.field_of_column);
}

void
source_free(SourceInfo *source)
{
	if (source == NULL)
		return;
	free_maps(source);
	if (source->details != NULL)
		source->free_details(source->details);
	path_list_free(&source->labels);
	vector_free(&source->constants);
	buffer_free(&source->constant_bytes);
	free(source->dates);
	buffer_free(&source->header_row);
	buffer_free(&source->public.frame.head);
	pthread_mutex_destroy(&source->dates_lock);
	free(source);
}

void
source_map_fields(SourceInfo *source, const int *columns, int nfields)
{
	int ncolumns = source->options->ncolumns;
	int nstamps = source->options->stamping.count;
	int *column_of_field = memory_alloc(nfields, sizeof(int));
	int *field_of_column = memory_alloc(ncolumns + nstamps, sizeof(int));
	int next = nfields;

	for (int i = 0; i < ncolumns + nstamps; i++)
		field_of_column[i] =
			i >= ncolumns || source->options->columns[i].is_set ? next++ : -1;
	for (int i = 0; i < nfields; i++)
	{
		column_of_field[i] = columns[i];
		if (columns[i] >= 0)
			field_of_column[columns[i]] = i;
	}
	free_maps(source);
	source->public.nfields = nfields;
	source->public.column_of_field = column_of_field;
	source->public.field_of_column = field_of_column;
}

void
source_map_by_position(SourceInfo *source)
{
	const ReaderOptions *options = source->options;
	int *columns;
	int nfields = 0;

	if (options->listed != NULL)
	{
		source_map_fields(source, options->listed, options->nlisted);
		return;
	}
	columns = memory_alloc(options->ncolumns, sizeof(int));
	for (int i = 0; i < options->ncolumns; i++)
		if (column_takes_field(&options->columns[i]) && !options->creates)
			columns[nfields++] = i;
	source_map_fields(source, columns, nfields);
	free(columns);
}

int
source_count_namesakes(const SourceInfo *source, int field)
{
	char *const *labels = source->labels.items;
	int count = 0;

	for (int i = 0; i < field; i++)
		count += labels[i] != NULL && strcmp(labels[i], labels[field]) == 0;
	return count;
}

bool
source_place_error(const SourceInfo *source, uint64_t line, LoadError *err)
{
	err->file = source->public.name;
	err->line = line;
	err->line_is_row =
		source->public.format != NULL && source->public.format->numbers_rows;
	return false;
}

void
source_warn(const SourceInfo *source, const char *what)
{
	Buffer message = {0};

	buffer_printf(&message, "file \"%s\": %s", source->public.name, what);
	source->options->notice(true, message.data);
	buffer_free(&message);
}
