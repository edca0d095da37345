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
	LoadError obstacle; /* why not, and what would help */
} Extension;

/* Outside a transaction.  Says so if the extension should be updated. */
extern bool extension_find(Connection *connection, Extension *extension,
						   LoadError *err);

#endif
