/*
 * inputsetup.c
 *	  Set up the reader, with what it needs to know of the session.
 *
 * Encodings are converted on a connection of their own, since invalid bytes are
 * an error there, which would abort the leader's transaction.
 */
#include "loader/target/inputsetup.h"

#include <pthread.h>
#include <stdlib.h>
#include <strings.h>

#include "base/vector.h"
#include "input/chunk/recode.h"
#include "loader/display/progress.h"

#define CHARACTER_NOT_IN_REPERTOIRE "22021"
#define UNTRANSLATABLE_CHARACTER "22P05"

struct Input
{
	Connection *leader;
	ReaderOptions options;
	Reader *reader;
	Allocations owned;

	pthread_mutex_t lock;
	Connection *converter; /* opened when first needed */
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

/* Return the connection that converts encodings, opening it on first use. */
static Connection *
get_converter(Input *input, LoadError *err)
{
	Connection *converter;

	pthread_mutex_lock(&input->lock);
	if (input->converter == NULL)
		input->converter = connection_clone(input->leader, err);
	converter = input->converter;
	pthread_mutex_unlock(&input->lock);
	return converter;
}

/*
 * Have the server convert bytes to the database's encoding, and append the
 * result.  This is the reader's callback, so it tells invalid input apart from
 * other failures.
 */
static ConvertResult
convert(void *arg, const char *encoding, const char *bytes, size_t len,
		Buffer *out, LoadError *err)
{
	Input *input = arg;
	Connection *converter = get_converter(input, err);
	Param params[] = {BINARY_PARAM(bytes, len), TEXT_PARAM(encoding),
					  TEXT_PARAM(input->options.database_encoding)};
	PGresult *result;

	if (converter == NULL)
		return CONVERT_FAILED;
	result = connection_query_binary(
		converter, "SELECT pg_catalog.convert($1, $2, $3)", 3, params, err);
	if (result == NULL)
		return strcmp(err->sqlstate, CHARACTER_NOT_IN_REPERTOIRE) == 0 ||
					   strcmp(err->sqlstate, UNTRANSLATABLE_CHARACTER) == 0
				   ? CONVERT_INVALID
				   : CONVERT_FAILED;
	buffer_append(out, PQgetvalue(result, 0, 0),
				  (size_t) PQgetlength(result, 0, 0));
	PQclear(result);
	return CONVERT_OK;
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
	if (convert(input, client_encoding, *marker, strlen(*marker), &converted,
				err) != CONVERT_OK)
		return false;
	buffer_append_byte(&converted, '\0');
	*marker = allocations_add(&input->owned, converted.data);
	return true;
}

/* Convert the strings of --null and --default to the database's encoding. */
static bool
convert_markers(Input *input, const char *client_encoding, LoadError *err)
{
	Dialect *dialect = &input->options.dialect;
	const char **nulls = allocations_add(
		&input->owned, memory_alloc(dialect->nnulls, sizeof(char *)));

	for (int i = 0; i < dialect->nnulls; i++)
	{
		nulls[i] = dialect->nulls[i];
		if (!convert_marker(input, client_encoding, &nulls[i], err))
			return false;
	}
	dialect->nulls = nulls;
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

Input *
input_open(const InputOptions *options, FileList files, Stamping stamping,
		   Connection *leader, Table *table, LoadError *err)
{
	const char *client_encoding;
	Input *input;

	if (!namelist_resolve(table, &options->names, err))
		return NULL;
	input = memory_alloc(1, sizeof(Input));

	input->leader = leader;
	pthread_mutex_init(&input->lock, NULL);
	client_encoding = get_setting(input, "client_encoding");
	input->options = (ReaderOptions){
		.nfiles = files.count,
		.files = files.paths,
		.program = options->program,
		.dialect = options->dialect,
		.stamping = stamping,
		.ncolumns = table->ncolumns,
		.columns = table->input_columns,
		.nlisted = table->nlisted,
		.listed = table->listed,
		.input_encoding =
			options->encoding != NULL ? options->encoding : client_encoding,
		.database_encoding = get_setting(input, "server_encoding"),
		.convert = convert,
		.convert_arg = input,
		.server_version = PQserverVersion(connection_handle(leader)),
		.date_order = get_date_order(input),
		.date_order_given = connection_has_datestyle(leader),
		.max_row_bytes = options->max_row_bytes,
		.notice = progress_notice,
	};

	/* Connect now, before the workers use up the server's connections. */
	if ((strcmp(input->options.input_encoding,
				input->options.database_encoding) == 0 ||
		 get_converter(input, err) != NULL) &&
		convert_markers(input, client_encoding, err) &&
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
	connection_close(input->converter);
	input->converter = NULL;
}

void
input_close(Input *input)
{
	if (input == NULL)
		return;
	reader_free(input->reader);
	connection_close(input->converter);
	allocations_free(&input->owned);
	pthread_mutex_destroy(&input->lock);
	free(input);
}

bool
input_may_have_column(const Reader *reader, const Table *table, int column,
					  bool given)
{
	const Source *source = reader_first_source(reader);

	return table->input_columns[column].loadable &&
		   (reader_columns_may_vary(reader) ||
			(!given && source->dialect.default_marker != NULL) ||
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
