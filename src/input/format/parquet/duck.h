/*
 * duck.h
 *	  The part of DuckDB's C interface that we use, loaded when first needed.
 *
 * The declarations are our own, so that the build needs nothing of DuckDB.
 * They must agree with its duckdb.h, whose layouts are stable since 1.0.
 */
#ifndef BULKFILL_DUCK_H
#define BULKFILL_DUCK_H

#include "base/error.h"

/* The library's handles. */
typedef struct DuckChunk DuckChunk;
typedef struct DuckConfig DuckConfig;
typedef struct DuckConnection DuckConnection;
typedef struct DuckDatabase DuckDatabase;
typedef struct DuckLogicalType DuckLogicalType;
typedef struct DuckStatement DuckStatement;
typedef struct DuckVector DuckVector;

/* A query's result, which we hold but never look into. */
typedef struct DuckResult
{
	uint64_t counts[3];
	void *pointers[3];
} DuckResult;

/* The types that it makes of Parquet's. */
typedef enum DuckType
{
	DUCK_BOOLEAN = 1,
	DUCK_INT8,
	DUCK_INT16,
	DUCK_INT32,
	DUCK_INT64,
	DUCK_UINT8,
	DUCK_UINT16,
	DUCK_UINT32,
	DUCK_UINT64,
	DUCK_FLOAT,
	DUCK_DOUBLE,
	DUCK_TIMESTAMP,
	DUCK_DATE,
	DUCK_TIME,
	DUCK_INTERVAL,
	DUCK_INT128,
	DUCK_VARCHAR,
	DUCK_BLOB,
	DUCK_DECIMAL,
	DUCK_TIMESTAMP_S,
	DUCK_TIMESTAMP_MS,
	DUCK_TIMESTAMP_NS,
	DUCK_LIST = 24,
	DUCK_STRUCT,
	DUCK_MAP,
	DUCK_UUID,
	DUCK_TIME_TZ = 30,
	DUCK_TIMESTAMP_TZ,
	DUCK_NULL = 36,
	DUCK_TIME_NS = 39,
	NUM_DUCK_TYPES
} DuckType;

/* The elements of vectors, where those are no plain numbers. */
typedef struct DuckString
{
	uint32_t len;
	char prefix[4]; /* a short string goes on from here, over the pointer */
	const char *pointer;
} DuckString;

#define DUCK_SHORT_STRING_BYTES 12

typedef struct DuckInt128
{
	uint64_t low;
	int64_t high;
} DuckInt128;

typedef struct DuckInterval
{
	int32_t months;
	int32_t days;
	int64_t micros;
} DuckInterval;

typedef struct DuckList
{
	uint64_t first;
	uint64_t count;
} DuckList;

/* A time with a zone has its microseconds above these bits. */
#define DUCK_ZONE_BITS 24

/*
 * Each is named as the library has it, after "duckdb_".  A status is 0 if good.
 */
/* clang-format off */
#define DUCK_FUNCTIONS(X) \
	X(int, create_config, DuckConfig **) \
	X(int, set_config, DuckConfig *, const char *, const char *) \
	X(void, destroy_config, DuckConfig **) \
	X(int, open_ext, const char *, DuckDatabase **, DuckConfig *, char **) \
	X(int, connect, DuckDatabase *, DuckConnection **) \
	X(void, disconnect, DuckConnection **) \
	X(void, free, void *) \
	X(int, prepare, DuckConnection *, const char *, DuckStatement **) \
	X(const char *, prepare_error, DuckStatement *) \
	X(void, destroy_prepare, DuckStatement **) \
	X(int, execute_prepared_streaming, DuckStatement *, DuckResult *) \
	X(int, query, DuckConnection *, const char *, DuckResult *) \
	X(const char *, result_error, DuckResult *) \
	X(void, destroy_result, DuckResult *) \
	X(uint64_t, column_count, DuckResult *) \
	X(const char *, column_name, DuckResult *, uint64_t) \
	X(DuckLogicalType *, column_logical_type, DuckResult *, uint64_t) \
	X(void, destroy_logical_type, DuckLogicalType **) \
	X(int, get_type_id, DuckLogicalType *) \
	X(char *, logical_type_get_alias, DuckLogicalType *) \
	X(uint8_t, decimal_width, DuckLogicalType *) \
	X(uint8_t, decimal_scale, DuckLogicalType *) \
	X(int, decimal_internal_type, DuckLogicalType *) \
	X(DuckLogicalType *, list_type_child_type, DuckLogicalType *) \
	X(uint64_t, struct_type_child_count, DuckLogicalType *) \
	X(char *, struct_type_child_name, DuckLogicalType *, uint64_t) \
	X(DuckLogicalType *, struct_type_child_type, DuckLogicalType *, uint64_t) \
	X(DuckChunk *, fetch_chunk, DuckResult) \
	X(void, destroy_data_chunk, DuckChunk **) \
	X(uint64_t, data_chunk_get_size, DuckChunk *) \
	X(DuckVector *, data_chunk_get_vector, DuckChunk *, uint64_t) \
	X(void *, vector_get_data, DuckVector *) \
	X(uint64_t *, vector_get_validity, DuckVector *) \
	X(DuckVector *, list_vector_get_child, DuckVector *) \
	X(DuckVector *, struct_vector_get_child, DuckVector *, uint64_t)
/* clang-format on */

typedef struct DuckLibrary
{
/* NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member */
#define DUCK_DECLARE(result, name, ...) result (*name)(__VA_ARGS__);
	DUCK_FUNCTIONS(DUCK_DECLARE)
} DuckLibrary;

/* The functions, once duck_connect has succeeded. */
extern DuckLibrary duck;

/*
 * Connect to the process's one database, which is in memory and has no tables.
 * The first call loads the library, and gives it so many threads.
 */
extern bool duck_connect(int nthreads, DuckConnection **connection,
						 LoadError *err);

/*
 * Start a query, whose chunks are made as they are fetched.  Whatever happens,
 * the caller must destroy the result, which starts zeroed.
 */
extern bool duck_start(DuckConnection *connection, const char *sql,
					   DuckResult *result, LoadError *err);

/* Set *chunk to a result's next one, which the caller destroys; or to NULL. */
extern bool duck_fetch(DuckResult *result, DuckChunk **chunk, LoadError *err);

#endif
