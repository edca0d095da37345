/*
 * room.h
 *	  Find out beforehand whether servers can take part in a two-phase commit.
 */
#ifndef BULKFILL_ROOM_H
#define BULKFILL_ROOM_H

#include "base/vector.h"
#include "loader/server/connection.h"

typedef struct Room
{
	int nfree;		 /* how many more transactions could be prepared just now */
	bool allows_any; /* max_prepared_transactions is not 0 */
	bool may_decide; /* this role may call what twophase_begin does */
	char server[24]; /* the same for all the databases of one server */
} Room;

/* The servers of a load's branches, one item for each branch. */
typedef VECTOR(Room) Claims;

/* Words for a role without Room.may_decide. */
#define ROOM_MAY_NOT_DECIDE \
	"this role may not call lo_create, lo_unlink and pg_control_system"

extern bool room_measure(Connection *connection, Room *room, LoadError *err);

/* Add a branch on the connection's server, or fail if that has no room for it.
 */
extern bool room_claim(Claims *claims, Connection *connection, LoadError *err);

#endif
