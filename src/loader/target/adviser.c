/*
 * adviser.c
 *	  Answer the reader's questions to the server, from any thread.
 */
#include "postgres_fe.h"

#include "loader/target/adviser.h"

#include <fnmatch.h>
#include <pthread.h>

#include "fe_utils/psqlscan.h"

#include "base/ascii.h"

#define UNTRANSLATABLE_CHARACTER "22P05"
#define UNDEFINED_COLUMN "42703"
#define CLASS_DATA_EXCEPTION "22"

#define FILE_PARAMETER "($1::pg_catalog.text)"
#define DATABASE_ENCODING "pg_catalog.getdatabaseencoding()"

/* The zone is set for this statement alone, and before any value is read. */
static const char times_sql[] =
	"SELECT (pg_catalog.extract('epoch', pg_catalog.to_timestamp("
	"    pg_catalog.convert_from(v, " DATABASE_ENCODING "), $2)) "
	"  OPERATOR(pg_catalog.*) 1000000)::pg_catalog.int8 "
	"FROM pg_catalog.set_config('timezone', 'UTC', true), "
	"  pg_catalog.unnest($1::pg_catalog.bytea[]) WITH ORDINALITY u (v, n) ORDER BY n";

/* What --set gives one column for one file. */
typedef struct Foreseen
{
	const char *file;
	int column;
	char *text; /* in the database's encoding; NULL for a null */
} Foreseen;

struct Adviser
{
	Connection *leader;
	const Table *table;
	VECTOR(Foreseen) foreseen; /* sorted, once all are there */

	pthread_mutex_t lock;
	Connection *connection; /* opened when first needed */
};

Adviser *
adviser_create(Connection *leader, const Table *table)
{
	Adviser *adviser = memory_alloc(1, sizeof(Adviser));

	adviser->leader = leader;
	adviser->table = table;
	pthread_mutex_init(&adviser->lock, NULL);
	return adviser;
}

void
adviser_free(Adviser *adviser)
{
	adviser_disconnect(adviser);
	for (size_t i = 0; i < adviser->foreseen.count; i++)
		free(adviser->foreseen.items[i].text);
	vector_free(&adviser->foreseen);
	pthread_mutex_destroy(&adviser->lock);
	free(adviser);
}

bool
adviser_connect(Adviser *adviser, LoadError *err)
{
	bool ok;

	pthread_mutex_lock(&adviser->lock);
	if (adviser->connection == NULL)
		adviser->connection = connection_clone(adviser->leader, err);
	ok = adviser->connection != NULL;
	pthread_mutex_unlock(&adviser->lock);
	return ok;
}

void
adviser_disconnect(Adviser *adviser)
{
	connection_close(adviser->connection);
	adviser->connection = NULL;
}

/* Run a query whose result is wanted in binary.  NULL on failure. */
static PGresult *
ask(Adviser *adviser, const char *sql, int nparams, const Param *params,
	LoadError *err)
{
	return adviser_connect(adviser, err)
			   ? connection_query_binary(adviser->connection, sql, nparams,
										 params, err)
			   : NULL;
}

/* Append a result's one value, and clear it.  Returns false if it is NULL. */
static bool
take_bytes(PGresult *result, Buffer *out)
{
	if (result != NULL)
		buffer_append(out, PQgetvalue(result, 0, 0),
					  (size_t) PQgetlength(result, 0, 0));
	PQclear(result);
	return result != NULL;
}

/* The reader's ConvertFunction. */
static ConvertResult
convert(void *arg, const char *encoding, const char *bytes, size_t len,
		Buffer *out, LoadError *err)
{
	Param params[] = {BINARY_PARAM(bytes, len), TEXT_PARAM(encoding)};

	if (take_bytes(
			ask(arg, "SELECT pg_catalog.convert($1, $2, " DATABASE_ENCODING ")",
				2, params, err),
			out))
		return CONVERT_OK;
	return strcmp(err->sqlstate, SQLSTATE_INVALID_BYTES) == 0 ||
				   strcmp(err->sqlstate, UNTRANSLATABLE_CHARACTER) == 0
			   ? CONVERT_INVALID
			   : CONVERT_FAILED;
}

