/*
 * toastids.c
 *	  bulkfill.toast_ids: ids for the values that the client stores out of line.
 */
#include "postgres.h"

#include "helper/begin/claim.h"
#include "helper/evaluate/evaluate.h"

#include "access/table.h"
#include "access/toast_internals.h"
#include "access/transam.h"
#include "catalog/catalog.h"
#include "miscadmin.h"

#define MAX_IDS 65536

/*
 * Draw ids that no value already in the TOAST table has, as toast_save_datum()
 * does.
 *
 * The index does not know this load's values yet.  Should the OID counter come
 * full circle during the load, finishing that unique index fails.
 */
static void
draw_unused_ids(Oid toast_relid, Oid *ids, int count)
{
	Relation rel = table_open(toast_relid, NoLock);
	Oid index = toast_get_valid_index(toast_relid, AccessShareLock);

	for (int i = 0; i < count; i++)
		ids[i] = GetNewOidWithIndex(rel, index, 1);
	table_close(rel, NoLock);
}

bytea *
toastids_draw(Load *load, int number, int count)
{
	bytea *result;
	Oid *ids;

	if (load->dry_run || number < load->nleaves || number >= load->ntargets)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("the load has no TOAST target %d", number));
	if (count < 1 || count > MAX_IDS)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("count must be between 1 and %d", MAX_IDS));

	result = palloc(VARHDRSZ + count * sizeof(Oid));
	SET_VARSIZE(result, VARHDRSZ + count * sizeof(Oid));
	ids = (Oid *) VARDATA(result);

	if (claim_target(load, number)->first_block > 0)
		draw_unused_ids(load->targets[number].relid, ids, count);
	else
		for (int i = 0; i < count; i++)
			ids[i] = GetNewObjectId();
	return result;
}
