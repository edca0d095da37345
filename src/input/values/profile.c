/*
 * profile.c
 *	  Collect the columns that the input has, and their types, for --create.
 */
#include "input/values/profile.h"

/* Return a column, adding it as first seen at this place if it is new. */
static FoundColumn *
find(Profile *profile, View label, int ordinal, uint64_t position, size_t rank)
{
	size_t count = profile->columns.count;

	for (size_t tried = 0; tried < count; tried++)
	{
		FoundColumn *column;

		if (profile->next >= count)
			profile->next = 0;
		column = &profile->columns.items[profile->next++];
		if (column->ordinal != ordinal ||
			!bytes_equal(label.data, label.len, column->label))
			continue;
		if (position < column->position)
		{
			column->position = position;
			column->rank = rank;
		}
		return column;
	}
	profile->is_overfull |= count == PROFILE_MAX_COLUMNS;
	if (profile->is_overfull)
		return NULL;
	vector_push(&profile->columns,
				(FoundColumn){.label = memory_strndup(label.data, label.len),
							  .ordinal = ordinal,
							  .types = UNTYPED,
							  .position = position,
							  .rank = rank});
	return &profile->columns.items[count];
}

FoundColumn *
profile_find(Profile *profile, const RowBatch *batch, View label, int ordinal)
{
	return find(profile, label, ordinal, batch->position, profile->nfinds++);
}

FoundColumn *
profile_find_field(Profile *profile, const RowBatch *batch, int number)
{
	const SourceInfo *source = (const SourceInfo *) batch->source;
	const char *label = source->labels.items[number];

	return label != NULL
			   ? profile_find(profile, batch, (View){label, strlen(label)},
							  source_count_namesakes(source, number))
			   : NULL;
}

bool
profile_report_overfull(LoadError *err)
{
	error_set(err, "the input has more than the %d columns that a table can",
			  PROFILE_MAX_COLUMNS);
	error_sqlstate(err, SQLSTATE_LIMIT_EXCEEDED);
	return false;
}

void
profile_declare(FoundColumn *column, TypeSet types, int precision, int scale)
{
	if (column->types & TRAIT_NO_VALUE)
	{
		column->precision = precision;
		column->scale = scale;
	}
	else if (!(types & TRAIT_NO_VALUE) &&
			 (column->precision != precision || column->scale != scale))
		column->precision = 0;
	column->types &= types;
}

/* Return what is true of one field of a chunk's rows. */
static TypeSet
judge_field(const Chunk *chunk, int number, TypeSet types)
{
	const Dialect *dialect = &chunk->source->public.dialect;
	char point = dialect->decimal_comma ? ',' : '.';
	bool forces_nulls = chunk->source->options->forces_nulls;
	const Field *fields = chunk->index.fields.items + number;
	const Row *end = chunk->rows.items + chunk->rows.count;
	const char *data = chunk_data(chunk);

	for (const Row *row = chunk->rows.items; row < end && (types & ALL_TYPES);
		 row++)
	{
		View value;

		if (row->fields == ROW_BAD || fields[row->fields].len < 0)
			continue;
		value = (View){data + fields[row->fields].offset,
					   (size_t) fields[row->fields].len};
		if (forces_nulls && dialect_is_null(dialect, value.data, value.len))
			types &= ~TRAIT_NO_QUOTED_NULL;
		else
			types = typing_of_text(value, point, types);
	}
	return types;
}

void
profile_fields(const Chunk *chunk, Profile *profile)
{
	for (int i = 0; i < chunk->source->public.nfields; i++)
	{
		FoundColumn *column = profile_find_field(profile, &chunk->public, i);

		if (column != NULL)
			profile_declare(column, judge_field(chunk, i, column->types), 0, 0);
	}
}

static int
compare_first_places(const void *left, const void *right)
{
	const FoundColumn *a = left;
	const FoundColumn *b = right;

	if (a->position != b->position)
		return a->position < b->position ? -1 : 1;
	return (a->rank > b->rank) - (a->rank < b->rank);
}

void
profile_merge(Profile *profile, const Profile *other)
{
	for (size_t i = 0; i < other->columns.count; i++)
	{
		const FoundColumn *seen = &other->columns.items[i];
		FoundColumn *column =
			find(profile, (View){seen->label, strlen(seen->label)},
				 seen->ordinal, seen->position, seen->rank);

		if (column != NULL)
			profile_declare(column, seen->types, seen->precision, seen->scale);
	}
	profile->is_overfull |= other->is_overfull;
	if (profile->columns.count > 1)
		qsort(profile->columns.items, profile->columns.count,
			  sizeof(FoundColumn), compare_first_places);
}

void
profile_free(Profile *profile)
{
	for (size_t i = 0; i < profile->columns.count; i++)
		free(profile->columns.items[i].label);
	vector_free(&profile->columns);
}
