/*
 * extension.h
 *	  Find the extension in the database, and agree on a protocol with it.
 */
#ifndef BULKFILL_EXTENSION_H
#define BULKFILL_EXTENSION_H

#include "loader/server/connection.h"

typedef struct Extension
{
	bool is_known;		/* extension_find has filled this in */
	int protocol;		/* 0 if no load can be direct */
	bool can_share;		/* the functions of version 1.2 may be used */
	LoadError obstacle; /* why not, and what would help */
} Extension;

/*
 * Find out whether this role can load directly, and with which protocol.  A
 * missing extension is no failure, but an obstacle.  Prints a notice if the
 * extension should be updated.  Call this outside a transaction.
 */
extern bool extension_find(Connection *connection, Extension *extension,
						   LoadError *err);

#endif
