\echo Use "CREATE EXTENSION pg_bulkfill" to load this file. \quit

-- One load: begin, write_range from any number of sessions, then finish or abort.

CREATE FUNCTION bulkfill.version() RETURNS text
	AS 'MODULE_PATHNAME', 'bulkfill_version' LANGUAGE C STRICT STABLE;

-- "given" holds the attnums that the input has fields for, and "defaulted" those
-- that it may leave to their defaults.  "wal" is auto, on or off; "wal_mode" is
-- none, synced or page-images.  If the table needs the COPY method, no load is
-- begun: token is null, and reason and hint say why.
CREATE FUNCTION bulkfill.begin(
	protocol integer, block_size integer, max_align integer, big_endian boolean,
	table_name text, given smallint[], defaulted smallint[],
	"truncate" boolean, "freeze" boolean, wal text,
	skip_logical_decoding boolean, dry_run boolean,
	OUT token bytea, OUT reason text, OUT hint text, OUT relid oid,
	OUT new_storage boolean, OUT frozen boolean, OUT wal_mode text)
	AS 'MODULE_PATHNAME', 'bulkfill_begin' LANGUAGE C STRICT;

-- The byteas of the next four functions are laid out as protocol.h says.

-- What the client must know to build the open load's pages.
CREATE FUNCTION bulkfill.describe() RETURNS bytea
	AS 'MODULE_PATHNAME', 'bulkfill_describe' LANGUAGE C STRICT;

-- Datums from a type's input or receive function.  Any session may call this.
CREATE FUNCTION bulkfill.convert(
	type oid, typmod integer, "binary" boolean, fields bytea, keep_going boolean)
	RETURNS bytea
	AS 'MODULE_PATHNAME', 'bulkfill_convert' LANGUAGE C STRICT;

-- A default for each attnum in the list, evaluated in the list's order.
CREATE FUNCTION bulkfill.defaults(attnums bytea, keep_going boolean) RETURNS bytea
	AS 'MODULE_PATHNAME', 'bulkfill_defaults' LANGUAGE C STRICT;

-- For each tuple, the number of its leaf, or the constraint that it breaks.
CREATE FUNCTION bulkfill.check_rows(tuples bytea, keep_going boolean) RETURNS bytea
	AS 'MODULE_PATHNAME', 'bulkfill_check_rows' LANGUAGE C STRICT;

CREATE FUNCTION bulkfill.write_range(
	token bytea, target integer, pages bytea, compressed boolean) RETURNS void
	AS 'MODULE_PATHNAME', 'bulkfill_write_range' LANGUAGE C STRICT;

-- Unused value ids for a TOAST target, four bytes each in the server's order.
CREATE FUNCTION bulkfill.toast_ids(target integer, count integer) RETURNS bytea
	AS 'MODULE_PATHNAME', 'bulkfill_toast_ids' LANGUAGE C STRICT;

-- The client's counts: pages of all targets, and rows of all but TOAST tables.
CREATE FUNCTION bulkfill.finish(npages bigint, nrows bigint) RETURNS void
	AS 'MODULE_PATHNAME', 'bulkfill_finish' LANGUAGE C STRICT;

CREATE FUNCTION bulkfill.abort() RETURNS void
	AS 'MODULE_PATHNAME', 'bulkfill_abort' LANGUAGE C STRICT;

-- Raw pages can crash a server: granting these is like granting superuser.
REVOKE ALL ON ALL FUNCTIONS IN SCHEMA bulkfill FROM PUBLIC;
