/*
 * harmless.h
 *	  SQL that vets a stored expression, for servers without the extension.
 */
#ifndef BULKFILL_HARMLESS_H
#define BULKFILL_HARMLESS_H

#include "loader/server/connection.h"

/*
 * Does the pg_node_tree call only the server's own functions, each IMMUTABLE or
 * among the names?  Domains could hide further calls, so it must have none.
 * Planning cannot add any, since those functions have no such default
 * arguments.
 */
#define CALLS_ONLY(tree, names) \
	"(" tree "::pg_catalog.text OPERATOR(pg_catalog.!~) 'COERCETODOMAIN' " \
	"AND NOT EXISTS (SELECT FROM pg_catalog.regexp_matches(" tree \
	"::pg_catalog.text, " \
	"  ':(?:op)?funcid ([0-9]+)', 'g') m JOIN pg_catalog.pg_proc p ON p.oid" EQ \
	"m[1]::pg_catalog.oid " \
	"  WHERE p.oid OPERATOR(pg_catalog.>=) 16384 " \
	"  OR NOT (p.provolatile" EQ "'i' OR p.proname" EQ "ANY ('{" names \
	"}'))))"

/*
 * Functions of date and time that are not IMMUTABLE, but change nothing and do
 * not depend on which statement calls them.
 */
#define CLOCK_FUNCTIONS \
	"now,transaction_timestamp,clock_timestamp,date,timestamp,timestamptz,timezone,date_trunc," \
	"timestamptz_pl_interval,timestamptz_mi_interval"

/* Functions whose results are new each time, whichever statement calls them. */
#define GENERATOR_FUNCTIONS "nextval,random,gen_random_uuid,uuidv4,uuidv7"

#endif
