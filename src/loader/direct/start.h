/*
 * start.h
 *	  Ask the extension whether a load can be direct, and have it start one.
 */
#ifndef BULKFILL_START_H
#define BULKFILL_START_H

#include "loader/direct/sections.h"
#include "loader/run/method.h"

/* What the extension says of a load that it has started. */
typedef struct Started
{
	Value token;
	Oid relid;
	bool new_storage;
	bool frozen;
	const char *wal_mode;
	Sections description; /* up to SECTION_ROOT */

	PGresult *answers[2]; /* which all these point into */
} Started;

/* The steps assess and prepare, in the run's protocol.  Unless it "stores", it
 * is a dry run. */
extern Verdict start_assess(const TableLoad *load, bool stores, LoadError *err);
extern Verdict start_load(const TableLoad *load, bool stores, Started *started,
						  LoadError *err);

extern void start_free(Started *started);

#endif
