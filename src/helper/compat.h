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

#include "catalog/index.h"
#include "commands/vacuum.h"
#include "executor/executor.h"
#include "storage/smgr.h"
#include "storage/sync.h"
#include "utils/inval.h"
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
#define compat_invalidate_smgr(smgr) CacheInvalidateSmgr((smgr)->smgr_rnode)
#else
#define compat_relation_locator(rel) ((rel)->rd_locator)
#define compat_file_tag_locator(tag) ((tag).rlocator)
#define compat_invalidate_smgr(smgr) CacheInvalidateSmgr((smgr)->smgr_rlocator)
#endif

#if PG_VERSION_NUM < 170000
typedef BackendId ProcNumber;
#define INVALID_PROC_NUMBER InvalidBackendId
#define summarize_wal false
#endif

/* The parts of a name written as in SQL. */
static inline List *
compat_parse_qualified_name(const char *name)
{
#if PG_VERSION_NUM >= 160000
	return stringToQualifiedNameList(name, NULL);
#else
	return stringToQualifiedNameList(name);
#endif
}

/* The palloc'd path of a fork's first segment. */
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
