/*
 * method.h
 *	  A way of getting one table's rows into the server.
 *
 * The driver calls the steps, and owns the transaction around them.  A method
 * never commits or rolls back, so any number of tables, each with its own
 * method, can share one transaction.
 */
#ifndef BULKFILL_METHOD_H
#define BULKFILL_METHOD_H

#include "loader/run/run.h"

typedef enum Verdict
{
	METHOD_SERVES,
	METHOD_DECLINES, /* nothing was changed or read; the error says why */
	METHOD_FAILS
} Verdict;

/* The steps, in their order.  Each may leave load->method_state to the next. */
struct Method
{
	const char *name;

	/*
	 * Before the transaction, say if it can load the table.  This neither waits
	 * for the table's lock nor keeps one; in doubt, it says yes.
	 */
	Verdict (*assess)(TableLoad *load, LoadError *err);

	/*
	 * Lock the table.  This declines if the table could not be assessed, or has
	 * changed since.
	 */
	Verdict (*prepare)(TableLoad *load, LoadError *err);

	/* Read all the input and send it to the server, filling in the summary. */
	bool (*load)(TableLoad *load, LoadError *err);

	/* Make the rows a proper part of the table, so that only COMMIT is left. */
	bool (*finish)(TableLoad *load, LoadError *err);

	/*
	 * After any step has failed, and the transaction has been rolled back, add
	 * to the error what could not be found out before.  May be NULL.
	 */
	void (*explain)(TableLoad *load, LoadError *err);

	/*
	 * End all statements, and free the method's state.  This may follow any
	 * step, whatever its result.
	 */
	void (*release)(TableLoad *load);
};

#endif
