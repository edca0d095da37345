/*
 * lookup.c
 *	  Look many values of a foreign key up at once, in the table it refers to.
 *
 * The query is RI_FKey_check()'s, with arrays for its parameters: the same
 * operators, casts and collations.  It runs as ri_PerformCheck() runs that one,
 * as the referenced table's owner and without forced row security.
 */
#include "postgres.h"

#include "helper/finish/lookup.h"

#include "access/table.h"
#include "access/xact.h"
#include "catalog/pg_collation_d.h"
#include "catalog/pg_type_d.h"
#include "executor/spi.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "walgen/compat.h"

/*
 * Does a value of this type come out of an array as it would come in a
 * parameter?  A row would be taken apart, and a collation of its own would
 * compete with the referenced column's.
 */
static bool
passes_in_array(Oid type)
{
	Oid collation = get_typcollation(type);

	return OidIsValid(get_array_type(type)) && !type_is_rowtype(type) &&
		   (!OidIsValid(collation) || collation == DEFAULT_COLLATION_OID);
}

/*
 * Is the query sure to see what the trigger's would?  For a partitioned table,
 * that one takes a new snapshot even if the transaction has its own.
 */
static bool
query_serves(const Lookup *lookup, Relation referenced)
{
	for (int i = 0; i < lookup->ncolumns; i++)
		if (!passes_in_array(lookup->types[i]))
			return false;
	return !lookup->has_period &&
		   (referenced->rd_rel->relkind != RELKIND_PARTITIONED_TABLE ||
			!IsolationUsesXactSnapshot());
}

/*
 * Write the query, which gives an array with the place of each key that it
 * finds, from 0.  The parameter after the keys' arrays is the last place.
 */
static char *
write_query(const Lookup *lookup, Relation referenced,
			const AttrNumber *attnums, const Oid *operators, bool locks)
{
	StringInfoData sql;

	initStringInfo(&sql);
	appendStringInfo(&sql,
					 "SELECT ARRAY(SELECT k.place FROM (SELECT "
					 "pg_catalog.generate_series(0, $%d) AS place",
					 lookup->ncolumns + 1);
	for (int i = 1; i <= lookup->ncolumns; i++)
		appendStringInfo(&sql, ", pg_catalog.unnest($%d) AS c%d", i, i);
	appendStringInfo(
		&sql, ") k, %s%s x",
		referenced->rd_rel->relkind == RELKIND_PARTITIONED_TABLE ? "" : "ONLY ",
		quote_qualified_identifier(
			get_namespace_name(RelationGetNamespace(referenced)),
			RelationGetRelationName(referenced)));
	for (int i = 0; i < lookup->ncolumns; i++)
	{
		Form_pg_attribute att =
			TupleDescAttr(RelationGetDescr(referenced), attnums[i] - 1);

		appendStringInfoString(&sql, i == 0 ? " WHERE " : " AND ");
		generate_operator_clause(
			&sql, psprintf("x.%s", quote_identifier(NameStr(att->attname))),
			att->atttypid, operators[i], psprintf("k.c%d", i + 1),
			lookup->types[i]);
	}
	appendStringInfoString(&sql, locks ? " FOR KEY SHARE OF x)" : ")");
	return sql.data;
}

Lookup
lookup_prepare(Relation rel, const Trigger *trigger, bool locks)
{
	Relation referenced = table_open(trigger->tgconstrrelid, RowShareLock);
	HeapTuple tuple =
		SearchSysCacheCopy1(CONSTROID, ObjectIdGetDatum(trigger->tgconstraint));
	Lookup lookup = {.owner = referenced->rd_rel->relowner};
	AttrNumber attnums[INDEX_MAX_KEYS];
	Oid operators[INDEX_MAX_KEYS];
	Form_pg_constraint form;

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for constraint %u",
			 trigger->tgconstraint);
	form = (Form_pg_constraint) GETSTRUCT(tuple);
	lookup.has_period = compat_constraint_has_period(form);
	lookup.ignores_nulls = form->confmatchtype == FKCONSTR_MATCH_SIMPLE;
	DeconstructFkConstraintRow(tuple, &lookup.ncolumns, lookup.attnums, attnums,
							   operators, NULL, NULL, NULL, NULL);
	for (int i = 0; i < lookup.ncolumns; i++)
		lookup.types[i] =
			TupleDescAttr(RelationGetDescr(rel), lookup.attnums[i] - 1)
				->atttypid;
	if (query_serves(&lookup, referenced))
		lookup.sql =
			write_query(&lookup, referenced, attnums, operators, locks);
	table_close(referenced, NoLock);
	return lookup;
}

/* Make an array of so many values, which are not null. */
static Datum
make_array(Datum *values, int count, Oid type)
{
	int16 len;
	bool byval;
	char align;

	get_typlenbyvalalign(type, &len, &byval, &align);
	return PointerGetDatum(
		construct_array(values, count, type, len, byval, align));
}

/* Run the query in an SPI connection, and note the keys that it finds. */
static void
run_query(const Lookup *lookup, Datum *const *columns, int count, bool *found)
{
	Oid types[INDEX_MAX_KEYS + 1];
	Datum values[INDEX_MAX_KEYS + 1];
	ArrayType *places;
	bool isnull;

	for (int i = 0; i < lookup->ncolumns; i++)
	{
		types[i] = get_array_type(lookup->types[i]);
		values[i] = make_array(columns[i], count, lookup->types[i]);
	}
	types[lookup->ncolumns] = INT4OID;
	values[lookup->ncolumns] = Int32GetDatum(count - 1);
	if (SPI_execute_with_args(lookup->sql, lookup->ncolumns + 1, types, values,
							  NULL, false, 0) != SPI_OK_SELECT)
		elog(ERROR, "could not execute \"%s\"", lookup->sql);

	places = DatumGetArrayTypeP(SPI_getbinval(
		SPI_tuptable->vals[0], SPI_tuptable->tupdesc, 1, &isnull));
	for (int i = ArrayGetNItems(ARR_NDIM(places), ARR_DIMS(places)); i > 0; i--)
		found[((int32 *) ARR_DATA_PTR(places))[i - 1]] = true;
}

/* Change a setting until the nest level ends. */
static void
override(const char *name, const char *value)
{
	(void) set_config_option(name, value, PGC_USERSET, PGC_S_SESSION,
							 GUC_ACTION_SAVE, true, 0, false);
}

void
lookup_keys(const Lookup *lookup, Datum *const *columns, int count, bool *found)
{
	int nest_level;
	Oid user;
	int context;

	if (lookup->sql == NULL || count == 0)
		return;
	nest_level = NewGUCNestLevel();
	override("work_mem", psprintf("%d", maintenance_work_mem));
	override("jit", "off");
	GetUserIdAndSecContext(&user, &context);
	SetUserIdAndSecContext(lookup->owner, context |
											  SECURITY_LOCAL_USERID_CHANGE |
											  SECURITY_NOFORCE_RLS);
	if (SPI_connect() != SPI_OK_CONNECT)
		elog(ERROR, "could not connect to SPI");
	run_query(lookup, columns, count, found);
	(void) SPI_finish();
	SetUserIdAndSecContext(user, context);
	AtEOXact_GUC(true, nest_level);
}
