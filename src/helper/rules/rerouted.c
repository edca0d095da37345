/*
 * rerouted.c
 *	  Recognise tables whose rows another extension stores elsewhere.
 *
 * They look like plain heap tables, but rows written to their own files would
 * be lost from view.  The extensions' catalogs are read directly, whatever the
 * role's privileges.
 */
#include "postgres.h"

#include "helper/rules/rerouted.h"

#include "access/table.h"
#include "access/tableam.h"
#include "catalog/namespace.h"
#include "catalog/pg_type.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"

/* A catalog in which an extension lists the tables that it manages. */
typedef struct Registry
{
	const char *extension;
	const char *schema;
	const char *catalog;
	/* A catalog that lacks this column has schema_name and table_name. */
	const char *relid_column;
} Registry;

static const Registry registries[] = {
	{"Citus", "pg_catalog", "pg_dist_partition", "logicalrelid"},
	{"TimescaleDB", "_timescaledb_catalog", "hypertable", "relid"},
	{"TimescaleDB", "_timescaledb_catalog", "chunk", "relid"},
};

/*
 * Might this column of a catalog's row equal relid, if it is a regclass, or
 * "name", if it is a name?  A catalog of a shape that we don't know counts as
 * listing every table.
 */
static bool
column_may_equal(TupleTableSlot *slot, const char *column, const char *name,
				 Oid relid)
{
	AttrNumber attnum = get_attnum(slot->tts_tableOid, column);
	Datum value;
	bool isnull;

	if (attnum <= 0)
		return true;
	value = slot_getattr(slot, attnum, &isnull);
	if (isnull)
		return false;

	switch (TupleDescAttr(slot->tts_tupleDescriptor, attnum - 1)->atttypid)
	{
		case REGCLASSOID:
			return DatumGetObjectId(value) == relid;
		case NAMEOID:
			return strcmp(NameStr(*DatumGetName(value)), name) == 0;
		default:
			return true;
	}
}

/* Does this row of a registry name rel, by OID or else by schema and name? */
static bool
row_names(const Registry *registry, TupleTableSlot *slot, Relation rel)
{
	const char *name = RelationGetRelationName(rel);
	Oid relid = RelationGetRelid(rel);

	if (get_attnum(slot->tts_tableOid, registry->relid_column) > 0)
		return column_may_equal(slot, registry->relid_column, name, relid);
	return column_may_equal(slot, "table_name", name, relid) &&
		   column_may_equal(slot, "schema_name",
							get_namespace_name(RelationGetNamespace(rel)),
							relid);
}

/* Does the registry's catalog exist in this database, and list rel? */
static bool
is_listed(const Registry *registry, Relation rel)
{
	Oid relid = get_relname_relid(registry->catalog,
								  get_namespace_oid(registry->schema, true));
	Relation catalog;
	Snapshot snapshot;
	TupleTableSlot *slot;
	TableScanDesc scan;
	bool listed = false;

	if (!OidIsValid(relid) || get_rel_relkind(relid) != RELKIND_RELATION)
		return false;

	catalog = table_open(relid, AccessShareLock);
	snapshot = RegisterSnapshot(GetLatestSnapshot());
	slot = table_slot_create(catalog, NULL);
	scan = table_beginscan(catalog, snapshot, 0, NULL);
	while (!listed && table_scan_getnextslot(scan, ForwardScanDirection, slot))
		listed = row_names(registry, slot, rel);
	table_endscan(scan);
	ExecDropSingleTupleTableSlot(slot);
	UnregisterSnapshot(snapshot);
	table_close(catalog, AccessShareLock);
	return listed;
}

const char *
rerouted_by(Relation rel)
{
	for (size_t i = 0; i < lengthof(registries); i++)
		if (is_listed(&registries[i], rel))
			return registries[i].extension;
	return NULL;
}

bool
rerouted_by_citus(Relation rel)
{
	return is_listed(&registries[0], rel);
}
