/*
 * inputsetup.c
 *	  Set up the reader, with what it needs to know of the session.
 */
#include "loader/target/inputsetup.h"

#include <stdlib.h>
#include <strings.h>

#include "base/vector.h"
#include "input/chunk/recode.h"
#include "loader/display/progress.h"
#include "loader/target/adviser.h"

struct Input
{
	Connection *leader;
	ReaderOptions options;
	Reader *reader;
	Allocations owned;
	Adviser *adviser;
	PathList labels;
};

const char *
input_find_encoding(const char *name)
{
	static const char *const others[][2] = {
		{"UTF16", "UTF16LE"},	{"UTF-16", "UTF16LE"},
		{"UTF16LE", "UTF16LE"}, {"UTF-16LE", "UTF16LE"},
		{"UTF16BE", "UTF16BE"}, {"UTF-16BE", "UTF16BE"},
		{"CP1252", "WIN1252"}};
	int encoding = pg_char_to_encoding(name);

	for (size_t i = 0; i < lengthof_array(others); i++)
		if (strcasecmp(name, others[i][0]) == 0)
			return others[i][1];
	return encoding >= 0 ? pg_encoding_to_char(encoding) : NULL;
}

/*
 * Return a setting that the server reports to the leader, or "".  The Input
 * owns the copy.
 */
static const char *
get_setting(Input *input, const char *name)
{
	const char *value =
		PQparameterStatus(connection_handle(input->leader), name);

	return allocations_add(&input->owned,
						   memory_strdup(value != NULL ? value : ""));
}

/*
 * Replace *marker, unless it is NULL, with its form in the database's encoding.
 * An option's text is in the client encoding, as it would be in SQL.
 */
static bool
convert_marker(Input *input, const char *client_encoding, const char **marker,
			   LoadError *err)
{
	Buffer converted = {0};

	if (*marker == NULL ||
		strcmp(client_encoding, input->options.database_encoding) == 0)
		return true;
	if (input->options.convert(input->adviser, client_encoding, *marker,
							   strlen(*marker), &converted, err) != CONVERT_OK)
		return false;
	buffer_append_byte(&converted, '\0');
	*marker = allocations_add(&input->owned, converted.data);
	return true;
}

/*
 * Convert the strings of --null and --default, and any labels, to the
 * database's encoding.
 */
static bool
convert_markers(Input *input, const char *client_encoding, LoadError *err)
{
	Dialect *dialect = &input->options.dialect;
	const char **nulls = allocations_add(
		&input->owned, memory_alloc(dialect->nnulls, sizeof(char *)));
	const char **labels = allocations_add(
		&input->owned, memory_alloc(input->labels.count, sizeof(char *)));

	for (int i = 0; i < dialect->nnulls; i++)
	{
		nulls[i] = dialect->nulls[i];
		if (!convert_marker(input, client_encoding, &nulls[i], err))
			return false;
	}
	dialect->nulls = nulls;
	for (size_t i = 0; i < input->labels.count; i++)
	{
		labels[i] = input->labels.items[i];
		if (!convert_marker(input, client_encoding, &labels[i], err))
			return false;
	}
	input->options.nlabels = (int) input->labels.count;
	input->options.labels = input->labels.count > 0 ? labels : NULL;
	return convert_marker(input, client_encoding, &dialect->default_marker,
						  err);
}

/* Return the order of day, month and year in the session's DateStyle. */
static DateOrder
get_date_order(Input *input)
{
	const char *style = get_setting(input, "DateStyle");

	if (strstr(style, "DMY") != NULL)
		return DATE_ORDER_DMY;
	return strstr(style, "YMD") != NULL ? DATE_ORDER_YMD : DATE_ORDER_MDY;
}

/* Fill in the reader's options, as far as they do not concern the table. */
static void
set_options(Input *input, const InputOptions *options, FileList files)
{
	const char *client_encoding = get_setting(input, "client_encoding");
	const char *database_encoding = get_setting(input, "server_encoding");

	input->options = (ReaderOptions){
		.nfiles = files.count,
		.files = files.paths,
		.program = options->program,
		.members = files.members,
		.tapes = files.tapes,
		.dialect = options->dialect,
		.creates = options->create,
		.forces_nulls = options->names.force_null != NULL ||
						options->names.force_not_null != NULL,
		.input_encoding =
			options->encoding != NULL ? options->encoding : client_encoding,
		.database_encoding = database_encoding,
		.input_encoding_given = options->encoding != NULL,
		.client_encoding_differs =
			strcmp(client_encoding, database_encoding) != 0,
		.server_version = PQserverVersion(connection_handle(input->leader)),
		.date_order = get_date_order(input),
		.date_order_given = connection_has_datestyle(input->leader),
		.max_row_bytes = options->max_row_bytes,
		.nthreads = options->nthreads,
		.skips_rows = options->skips_rows,
		.keeps_rows = options->keeps_rows,
		.notice = progress_notice,
	};
	adviser_serve(input->adviser, &input->options);
}

