/*
 * extension.c
 *	  Find the extension in the database, and agree on a protocol with it.
 *
 * Version 1.0 has no handshake, and speaks protocol 1.  That also serves a role
 * that was granted the functions of 1.0, and not yet the later ones.  Before
 * version 1.2, a direct load cannot share its table with other writers.
 */
#include "loader/server/extension.h"

#include <stdlib.h>

#include "base/protocol.h"
#include "loader/display/progress.h"
#include "pagebuild/heap/layout.h"

/*
 * May this role use the functions that versions 1.0, 1.1 and 1.2 brought?  Null
 * if nobody could.
 */
/* clang-format off */
#define NAMES_OF_1_1 "handshake,assess,start"
#define NAMES_OF_1_2 \
	"claim,insert_rows,report_progress,screen_rows,draw_defaults," \
	"flush_keys,divide_indexes,pack_indexes,plain_wal_seconds"

static const char functions_sql[] =
	"SELECT pg_catalog.bool_and(usable) FILTER (WHERE proname" EQ "'begin'), "
	"  pg_catalog.bool_and(usable) FILTER (WHERE proname" EQ "ANY ('{" NAMES_OF_1_1 "}')), "
	"  pg_catalog.bool_and(usable) FILTER (WHERE proname" EQ "ANY ('{" NAMES_OF_1_2 "}')) "
	"FROM (SELECT proname, pg_catalog.has_schema_privilege(pronamespace, 'USAGE') "
	"    AND pg_catalog.has_function_privilege(oid, 'EXECUTE') AS usable "
	"  FROM pg_catalog.pg_proc "
	"  WHERE proname" EQ "ANY ('{begin," NAMES_OF_1_1 "," NAMES_OF_1_2 "}') "
	"  AND pronamespace" EQ "(SELECT extnamespace FROM pg_catalog.pg_extension "
	"    WHERE extname" EQ "'pg_bulkfill')) p";
/* clang-format on */

enum
{
	MAY_BEGIN,
	MAY_SHAKE_HANDS,
	MAY_SHARE
};

enum
{
	AGREED_PROTOCOL,
	AGREED_BLOCK_SIZE,
	AGREED_MAX_ALIGN,
	AGREED_BIG_ENDIAN
};

/*
 * Say in *why that the database lacks the extension, with a hint that depends
 * on whether the server has its files.
 */
static void
explain_absence(Connection *connection, LoadError *why)
{
	PGresult *available = connection_query(
		connection,
		"SELECT FROM pg_catalog.pg_available_extensions() WHERE name" EQ
		"'pg_bulkfill'",
		0, NULL, why);

	error_set(why, "this database does not have the pg_bulkfill extension");
	error_hint(
		why, "%s",
		PQntuples(available) > 0
			? "Run CREATE EXTENSION pg_bulkfill as a superuser."
			: "The server would need it installed, which a managed service may not allow.");
	PQclear(available);
}

/* Say in *why that this role lacks the privileges to use the extension. */
static void
explain_refusal(LoadError *why)
{
	error_set(why, "this role may not use the pg_bulkfill extension");
	error_hint(
		why,
		"A superuser can grant USAGE on schema bulkfill and EXECUTE on its "
		"functions, which is like granting superuser.");
}

/*
 * Tell the user how to get the newest functions, which are missing or not
 * granted.
 */
static void
ask_for_update(bool missing)
{
	progress_notice(
		false,
		missing
			? "the extension is out of date, so a direct load keeps other writers out; once the server has this version installed, a superuser should run ALTER EXTENSION pg_bulkfill UPDATE"
			: "this role may use only the extension's older functions, so a direct load keeps other writers out; a superuser should run GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA bulkfill for it again");
}

/* Return an integer from the result's first row. */
static long
get_number(const PGresult *result, int column)
{
	return strtol(PQgetvalue(result, 0, column), NULL, 10);
}

/*
 * Agree on a protocol with the extension.  If the server's block size,
 * alignment or byte order differs from that of the pages we build, record that
 * as the obstacle instead.  Returns false only if the query fails.
 */
static bool
shake_hands(Connection *connection, Extension *extension, LoadError *err)
{
	Buffer sql = {0};
	PGresult *agreed;

	buffer_printf(
		&sql,
		"SELECT protocol, block_size, max_align, big_endian FROM bulkfill.handshake(%d, %d)",
		PROTOCOL_SECTIONS, PROTOCOL_NEWEST);
	agreed = connection_query(connection, sql.data, 0, NULL, err);
	buffer_free(&sql);
	if (agreed == NULL)
		return false;

	if (get_number(agreed, AGREED_BLOCK_SIZE) == PAGE_BYTES &&
		get_number(agreed, AGREED_MAX_ALIGN) == MAX_ALIGN &&
		(*PQgetvalue(agreed, 0, AGREED_BIG_ENDIAN) == 't') ==
			PROTOCOL_BIG_ENDIAN)
		extension->protocol = (int) get_number(agreed, AGREED_PROTOCOL);
	else
		error_set(&extension->obstacle, PLATFORM_MISMATCH);
	PQclear(agreed);
	return true;
}

bool
extension_find(Connection *connection, Extension *extension, LoadError *err)
{
	PGresult *may = connection_query(connection, functions_sql, 0, NULL, err);
	bool ok = true;

	if (may == NULL)
		return false;
	*extension = (Extension){.is_known = true};
	if (PQgetisnull(may, 0, MAY_BEGIN))
		explain_absence(connection, &extension->obstacle);
	else if (*PQgetvalue(may, 0, MAY_SHAKE_HANDS) == 't')
		ok = shake_hands(connection, extension, err);
	else if (*PQgetvalue(may, 0, MAY_BEGIN) != 't')
		explain_refusal(&extension->obstacle);
	else
		extension->protocol = PROTOCOL_POSITIONAL;
	extension->can_share = extension->protocol >= PROTOCOL_SECTIONS &&
						   *PQgetvalue(may, 0, MAY_SHARE) == 't';
	if (extension->protocol > 0 && !extension->can_share)
		ask_for_update(PQgetisnull(may, 0, MAY_SHARE));
	if (extension->protocol > 0 &&
		connection_session(connection)->logs_parameters)
		progress_notice(
			false,
			"the server's log may get the rows of a direct load; to prevent that, a superuser can run GRANT SET ON PARAMETER log_parameter_max_length TO this role");
	PQclear(may);
	return ok;
}