/* Write values as the text of a bytea[]. */
static void
write_byteas(const View *values, size_t count, Buffer *out)
{
	for (size_t i = 0; i < count; i++)
	{
		buffer_append(out, i == 0 ? "{\\\\x" : ",\\\\x", 4);
		buffer_append_hex(out, values[i].data, values[i].len);
	}
	buffer_printf(out, "}");
}

/* The reader's TimeFunction. */
static ConvertResult
read_times(void *arg, const char *pattern, const View *values, size_t count,
		   int64_t *times, LoadError *err)
{
	Buffer array = {0};
	PGresult *result;

	write_byteas(values, count, &array);
	result = ask(arg, times_sql, 2,
				 (Param[]){TEXT_PARAM(array.data), TEXT_PARAM(pattern)}, err);
	buffer_free(&array);
	if (result == NULL)
		return strncmp(err->sqlstate, CLASS_DATA_EXCEPTION, 2) == 0
				   ? CONVERT_INVALID
				   : CONVERT_FAILED;
	for (size_t i = 0; i < count; i++)
		times[i] = (int64_t) load_be64(PQgetvalue(result, (int) i, 0));
	PQclear(result);
	return CONVERT_OK;
}

/* For psql's lexer: :file is a parameter, and no other name is a variable. */
static char *
get_variable(const char *name, PsqlScanQuoteType quote, void *arg)
{
	(void) arg;
	return strcmp(name, "file") == 0 && quote <= PQUOTE_SQL_LITERAL
			   ? memory_strdup(FILE_PARAMETER)
			   : NULL;
}

/*
 * Run a query that has an expression of --set between these two pieces of SQL,
 * and the file for its parameter.  Returns its one row, in binary, or NULL.
 */
static PGresult *
run_expression(Connection *connection, const char *before,
			   const char *expression, const char *after, const char *file,
			   LoadError *err)
{
	static const PsqlScanCallbacks callbacks = {get_variable};
	const PGconn *conn = connection_handle(connection);
	const char *strings =
		PQparameterStatus(conn, "standard_conforming_strings");
	PsqlScanState lexer = psql_scan_create(&callbacks);
	PQExpBuffer scanned = createPQExpBuffer();
	promptStatus_t prompt;
	PGresult *result = NULL;
	Buffer sql = {0};

	psql_scan_setup(lexer, expression, (int) strlen(expression),
					PQclientEncoding(conn),
					strings != NULL && strcmp(strings, "on") == 0);
	if (fnmatch("[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]", expression, 0) ==
		0)
		error_set_usage(
			err,
			"--set would take %s for a subtraction; a date needs SQL's single quotes",
			expression);
	else if (psql_scan(lexer, scanned, &prompt) != PSCAN_EOL)
		error_set_usage(err, "--set takes one whole expression, not \"%s\"",
						expression);
	else
	{
		buffer_printf(&sql, "SELECT %s(%s\n)%s, " FILE_PARAMETER, before,
					  scanned->data, after);
		result = connection_query_binary(connection, sql.data, 1,
										 &TEXT_PARAM(file), err);
	}
	if (result == NULL && err->outcome != OUTCOME_USAGE &&
		err->detail[0] == '\0')
		error_detail(err, "The expression of --set is: %s", expression);
	if (result == NULL && strcmp(err->sqlstate, UNDEFINED_COLUMN) == 0)
		error_hint(
			err,
			"Text needs SQL's single quotes, and the expression cannot read the row.");
	if (result != NULL && PQntuples(result) != 1)
	{
		error_set_usage(err, "--set takes one value, which \"%s\" is not",
						expression);
		PQclear(result);
		result = NULL;
	}
	buffer_free(&sql);
	destroyPQExpBuffer(scanned);
	psql_scan_destroy(lexer);
	return result;
}

