/*
 * fkeys.c
 *	  Check a target's new rows against its foreign keys.
 *
 * Each distinct value is checked once, in a batch with many others.  A batch
 * can only accept values.  For any other, the key's own trigger is fired, so
 * every refusal is the server's.  Deferred keys are checked now too, as
 * nothing follows the load but COMMIT.
 */
#include "postgres.h"

#include "helper/finish/fkeys.h"

#include "access/nbtree.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/pg_inherits.h"
#include "common/hashfn.h"
#include "utils/datum.h"
#include "utils/fmgroids.h"
#include "utils/fmgrprotos.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "helper/core/locks.h"
#include "helper/core/triggers.h"
#include "helper/finish/culprit.h"
#include "helper/finish/lookup.h"
#include "helper/finish/newrows.h"

#define FIRST_CAPACITY 256

/* A batch's arrays and its query's memory are to stay far below 1 GB. */
#define MAX_BATCH_BYTES ((Size) 128 * 1024 * 1024)

/* The checking of one foreign key, with its batch of distinct values. */
typedef struct KeyCheck
{
	Relation rel;
	Trigger *trigger;
	Lookup lookup;
	bool byval[INDEX_MAX_KEYS];
	int16 len[INDEX_MAX_KEYS];

	MemoryContext context; /* holds the rest */
	struct seen_hash *seen;
	int count;
	int capacity;
	Datum *columns[INDEX_MAX_KEYS];
	ItemPointerData *tids; /* of a row that has each value */
} KeyCheck;

/* A member of the set of values: its place in the batch. */
typedef struct Seen
{
	int place;
	uint32 hash;
	char status;
} Seen;

/* Hash the bytes of the value at a place in the batch. */
static inline uint32
hash_key(const KeyCheck *check, int place)
{
	uint32 hash = 0;

	for (int i = 0; i < check->lookup.ncolumns; i++)
	{
		Datum value = check->columns[i][place];

		hash = hash_combine(
			hash, check->byval[i]
					  ? murmurhash32((uint32) (value ^ (uint64) value >> 32))
					  : datum_image_hash(value, false, check->len[i]));
	}
	return hash;
}

/* Have the values at two places in the batch the same bytes? */
static inline bool
keys_are_same(const KeyCheck *check, int a, int b)
{
	for (int i = 0; i < check->lookup.ncolumns; i++)
		if (!datum_image_eq(check->columns[i][a], check->columns[i][b],
							check->byval[i], check->len[i]))
			return false;
	return true;
}

#define SH_PREFIX seen
#define SH_ELEMENT_TYPE Seen
#define SH_KEY_TYPE int
#define SH_KEY place
#define SH_HASH_KEY(table, key) hash_key((table)->private_data, key)
#define SH_EQUAL(table, a, b) keys_are_same((table)->private_data, a, b)
#define SH_STORE_HASH
#define SH_GET_HASH(table, member) (member)->hash
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

/* Forget the batch, and start an empty one. */
static void
start_batch(KeyCheck *check)
{
	MemoryContextReset(check->context);
	check->seen = seen_create(check->context, FIRST_CAPACITY, check);
	check->count = 0;
	check->capacity = FIRST_CAPACITY;
	for (int i = 0; i < check->lookup.ncolumns; i++)
		check->columns[i] =
			MemoryContextAlloc(check->context, FIRST_CAPACITY * sizeof(Datum));
	check->tids = MemoryContextAlloc(check->context,
									 FIRST_CAPACITY * sizeof(ItemPointerData));
}

/* Call the key's trigger function, which also locks the row referred to. */
static void
fire_trigger(TupleTableSlot *slot, const KeyCheck *check)
{
	trigger_fire(RI_FKey_check_ins, check->trigger, check->rel, slot);
}

