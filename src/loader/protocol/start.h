/*
 * start.h
 *	  Ask the extension whether a load can be direct, and have it start one.
 */
#ifndef BULKFILL_START_H
#define BULKFILL_START_H

#include "loader/protocol/sections.h"
#include "loader/run/method.h"

/* What the extension says of a load that it has started. */
typedef struct Started
{
	Value token;
	Oid relid;
	bool new_storage;
	bool frozen;
	const char *wal_mode;

	/* These three are zero before version 1.2; see SECTION_LOAD. */
	int insert_pages;
	const char *why;
	bool claims_later;

	Sections description; /* to be read on from SECTION_ROOT */

	PGresult *answers[2]; /* hold the bytes of the fields above */
} Started;

/*
 * Ask, before the transaction, whether the table can be loaded directly.  Here
 * and below, "stores" is false for a dry run.
 */
extern Verdict start_assess(const TableLoad *load, bool stores, LoadError *err);

/*
 * Have the extension start the load in the leader's transaction, and fill in
 * *started.  Whatever the verdict, the caller frees that with start_free.
 */
extern Verdict start_load(const TableLoad *load, bool stores, Started *started,
						  LoadError *err);

extern void start_free(Started *started);

#endif
