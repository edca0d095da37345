/*
 * header.c
 *	  Use a file's header: skip it, match it, or let it choose the columns.
 */
#include "input/columns/header.h"

#include <stdlib.h>

#include "input/chunk/enumeration.h"
#include "input/chunk/hints.h"
#include "input/columns/labels.h"
#include "input/columns/names.h"

/* A header's unquoted fields, and the column that each seems to name. */
typedef struct Header
{
	SourceInfo *source;
	const View *names;
	int nfields;
	NameMatch *matches; /* by field */
} Header;

/* Return the name in field i, in a form fit for a message. */
static Excerpt
show_name(const Header *header, int i)
{
	return error_excerpt(header->names[i].data, header->names[i].len);
}

/* Return the table's own name for a column. */
static const char *
column_name(const Header *header, int column)
{
	return header->source->options->columns[column].name;
}

/* Return the option that --columns needs beside it, with a space; or "". */
static const char *
header_option(const Header *header)
{
	return header->source->public.format->names_columns ? "" : "--header ";
}

/* Return the words that start the advice to give --columns. */
static const char *
advise_listing(const Header *header)
{
	return header_option(header)[0] != '\0' ? "Give --header, and list"
											: "List";
}

/*
 * Return the first field that names the column, or -1.  For a column of -1,
 * that is the first field that names none.
 */
static int
find_field(const Header *header, int column)
{
	for (int i = 0; i < header->nfields; i++)
		if (header->matches[i].column == column)
			return i;
	return -1;
}

/*
 * Check that each field names the column that its position gives it.  Names
 * must be exact, as for HEADER MATCH in NextCopyFromRawFieldsInternal(); but
 * with "loosely", any spelling that finds the column will do.
 */
static bool
match_positions(const Header *header, bool loosely, LoadError *err)
{
	const SourceInfo *source = header->source;

	if (header->nfields != source->public.nfields)
		return error_set_malformed(
			err, "wrong number of fields in header line: got %d, expected %d",
			header->nfields, source->public.nfields);

	for (int i = 0; i < header->nfields; i++)
	{
		int column = source->public.column_of_field[i];
		View name = header->names[i];

		if (column < 0 || (loosely ? header->matches[i].column == column ||
										 header->matches[i].rival == column
								   : bytes_equal(name.data, name.len,
												 column_name(header, column))))
			continue;
		return error_set_malformed(
			err,
			"column name mismatch in header line field %d: got \"%s\", "
			"expected \"%s\"",
			i + 1, show_name(header, i).text, column_name(header, column));
	}
	return true;
}

/*
 * Guess the column that a field which names none was meant for, or return -1.
 * The guess is a column of a similar name that no field names.  Failing that,
 * it is the only column left unnamed, if the header has a field for each.
 */
static int
guess_column(const Header *header, int field)
{
	const Source *source = &header->source->public;
	View name = header->names[field];
	int near = names_find_near(header->source->names, name.data, name.len);
	int nleft = 0;

	if (near >= 0 && find_field(header, near) < 0)
		return near;
	for (int i = 0; header->nfields == source->nfields && i < source->nfields;
		 i++)
		if (find_field(header, source->column_of_field[i]) < 0)
		{
			near = source->column_of_field[i];
			nleft++;
		}
	return nleft == 1 ? near : -1;
}

/*
 * Add the detail and hint for a header whose field "unknown" names no column.
 * If every field's column is known or can be guessed, the hint spells out the
 * whole --columns option.
 */
static void
explain_unknown(const Header *header, int unknown, LoadError *err)
{
	int *columns = memory_alloc(header->nfields, sizeof(int));
	bool all_guessed = true;
	OptionText option;

	for (int i = 0; i < header->nfields; i++)
	{
		columns[i] = header->matches[i].column;
		if (columns[i] < 0)
			columns[i] = guess_column(header, i);
		all_guessed &= columns[i] >= 0;
		for (int earlier = 0; earlier < i; earlier++)
			all_guessed &= columns[earlier] != columns[i];
	}
	option =
		hint_column_list(header->source, "--columns", columns, header->nfields);

	if (columns[unknown] >= 0)
		error_detail(err, "\"%s\" names no column; perhaps \"%s\" was meant.",
					 show_name(header, unknown).text,
					 column_name(header, columns[unknown]));
	else
		error_detail(err, "\"%s\" names no column that can be loaded.",
					 show_name(header, unknown).text);

	if (all_guessed && option.text[0] != '\0')
		error_hint(
			err,
			"If so, give %s%s; if the field is not wanted, give --ignore-extra-columns.",
			header_option(header), option.text);
	else
		error_hint(
			err,
			"If the fields that name no column are not wanted, give --ignore-extra-columns; or else %slist each field's column with --columns.",
			header_option(header)[0] != '\0' ? "give --header, and " : "");
	free(columns);
}

