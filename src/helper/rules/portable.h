/*
 * portable.h
 *	  Find the expressions that a writer can evaluate in the leader's place.
 *
 * A writer has the leader's role and settings, but other transactions, and it
 * may not open the table.
 */
#ifndef BULKFILL_PORTABLE_H
#define BULKFILL_PORTABLE_H

#include "nodes/pg_list.h"

#include "base/protocol.h"

/*
 * Plan a list of expressions on a row's columns, such that any session gets the
 * leader's results from them.  Returns false if that cannot be done.
 */
extern bool portable_plan(List **exprs);

/* Choose who evaluates a planned default for each row, and adapt it to that. */
extern Drawer portable_choose_drawer(Node **expr);

#endif
