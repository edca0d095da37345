/*
 * begin.c
 *	  bulkfill.begin: lock the table, and choose between new storage and append.
 */
#include "postgres.h"

#include "access/relation.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/pg_inherits.h"
#include "commands/tablecmds.h"
#include "funcapi.h"
#include "nodes/makefuncs.h"
#include "storage/bufmgr.h"
#include "tcop/utility.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "base/protocol.h"
#include "base/version.h"
#include "helper/core/load.h"
#include "helper/core/locks.h"
#include "helper/rules/eligible.h"
#include "helper/rules/privileges.h"

enum
{
	ARG_PROTOCOL,
	ARG_BLOCK_SIZE,
	ARG_MAX_ALIGN,
	ARG_BIG_ENDIAN,
	ARG_TABLE,
	ARG_GIVEN,
	ARG_DEFAULTED,
	ARG_TRUNCATE,
	ARG_FREEZE,
	ARG_WAL,
	ARG_SKIP_LOGICAL_DECODING,
	ARG_DRY_RUN
};

enum
{
	OUT_TOKEN,
	OUT_REASON,
	OUT_HINT,
	OUT_RELID,
	OUT_NEW_STORAGE,
	OUT_FROZEN,
	OUT_WAL_MODE,
	NUM_OUTS
};

typedef struct Answer
{
	Datum values[NUM_OUTS];
	bool nulls[NUM_OUTS];
} Answer;

static void
answer_set(Answer *answer, int column, Datum value)
{
	answer->values[column] = value;
	answer->nulls[column] = false;
}

static void
check_protocol(int protocol)
{
	if (protocol != BULKFILL_PROTOCOL)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("the pg_bulkfill program and extension do not match"),
				errdetail("The program speaks protocol %d; the extension, of "
						  "version %s, speaks protocol %d.",
						  protocol, BULKFILL_VERSION, BULKFILL_PROTOCOL),
				errhint("Install the same version on both machines, or use "
						"--method=copy."));
}

static Obstacle *
find_platform_obstacle(FunctionCallInfo fcinfo)
{
	static Obstacle mismatch = {
		"the server's block size, alignment or byte order is not the client's",
		NULL};
	const uint16 one = 1;
	bool big_endian = *(const uint8 *) &one == 0;

	if (PG_GETARG_INT32(ARG_BLOCK_SIZE) == BLCKSZ &&
		PG_GETARG_INT32(ARG_MAX_ALIGN) == MAXIMUM_ALIGNOF &&
		PG_GETARG_BOOL(ARG_BIG_ENDIAN) == big_endian)
		return NULL;
	return &mismatch;
}

static Bitmapset *
read_attnums(ArrayType *array)
{
	ArrayIterator iterator = array_create_iterator(array, 0, NULL);
	Bitmapset *attnums = NULL;
	Datum value;
	bool isnull;

	while (array_iterate(iterator, &value, &isnull))
	{
		if (isnull || DatumGetInt16(value) < 1)
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("column numbers must be positive"));
		attnums = bms_add_member(attnums, DatumGetInt16(value));
	}
	return attnums;
}

static bool
read_wal_off(const char *wal)
{
	if (strcmp(wal, "auto") != 0 && strcmp(wal, "on") != 0 &&
		strcmp(wal, "off") != 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("invalid WAL mode \"%s\"", wal));
	return strcmp(wal, "off") == 0;
}

/* List the leaves among relids, and lock and list their TOAST tables. */
static void
find_targets(Load *load, List *relids, LOCKMODE lockmode)
{
	ListCell *cell;

	load->targets = MemoryContextAllocZero(
		TopTransactionContext, sizeof(LoadTarget) * 2 * list_length(relids));
	foreach (cell, relids)
		if (get_rel_relkind(lfirst_oid(cell)) == RELKIND_RELATION)
			load->targets[load->nleaves++].relid = lfirst_oid(cell);

	load->ntargets = load->nleaves;
	for (int i = 0; i < load->ntargets; i++)
	{
		LoadTarget *target = &load->targets[i];
		Relation rel = table_open(target->relid, lockmode);

		target->first_block = RelationGetNumberOfBlocks(rel);
		target->toast_target = -1;
		if (OidIsValid(rel->rd_rel->reltoastrelid))
		{
			target->toast_target = load->ntargets++;
			load->targets[target->toast_target].relid =
				rel->rd_rel->reltoastrelid;
		}
		table_close(rel, NoLock);
	}
}

