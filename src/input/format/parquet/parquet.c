/*
 * parquet.c
 *	  Parquet: a file's columns, and the query that gives its rows.
 *
 * One query gives the rows in their order, while the library's threads decode
 * the row groups side by side.  The file is named to it by our descriptor, so
 * that it cannot take a name for a pattern or a URL.
 */
#include "input/format/parquet/parquet.h"

#include "input/chunk/doubts.h"
#include "input/chunk/hints.h"
#include "input/columns/dates.h"
#include "input/columns/header.h"
#include "input/format/parquet/rows.h"
#include "input/values/profile.h"

#define FILE_SQL "'/dev/fd/%d'"
#define ROWS_SQL "read_parquet(" FILE_SQL ", hive_partitioning = false)"

/* About as many bytes as a value takes in CSV. */
#define TYPICAL_VALUE_BYTES 8

/* What the library does to some values, before we can see them. */
typedef enum Harm
{
	HARM_NONE,
	HARM_DROPS_NANOS,
	HARM_ROUNDS /* a decimal becomes a double */
} Harm;

/*
 * For each element of the schema, depth first, give its number of children and
 * its Harm.  Spark's INT96 timestamps are known to have no nanoseconds.
 */
/* clang-format off */
#define HARMS_SQL \
	"SELECT coalesce(num_children, 0)::BIGINT, CASE WHEN precision > 38 THEN 2 " \
	"  WHEN regexp_matches(logical_type, '(^TimeType|isAdjustedToUTC=1).*NANOS=Nano') " \
	"    OR type = 'INT96' AND (SELECT count(*) = 0 FROM parquet_kv_metadata(" FILE_SQL ") " \
	"      WHERE key = 'org.apache.spark.version') THEN 1 " \
	"  ELSE 0 END::BIGINT, (SELECT num_rows::BIGINT FROM parquet_file_metadata(" FILE_SQL ")) " \
	"FROM parquet_schema(" FILE_SQL ")"
/* clang-format on */

/* The state of one open file. */
typedef struct Fetcher
{
	DuckConnection *connection;
	DuckResult result;
	bool has_query;
	uint64_t nrows; /* that the file says it has */
	uint64_t nfetched;
	uint64_t ncounted; /* the file's bytes that progress has been told of */
} Fetcher;

static const Format typed_format;

static bool
settle(Dialect *dialect, LoadError *err)
{
	const char *option = dialect->skip_lines > 0
							 ? "--skip"
							 : dialect_find_delimited_option(dialect);

	dialect->header = HEADER_NONE;
	return option == NULL ||
		   error_set_usage(err, "cannot use %s with Parquet", option);
}

/* Start a query, in place of the last one.  Frees the SQL. */
static bool
start_query(Fetcher *fetcher, Buffer *sql, LoadError *err)
{
	bool ok;

	duck.destroy_result(&fetcher->result);
	ok = duck_start(fetcher->connection, sql->data, &fetcher->result, err);
	buffer_free(sql);
	return ok;
}

static void
free_schema(void *details)
{
	Schema *schema = details;

	for (int i = 0; i < schema->ncolumns; i++)
		shape_free(&schema->columns[i]);
	free(schema->columns);
	free(schema);
}

/* Find the file's columns, and make them the source's details. */
static bool
read_schema(SourceInfo *source, OpenFile *open, LoadError *err)
{
	Fetcher *fetcher = open->fetcher;
	Schema *schema = source->details = memory_alloc(1, sizeof(Schema));
	Buffer sql = {0};

	source->free_details = free_schema;
	buffer_printf(&sql, "SELECT * FROM " ROWS_SQL " LIMIT 0", open->file->fd);
	if (!start_query(fetcher, &sql, err))
		return false;
	schema->ncolumns = (int) duck.column_count(&fetcher->result);
	schema->columns = memory_alloc(schema->ncolumns, sizeof(Shape));
	for (int i = 0; i < schema->ncolumns; i++)
		shape_read(&schema->columns[i], duck.column_name(&fetcher->result, i),
				   duck.column_logical_type(&fetcher->result, i));
	return true;
}

