/*
 * copycontext.h
 *	  Read the row and the column out of the context of COPY's error.
 */
#ifndef BULKFILL_COPYCONTEXT_H
#define BULKFILL_COPYCONTEXT_H

#include "loader/target/table.h"

/* What an error's context tells of the place where COPY was. */
typedef struct CopyContext
{
	uint64_t row; /* in the statement, from 1; 0 if the error is no row's */
	bool nested;  /* the context of some function comes before COPY's */
	int column;	  /* or -1 */
	const char *value; /* within the context, perhaps cut short; or NULL */
	size_t value_len;
} CopyContext;

/*
 * Parse the context of an error from a COPY into the table.  The context may be
 * NULL, and in any of the server's languages.
 */
extern CopyContext copycontext_parse(const char *context, const Table *table);

#endif