/* Report a name that fits two columns, so that neither can be chosen. */
static bool
report_rivals(const Header *header, int field, LoadError *err)
{
	const NameMatch *match = &header->matches[field];

	error_set(err, "cannot tell which column \"%s\" in the header names",
			  show_name(header, field).text);
	error_detail(err, "It fits both \"%s\" and \"%s\".",
				 column_name(header, match->column),
				 column_name(header, match->rival));
	error_hint(err, "%s each field's column with --columns.",
			   advise_listing(header));
	return false;
}

/*
 * Take a column away from a field if another field fits it better; the loser
 * then names no column.  One that differs only in case yields only under
 * --ignore-extra-columns.
 */
static void
yield_to_better_fits(const Header *header)
{
	NameFit most = header->source->public.dialect.ignore_extra_columns
					   ? FIT_CASE
					   : FIT_LOOSE;

	for (NameMatch *match = header->matches;
		 match < header->matches + header->nfields; match++)
		for (int i = 0; i < header->nfields && match->fit != FIT_NONE &&
						match->fit <= most;
			 i++)
			if (header->matches[i].column == match->column &&
				header->matches[i].fit > match->fit && match->rival < 0)
				*match = (NameMatch){FIT_NONE, -1, -1};
}

/* Fail if an earlier field names the same column as this one. */
static bool
check_named_once(const Header *header, int field, LoadError *err)
{
	int column = header->matches[field].column;

	if (column < 0 || find_field(header, column) == field)
		return true;
	error_set(err, "header names column \"%s\" twice",
			  column_name(header, column));
	error_hint(
		err, "%s each field's column with --columns, where - ignores a field.",
		advise_listing(header));
	return false;
}

/*
 * Check that a field names just one column, which no earlier field names.
 * With --ignore-extra-columns, it may also name none.
 */
static bool
check_name(const Header *header, int field, LoadError *err)
{
	if (header->matches[field].rival >= 0)
		return report_rivals(header, field, err);
	if (header->matches[field].column >= 0 ||
		header->source->public.dialect.ignore_extra_columns)
		return check_named_once(header, field, err);
	error_set(err, header->source->public.format->names_columns
					   ? "file has a column that the table lacks"
					   : "first row is mostly column names, but not all");
	explain_unknown(header, field, err);
	return false;
}

/*
 * Warn if a space follows every delimiter of the header, as in "a, b, c".  The
 * rows are likely written alike, and text columns would keep the spaces.
 */
static void
warn_of_padding(const Header *header)
{
	for (int i = 1; i < header->nfields; i++)
		if (!view_starts_with(header->names[i], " ", 1))
			return;
	if (header->nfields > 1)
		source_warn(
			header->source,
			"a space follows each delimiter of the header; in text columns, such spaces are loaded as data, unless --trim is given");
}

/*
 * List, for the user, the fields that are ignored and the columns that get no
 * field.  A file that has both is suspect, since a name may be misspelt.
 */
static void
list_omissions(const Header *header, OpenFile *open)
{
	const SourceInfo *source = header->source;
	Enumeration fields = {.out = &open->omissions, .title = "ignored"};
	Enumeration columns = {.out = &open->omissions,
						   .title = "left to their defaults"};

	for (int i = 0; i < header->nfields; i++)
		if (source->public.column_of_field[i] < 0)
			enumeration_add(&fields, show_name(header, i).text);
	open->is_suspect = enumeration_end(&fields);

	for (int i = 0; i < source->options->ncolumns; i++)
		if (column_takes_field(&source->options->columns[i]) &&
			source->public.field_of_column[i] < 0)
			enumeration_add(&columns, column_name(header, i));
	open->is_suspect &= enumeration_end(&columns);
}

/*
 * Warn if a header was detected from a single word that only loosely fits a
 * text column's name.  Such a word may as well be the column's first value.
 */
