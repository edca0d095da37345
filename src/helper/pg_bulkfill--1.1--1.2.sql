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

-- Only these, so that whatever has been granted on the others stays.
REVOKE ALL ON FUNCTION bulkfill.claim, bulkfill.insert_rows, bulkfill.report_progress
	FROM PUBLIC;