/* Resolve the options that name the table's columns, and describe those. */
static bool
set_table(Input *input, ColumnOptions names, Table *table, LoadError *err)
{
	ReaderOptions *options = &input->options;

	/*
	 * The labels stand for the list, whose names the table has got from them.
	 */
	if (options->creates)
		names.columns = NULL;
	if (!namelist_resolve(table, &names, err))
		return false;
	options->ncolumns = table->ncolumns;
	options->columns = table->input_columns;
	options->nlisted = table->nlisted;
	options->listed = table->listed;
	return adviser_foresee(input->adviser, options->nfiles, options->files,
						   err);
}

/* Is the adviser's connection likely to be needed while the workers run? */
static bool
needs_adviser(const ReaderOptions *options)
{
	bool needed =
		strcmp(options->input_encoding, options->database_encoding) != 0;

	for (int i = 0; i < options->ncolumns; i++)
		needed |= options->columns[i].notation == NOTATION_PATTERN;
	return needed;
}

Input *
input_open(const InputOptions *options, FileList files, Stamping stamping,
		   Connection *leader, Table *table, LoadError *err)
{
	Input *input = memory_alloc(1, sizeof(Input));

	input->leader = leader;
	input->adviser = adviser_create(leader, table);
	set_options(input, options, files);
	input->options.stamping = stamping;
	input->options.finds_columns = table == NULL;

	/* Connect now, before the workers use up the server's connections. */
	if ((table == NULL || set_table(input, options->names, table, err)) &&
		(!options->create || options->names.columns == NULL ||
		 namelist_split("--columns", options->names.columns, &input->labels,
						err)) &&
		(!needs_adviser(&input->options) ||
		 adviser_connect(input->adviser, err)) &&
		convert_markers(input, get_setting(input, "client_encoding"), err) &&
		(input->reader = reader_create(&input->options, err)) != NULL)
		return input;
	input_close(input);
	return NULL;
}

Reader *
input_reader(const Input *input)
{
	return input->reader;
}

void
input_disconnect(Input *input)
{
	adviser_disconnect(input->adviser);
}

void
input_close(Input *input)
{
	if (input == NULL)
		return;
	reader_free(input->reader);
	adviser_free(input->adviser);
	path_list_free(&input->labels);
	allocations_free(&input->owned);
	free(input);
}

bool
input_may_have_column(const Reader *reader, const Table *table, int column,
					  bool given)
{
	const Source *source = reader_first_source(reader);

	if (table->input_columns[column].is_set)
		return given;
	return table->input_columns[column].loadable &&
		   (reader_columns_may_vary(reader) ||
			(!given && source->asks_defaults) ||
			(source->field_of_column[column] >= 0) == given);
}

void
input_list_attnums(const Reader *reader, const Table *table, bool given,
				   Buffer *out)
{
	buffer_printf(out, "{");
	for (int i = 0; i < table->ncolumns; i++)
		if (input_may_have_column(reader, table, i, given))
			buffer_printf(out, "%s%d", out->len > 1 ? "," : "", i + 1);
	buffer_printf(out, "}");
}

EncodeContext
input_encode_context(const Connection *connection)
{
	static const ZoneSpan always_utc = {INT64_MIN / 2, 0};
	const PGconn *conn = connection_handle(connection);
	const char *encoding = PQparameterStatus(conn, "server_encoding");
	const char *zone = PQparameterStatus(conn, "TimeZone");
	const char *style = PQparameterStatus(conn, "DateStyle");
	EncodeContext context = {
		.charset = encoding_is_single_byte(encoding) ? CHARSET_SINGLE_BYTE
													 : CHARSET_OTHER,
		.client_encoding_differs =
			strcmp(encoding, PQparameterStatus(conn, "client_encoding")) != 0,
		.array_nulls_off =
			connection_session(connection)->input.array_nulls_off,
		.has_own_abbreviations =
			connection_session(connection)->input.has_own_abbreviations};

	/* From version 18 on, a zone in POSIX form brings its own abbreviations. */
	if (PQserverVersion(conn) >= 180000 && zone != NULL &&
		strncmp(zone, "Etc/", 4) != 0 && strpbrk(zone, "0123456789") != NULL)
		context.has_own_abbreviations = true;
	if (style != NULL && strstr(style, "YMD") == NULL)
		context.day_order = strstr(style, "DMY") != NULL
								? DAY_ORDER_DAY_FIRST
								: DAY_ORDER_MONTH_FIRST;
	if (strcmp(encoding, "UTF8") == 0)
		context.charset = CHARSET_UTF8;
	if (zone != NULL &&
		(strcmp(zone, "UTC") == 0 || strcmp(zone, "Etc/UTC") == 0))
		context.zone = (Zone){1, &always_utc, INT64_MAX / 2};
	return context;
}