static bool
is_empty(const Load *load)
{
	for (int i = 0; i < load->ntargets; i++)
		if (load->targets[i].first_block > 0)
			return false;
	return true;
}

static bool
try_to_exclude_readers(const Load *load, List *relids)
{
	List *wanted = list_copy(relids);

	for (int i = load->nleaves; i < load->ntargets; i++)
		wanted = lappend_oid(wanted, load->targets[i].relid);
	return locks_try_exclusive(wanted);
}

/* The indexes are empty too, so they stay right until they are rebuilt. */
static void
replace_empty_storage(const Load *load)
{
	for (int i = 0; i < load->ntargets; i++)
	{
		Relation rel = table_open(load->targets[i].relid, NoLock);

		CheckTableNotInUse(rel, "pg_bulkfill");
		RelationSetNewRelfilenumber(rel, rel->rd_rel->relpersistence);
		table_close(rel, NoLock);
	}
}

static void
truncate_table(Oid relid)
{
	TruncateStmt *statement = makeNode(TruncateStmt);
	RangeVar *name = makeRangeVar(get_namespace_name(get_rel_namespace(relid)),
								  get_rel_name(relid), -1);

	name->inh = get_rel_relkind(relid) == RELKIND_PARTITIONED_TABLE;
	statement->relations = list_make1(name);
	statement->behavior = DROP_RESTRICT;
	ExecuteTruncate(statement);
}

/*
 * Unfrozen rows of a partition must lock the rows that they refer to (see
 * fkeys.c).  A deleter of one would meanwhile wait for our new storage, and the
 * two would deadlock; an append lets it pass, as COPY does.
 */
static bool
would_deadlock_with_deleters(const Load *load, bool freeze)
{
	bool has_keys = false;

	if (freeze || load->wal_off || !get_rel_relispartition(load->relid))
		return false;
	for (int i = 0; !has_keys && i < load->nleaves; i++)
	{
		Relation rel = table_open(load->targets[i].relid, NoLock);

		has_keys = RelationGetFKeyList(rel) != NIL;
		table_close(rel, NoLock);
	}
	return has_keys;
}

static void
choose_storage(Load *load, List *relids, bool truncate, bool freeze)
{
	bool replaceable =
		is_empty(load) && !would_deadlock_with_deleters(load, freeze);

	if (load->dry_run)
		load->new_storage = truncate || replaceable;
	else if (truncate)
	{
		truncate_table(load->relid);
		load->new_storage = true;
		for (int i = 0; i < load->ntargets; i++)
			load->targets[i].first_block = 0;
	}
	else if (replaceable && try_to_exclude_readers(load, relids))
	{
		replace_empty_storage(load);
		load->new_storage = true;
	}
	CommandCounterIncrement();
}

/* The costliest mode of any leaf.  Drops a --wal=off that changes nothing. */
static WalMode
settle_wal_mode(Load *load)
{
	bool logged = false;

	for (int i = 0; i < load->nleaves; i++)
		logged |= get_rel_persistence(load->targets[i].relid) ==
				  RELPERSISTENCE_PERMANENT;

	if (!logged || (load->new_storage && !XLogIsNeeded()))
	{
		load->wal_off = false;
		return logged ? WAL_SYNCED : WAL_NONE;
	}
	if (!load->wal_off)
		return WAL_PAGE_IMAGES;

	if (!load->new_storage)
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("cannot append with --wal=off"),
			errdetail("Table \"%s\" has pages, or another session is using it.",
					  get_rel_name(load->relid)),
			errhint("Leave out --wal=off."));
	policy_check_wal_unused();
	ereport(
		WARNING,
		errmsg("with --wal=off, older backups and stopped standbys will not "
			   "get these rows, and must be taken again"));
	return WAL_SYNCED;
}

