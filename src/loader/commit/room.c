/*
 * room.c
 *	  Find out beforehand whether servers can take part in a two-phase commit.
 */
#include "loader/commit/room.h"

#include <stdio.h>
#include <stdlib.h>

#include "loader/commit/prepared.h"

/* clang-format off */
#define MAY_CALL(function) \
	"pg_catalog.has_function_privilege('pg_catalog." function "', 'EXECUTE')"

static const char room_sql[] =
	"SELECT most OPERATOR(pg_catalog.-) (SELECT pg_catalog.count(*) FROM pg_catalog.pg_prepared_xact()), "
	"  most OPERATOR(pg_catalog.>) 0, " MAY_CALL("lo_create(pg_catalog.oid)")
	"  AND " MAY_CALL("lo_unlink(pg_catalog.oid)") " AND " MAY_CALL("pg_control_system()") ", " START_SQL
	"FROM CAST(pg_catalog.current_setting('max_prepared_transactions') AS pg_catalog.int4) most";
/* clang-format on */

enum
{
	ROOM_FREE,
	ROOM_ALLOWS_ANY,
	ROOM_MAY_DECIDE,
	ROOM_SERVER
};

bool
room_measure(Connection *connection, Room *room, LoadError *err)
{
	PGresult *result = connection_query(connection, room_sql, 0, NULL, err);

	if (result == NULL)
		return false;
	room->nfree = (int) strtol(PQgetvalue(result, 0, ROOM_FREE), NULL, 10);
	room->allows_any = *PQgetvalue(result, 0, ROOM_ALLOWS_ANY) == 't';
	room->may_decide = *PQgetvalue(result, 0, ROOM_MAY_DECIDE) == 't';
	snprintf(room->server, sizeof(room->server), "%s",
			 PQgetvalue(result, 0, ROOM_SERVER));
	PQclear(result);
	return true;
}

bool
room_claim(Claims *claims, Connection *connection, LoadError *err)
{
	Room room;

	if (!room_measure(connection, &room, err))
		return false;
	for (size_t i = 0; i < claims->count; i++)
		room.nfree -= strcmp(claims->items[i].server, room.server) == 0;
	vector_push(claims, room);
	if (room.nfree > 0)
		return true;
	error_set(err, "there is no room for a prepared transaction");
	error_hint(err, "Raise max_prepared_transactions there.");
	return false;
}
