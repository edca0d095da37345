/*
 * delegated.c
 *	  The SQL functions for the work that writers take over from the leader.
 *
 * Each only unpacks its arguments.  Those with a token may be called by any
 * session that could call bulkfill.write_range.
 */
#include "postgres.h"

#include "fmgr.h"

#include "helper/btree/divide.h"
#include "helper/btree/gather.h"
#include "helper/btree/pack.h"
#include "helper/core/message.h"
#include "helper/evaluate/evaluate.h"

typedef bytea *(*Evaluation)(SharedLoad *shared, const bytea *requests,
							 bool keep_going);

/* Answer requests, for a function whose arguments are a token and those two. */
static Datum
evaluate(FunctionCallInfo fcinfo, Evaluation evaluation)
{
	dsm_segment *attached;
	SharedLoad *shared = shared_attach(PG_GETARG_BYTEA_PP(0), &attached);
	bytea *answers =
		evaluation(shared, PG_GETARG_BYTEA_PP(1), PG_GETARG_BOOL(2));

	shared_detach(attached);
	message_keep_freed_memory();
	PG_RETURN_BYTEA_P(answers);
}

/* Take a step for the load whose token is the function's one argument. */
static Datum
take_step(FunctionCallInfo fcinfo, void (*step)(SharedLoad *shared))
{
	dsm_segment *attached;

	step(shared_attach(PG_GETARG_BYTEA_PP(0), &attached));
	shared_detach(attached);
	PG_RETURN_VOID();
}

PG_FUNCTION_INFO_V1(bulkfill_screen_rows);

/* Route the tuples that are good, and compute their generated columns. */
Datum
bulkfill_screen_rows(PG_FUNCTION_ARGS)
{
	return evaluate(fcinfo, screen_rows);
}

PG_FUNCTION_INFO_V1(bulkfill_draw_defaults);

/* Evaluate column defaults that do not need the leader's transaction. */
Datum
bulkfill_draw_defaults(PG_FUNCTION_ARGS)
{
	return evaluate(fcinfo, screen_draw_defaults);
}

PG_FUNCTION_INFO_V1(bulkfill_flush_keys);

/* Write out the last keys that this session has taken from its pages. */
Datum
bulkfill_flush_keys(PG_FUNCTION_ARGS)
{
	return take_step(fcinfo, gather_flush);
}

PG_FUNCTION_INFO_V1(bulkfill_divide_indexes);

/* In the leader, prepare the open load's indexes for packing. */
Datum
bulkfill_divide_indexes(PG_FUNCTION_ARGS)
{
	divide_forest(load_get());
	PG_RETURN_VOID();
}

PG_FUNCTION_INFO_V1(bulkfill_pack_indexes);

/* Build parts of the indexes, until none is left. */
Datum
bulkfill_pack_indexes(PG_FUNCTION_ARGS)
{
	return take_step(fcinfo, pack_parts);
}

PG_FUNCTION_INFO_V1(bulkfill_plain_wal_seconds);

/* In the leader, tell how long the writers have logged uncompressed images. */
Datum
bulkfill_plain_wal_seconds(PG_FUNCTION_ARGS)
{
	uint64 spent = pg_atomic_read_u64(&load_get_shared(load_get())->logging_us);

	PG_RETURN_FLOAT8(
		wal_compression == WAL_COMPRESSION_NONE ? (double) spent / 1e6 : 0);
}