/* Check the batch's values, and start a new batch. */
static void
check_batch(KeyCheck *check)
{
	MemoryContext per_row = AllocSetContextCreate(
		check->context, "pg_bulkfill key", ALLOCSET_DEFAULT_SIZES);
	MemoryContext old = MemoryContextSwitchTo(check->context);
	TupleTableSlot *slot = table_slot_create(check->rel, NULL);
	bool *found = palloc0(check->count);

	culprit_acquit();
	lookup_keys(&check->lookup, check->columns, check->count, found);
	MemoryContextSwitchTo(per_row);
	for (int i = 0; i < check->count; i++)
	{
		if (found[i])
			continue;
		CHECK_FOR_INTERRUPTS();
		if (!table_tuple_fetch_row_version(check->rel, &check->tids[i],
										   SnapshotAny, slot))
			elog(ERROR, "failed to fetch a row of the load");
		culprit_watch(RelationGetRelid(check->rel), &check->tids[i]);
		fire_trigger(slot, check);
		culprit_acquit();
		ExecClearTuple(slot);
		MemoryContextReset(per_row);
	}
	ExecDropSingleTupleTableSlot(slot);
	MemoryContextSwitchTo(old);
	start_batch(check);
}

/* Keep the value after the batch's last, which is a new one, in the batch. */
static void
keep_value(KeyCheck *check, const ItemPointerData *tid)
{
	MemoryContext old = MemoryContextSwitchTo(check->context);
	int place = check->count++;

	check->tids[place] = *tid;
	for (int i = 0; i < check->lookup.ncolumns; i++)
		check->columns[i][place] =
			datumCopy(check->columns[i][place], check->byval[i], check->len[i]);
	if (check->count == check->capacity)
	{
		check->capacity *= 2;
		check->tids =
			repalloc(check->tids, check->capacity * sizeof(ItemPointerData));
		for (int i = 0; i < check->lookup.ncolumns; i++)
			check->columns[i] =
				repalloc(check->columns[i], check->capacity * sizeof(Datum));
	}
	MemoryContextSwitchTo(old);
}

/* Add a value without nulls to the batch, unless it is there already. */
static void
add_value(KeyCheck *check, const Datum *values, const ItemPointerData *tid)
{
	bool known;

	for (int i = 0; i < check->lookup.ncolumns; i++)
		check->columns[i][check->count] =
			check->len[i] == -1
				? PointerGetDatum(PG_DETOAST_DATUM_PACKED(values[i]))
				: values[i];
	(void) seen_insert(check->seen, check->count, &known);
	if (known)
		return;
	keep_value(check, tid);

	/* The query needs as much memory again. */
	if (MemoryContextMemAllocated(check->context, false) >
		Min((Size) maintenance_work_mem * 1024 / 2, MAX_BATCH_BYTES))
		check_batch(check);
}

/* Add a row's value to the batch; this is a RowVisitor. */
static void
add_row(TupleTableSlot *slot, void *arg)
{
	KeyCheck *check = arg;
	Datum values[INDEX_MAX_KEYS];
	bool isnull = false;

	for (int i = 0; i < check->lookup.ncolumns && !isnull; i++)
		values[i] = slot_getattr(slot, check->lookup.attnums[i], &isnull);
	if (!isnull)
		add_value(check, values, &slot->tts_tid);
	else if (!check->lookup.ignores_nulls)
		fire_trigger(slot, check);
}

/* Does an index start with the key's columns, and store them as they are? */
static bool
starts_with_key(Relation index, const Lookup *lookup)
{
	for (int i = 0; i < lookup->ncolumns; i++)
		if (i >= IndexRelationGetNumberOfKeyAttributes(index) ||
			index->rd_index->indkey.values[i] != lookup->attnums[i] ||
			TupleDescAttr(RelationGetDescr(index), i)->atttypid !=
				lookup->types[i])
			return false;
	return true;
}

/* Add the values of a page of such an index to the batch, if it is a leaf. */
static void
add_leaf(KeyCheck *check, TupleDesc desc, Page page)
{
	BTPageOpaque opaque = BTPageGetOpaque(page);

	for (OffsetNumber offset = P_FIRSTDATAKEY(opaque);
		 P_ISLEAF(opaque) && offset <= PageGetMaxOffsetNumber(page); offset++)
	{
		IndexTuple tuple =
			(IndexTuple) PageGetItem(page, PageGetItemId(page, offset));
		Datum values[INDEX_MAX_KEYS];
		bool isnull = false;

		for (int i = 0; i < check->lookup.ncolumns && !isnull; i++)
			values[i] = index_getattr(tuple, i + 1, desc, &isnull);
		if (!isnull)
			add_value(check, values, BTreeTupleGetHeapTID(tuple));
	}
}

/*
 * Add the values of all such an index's leaves, which nobody else can change.
 */
