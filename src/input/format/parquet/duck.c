/*
 * duck.c
 *	  Load libduckdb, and open a database that does no more than read for us.
 */
#include "input/format/parquet/duck.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"

#define LIBRARY_VARIABLE "PG_BULKFILL_LIBDUCKDB"

/* Each thread has a row group in hand, so this bounds the memory too. */
#define MAX_THREADS 4

DuckLibrary duck;

static pthread_mutex_t database_lock = PTHREAD_MUTEX_INITIALIZER;
static DuckDatabase *database; /* it is never closed */

/* It is to fetch nothing, load nothing, and write nothing. */
static const char *const settings[][2] = {
	{"autoinstall_known_extensions", "false"},
	{"autoload_known_extensions", "false"},
	{"temp_directory", ""},
	{"memory_limit", "1GB"}};

/*
 * Not every version has these.  The first keeps it from hoarding what it has
 * read.  The second lets its other threads get on with later row groups.
 */
static const char *const tunings[] = {"SET enable_external_file_cache = false",
									  "SET streaming_buffer_size = '32MB'"};

static bool
load_library(LoadError *err)
{
#define DUCK_LIST_SYMBOL(result, name, ...) \
	{"duckdb_" #name, offsetof(DuckLibrary, name)},
	static const struct
	{
		const char *name;
		size_t offset;
	} symbols[] = {DUCK_FUNCTIONS(DUCK_LIST_SYMBOL)};
	const char *path = getenv(LIBRARY_VARIABLE);
	void *library = dlopen(
		path != NULL && path[0] != '\0' ? path : "libduckdb.so", RTLD_NOW);

	for (size_t i = 0; library != NULL && i < lengthof_array(symbols); i++)
	{
		void *function = dlsym(library, symbols[i].name);

		memcpy((char *) &duck + symbols[i].offset, &function, sizeof(function));
		if (function == NULL)
			library = NULL;
	}
	if (library != NULL)
		return true;
	error_set(err, "cannot read Parquet without libduckdb");
	error_detail(err, "%s", dlerror());
	error_hint(
		err,
		"Install version 1.3 or later, from DuckDB's releases or as the conda package libduckdb, and if need be set " LIBRARY_VARIABLE
		" to the path of libduckdb.so.");
	return false;
}

/* Make an error of the library's message, without the query that it quotes. */
static bool
report(const char *message, LoadError *err)
{
	if (message == NULL)
		message = "unknown error";
	return error_set(err, "could not read Parquet: %.*s",
					 (int) strcspn(message, "\n"), message);
}

static bool
open_database(int nthreads, LoadError *err)
{
	DuckConfig *config;
	char *message = NULL;
	char threads[12];
	bool ok;

	snprintf(threads, sizeof(threads), "%d",
			 nthreads < 1			  ? 1
			 : nthreads > MAX_THREADS ? MAX_THREADS
									  : nthreads);
	if (duck.create_config(&config) != 0)
		memory_exhausted();
	ok = duck.set_config(config, "threads", threads) == 0;
	for (size_t i = 0; ok && i < lengthof_array(settings); i++)
		ok = duck.set_config(config, settings[i][0], settings[i][1]) == 0;
	ok = (ok && duck.open_ext(NULL, &database, config, &message) == 0) ||
		 report(message, err);
	duck.destroy_config(&config);
	duck.free(message);
	return ok;
}

bool
duck_connect(int nthreads, DuckConnection **connection, LoadError *err)
{
	bool ok;

	pthread_mutex_lock(&database_lock);
	ok =
		database != NULL || (load_library(err) && open_database(nthreads, err));
	pthread_mutex_unlock(&database_lock);
	ok = ok && (duck.connect(database, connection) == 0 || report(NULL, err));

	for (size_t i = 0; ok && i < lengthof_array(tunings); i++)
	{
		DuckResult result;

		(void) duck.query(*connection, tunings[i], &result);
		duck.destroy_result(&result);
	}
	return ok;
}

bool
duck_start(DuckConnection *connection, const char *sql, DuckResult *result,
		   LoadError *err)
{
	DuckStatement *statement = NULL;
	bool ok = (duck.prepare(connection, sql, &statement) == 0 ||
			   report(duck.prepare_error(statement), err)) &&
			  (duck.execute_prepared_streaming(statement, result) == 0 ||
			   report(duck.result_error(result), err));

	duck.destroy_prepare(&statement);
	return ok;
}

bool
duck_fetch(DuckResult *result, DuckChunk **chunk, LoadError *err)
{
	*chunk = duck.fetch_chunk(*result);
	return *chunk != NULL || duck.result_error(result) == NULL ||
		   report(duck.result_error(result), err);
}
