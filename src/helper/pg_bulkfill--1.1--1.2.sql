\echo Use "ALTER EXTENSION pg_bulkfill UPDATE TO '1.2'" to load this file. \quit

-- These serve a load that shares its table with other writers.  Only the load's
-- leader may call them.

-- Lock a target's partition, as COPY does at its first row, so that writers may
-- store ranges there.  insert_rows and toast_ids do this by themselves.
CREATE FUNCTION bulkfill.claim(target integer) RETURNS void
	AS 'MODULE_PATHNAME', 'bulkfill_claim' LANGUAGE C STRICT;

-- Store finished tuples, laid out as protocol.h says, with the server's heap code.
CREATE FUNCTION bulkfill.insert_rows(tuples bytea, compressed boolean) RETURNS void
	AS 'MODULE_PATHNAME', 'bulkfill_insert_rows' LANGUAGE C STRICT;

-- Set the load's figures in pg_stat_progress_copy.
CREATE FUNCTION bulkfill.report_progress(
	bytes_processed bigint, bytes_total bigint,
	tuples_processed bigint, tuples_skipped bigint) RETURNS void
	AS 'MODULE_PATHNAME', 'bulkfill_report_progress' LANGUAGE C STRICT;

-- These take work off the leader.  Any session that may call write_range with a
-- token may call those that take one.

-- Answer as check_rows does, but only for tuples that are certain to be good.
CREATE FUNCTION bulkfill.screen_rows(token bytea, tuples bytea, keep_going boolean)
	RETURNS bytea AS 'MODULE_PATHNAME', 'bulkfill_screen_rows' LANGUAGE C STRICT;

-- Answer as defaults does, for those that need nothing of the leader's.
CREATE FUNCTION bulkfill.draw_defaults(token bytea, attnums bytea, keep_going boolean)
	RETURNS bytea AS 'MODULE_PATHNAME', 'bulkfill_draw_defaults' LANGUAGE C STRICT;

-- Build the B-trees of new storage: each writer hands in its last keys, the
-- leader divides them into parts, and the writers pack those.
CREATE FUNCTION bulkfill.flush_keys(token bytea) RETURNS void
	AS 'MODULE_PATHNAME', 'bulkfill_flush_keys' LANGUAGE C STRICT;
CREATE FUNCTION bulkfill.divide_indexes() RETURNS void
	AS 'MODULE_PATHNAME', 'bulkfill_divide_indexes' LANGUAGE C STRICT;
CREATE FUNCTION bulkfill.pack_indexes(token bytea) RETURNS void
	AS 'MODULE_PATHNAME', 'bulkfill_pack_indexes' LANGUAGE C STRICT;

-- Tell the leader how long its writers have spent on uncompressed page images.
CREATE FUNCTION bulkfill.plain_wal_seconds() RETURNS double precision
	AS 'MODULE_PATHNAME', 'bulkfill_plain_wal_seconds' LANGUAGE C STRICT;

-- Only these, so that whatever has been granted on the others stays.
REVOKE ALL ON FUNCTION bulkfill.claim, bulkfill.insert_rows, bulkfill.report_progress,
	bulkfill.screen_rows, bulkfill.draw_defaults, bulkfill.flush_keys,
	bulkfill.divide_indexes, bulkfill.pack_indexes, bulkfill.plain_wal_seconds
	FROM PUBLIC;
