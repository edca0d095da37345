/*
 * header.c
 *	  Read a file's header: skip it, match it, or let it choose the columns.
 */
#include "input/header.h"

#include <stdlib.h>

#include "input/scanner.h"

typedef struct Header
{
	SourceInfo *source;
	const Names *names;
	const char *data;
	const Field *fields;
	int nfields;
} Header;

static View
get_name(const Header *header, int i)
{
	Field field = header->fields[i];

	return (View){header->data + field.offset,
				  field.len > 0 ? (size_t) field.len : 0};
}

/* COPY's HEADER MATCH, or with "loosely" any spelling that finds the column. */
static bool
match_positions(const Header *header, bool loosely, LoadError *err)
{
	const SourceInfo *source = header->source;

	if (header->nfields != source->public.nfields)
		return error_set(
			err, "wrong number of fields in header line: got %d, expected %d",
			header->nfields, source->public.nfields);

	for (int i = 0; i < header->nfields; i++)
	{
		const InputColumn *column = source_field_column(source, i);
		View name = get_name(header, i);

		if (column == NULL)
			continue;
		if (loosely ? names_find(header->names, name.data, name.len) ==
						  source->public.column_of_field[i]
					: strlen(column->name) == name.len &&
						  view_starts_with(name, column->name, name.len))
			continue;
		return error_set(
			err,
			"column name mismatch in header line field %d: got \"%s\", "
			"expected \"%s\"",
			i + 1, error_excerpt(name.data, name.len).text, column->name);
	}
	return true;
}

static bool
find_column(const Header *header, int *columns, int i, LoadError *err)
{
	View name = get_name(header, i);

	columns[i] = names_find(header->names, name.data, name.len);
	if (columns[i] < 0 && !header->source->public.dialect.ignore_extra_columns)
	{
		error_set(err, "first row is mostly column names, but not all");
		names_explain_unknown(header->names, name.data, name.len, err);
		error_hint(err,
				   "Correct the name, or give --ignore-extra-columns to leave "
				   "that field out, --header to skip the row and load by "
				   "position, or --no-header to load it as data.");
		return false;
	}
	for (int earlier = 0; earlier < i && columns[i] >= 0; earlier++)
	{
		if (columns[earlier] != columns[i])
			continue;
		error_set(err, "header names column \"%s\" twice",
				  header->source->options->columns[columns[i]].name);
		error_hint(
			err,
			"Give --header and --columns, or --no-header if the row is data.");
		return false;
	}
	return true;
}

static void
warn_of_padding(const Header *header)
{
	for (int i = 1; i < header->nfields; i++)
		if (!view_starts_with(get_name(header, i), " ", 1))
			return;
	if (header->nfields > 1)
		source_warn(
			header->source,
			"a space follows each delimiter of the header; in text columns, such spaces are loaded as data");
}

static bool
choose_columns(const Header *header, LoadError *err)
{
	int *columns = memory_alloc(header->nfields, sizeof(int));
	bool any = false;
	bool ok = true;

	for (int i = 0; ok && i < header->nfields; i++)
	{
		ok = find_column(header, columns, i, err);
		any |= columns[i] >= 0;
	}
	if (ok && !any)
		ok = error_set(err, "header names none of the table's columns");
	if (ok)
		source_map_fields(header->source, columns, header->nfields);
	free(columns);
	warn_of_padding(header);
	return ok;
}

static bool
apply(Header *header, bool by_name, LoadError *err)
{
	const SourceInfo *source = header->source;
	const Dialect *dialect = &source->public.dialect;

	if (dialect->trailing_delimiter && header->nfields > 1 &&
		get_name(header, header->nfields - 1).len == 0)
		header->nfields--;

	if (by_name && source->options->listed == NULL)
		return choose_columns(header, err);
	if (dialect->header == HEADER_MATCH)
		return match_positions(header, false, err);

	/* --columns decides, but a header that we found must not contradict it. */
	if (!by_name || source->options->dialect.header != HEADER_DETECT ||
		match_positions(header, true, err))
		return true;
	error_hint(
		err,
		"Leave out --columns to go by the header, or give --header to skip it.");
	return false;
}

bool
header_read(SourceInfo *source, const Names *names, View row, bool by_name,
			LoadError *err)
{
	Chunk *chunk = (Chunk *) batch_create();
	bool ok;

	memcpy(chunk_reset(chunk, source, 0, row.len), row.data, row.len);
	ok = scanner_scan_header(
		chunk, by_name || source->public.dialect.header == HEADER_MATCH, err);
	if (ok)
	{
		Header header = {source, names, chunk_data(chunk),
						 (const Field *) chunk->index.fields.data,
						 (int) (chunk->index.fields.len / sizeof(Field))};

		ok = apply(&header, by_name, err);
	}
	batch_free(&chunk->public);
	return ok || source_place_error(source, source->first_line, err);
}
