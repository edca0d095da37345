/*
 * positional.c
 *	  bulkfill.begin and bulkfill.describe, for the clients of protocol 1.
 *
 * Together they are bulkfill.start, with arguments in place of sections.
 */
#include "postgres.h"

#include "utils/array.h"

#include "base/protocol.h"
#include "base/version.h"
#include "helper/begin/begin.h"
#include "helper/begin/describe.h"
#include "helper/outputs.h"

/* The arguments of bulkfill.begin. */
enum
{
	ARG_PROTOCOL,
	ARG_BLOCK_SIZE,
	ARG_MAX_ALIGN,
	ARG_BIG_ENDIAN,
	ARG_TABLE,
	ARG_GIVEN,
	ARG_DEFAULTED,
	ARG_TRUNCATE,
	ARG_FREEZE,
	ARG_WAL,
	ARG_SKIP_LOGICAL_DECODING,
	ARG_DRY_RUN
};

/* The outputs of bulkfill.begin. */
enum
{
	OUT_TOKEN,
	OUT_REASON,
	OUT_HINT,
	OUT_RELID,
	OUT_NEW_STORAGE,
	OUT_FROZEN,
	OUT_WAL_MODE
};

/* Refuse a client that speaks any protocol but the positional one. */
static void
check_protocol(int protocol)
{
	if (protocol != PROTOCOL_POSITIONAL)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("the pg_bulkfill program and extension do not match"),
				errdetail("The program speaks protocol %d; this function, of "
						  "version %s, speaks protocol %d.",
						  protocol, BULKFILL_VERSION, PROTOCOL_POSITIONAL),
				errhint("Install the same version on both machines, or use "
						"--method=copy."));
}

/* Has the client this server's block size, alignment and byte order? */
static bool
is_same_platform(FunctionCallInfo fcinfo)
{
	return PG_GETARG_INT32(ARG_BLOCK_SIZE) == BLCKSZ &&
		   PG_GETARG_INT32(ARG_MAX_ALIGN) == MAXIMUM_ALIGNOF &&
		   PG_GETARG_BOOL(ARG_BIG_ENDIAN) == PROTOCOL_BIG_ENDIAN;
}

/* Turn a smallint array into a set of attnums.  A null element is an error. */
static Bitmapset *
read_attnums(ArrayType *array)
{
	ArrayIterator iterator = array_create_iterator(array, 0, NULL);
	Bitmapset *attnums = NULL;
	Datum value;
	bool isnull;

	while (array_iterate(iterator, &value, &isnull))
		attnums =
			request_add_attnum(attnums, isnull ? 0 : DatumGetInt16(value));
	return attnums;
}

/* Check the "wal" argument, and return whether it is "off". */
static bool
read_wal_off(const char *wal)
{
	if (strcmp(wal, "auto") != 0 && strcmp(wal, "on") != 0 &&
		strcmp(wal, "off") != 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("invalid WAL mode \"%s\"", wal));
	return strcmp(wal, "off") == 0;
}

/* Gather the arguments of bulkfill.begin into a request. */
static LoadRequest
read_request(FunctionCallInfo fcinfo)
{
	LoadRequest request = request_make(PG_GETARG_TEXT_PP(ARG_TABLE));

	request.given = read_attnums(PG_GETARG_ARRAYTYPE_P(ARG_GIVEN));
	request.defaulted = read_attnums(PG_GETARG_ARRAYTYPE_P(ARG_DEFAULTED));
	request.truncate = PG_GETARG_BOOL(ARG_TRUNCATE);
	request.freeze = PG_GETARG_BOOL(ARG_FREEZE);
	request.wal_off = read_wal_off(text_to_cstring(PG_GETARG_TEXT_PP(ARG_WAL)));
	request.skip_logical_decoding = PG_GETARG_BOOL(ARG_SKIP_LOGICAL_DECODING);
	request.dry_run = PG_GETARG_BOOL(ARG_DRY_RUN);
	return request;
}

/* Set the outputs of bulkfill.begin that describe an open load. */
static void
set_load(Outputs *outputs, const Load *load)
{
	if (load->token != NULL)
		outputs_set(outputs, OUT_TOKEN, PointerGetDatum(load->token));
	outputs_set(outputs, OUT_RELID, ObjectIdGetDatum(load->relid));
	outputs_set(outputs, OUT_NEW_STORAGE, BoolGetDatum(load->new_storage));
	outputs_set(outputs, OUT_FROZEN, BoolGetDatum(load->frozen));
	outputs_set(outputs, OUT_WAL_MODE,
				CStringGetTextDatum(policy_mode_name(load->wal_mode)));
}

PG_FUNCTION_INFO_V1(bulkfill_begin);

/* Open a load, or say why the table needs the COPY method. */
Datum
bulkfill_begin(PG_FUNCTION_ARGS)
{
	static const Obstacle mismatch = {.reason = PLATFORM_MISMATCH};
	const Obstacle *obstacle;
	LoadRequest request;
	Outputs outputs = {0};

	check_protocol(PG_GETARG_INT32(ARG_PROTOCOL));
	request = read_request(fcinfo);
	obstacle = is_same_platform(fcinfo) ? begin_load(&request) : &mismatch;
	if (obstacle != NULL)
		outputs_set_obstacle(&outputs, OUT_REASON, obstacle);
	else
		set_load(&outputs, load_get());
	return outputs_to_row(&outputs, fcinfo);
}

PG_FUNCTION_INFO_V1(bulkfill_describe);

/* Describe the open load, in the layout of protocol 1. */
Datum
bulkfill_describe(PG_FUNCTION_ARGS)
{
	const Load *load = load_get();

	/* Its partitions are no longer locked. */
	if (load->claims_later)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("cannot describe this load again"));
	PG_RETURN_BYTEA_P(describe_load(load, PROTOCOL_POSITIONAL));
}
