/*
 * adviser.h
 *	  Answer the reader's questions to the server, from any thread.
 *
 * They are asked on a connection of their own, since bad input is an error
 * there, which would abort the leader's transaction.
 */
#ifndef BULKFILL_ADVISER_H
#define BULKFILL_ADVISER_H

#include "loader/target/table.h"

typedef struct Adviser Adviser;

/* "table" may be NULL, if --set is not to be asked about. */
extern Adviser *adviser_create(Connection *leader, const Table *table);
extern void adviser_free(Adviser *adviser);

/* Open its connection now, rather than when that is first needed. */
extern bool adviser_connect(Adviser *adviser, LoadError *err);

/* Close that connection, once all is read. */
extern void adviser_disconnect(Adviser *adviser);

/*
 * Work out --set for some files, on the leader.  That sees the load's own
 * changes, and does not wait for its locks.
 */
extern bool adviser_foresee(Adviser *adviser, int nfiles,
							const char *const *paths, LoadError *err);

/* Append the name of the type that an expression of --set has. */
extern bool adviser_find_type(Connection *connection, const char *expression,
							  Buffer *type, LoadError *err);

/* Give the reader's options their three functions. */
extern void adviser_serve(Adviser *adviser, ReaderOptions *options);

#endif
