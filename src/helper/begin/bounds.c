/*
 * bounds.c
 *	  Tell the client how to route rows, where it can do so with certainty.
 *
 * SECTION_ROUTES, in protocol.h, lays out what this writes.
 */
#include "postgres.h"

#include "helper/begin/bounds.h"

#include "access/table.h"
#include "catalog/pg_am.h"
#include "catalog/pg_collation.h"
#include "catalog/pg_type.h"
#include "commands/defrem.h"
#include "miscadmin.h"
#include "partitioning/partbounds.h"
#include "partitioning/partdesc.h"
#include "utils/lsyscache.h"
#include "utils/partcache.h"

#include "helper/core/message.h"

static bool describe_table(StringInfo out, const Load *load, Relation root,
						   Relation rel);

/*
 * Can the client route by text key i from its bytes alone?  List and hash keys
 * need only equality, and under any deterministic collation equal text is
 * equal bytes.  A range key needs order too, so it must have collation "C".
 */
static bool
text_key_is_bytewise(PartitionKey key, int i)
{
	Oid collation = key->partcollation[i];

	if (key->strategy != PARTITION_STRATEGY_RANGE)
		return get_collation_isdeterministic(collation);
	return collation == C_COLLATION_OID;
}

/*
 * Is the client sure to compare or hash key i as the server does?  The key
 * must be a plain column, of a type listed here, with that type's default
 * operator family.
 */
static bool
key_is_certain(PartitionKey key, int i, Oid type)
{
	Oid am =
		key->strategy == PARTITION_STRATEGY_HASH ? HASH_AM_OID : BTREE_AM_OID;

	switch (type)
	{
		case TEXTOID:
		case VARCHAROID:
			if (!text_key_is_bytewise(key, i))
				return false;
			break;
		case BOOLOID:
		case INT2OID:
		case INT4OID:
		case INT8OID:
		case DATEOID:
		case TIMEOID:
		case TIMESTAMPOID:
		case TIMESTAMPTZOID:
		case UUIDOID:
		case BYTEAOID:
			break;
		default:
			return false;
	}
	return key->partattrs[i] > 0 &&
		   key->partopfamily[i] ==
			   get_opclass_family(GetDefaultOpClass(type, am));
}

/*
 * Write a table's partition keys, each as its column in the root and its base
 * type.  Returns false if some key needs the server.
 */
static bool
describe_keys(StringInfo out, Relation root, Relation rel, PartitionKey key)
{
	message_put_word(out, key->partnatts);
	for (int i = 0; i < key->partnatts; i++)
	{
		Oid type = getBaseType(key->parttypid[i]);
		const char *name;

		if (!key_is_certain(key, i, type))
			return false;
		name = get_attname(RelationGetRelid(rel), key->partattrs[i], false);
		message_put_word(out, get_attnum(RelationGetRelid(root), name) - 1);
		message_put_word(out, (int32) type);
	}
	return true;
}

/*
 * Write a table's PartitionBoundInfo, which the client must search as
 * get_partition_for_tuple() does.  A list's bounds are in the key's order,
 * which the client may not know.
 */
static void
describe_bounds(StringInfo out, PartitionKey key, PartitionBoundInfo bounds)
{
	int nbounds =
		key->strategy == PARTITION_STRATEGY_HASH ? 0 : bounds->ndatums;

	message_put_word(out, nbounds);
	for (int i = 0; i < nbounds; i++)
		for (int k = 0; k < key->partnatts; k++)
		{
			int infinite = bounds->kind != NULL ? bounds->kind[i][k] : 0;

			message_put_word(out, infinite);
			message_put_datum(out, bounds->datums[i][k], infinite != 0,
							  key->parttyplen[k], key->parttypbyval[k]);
		}

	message_put_word(out, bounds->nindexes);
	for (int i = 0; i < bounds->nindexes; i++)
		message_put_word(out, bounds->indexes[i]);
	message_put_word(out, bounds->null_index);
	message_put_word(out, bounds->default_index);
}

/*
 * Write one partition: its leaf's number, or -1 and then its own bounds.
 * Returns false if some key below it needs the server.
 */
static bool
describe_child(StringInfo out, const Load *load, Relation root, Oid relid,
			   bool is_leaf)
{
	Relation child;
	bool certain;

	message_put_word(out, is_leaf ? load_find_leaf(load, relid) : -1);
	if (is_leaf)
		return true;
	child = table_open(relid, NoLock);
	certain = describe_table(out, load, root, child);
	table_close(child, NoLock);
	return certain;
}

/*
 * Write a partitioned table's strategy, keys, bounds and children.  Returns
 * false if it has no partitions, or if the client cannot route at some level.
 */
static bool
describe_table(StringInfo out, const Load *load, Relation root, Relation rel)
{
	PartitionKey key = RelationGetPartitionKey(rel);
	PartitionDesc partitions = RelationGetPartitionDesc(rel, true);

	check_stack_depth();
	message_put_word(out, key->strategy);
	if (partitions->nparts == 0 || !describe_keys(out, root, rel, key))
		return false;
	describe_bounds(out, key, partitions->boundinfo);

	message_put_word(out, partitions->nparts);
	for (int i = 0; i < partitions->nparts; i++)
		if (!describe_child(out, load, root, partitions->oids[i],
							partitions->is_leaf[i]))
			return false;
	return true;
}

/* Write a load's siblings as the children of a table without keys. */
static bool
describe_siblings(StringInfo out, const Load *load, Relation root)
{
	ListCell *cell;

	message_put_word(out, STRATEGY_SIBLINGS);
	message_put_word(out, 0); /* keys */
	message_put_word(out, 0); /* bounds */
	message_put_word(out, 0); /* indexes */
	message_put_word(out, -1);
	message_put_word(out, -1);
	message_put_word(out, list_length(load->siblings));
	foreach (cell, load->siblings)
		if (!describe_child(out, load, root, lfirst_oid(cell),
							get_rel_relkind(lfirst_oid(cell)) ==
								RELKIND_RELATION))
			return false;
	return true;
}

bool
bounds_describe(StringInfo out, const Load *load, Relation root)
{
	return load->siblings != NIL ? describe_siblings(out, load, root)
								 : describe_table(out, load, root, root);
}