/* Returns why the load cannot be direct, or else fills in the answer. */
static Obstacle *
begin_load(FunctionCallInfo fcinfo, Answer *answer)
{
	Load *load = MemoryContextAllocZero(TopTransactionContext, sizeof(Load));
	bool truncate = PG_GETARG_BOOL(ARG_TRUNCATE);
	LOCKMODE lockmode = truncate ? AccessExclusiveLock : ShareRowExclusiveLock;
	Bitmapset *defaulted = read_attnums(PG_GETARG_ARRAYTYPE_P(ARG_DEFAULTED));
	Obstacle *obstacle;
	MemoryContext old;
	Relation root;
	List *relids;
	int natts;
	bytea *token;

	load->wal_off = read_wal_off(text_to_cstring(PG_GETARG_TEXT_PP(ARG_WAL)));
	load->dry_run = PG_GETARG_BOOL(ARG_DRY_RUN);
	if (load->dry_run)
		lockmode = AccessShareLock;
	else
		PreventCommandIfReadOnly("pg_bulkfill");

	root = privileges_open_table(text_to_cstring(PG_GETARG_TEXT_PP(ARG_TABLE)),
								 read_attnums(PG_GETARG_ARRAYTYPE_P(ARG_GIVEN)),
								 truncate, lockmode);
	load->relid = RelationGetRelid(root);
	relids = root->rd_rel->relkind == RELKIND_PARTITIONED_TABLE
				 ? find_all_inheritors(load->relid, lockmode, NULL)
				 : list_make1_oid(load->relid);
	list_sort(relids, list_oid_cmp);
	natts = RelationGetNumberOfAttributes(root);
	load->defaults =
		MemoryContextAllocZero(TopTransactionContext, natts * sizeof(Node *));
	obstacle = eligible_find_obstacle(root, relids, defaulted, truncate,
									  PG_GETARG_BOOL(ARG_SKIP_LOGICAL_DECODING),
									  load->defaults);
	relation_close(root, NoLock);
	if (obstacle != NULL)
		return obstacle;

	old = MemoryContextSwitchTo(TopTransactionContext);
	load->defaulted = bms_copy(defaulted);
	for (int i = 0; i < natts; i++)
		load->defaults[i] = copyObjectImpl(load->defaults[i]);
	MemoryContextSwitchTo(old);

	find_targets(load, relids, lockmode);
	choose_storage(load, relids, truncate, PG_GETARG_BOOL(ARG_FREEZE));
	load->frozen = load->new_storage && PG_GETARG_BOOL(ARG_FREEZE);
	answer_set(answer, OUT_WAL_MODE,
			   CStringGetTextDatum(policy_mode_name(settle_wal_mode(load))));
	answer_set(answer, OUT_RELID, ObjectIdGetDatum(load->relid));
	answer_set(answer, OUT_NEW_STORAGE, BoolGetDatum(load->new_storage));
	answer_set(answer, OUT_FROZEN, BoolGetDatum(load->frozen));

	token = load_open(load);
	if (token != NULL)
		answer_set(answer, OUT_TOKEN, PointerGetDatum(token));
	return NULL;
}

PG_FUNCTION_INFO_V1(bulkfill_begin);

Datum
bulkfill_begin(PG_FUNCTION_ARGS)
{
	Answer answer;
	Obstacle *obstacle;
	TupleDesc desc;

	check_protocol(PG_GETARG_INT32(ARG_PROTOCOL));
	load_check_can_begin();
	if (get_call_result_type(fcinfo, NULL, &desc) != TYPEFUNC_COMPOSITE)
		elog(ERROR, "return type must be a row type");

	memset(answer.nulls, true, sizeof(answer.nulls));
	obstacle = find_platform_obstacle(fcinfo);
	if (obstacle == NULL)
		obstacle = begin_load(fcinfo, &answer);

	if (obstacle != NULL)
		answer_set(&answer, OUT_REASON, CStringGetTextDatum(obstacle->reason));
	if (obstacle != NULL && obstacle->hint != NULL)
		answer_set(&answer, OUT_HINT, CStringGetTextDatum(obstacle->hint));
	PG_RETURN_DATUM(HeapTupleGetDatum(
		heap_form_tuple(BlessTupleDesc(desc), answer.values, answer.nulls)));
}
