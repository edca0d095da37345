/*
 * generated.c
 *	  Read a table's generated columns.
 */
#include "postgres.h"

#include "helper/rules/generated.h"

#include "rewrite/rewriteHandler.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

List *
generated_list_stored(Relation rel)
{
	List *attnums = NIL;

	for (int i = 0; i < RelationGetNumberOfAttributes(rel); i++)
	{
		Form_pg_attribute att = TupleDescAttr(RelationGetDescr(rel), i);

		if (att->attgenerated == ATTRIBUTE_GENERATED_STORED &&
			!att->attisdropped)
			attnums = lappend_int(attnums, att->attnum);
	}
	return attnums;
}

AttrNumber
generated_find_column(Relation root, AttrNumber attnum, Relation partition)
{
	Form_pg_attribute att = TupleDescAttr(RelationGetDescr(root), attnum - 1);

	return partition == root
			   ? attnum
			   : get_attnum(RelationGetRelid(partition), NameStr(att->attname));
}

char *
generated_describe(Relation rel)
{
	StringInfoData text;

	initStringInfo(&text);
	for (int i = 0; i < RelationGetNumberOfAttributes(rel); i++)
	{
		Form_pg_attribute att = TupleDescAttr(RelationGetDescr(rel), i);

		if (att->attgenerated && !att->attisdropped)
			appendStringInfo(&text, "%d %d %s", att->attnum, att->attnotnull,
							 nodeToString(build_column_default(rel, i + 1)));
	}
	return text.data;
}
