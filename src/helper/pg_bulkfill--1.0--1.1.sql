\echo Use "ALTER EXTENSION pg_bulkfill UPDATE TO '1.1'" to load this file. \quit

-- One load: assess, start, write_range from any number of sessions, then finish or
-- abort.  A transaction may hold one load after another.  begin and describe remain
-- for the clients of version 1.0.

-- Choose the newest protocol that both sides speak, and say how this server stores
-- its pages.  Clients of every version call this, so it must never change.
CREATE FUNCTION bulkfill.handshake(
	oldest integer, newest integer,
	OUT protocol integer, OUT version text,
	OUT block_size integer, OUT max_align integer, OUT big_endian boolean)
	AS 'MODULE_PATHNAME', 'bulkfill_handshake' LANGUAGE C STRICT STABLE;

-- The requests and the description are in sections, as protocol.h lays them out.

-- Why the table needs the COPY method, and what would change that; or nulls.
-- They are null too if the table is locked, since this does not wait.
CREATE FUNCTION bulkfill.assess(
	table_name text, request bytea, OUT reason text, OUT hint text)
	AS 'MODULE_PATHNAME', 'bulkfill_assess' LANGUAGE C STRICT;

-- The same, under the load's locks.  If there is no reason, the load is open.
CREATE FUNCTION bulkfill.start(
	table_name text, request bytea,
	OUT reason text, OUT hint text, OUT description bytea)
	AS 'MODULE_PATHNAME', 'bulkfill_start' LANGUAGE C STRICT;

-- Only these, so that whatever has been granted on the others stays.
REVOKE ALL ON FUNCTION bulkfill.handshake, bulkfill.assess, bulkfill.start FROM PUBLIC;
