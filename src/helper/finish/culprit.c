/*
 * culprit.c
 *	  Tell the client which row has failed a load that was being finished.
 */
#include "postgres.h"

#include "helper/finish/culprit.h"

#include "access/genam.h"
#include "access/table.h"
#include "access/tableam.h"
#include "catalog/partition.h"
#include "common/hashfn.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"
#include "utils/partcache.h"
#include "utils/snapmgr.h"

#include "helper/core/attempt.h"
#include "helper/core/message.h"

Suspect culprit_suspect;

/* The argument of describe_suspect. */
typedef struct Accusation
{
	const Load *load;
	const ErrorData *error;
} Accusation;

bool
culprit_may_explain(const ErrorData *error)
{
	switch (ERRCODE_TO_CATEGORY(error->sqlerrcode))
	{
		case ERRCODE_INTEGRITY_CONSTRAINT_VIOLATION:
		case ERRCODE_DATA_EXCEPTION:
		case ERRCODE_PROGRAM_LIMIT_EXCEEDED:
		case ERRCODE_PLPGSQL_ERROR:
			return true;
		default:
			return false;
	}
}

/* Add an attnum to a set, as pull_varattnos() would. */
static Bitmapset *
add_column(Bitmapset *columns, int attnum)
{
	return bms_add_member(columns, attnum - FirstLowInvalidHeapAttributeNumber);
}

/* Return the columns that a table's foreign key of this name reads. */
static Bitmapset *
find_key_columns(Relation rel, const char *name)
{
	Bitmapset *columns = NULL;
	ListCell *cell;

	foreach (cell, (List *) copyObjectImpl(RelationGetFKeyList(rel)))
	{
		const ForeignKeyCacheInfo *key = lfirst(cell);

		if (strcmp(get_constraint_name(key->conoid), name) == 0)
			for (int i = 0; i < key->nkeys; i++)
				columns = add_column(columns, key->conkey[i]);
	}
	return columns;
}

/* Return the columns that a table's index of this name compares or reads. */
static Bitmapset *
find_index_columns(Relation rel, const char *name)
{
	Oid relid = get_relname_relid(name, RelationGetNamespace(rel));
	Bitmapset *columns = NULL;
	Relation index;

	if (!list_member_oid(RelationGetIndexList(rel), relid))
		return NULL;
	index = index_open(relid, RowExclusiveLock);
	for (int i = 0; i < index->rd_index->indnkeyatts; i++)
		if (index->rd_index->indkey.values[i] != 0)
			columns = add_column(columns, index->rd_index->indkey.values[i]);
	pull_varattnos((Node *) RelationGetIndexExpressions(index), 1, &columns);
	pull_varattnos((Node *) RelationGetIndexPredicate(index), 1, &columns);
	index_close(index, NoLock);
	return columns;
}

/*
 * Return the columns in which another row must equal the suspect, to be just as
 * guilty.  Returns NULL if that may be all of them.
 */
static Bitmapset *
find_involved(const Load *load, Relation rel, const ErrorData *error)
{
	Bitmapset *columns = NULL;

	if (error->constraint_name == NULL)
		return NULL;
	if (error->sqlerrcode == ERRCODE_FOREIGN_KEY_VIOLATION)
		columns = find_key_columns(rel, error->constraint_name);
	else if (error->sqlerrcode == ERRCODE_UNIQUE_VIOLATION ||
			 error->sqlerrcode == ERRCODE_EXCLUSION_VIOLATION)
		columns = find_index_columns(rel, error->constraint_name);

	/* It must be in the same partition, too. */
	if (columns != NULL &&
		!list_member_oid(load_list_named(load), RelationGetRelid(rel)))
		pull_varattnos((Node *) RelationGetPartitionQual(rel), 1, &columns);
	return bms_is_member(-FirstLowInvalidHeapAttributeNumber, columns)
			   ? NULL
			   : columns;
}

/* Hash the bytes of one of a row's values, or return 0 for a null. */
static uint64
hash_value(TupleTableSlot *slot, const FormData_pg_attribute *att)
{
	bool isnull;
	Datum value = slot_getattr(slot, att->attnum, &isnull);
	int skipped = (int) sizeof(int32) + (att->attlen < 0 ? VARHDRSZ : 0);
	StringInfoData bytes;

	if (isnull)
		return 0;
	initStringInfo(&bytes);
	message_put_datum(&bytes, value, false, att->attlen, att->attbyval);
	return hash_bytes_extended((unsigned char *) bytes.data + skipped,
							   bytes.len - skipped, HASH_PARTITION_SEED);
}

/* Send the message about the suspect; this is an Attempt on an Accusation. */
static void
describe_suspect(void *arg)
{
	const Accusation *accusation = arg;
	int code = accusation->error->sqlerrcode;
	Relation rel = table_open(culprit_suspect.relid, NoLock);
	TupleTableSlot *slot = table_slot_create(rel, NULL);
	Bitmapset *involved =
		find_involved(accusation->load, rel, accusation->error);
	StringInfoData text;

	if (!table_tuple_fetch_row_version(rel, &culprit_suspect.tid, SnapshotAny,
									   slot))
		elog(ERROR, "failed to fetch a row of the load");
	initStringInfo(&text);
	appendStringInfo(&text, " %d",
					 1 + (code == ERRCODE_UNIQUE_VIOLATION ||
						  code == ERRCODE_EXCLUSION_VIOLATION));
	for (int i = 0; i < RelationGetNumberOfAttributes(rel); i++)
	{
		Form_pg_attribute att = TupleDescAttr(RelationGetDescr(rel), i);

		if (!att->attisdropped)
			appendStringInfo(
				&text, " %d %d " UINT64_FORMAT,
				get_attnum(accusation->load->relid, NameStr(att->attname)),
				involved == NULL ||
					bms_is_member(i + 1 - FirstLowInvalidHeapAttributeNumber,
								  involved),
				hash_value(slot, att));
	}
	ExecDropSingleTupleTableSlot(slot);
	table_close(rel, NoLock);
	message_inform(CULPRIT_SQLSTATE, text.data);
}

/* A failure here is dropped, since the load's own error is what counts. */
void
culprit_report(const Load *load, const ErrorData *error)
{
	if (get_rel_relkind(culprit_suspect.relid) == RELKIND_RELATION)
		(void) attempt_run(describe_suspect, &(Accusation){load, error});
}