static void
add_leaves(KeyCheck *check, Relation index)
{
	BufferAccessStrategy strategy = GetAccessStrategy(BAS_BULKREAD);
	BlockNumber nblocks = RelationGetNumberOfBlocks(index);
	MemoryContext per_page = AllocSetContextCreate(
		CurrentMemoryContext, "pg_bulkfill leaf", ALLOCSET_DEFAULT_SIZES);
	MemoryContext old = MemoryContextSwitchTo(per_page);
	PGAlignedBlock copy;

	for (BlockNumber block = BTREE_METAPAGE + 1; block < nblocks; block++)
	{
		Buffer buffer = ReadBufferExtended(index, MAIN_FORKNUM, block,
										   RBM_NORMAL, strategy);

		LockBuffer(buffer, BUFFER_LOCK_SHARE);
		memcpy(copy.data, BufferGetPage(buffer), BLCKSZ);
		UnlockReleaseBuffer(buffer);
		add_leaf(check, RelationGetDescr(index), copy.data);
		MemoryContextReset(per_page);
		CHECK_FOR_INTERRUPTS();
	}
	MemoryContextSwitchTo(old);
}

/*
 * Take the values from an index that the writers have built, if one has them.
 * That is far smaller than the table, and has equal values together.
 */
static bool
add_from_index(KeyCheck *check, const LoadTarget *target)
{
	bool found = false;

	for (int i = 0; !found && i < list_length(target->built_indexes); i++)
	{
		Relation index =
			index_open(list_nth_oid(target->built_indexes, i), NoLock);

		if ((found = starts_with_key(index, &check->lookup)))
			add_leaves(check, index);
		index_close(index, NoLock);
	}
	return found;
}

/*
 * May the keys be checked without locking the rows that they refer to?  Only if
 * whoever deletes such a row meanwhile is sure to see ours.
 *
 * The deleter must look in our table, and with new storage it waits for our
 * commit.  It takes its snapshot once it has locked the table on which the key
 * was declared.  If we hold only a partition of that, the snapshot is older
 * than our commit, and sees our rows only if they are frozen.  And our own
 * snapshot must be new enough to see a deleter's commit.
 */
static bool
deleters_see_new_rows(const Load *load)
{
	return load->new_storage && !IsolationUsesXactSnapshot() &&
		   (load->frozen || !load_names_partition(load));
}

/*
 * May another transaction have deleted a referenced row, and put off looking
 * for ours?  COPY would wait for that one, and not make its commit fail.
 */
static bool
may_have_deferred_deleter(const Trigger *trigger)
{
	return trigger->tgdeferrable &&
		   locks_held_by_others(
			   find_all_inheritors(trigger->tgconstrrelid, NoLock, NULL),
			   ShareLock);
}

/* Check a target's new rows against the foreign key that a trigger guards. */
static void
check_key(const Load *load, const LoadTarget *target, Relation rel,
		  Trigger *trigger)
{
	KeyCheck check = {.rel = rel, .trigger = trigger};

	check.lookup = lookup_prepare(rel, trigger,
								  !deleters_see_new_rows(load) ||
									  may_have_deferred_deleter(trigger));
	for (int i = 0; i < check.lookup.ncolumns; i++)
		get_typlenbyval(check.lookup.types[i], &check.len[i], &check.byval[i]);
	check.context = AllocSetContextCreate(
		CurrentMemoryContext, "pg_bulkfill keys", ALLOCSET_DEFAULT_SIZES);
	start_batch(&check);
	if (!check.lookup.ignores_nulls || !add_from_index(&check, target))
		newrows_visit(newrows_of(load, target), rel, add_row, &check);
	check_batch(&check);
	MemoryContextDelete(check.context);
}

void
fkeys_check(const Load *load, const LoadTarget *target, Relation rel)
{
	/* The relcache may rebuild its own copy while queries run. */
	TriggerDesc *triggers = CopyTriggerDesc(rel->trigdesc);

	for (int i = 0; triggers != NULL && i < triggers->numtriggers; i++)
	{
		Trigger *trigger = &triggers->triggers[i];

		if (trigger->tgfoid == F_RI_FKEY_CHECK_INS &&
			trigger_is_enabled(trigger))
			check_key(load, target, rel, trigger);
	}
}