/* Let the columns' names serve as a header. */
static bool
choose_columns(SourceInfo *source, OpenFile *open, LoadError *err)
{
	const Schema *schema = source->details;
	Buffer *converted = memory_alloc(schema->ncolumns, sizeof(Buffer));
	View *names = memory_alloc(schema->ncolumns, sizeof(View));
	Buffer padded = {0};
	bool ok = true;

	for (int i = 0; ok && i < schema->ncolumns; i++)
	{
		padded.len = 0;
		buffer_printf(&padded, "%s", schema->columns[i].name);
		ok = recoder_run(source->from_utf8, padded.data, padded.len,
						 &converted[i], err) == CONVERT_OK;
		names[i] = (View){converted[i].data, converted[i].len};
	}
	ok = ok && header_apply(source, open, names, schema->ncolumns, err);
	for (int i = 0; i < schema->ncolumns; i++)
		buffer_free(&converted[i]);
	buffer_free(&padded);
	free(converted);
	free(names);
	return ok;
}

/*
 * Would the server take integers for a count of seconds, which they may not be?
 */
static bool
is_bare_duration(const Shape *shape, const InputColumn *column)
{
	while (column->type == TYPE_ARRAY && shape->type == DUCK_LIST)
		shape = shape->children;
	return shape->family == FAMILY_EXACT &&
		   (column->type == TYPE_ARRAY ? column->element : column->type) ==
			   TYPE_INTERVAL;
}

/*
 * Does a path lead through a folder like year=2024, whose value no --set takes?
 */
static bool
leaves_values_in_path(const SourceInfo *source)
{
	const char *name = source->public.name;

	for (int i = 0; i < source->options->ncolumns; i++)
		if (source->options->columns[i].is_set)
			return false;
	return memchr(name, '=', (size_t) (path_last_name(name) - name)) != NULL;
}

/*
 * Refuse a field whose values would not arrive exactly, unless it is ignored.
 */
static bool
check_field(const SourceInfo *source, int number, Harm harm, LoadError *err)
{
	const Shape *shape = &((const Schema *) source->details)->columns[number];
	const InputColumn *column = source_field_column(source, number);

	if (column == NULL)
		return true;
	if (shape->family == FAMILY_UNKNOWN)
		error_set(
			err,
			"cannot read this type of Parquet, or one nested more than %d deep",
			JSON_MAX_DEPTH);
	else if (harm == HARM_ROUNDS)
		error_set(err, "cannot read decimals of more than 38 digits");
	else if (is_bare_duration(shape, column))
	{
		error_set(err,
				  "cannot tell the unit of these numbers, for an interval");
		error_detail(err, "Parquet stores a duration as a bare count.");
		error_hint(err, "Load it into a bigint column, and convert it in SQL.");
	}
	else if (harm == HARM_DROPS_NANOS &&
			 column->notation != NOTATION_MICROSECONDS)
	{
		error_set(
			err,
			"cannot tell whether the times have digits below a microsecond");
		error_detail(
			err, "They are in nanoseconds, of a kind that libduckdb cuts off.");
		error_hint(err, "To drop any such digits, give %s.",
				   hint_notation(column, "microseconds").text);
	}
	else
		return true;
	error_column(err, column->name);
	return false;
}

/* Return one column of a chunk of HARMS_SQL's result. */
static const int64_t *
get_numbers(DuckChunk *chunk, int column)
{
	return duck.vector_get_data(duck.data_chunk_get_vector(chunk, column));
}

/* Check each field by the file's own schema, and find the number of rows. */
static bool
check_fields(const SourceInfo *source, OpenFile *open, LoadError *err)
{
	Fetcher *fetcher = open->fetcher;
	int fd = open->file->fd;
	int number = -2;	  /* the field that we are in; the root comes first */
	int64_t nawaited = 0; /* elements that it has still to come */
	DuckChunk *chunk = NULL;
	Buffer sql = {0};
	bool ok;

	buffer_printf(&sql, HARMS_SQL, fd, fd, fd);
	ok = start_query(fetcher, &sql, err);
	while (ok && (ok = duck_fetch(&fetcher->result, &chunk, err)) && chunk)
	{
		for (uint64_t i = 0; ok && i < duck.data_chunk_get_size(chunk); i++)
		{
			fetcher->nrows = (uint64_t) get_numbers(chunk, 2)[i];
			if (nawaited > 0)
				nawaited--;
			else if (++number < 0)
				continue;
			nawaited += get_numbers(chunk, 0)[i];
			ok = number >= source->public.nfields ||
				 check_field(source, number, (Harm) get_numbers(chunk, 1)[i],
							 err);
		}
		duck.destroy_data_chunk(&chunk);
	}
	return ok;
}