bool
adviser_find_type(Connection *connection, const char *expression, Buffer *type,
				  LoadError *err)
{
	bool ok = take_bytes(
		run_expression(connection,
					   "pg_catalog.format_type(pg_catalog.pg_typeof((SELECT ",
					   expression, " WHERE false)), -1)", "", err),
		type);

	buffer_printf(type, "%s", "");
	return ok;
}

/*
 * Fill in the text of a value.  It is then read as a field would be: a cast to
 * the column's type might cut it short.
 */
static bool
work_out(const Adviser *adviser, Connection *connection, Foreseen *value,
		 LoadError *err)
{
	PGresult *result = run_expression(
		connection, "pg_catalog.convert_to(",
		adviser->table->columns[value->column].set_sql,
		"::pg_catalog.text, " DATABASE_ENCODING ")", value->file, err);

	if (result != NULL && !PQgetisnull(result, 0, 0))
		value->text = memory_strdup(PQgetvalue(result, 0, 0));
	PQclear(result);
	return result != NULL;
}

static int
compare_foreseen(const void *left, const void *right)
{
	const Foreseen *a = left;
	const Foreseen *b = right;

	/*
	 * The same file may be named twice, so it is the name's place that counts.
	 */
	if (a->file != b->file)
		return (uintptr_t) a->file < (uintptr_t) b->file ? -1 : 1;
	return a->column - b->column;
}

bool
adviser_foresee(Adviser *adviser, int nfiles, const char *const *paths,
				LoadError *err)
{
	for (int n = 0; n < nfiles; n++)
		for (int i = 0; i < adviser->table->ncolumns; i++)
		{
			Foreseen value = {file_display_name(paths[n]), i, NULL};

			if (adviser->table->columns[i].set_sql == NULL)
				continue;
			if (!work_out(adviser, adviser->leader, &value, err))
				return false;
			vector_push(&adviser->foreseen, value);
		}
	if (adviser->foreseen.count > 1)
		qsort(adviser->foreseen.items, adviser->foreseen.count,
			  sizeof(Foreseen), compare_foreseen);
	return true;
}

/* Append the binary form that a column's type has for some text. */
static bool
make_binary(Adviser *adviser, int column, const char *text, Buffer *out,
			LoadError *err)
{
	PGresult *recoded = ask(
		adviser, "SELECT pg_catalog.convert_from($1, " DATABASE_ENCODING ")", 1,
		&BINARY_PARAM(text, strlen(text)), err);
	Buffer sql = {0};
	bool ok;

	buffer_printf(&sql, "SELECT $1::%s",
				  adviser->table->columns[column].bare_type_name);
	ok = recoded != NULL &&
		 take_bytes(ask(adviser, sql.data, 1,
						&TEXT_PARAM(PQgetvalue(recoded, 0, 0)), err),
					out);
	if (!ok)
		error_column(err, adviser->table->input_columns[column].name);
	PQclear(recoded);
	buffer_free(&sql);
	return ok;
}

/* The reader's SetFunction.  Only the files of an archive in a pipe are new. */
static bool
evaluate(void *arg, int column, const char *file, ValueForm form, Buffer *out,
		 bool *is_null, LoadError *err)
{
	Adviser *adviser = arg;
	Foreseen own = {file, column, NULL};
	const Foreseen *value =
		bsearch(&own, adviser->foreseen.items, adviser->foreseen.count,
				sizeof(Foreseen), compare_foreseen);
	bool ok =
		value != NULL || (adviser_connect(adviser, err) &&
						  work_out(adviser, adviser->connection, &own, err));
	const char *text = value != NULL ? value->text : own.text;

	*is_null = text == NULL;
	if (text != NULL && form == FORM_BINARY)
		ok = make_binary(adviser, column, text, out, err);
	else if (text != NULL)
		buffer_append(out, text, strlen(text));
	free(own.text);
	return ok;
}

void
adviser_serve(Adviser *adviser, ReaderOptions *options)
{
	options->convert = convert;
	options->read_times = read_times;
	options->evaluate = evaluate;
	options->server = adviser;
}