static void
warn_of_lone_name(const Header *header)
{
	const SourceInfo *source = header->source;

	if (header->nfields == 1 && header->matches[0].fit <= FIT_LOOSE &&
		source->options->dialect.header == HEADER_DETECT &&
		source_field_column(source, 0)->kind == COLUMN_TEXT)
		source_warn(
			source,
			"its first row is taken for a header; if it is data, give --no-header");
}

/*
 * Map each field to the column that the header names for it, and tell the user
 * of what that leaves out.
 */
static bool
choose_columns(const Header *header, OpenFile *open, LoadError *err)
{
	SourceInfo *source = header->source;
	int *columns;
	bool any = false;

	for (int i = 0; i < header->nfields; i++)
	{
		if (!check_name(header, i, err))
			return false;
		any |= header->matches[i].column >= 0;
	}
	if (!any)
		return error_set(err, "header names none of the table's columns");

	columns = memory_alloc(header->nfields, sizeof(int));
	source->reordered = header->nfields != source->public.nfields;
	for (int i = 0; i < header->nfields; i++)
	{
		columns[i] = header->matches[i].column;
		source->reordered = source->reordered ||
							columns[i] != source->public.column_of_field[i];
	}
	source_map_fields(source, columns, header->nfields);
	free(columns);
	list_omissions(header, open);
	if (source->public.format->names_columns)
		return true;
	warn_of_padding(header);
	warn_of_lone_name(header);
	return true;
}

/*
 * Check a header that is skipped, so that the fields go by position.  Fail if
 * that would load a field into another column than the one that it names.
 */
static bool
check_positions(const Header *header, LoadError *err)
{
	const Source *source = &header->source->public;
	int misplaced = -1;
	int unknown = -1;

	for (int i = header->nfields - 1; i >= 0; i--)
	{
		const NameMatch *match = &header->matches[i];

		if (match->column < 0)
			unknown = i;
		else if (i >= source->nfields ||
				 (match->column != source->column_of_field[i] &&
				  match->rival != source->column_of_field[i]))
			misplaced = i;
	}
	if (misplaced < 0)
		return true;
	error_set(err, "header has column \"%s\" in another place than the table",
			  column_name(header, header->matches[misplaced].column));
	if (unknown >= 0)
		explain_unknown(header, unknown, err);
	return false;
}

/*
 * Do with the header what the options and detection call for: let it choose
 * the columns, check it against them, or just skip it.
 */
static bool
apply(const Header *header, OpenFile *open, LoadError *err)
{
	const SourceInfo *source = header->source;
	const Dialect *given = &source->options->dialect;
	bool by_name = open->header_chooses_columns;

	if (source->public.format->names_columns)
		return source->options->listed == NULL
				   ? choose_columns(header, open, err)
				   : header->nfields == source->public.nfields ||
						 error_set(
							 err,
							 "--columns lists %d fields, but the file has %d",
							 source->public.nfields, header->nfields);

	/* With --header, a row that is not all names is just skipped. */
	if (given->header == HEADER_SKIP && !given->ignore_extra_columns &&
		find_field(header, -1) >= 0)
		by_name = false;
	if (by_name && source->options->listed == NULL)
		return choose_columns(header, open, err);
	if (source->public.dialect.header == HEADER_MATCH)
		return match_positions(header, false, err);
	if (source->options->listed == NULL)
		return !source->detected || check_positions(header, err);

	/* --columns decides, but a header that we found must not contradict it. */
	if (!by_name || source->options->dialect.header != HEADER_DETECT ||
		match_positions(header, true, err))
		return true;
	error_hint(
		err,
		"If the header is right, leave out --columns; if --columns is, give --header.");
	return false;
}

bool
header_apply(SourceInfo *source, OpenFile *open, const View *names, int nfields,
			 LoadError *err)
{
	Header header = {source, names, nfields, NULL};
	bool ok;

	if (source->options->creates)
		return labels_apply(source,
							source->public.dialect.header != HEADER_NONE ||
									source->public.format->names_columns
								? names
								: NULL,
							nfields, err);
	header.matches = memory_alloc(nfields, sizeof(NameMatch));
	for (int i = 0; i < nfields; i++)
		header.matches[i] =
			names_find(source->names, names[i].data, names[i].len);
	yield_to_better_fits(&header);
	ok = apply(&header, open, err);
	free(header.matches);
	return ok;
}