/* Start the query for the fields that are not ignored. */
static bool
start_rows(const SourceInfo *source, OpenFile *open, LoadError *err)
{
	Buffer sql = {0};

	buffer_printf(&sql, "SELECT ");
	for (int i = 0; i < source->public.nfields; i++)
		if (source_field_column(source, i) != NULL)
			buffer_printf(&sql, "#%d, ", i + 1);
	buffer_printf(&sql, "NULL FROM " ROWS_SQL, open->file->fd);
	return start_query(open->fetcher, &sql, err);
}

static bool
read_preamble(SourceInfo *source, OpenFile *open, LoadError *err)
{
	Fetcher *fetcher;
	DuckConnection *connection;

	if (!open_file_is_plain(open))
	{
		error_set(
			err,
			"cannot read Parquet from a pipe, an archive or a compressed file");
		error_detail(err, "It must be read from its end first.");
		error_hint(err, "Save it as a file of its own.");
		return false;
	}
	if (!duck_connect(source->options->nthreads, &connection, err))
		return false;
	open->fetcher = fetcher = memory_alloc(1, sizeof(Fetcher));
	fetcher->connection = connection;
	if (!read_schema(source, open, err) || !choose_columns(source, open, err) ||
		!check_fields(source, open, err))
		return false;

	if (leaves_values_in_path(source))
		doubt_note(source, DOUBT_VALUES_IN_PATH, 0);
	open->has_rows = fetcher->nrows > 0;
	open->expected_bytes =
		(int64_t) (fetcher->nrows * (uint64_t) source->public.nfields *
					   TYPICAL_VALUE_BYTES +
				   (uint64_t) open->file->status.st_size);
	source->public.frame.row_end = (View){"\n", 1};
	source->is_wary = true;
	if (rows_can_be_typed(source))
		source->public.format = &typed_format;
	else
		dates_watch(source);
	return true;
}

static void
free_fetched(void *fetched)
{
	DuckChunk *chunk = fetched;

	duck.destroy_data_chunk(&chunk);
}

/* To find the columns for --create, no rows are needed. */
static bool
fetch(OpenFile *open, Chunk *chunk, bool *is_last, LoadError *err)
{
	Fetcher *fetcher = open->fetcher;
	uint64_t size = (uint64_t) open->file->status.st_size;
	bool wants_rows = !chunk->source->options->finds_columns;
	DuckChunk *fetched = NULL;
	uint64_t done;

	if (wants_rows &&
		((!fetcher->has_query && !start_rows(chunk->source, open, err)) ||
		 !duck_fetch(&fetcher->result, &fetched, err)))
		return false;
	fetcher->has_query = true;
	chunk->fetched = fetched;
	chunk->free_fetched = free_fetched;
	chunk->public.first_line = fetcher->nfetched + 1;
	if (fetched != NULL)
		fetcher->nfetched += duck.data_chunk_get_size(fetched);

	done =
		fetched != NULL && fetcher->nfetched < fetcher->nrows
			? (uint64_t) ((Uint128) size * fetcher->nfetched / fetcher->nrows)
			: size;
	chunk->public.file_bytes = done - fetcher->ncounted;
	fetcher->ncounted = done;
	*is_last = fetched == NULL;
	return fetched != NULL || !wants_rows ||
		   fetcher->nfetched == fetcher->nrows ||
		   error_set(err, "the file has another number of rows than it says");
}

static void
close_fetcher(OpenFile *open)
{
	Fetcher *fetcher = open->fetcher;

	duck.destroy_result(&fetcher->result);
	duck.disconnect(&fetcher->connection);
	free(fetcher);
}

static void
profile_schema(const Chunk *chunk, Profile *profile)
{
	const Schema *schema = chunk->source->details;

	for (int i = 0; i < schema->ncolumns; i++)
	{
		const Shape *shape = &schema->columns[i];
		FoundColumn *column = profile_find_field(profile, &chunk->public, i);

		if (column != NULL)
			profile_declare(column, shape_list_types(shape), shape->precision,
							shape->scale);
	}
}

/* A rejected row is written as JSON Lines, hence the suffix. */
#define PARQUET_FORMAT \
	.name = "parquet", .title = "Parquet", .suffix = "jsonl", \
	.signature = {"PAR1\x15", 5}, .numbers_rows = true, .names_columns = true, \
	.settle = settle, .read_preamble = read_preamble, .fetch = fetch, \
	.close = close_fetcher, .scan = rows_scan, .profile = profile_schema

/* A file starts out with the first, and takes the second if its types allow. */
const Format parquet_format = {PARQUET_FORMAT, .values = FORM_TEXT};
static const Format typed_format = {PARQUET_FORMAT, .values = FORM_BINARY};
