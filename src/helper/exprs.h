/*
 * exprs.h
 *	  The expressions that COPY would evaluate for a table, and their nature.
 */
#ifndef BULKFILL_EXPRS_H
#define BULKFILL_EXPRS_H

#include "nodes/pg_list.h"
#include "utils/relcache.h"

/* A column's default, as COPY builds it, or NULL. */
extern Node *exprs_column_default(Relation rel, int attnum);

/* The CHECK expressions of all the domains that a type is made of. */
extern List *exprs_domain_checks(Oid type);

/*
 * A function in the expression that might read or write tables, or InvalidOid.
 * Only such a function can tell a batch of rows from single rows.
 */
extern Oid exprs_find_table_user(Node *expr);

#endif
