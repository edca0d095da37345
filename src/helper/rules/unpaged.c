/*
 * unpaged.c
 *	  Find the tables whose rows must be inserted, and not written as pages.
 */
#include "postgres.h"

#include "helper/rules/unpaged.h"

#include "access/htup_details.h"
#include "access/xlog.h"
#include "catalog/pg_am_d.h"
#include "catalog/pg_publication.h"
#include "utils/rel.h"
#include "utils/syscache.h"

Obstacle *
unpaged_for_decoding(Relation rel, bool skip_logical_decoding)
{
	PublicationDesc publication;

	if (rel->rd_rel->relkind != RELKIND_RELATION || !RelationIsPermanent(rel))
		return NULL;

	RelationBuildPublicationDesc(rel, &publication);
	if (publication.pubactions.pubinsert || publication.pubactions.pubupdate ||
		publication.pubactions.pubdelete || publication.pubactions.pubtruncate)
		return obstacle_make(rel, "is in a publication",
							 "Load the table before you publish it.");

	if (XLogLogicalInfoActive() && !skip_logical_decoding)
		return obstacle_make(
			rel, "is open to logical decoding, as wal_level is logical",
			"Give --skip-logical-decoding, if no slot needs these rows.");
	return NULL;
}

/*
 * Is this a BRIN index that may read a value which is out of line?  The index
 * is not opened, since its lock may not be at hand.
 */
static bool
summarizes_wide_values(Relation rel, Oid index)
{
	HeapTuple class = SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(index));
	HeapTuple row = SearchSysCacheCopy1(INDEXRELID, ObjectIdGetDatum(index));
	const FormData_pg_index *form;

	if (class == NULL || row == NULL ||
		((Form_pg_class) GETSTRUCT(class))->relam != BRIN_AM_OID)
		return false;
	form = (Form_pg_index) GETSTRUCT(row);
	for (int i = 0; i < form->indnatts; i++)
	{
		AttrNumber attnum = form->indkey.values[i];

		if (attnum == 0 ||
			TupleDescAttr(RelationGetDescr(rel), attnum - 1)->attstorage !=
				TYPSTORAGE_PLAIN)
			return true;
	}
	return !heap_attisnull(row, Anum_pg_index_indpred, NULL);
}

/*
 * VACUUM summarizes a BRIN range from uncommitted rows too.  It would fail on a
 * value of ours that is out of line, which the TOAST table's index does not
 * know until the load is finished.
 */
Obstacle *
unpaged_beside_vacuum(Relation rel)
{
	ListCell *cell;

	if (!OidIsValid(rel->rd_rel->reltoastrelid))
		return NULL;
	foreach (cell, RelationGetIndexList(rel))
		if (summarizes_wide_values(rel, lfirst_oid(cell)))
			return obstacle_make(
				rel, "has a BRIN index on values that may be wide", NULL);
	return NULL;
}
