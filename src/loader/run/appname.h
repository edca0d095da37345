/*
 * appname.h
 *	  Show the load's table and phase in application_name.
 */
#ifndef BULKFILL_APPNAME_H
#define BULKFILL_APPNAME_H

#include "loader/display/progress.h"
#include "loader/run/run.h"

/* With room for the longest phase, this leaves the server's 63 bytes. */
typedef struct Label
{
	char text[64 - (sizeof(PHASE_CONSTRAINTS_WORDS) - 1)];
} Label;

/*
 * Return what comes before the phase: "pg_bulkfill orders: ".  It is empty if
 * the user has chosen an application_name, which then stays as it is.
 */
extern Label appname_label(const TableLoad *load);

/* Name one of the load's connections for a phase.  This takes no snapshot. */
extern bool appname_show(const TableLoad *load, Connection *connection,
						 Phase phase, LoadError *err);

#endif
