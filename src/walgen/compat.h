/*
 * compat.h
 *	  All that differs among PostgreSQL 15 to 18.
 *
 * Where a later version only renamed something, the newest name is used.  No
 * other file tests PG_VERSION_NUM.
 */
#ifndef BULKFILL_COMPAT_H
#define BULKFILL_COMPAT_H

#if PG_VERSION_NUM < 150000 || PG_VERSION_NUM >= 190000
#error "pg_bulkfill supports PostgreSQL 15 to 18"
#endif

#include "access/nbtree.h"
#include "catalog/index.h"
#include "catalog/pg_constraint.h"
#include "commands/progress.h"
#include "commands/vacuum.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "parser/parse_relation.h"
#include "rewrite/rewriteHandler.h"
#include "storage/lockdefs.h"
#include "storage/smgr.h"
#include "storage/sync.h"
#include "utils/acl.h"
#include "utils/backend_status.h"
#include "utils/pg_locale.h"
#include "utils/regproc.h"
#include "utils/rel.h"

#if PG_VERSION_NUM >= 160000
#include "varatt.h"
#endif
#if PG_VERSION_NUM >= 170000
#include "postmaster/walsummarizer.h"
#endif

#if PG_VERSION_NUM < 160000
typedef RelFileNode RelFileLocator;
#define RelationSetNewRelfilenumber RelationSetNewRelfilenode
#define compat_relation_locator(rel) ((rel)->rd_node)
#define compat_file_tag_locator(tag) ((tag).rnode)
#define pgstat_get_local_beentry_by_index pgstat_fetch_stat_local_beentry
#else
#define compat_relation_locator(rel) ((rel)->rd_locator)
#define compat_file_tag_locator(tag) ((tag).rlocator)
#endif

#if PG_VERSION_NUM < 170000
typedef BackendId ProcNumber;
#define INVALID_PROC_NUMBER InvalidBackendId
#define summarize_wal false
#endif

#if PG_VERSION_NUM < 180000
#define ATTRIBUTE_GENERATED_VIRTUAL 'v' /* which no column is */
#define expand_generated_columns_in_expr(expr, rel, index) (expr)
#define compat_check_is_enforced(check) true
#define compat_collation_is_bytewise(oid) lc_collate_is_c(oid)
#else
#define compat_check_is_enforced(check) ((check)->ccenforced)
#define compat_collation_is_bytewise(oid) \
	(pg_newlocale_from_collation(oid)->collate_is_c)
#endif

/* BTMaxItemSize, which before version 18 takes a page to learn its size. */
#define COMPAT_BTREE_MAX_ITEM_BYTES \
	(MAXALIGN_DOWN((BLCKSZ - \
					MAXALIGN(SizeOfPageHeaderData + 3 * sizeof(ItemIdData)) - \
					MAXALIGN(sizeof(BTPageOpaqueData))) / \
				   3) - \
	 MAXALIGN(sizeof(ItemPointerData)))

/*
 * Minor versions from before November 2024 neither have this lock nor heed it.
 */
#ifndef InplaceUpdateTupleLock
#define InplaceUpdateTupleLock ExclusiveLock
#endif

/* Split a name, written as in SQL, into the list of its parts. */
static inline List *
compat_parse_qualified_name(const char *name)
{
#if PG_VERSION_NUM >= 160000
	return stringToQualifiedNameList(name, NULL);
#else
	return stringToQualifiedNameList(name);
#endif
}

/* Return the palloc'd path of a fork's first segment. */
static inline char *
compat_fork_path(RelFileLocator locator, ProcNumber backend, ForkNumber fork)
{
#if PG_VERSION_NUM >= 180000
	RelPathStr path = relpathbackend(locator, backend, fork);

	return pstrdup(path.str);
#else
	return relpathbackend(locator, backend, fork);
#endif
}

/* Make rel the one relation of a new executor state, and its result. */
static inline ResultRelInfo *
compat_init_result_relation(EState *estate, Relation rel)
{
	ParseState *pstate = make_parsestate(NULL);
	ResultRelInfo *result = makeNode(ResultRelInfo);

	addRangeTableEntryForRelation(pstate, rel, AccessShareLock, NULL, false,
								  false);
#if PG_VERSION_NUM >= 180000
	ExecInitRangeTable(estate, pstate->p_rtable, pstate->p_rteperminfos,
					   bms_make_singleton(1));
#elif PG_VERSION_NUM >= 160000
	ExecInitRangeTable(estate, pstate->p_rtable, pstate->p_rteperminfos);
#else
	ExecInitRangeTable(estate, pstate->p_rtable);
#endif
	InitResultRelInfo(result, rel, 1, NULL, 0);
	return result;
}

/* Return the slot's tuple in the layout of the partition it was routed to. */
static inline TupleTableSlot *
compat_convert_for_partition(ResultRelInfo *leaf, TupleTableSlot *slot,
							 EState *estate)
{
#if PG_VERSION_NUM >= 160000
	TupleConversionMap *map = ExecGetRootToChildMap(leaf, estate);
#else
	TupleConversionMap *map = leaf->ri_RootToPartitionMap;
#endif

	if (map == NULL)
		return slot;
	return execute_attr_map_slot(map->attrMap, slot,
								 leaf->ri_PartitionTupleSlot);
}

/* Is this a foreign key with a PERIOD? */
static inline bool
compat_constraint_has_period(const FormData_pg_constraint *form)
{
#if PG_VERSION_NUM >= 180000
	return form->conperiod;
#else
	return false;
#endif
}

/* REINDEX one index, checking its constraint. */
static inline void
compat_reindex_index(Oid index, char persistence)
{
	ReindexParams params = {0};

#if PG_VERSION_NUM >= 170000
	reindex_index(NULL, index, false, persistence, &params);
#else
	reindex_index(index, false, persistence, &params);
#endif
}

/* Add a new row to its indexes; returns those that must check it again. */
static inline List *
compat_insert_index_tuples(ResultRelInfo *table, TupleTableSlot *slot,
						   EState *estate)
{
#if PG_VERSION_NUM >= 160000
	return ExecInsertIndexTuples(table, slot, estate, false, false, NULL, NIL,
								 false);
#else
	return ExecInsertIndexTuples(table, slot, estate, false, false, NULL, NIL);
#endif
}

/* Report the rows that a COPY has skipped, where the server has that column. */
static inline void
compat_report_skipped_rows(int64 count)
{
#if PG_VERSION_NUM >= 170000
	pgstat_progress_update_param(PROGRESS_COPY_TUPLES_SKIPPED, count);
#endif
}

/* Record in pg_class that so many pages are all-visible and all-frozen. */
static inline void
compat_set_frozen_pages(Form_pg_class form, BlockNumber npages)
{
	form->relallvisible = (int32) npages;
#if PG_VERSION_NUM >= 180000
	form->relallfrozen = (int32) npages;
#endif
}

#endif
