/*
 * functions.c
 *	  The SQL functions, which the extension's scripts describe.
 *
 * Each only unpacks its arguments.  write.c has bulkfill.write_range, insert.c
 * bulkfill.insert_rows, delegated.c the rest of what writers do, and
 * positional.c the two that only protocol 1 uses.
 *
 * The session that calls bulkfill.start is the load's leader: its transaction
 * holds the locks and owns the rows.  Any session that calls
 * bulkfill.write_range with the load's token is a writer.
 */
#include "postgres.h"

#include "base/protocol.h"
#include "base/version.h"
#include "helper/begin/begin.h"
#include "helper/begin/claim.h"
#include "helper/begin/describe.h"
#include "helper/evaluate/evaluate.h"
#include "helper/finish/finish.h"
#include "helper/outputs.h"

PG_MODULE_MAGIC;

/* The outputs of bulkfill.handshake, which never change. */
enum
{
	AGREED_PROTOCOL,
	AGREED_VERSION,
	AGREED_BLOCK_SIZE,
	AGREED_MAX_ALIGN,
	AGREED_BIG_ENDIAN
};

/* The outputs of bulkfill.start; bulkfill.assess has the first two. */
enum
{
	OUT_REASON,
	OUT_HINT,
	OUT_DESCRIPTION
};

PG_FUNCTION_INFO_V1(bulkfill_version);

/* Return the version of this library. */
Datum
bulkfill_version(PG_FUNCTION_ARGS)
{
	PG_RETURN_TEXT_P(cstring_to_text(BULKFILL_VERSION));
}

PG_FUNCTION_INFO_V1(bulkfill_handshake);

/*
 * Choose the newest protocol that both sides speak, and report the block size,
 * alignment and byte order that the client's pages must have.
 */
Datum
bulkfill_handshake(PG_FUNCTION_ARGS)
{
	int oldest = PG_GETARG_INT32(0);
	int newest = PG_GETARG_INT32(1);
	int protocol = Min(newest, PROTOCOL_NEWEST);
	Outputs outputs = {0};

	if (protocol < Max(oldest, PROTOCOL_POSITIONAL))
		ereport(
			ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("the pg_bulkfill program and extension do not match"),
			errdetail(
				"The program speaks protocols %d to %d; the extension, of version %s, speaks %d to %d.",
				oldest, newest, BULKFILL_VERSION, PROTOCOL_POSITIONAL,
				PROTOCOL_NEWEST),
			errhint(
				"Install the same version on both machines, or use --method=copy."));
	outputs_set(&outputs, AGREED_PROTOCOL, Int32GetDatum(protocol));
	outputs_set(&outputs, AGREED_VERSION,
				CStringGetTextDatum(BULKFILL_VERSION));
	outputs_set(&outputs, AGREED_BLOCK_SIZE, Int32GetDatum(BLCKSZ));
	outputs_set(&outputs, AGREED_MAX_ALIGN, Int32GetDatum(MAXIMUM_ALIGNOF));
	outputs_set(&outputs, AGREED_BIG_ENDIAN, BoolGetDatum(PROTOCOL_BIG_ENDIAN));
	return outputs_to_row(&outputs, fcinfo);
}

PG_FUNCTION_INFO_V1(bulkfill_assess);

/* Say why a table needs the COPY method, if it does; this starts no load. */
Datum
bulkfill_assess(PG_FUNCTION_ARGS)
{
	LoadRequest request =
		request_read(PG_GETARG_TEXT_PP(0), PG_GETARG_BYTEA_PP(1));
	Obstacle *obstacle = begin_assess(&request);
	Outputs outputs = {0};

	if (obstacle != NULL)
		outputs_set_obstacle(&outputs, OUT_REASON, obstacle);
	return outputs_to_row(&outputs, fcinfo);
}

PG_FUNCTION_INFO_V1(bulkfill_start);

/* Open a load and describe it, or say why the table needs the COPY method. */
Datum
bulkfill_start(PG_FUNCTION_ARGS)
{
	LoadRequest request =
		request_read(PG_GETARG_TEXT_PP(0), PG_GETARG_BYTEA_PP(1));
	Obstacle *obstacle = begin_load(&request);
	Outputs outputs = {0};

	if (obstacle != NULL)
		outputs_set_obstacle(&outputs, OUT_REASON, obstacle);
	else
	{
		outputs_set(
			&outputs, OUT_DESCRIPTION,
			PointerGetDatum(describe_load(load_get(), PROTOCOL_SECTIONS)));
		claim_release_partitions(load_get());
	}
	return outputs_to_row(&outputs, fcinfo);
}

PG_FUNCTION_INFO_V1(bulkfill_claim);

/* Let the writers store ranges in one of the open load's targets. */
Datum
bulkfill_claim(PG_FUNCTION_ARGS)
{
	(void) claim_target(load_get(), PG_GETARG_INT32(0));
	PG_RETURN_VOID();
}

PG_FUNCTION_INFO_V1(bulkfill_report_progress);

/* Set the open load's figures in pg_stat_progress_copy. */
Datum
bulkfill_report_progress(PG_FUNCTION_ARGS)
{
	Load *load = load_get();

	load->progress = (Progress){PG_GETARG_INT64(0), PG_GETARG_INT64(1),
								PG_GETARG_INT64(2), PG_GETARG_INT64(3)};
	activity_show_progress(load->relid, &load->progress);
	PG_RETURN_VOID();
}

PG_FUNCTION_INFO_V1(bulkfill_convert);

/* Convert fields to datums with a type's input or receive function. */
Datum
bulkfill_convert(PG_FUNCTION_ARGS)
{
	PG_RETURN_BYTEA_P(convert_values(PG_GETARG_OID(0), PG_GETARG_INT32(1),
									 PG_GETARG_BOOL(2), PG_GETARG_BYTEA_PP(3),
									 PG_GETARG_BOOL(4)));
}

PG_FUNCTION_INFO_V1(bulkfill_defaults);

/* Evaluate column defaults for the open load. */
Datum
bulkfill_defaults(PG_FUNCTION_ARGS)
{
	PG_RETURN_BYTEA_P(defaults_evaluate(load_get(), PG_GETARG_BYTEA_PP(0),
										PG_GETARG_BOOL(1)));
}

PG_FUNCTION_INFO_V1(bulkfill_check_rows);

/* Route tuples to their leaves and check their constraints. */
Datum
bulkfill_check_rows(PG_FUNCTION_ARGS)
{
	PG_RETURN_BYTEA_P(checks_run(PG_GETARG_BYTEA_PP(0), PG_GETARG_BOOL(1)));
}

PG_FUNCTION_INFO_V1(bulkfill_toast_ids);

/* Draw value ids for one of the open load's TOAST tables. */
Datum
bulkfill_toast_ids(PG_FUNCTION_ARGS)
{
	PG_RETURN_BYTEA_P(
		toastids_draw(load_get(), PG_GETARG_INT32(0), PG_GETARG_INT32(1)));
}

PG_FUNCTION_INFO_V1(bulkfill_finish);

/* Complete the open load, so that its transaction may commit. */
Datum
bulkfill_finish(PG_FUNCTION_ARGS)
{
	finish_load(load_get(), PG_GETARG_INT64(0), PG_GETARG_INT64(1));
	PG_RETURN_VOID();
}

PG_FUNCTION_INFO_V1(bulkfill_abort);

/*
 * Stop the open load's writers.  Unless it is a dry run, the transaction can
 * then only be rolled back.
 */
Datum
bulkfill_abort(PG_FUNCTION_ARGS)
{
	load_close(load_get());
	PG_RETURN_VOID();
}
