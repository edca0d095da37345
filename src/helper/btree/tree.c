/*
 * tree.c
 *	  Choose the B-trees that the writers build, and describe them.
 */
#include "postgres.h"

#include "helper/btree/tree.h"

#include "access/genam.h"
#include "access/nbtree.h"
#include "access/table.h"
#include "catalog/pg_am_d.h"
#include "utils/guc.h"

#include "helper/rules/exprs.h"

/* Less memory would make runs too short to merge, and more gains nothing. */
#define MIN_WRITER_BYTES ((Size) 256 * 1024)
#define MAX_WRITER_BYTES ((Size) 512 * 1024 * 1024)
#define MIN_BYTES_PER_TREE BLCKSZ

bool
tree_is_plain(Relation index)
{
	const FormData_pg_index *form = index->rd_index;

	if (index->rd_rel->relam != BTREE_AM_OID || form->indisexclusion ||
		!heap_attisnull(index->rd_indextuple, Anum_pg_index_indexprs, NULL) ||
		!heap_attisnull(index->rd_indextuple, Anum_pg_index_indpred, NULL))
		return false;
	for (AttrNumber key = 1; key <= form->indnkeyatts; key++)
		if (!exprs_is_compiled(index_getprocid(index, key, BTORDER_PROC)) ||
			index_getprocid(index, key, BTOPTIONS_PROC) != InvalidOid)
			return false;
	return true;
}

/* Describe an index's key column number "key", from 0. */
static KeyColumn
describe_key(Relation table, Relation index, int key)
{
	AttrNumber attnum = index->rd_index->indkey.values[key];
	int16 options = index->rd_indoption[key];

	return (KeyColumn){
		.order_function = index_getprocid(index, key + 1, BTORDER_PROC),
		.support_function = index_getprocid(index, key + 1, BTSORTSUPPORT_PROC),
		.collation = index->rd_indcollation[key],
		.descending = (options & INDOPTION_DESC) != 0,
		.nulls_first = (options & INDOPTION_NULLS_FIRST) != 0,
		.nullable =
			!TupleDescAttr(RelationGetDescr(table), attnum - 1)->attnotnull};
}

/* Describe an index, but for its target and its table's descriptor. */
static Tree *
describe_tree(Relation table, Relation index, StringInfo descs)
{
	const FormData_pg_index *form = index->rd_index;
	Tree *tree = palloc0(sizeof(Tree));

	tree->index = RelationGetRelid(index);
	tree->natts = form->indnatts;
	tree->nkeys = form->indnkeyatts;
	memcpy(tree->attnums, form->indkey.values, tree->natts * sizeof(int16));
	for (int i = 0; i < tree->nkeys; i++)
		tree->keys[i] = describe_key(table, index, i);
	tree->index_desc = shared_append_desc(descs, RelationGetDescr(index));

	tree->unique = form->indisunique;
	tree->nulls_distinct = !form->indnullsnotdistinct;
	tree->deferrable = !form->indimmediate;
	tree->all_equal_image = _bt_allequalimage(index, false);
	tree->deduplicates =
		tree->all_equal_image && !tree->unique && BTGetDeduplicateItems(index);
	tree->leaf_free_bytes = BTGetTargetPageFreeSpace(index);
	return tree;
}

/* List Trees for those of a target's indexes that the writers can build. */
static List *
describe_target(const Load *load, int number, StringInfo descs)
{
	Relation table = table_open(load->targets[number].relid, NoLock);
	Size table_desc = 0;
	List *trees = NIL;
	ListCell *cell;

	foreach (cell, RelationGetIndexList(table))
	{
		Relation index = index_open(lfirst_oid(cell), AccessExclusiveLock);

		if (index->rd_index->indisvalid && tree_is_plain(index))
		{
			Tree *tree = describe_tree(table, index, descs);

			if (trees == NIL)
				table_desc = shared_append_desc(descs, RelationGetDescr(table));
			tree->target = number;
			tree->table_desc = table_desc;
			trees = lappend(trees, tree);
		}
		index_close(index, NoLock);
	}
	table_close(table, NoLock);
	return trees;
}

/* Lay a Forest out, with its trees and then their descriptors. */
static void
write_forest(StringInfo out, const Forest *head, List *trees, StringInfo descs)
{
	Size base = offsetof(Forest, trees) + head->ntrees * sizeof(Tree);
	ListCell *cell;

	appendBinaryStringInfo(out, (const char *) head, offsetof(Forest, trees));
	foreach (cell, trees)
	{
		Tree *tree = lfirst(cell);

		tree->table_desc += base;
		tree->index_desc += base;
		appendBinaryStringInfo(out, (const char *) tree, sizeof(Tree));
	}
	appendBinaryStringInfo(out, descs->data, descs->len);
}

/*
 * Under temp_file_limit, our temporary files could fail a load that the
 * server's build, or else inserting the rows, would see through.
 */
StringInfoData
tree_describe_all(const Load *load, int nwriters)
{
	Size share = (Size) maintenance_work_mem * 1024 / nwriters;
	Forest head = {.nwriters = nwriters,
				   .memory = Min(share, MAX_WRITER_BYTES),
				   .division = DSM_HANDLE_INVALID};
	StringInfoData descs;
	StringInfoData out;
	List *trees = NIL;

	initStringInfo(&descs);
	initStringInfo(&out);
	if (temp_file_limit >= 0 || share < MIN_WRITER_BYTES)
		return out;
	for (int i = 0; i < load->ntargets; i++)
		trees = list_concat(trees, describe_target(load, i, &descs));
	head.ntrees = list_length(trees);
	if (head.ntrees > 0 && head.memory / head.ntrees >= MIN_BYTES_PER_TREE)
		write_forest(&out, &head, trees, &descs);
	return out;
}

void
tree_plant_all(Forest *forest)
{
	pg_atomic_init_u32(&forest->nfiles, 0);
	pg_atomic_init_u32(&forest->doomed, 0);
	for (int i = 0; i < forest->ntrees; i++)
	{
		Tree *tree = &forest->trees[i];

		pg_atomic_init_u32(&tree->state, TREE_GROWING);
		pg_atomic_init_u32(&tree->nparts_left, 0);
		pg_atomic_init_u64(&tree->nentries, 0);
		shared_init_target(&tree->file);
	}
}
