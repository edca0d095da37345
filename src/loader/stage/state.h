/*
 * state.h
 *	  What the steps of a merge share.
 *
 * A merged table has two temporary ones, which end with the transaction.  Its
 * input is loaded into the "staging table", with each row's place in the input.
 * Rows that are not to reach the target move from there to the "aside table",
 * with the reason.  One statement then applies all that are left.
 */
#ifndef BULKFILL_STAGE_STATE_H
#define BULKFILL_STAGE_STATE_H

#include "loader/target/keys.h"
#include "loader/run/run.h"

/* The column of both tables that holds STAMP_PLACE. */
#define PLACE "\"bulkfill place\""

typedef struct MergeColumn
{
	bool is_given; /* by the input */
	bool is_known; /* given, or generated in the staging table too */
	bool is_fixed; /* an identity column that no UPDATE may set */
} MergeColumn;

struct Merge
{
	TableLoad *load;
	const LoadOptions *options; /* the run's */
	Connection *leader;
	const Table *target;
	MergeColumn *columns; /* the target's */
	Stamping stamping;

	char rows[48]; /* the names of the two tables, for SQL */
	char aside[48];
	char *search_path; /* the session's own, while the rows are staged */

	KeyList unique;
	KeyList foreign;
	const Key *key; /* NULL if none is needed, or any serves */

	bool has_before_insert; /* a row trigger, on the target or a partition */
	bool has_before_update;
	bool order_shows; /* a trigger or a default may tell the order of inserts */
	bool has_checked_partitions;
	bool deletes;	 /* --sync, and no skipped line forbids it */
	bool is_emptied; /* a dry run is to ignore the target's rows */
	uint64_t nbad;	 /* rows set aside that count against --max-errors */
};

/* The tables that one statement merges, in their order. */
typedef struct Group
{
	TableLoad *loads;
	int count;
} Group;

/* Return the quoted name of the column that holds a stamp. */
static inline const char *
merge_stamp_name(Stamp stamp)
{
	static const char *const names[NUM_STAMPS] = {PLACE, "\"bulkfill text\"",
												  "\"bulkfill bytes\""};

	return names[stamp];
}

/* Do the staged rows have all of a key's columns? */
static inline bool
merge_knows_key(const Merge *merge, const Key *key)
{
	for (size_t i = 0; i < key->parts.count; i++)
		if (!merge->columns[key->parts.items[i].column].is_known)
			return false;
	return true;
}

/* Run a query that takes the target as $1, and the given columns as $2. */
static inline PGresult *
merge_ask_with_given(const Merge *merge, const char *sql, LoadError *err)
{
	Buffer given = {0};
	PGresult *result;

	input_list_attnums(merge->load->reader, merge->target, true, &given);
	result = connection_query(
		merge->leader, sql, 2,
		(Param[]){TEXT_PARAM(merge->target->oid_text), TEXT_PARAM(given.data)},
		err);
	buffer_free(&given);
	return result;
}

#endif
