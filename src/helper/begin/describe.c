/*
 * describe.c
 *	  Tell the client what it must know to build a load's pages.
 *
 * This reads the caches, which are current under the load's locks; a query's
 * snapshot might be older than those.  Protocol 1 gets the same fields without
 * their sections, so a field that is added must be written only if "tagged".
 */
#include "postgres.h"

#include "helper/begin/describe.h"

#include "access/heaptoast.h"
#include "access/table.h"
#include "access/toast_compression.h"
#include "catalog/dependency.h"
#include "catalog/pg_enum.h"
#include "catalog/pg_type.h"
#include "commands/extension.h"
#include "optimizer/optimizer.h"
#include "pgtime.h"
#include "utils/catcache.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
#include "utils/timestamp.h"
#include "utils/typcache.h"

#include "helper/begin/bounds.h"
#include "helper/core/message.h"
#include "helper/rules/exprs.h"

/* The client is told the time zone's rules from 1900 to 2100. */
#define ZONE_START INT64CONST(-2208988800)
#define ZONE_END INT64CONST(4102444800)

/* The description as it is being written. */
typedef struct Description
{
	StringInfoData out;
	bool tagged;
	int section; /* the place of the one that is open, or 0 */
} Description;

/* Fill in the length of the open section, if there is one. */
static void
end_section(Description *description)
{
	if (description->section > 0)
		message_end_section(&description->out, description->section);
}

/* End the open section and start the next.  Returns where its fields go. */
static StringInfo
next_section(Description *description, SectionTag tag)
{
	end_section(description);
	if (description->tagged)
		description->section = message_begin_section(&description->out, tag);
	return &description->out;
}

/* Write the fields of SECTION_LOAD: the token, and how the rows are stored. */
static void
put_load(StringInfo out, const Load *load)
{
	if (load->token != NULL)
		message_put_string(out, VARDATA(load->token),
						   VARSIZE(load->token) - VARHDRSZ);
	else
		message_put_word(out, WIRE_NULL);
	message_put_word(out, (int32) load->relid);
	message_put_word(out, load->new_storage);
	message_put_word(out, load->frozen);
	message_put_name(out, policy_mode_name(load->wal_mode));
	message_put_word(out, load->insert_pages);
	message_put_name(out, load->why);
	message_put_word(out, load->claims_later);
}

/* Write an alignment code, such as attalign, as a number of bytes. */
static void
put_alignment(StringInfo out, char align)
{
	message_put_word(out, (int32) att_align_nominal(1, align));
}

/* Write how a column's values are stored: the "storage" of protocol.h. */
static void
put_storage(StringInfo out, const FormData_pg_attribute *att)
{
	message_put_word(out, att->attlen);
	put_alignment(out, att->attalign);
	message_put_word(out, att->attstorage);
	message_put_word(out, CompressionMethodIsValid(att->attcompression)
							  ? att->attcompression
							  : default_toast_compression);
	message_put_word(out, att->attnotnull && !att->attisdropped &&
							  att->attgenerated != ATTRIBUTE_GENERATED_VIRTUAL);
	message_put_word(out, att->attisdropped);
}

/* Write an enum's labels and their OIDs.  For other types the list is empty. */
static void
put_labels(StringInfo out, Oid type)
{
	CatCList *labels =
		SearchSysCacheList1(ENUMTYPOIDNAME, ObjectIdGetDatum(type));

	message_put_word(out, labels->n_members);
	for (int i = 0; i < labels->n_members; i++)
	{
		Form_pg_enum label =
			(Form_pg_enum) GETSTRUCT(&labels->members[i]->tuple);

		message_put_name(out, NameStr(label->enumlabel));
		message_put_word(out, (int32) label->oid);
	}
	ReleaseSysCacheList(labels);
}

/*
 * Write a type, which the client reads into a ColumnType.  A domain without
 * constraints is written as its base type.  Returns whether the type is
 * timestamptz or an array of it, so that the client needs the time zone.
 */
static bool
put_type(StringInfo out, Oid type, int32 typmod)
{
	bool constrained =
		get_typtype(type) == TYPTYPE_DOMAIN && DomainHasConstraints(type);
	Oid element;
	int16 len;
	bool byval;
	char align;

	type = constrained ? InvalidOid : getBaseTypeAndTypmod(type, &typmod);
	message_put_word(out, (int32) type);
	message_put_word(out, typmod);
	message_put_word(out, constrained);
	put_labels(out, type);

	/* An array names its element type, so a domain can't be looked through. */
	element = get_element_type(type);
	if (!OidIsValid(element) || get_array_type(element) != type ||
		get_typtype(element) == TYPTYPE_DOMAIN)
	{
		message_put_word(out, false);
		return type == TIMESTAMPTZOID;
	}
	get_typlenbyvalalign(element, &len, &byval, &align);
	message_put_word(out, true);
	message_put_word(out, len);
	put_alignment(out, align);
	return put_type(out, element, typmod);
}

/* Say how often a planned default must be evaluated; NULL means no default. */
static DefaultKind
classify_default(Node *expr)
{
	if (expr == NULL)
		return DEFAULT_NONE;
	return exprs_is_constant(expr) ? DEFAULT_ONCE : DEFAULT_EACH_ROW;
}

/*
 * Is this the type "vector" of the extension pgvector?  Its OID is not fixed.
 */
static bool
is_pgvector(Oid type)
{
	Oid extension = type >= FirstNormalObjectId
						? getExtensionOfObject(TypeRelationId, type)
						: InvalidOid;
	Oid input;
	Oid ioparam;

	if (!OidIsValid(extension) ||
		strcmp(get_extension_name(extension), "vector") != 0)
		return false;
	getTypeInputInfo(type, &input, &ioparam);
	return strcmp(get_func_name(input), "vector_in") == 0;
}

/*
 * Write the fields that version 1.2 added to SECTION_COLUMN.  Returns whether
 * they need the session's time zone.
 */
static bool
put_column_work(StringInfo out, const Load *load,
				const FormData_pg_attribute *att)
{
	int32 typmod = att->atttypmod;
	Oid base = getBaseTypeAndTypmod(att->atttypid, &typmod);
	bool screened = bms_is_member(att->attnum, load->screened_domains);

	message_put_word(out, is_pgvector(base));
	message_put_word(out, (int32) load->drawers[att->attnum - 1]);
	message_put_word(out, att->attgenerated == ATTRIBUTE_GENERATED_STORED);
	message_put_word(out, screened);
	return screened && put_type(out, base, typmod);
}

/*
 * Write SECTION_ROOT, and a SECTION_COLUMN for each attribute.  Returns
 * whether some column needs the session's time zone.
 */
static bool
put_columns(Description *description, const Load *load, Relation root)
{
	TupleDesc desc = RelationGetDescr(root);
	bool zoned = false;

	message_put_word(next_section(description, SECTION_ROOT), desc->natts);
	for (int i = 0; i < desc->natts; i++)
	{
		Form_pg_attribute att = TupleDescAttr(desc, i);
		StringInfo out = next_section(description, SECTION_COLUMN);

		put_storage(out, att);
		message_put_name(out, NameStr(att->attname));
		message_put_word(out, (int32) att->atttypid);
		message_put_word(out, att->atttypmod);
		if (att->attisdropped)
			continue;
		zoned |= put_type(out, att->atttypid, att->atttypmod);
		message_put_word(out, classify_default(load->defaults[i]));

		/* A check may compare with now(), which differs among sessions. */
		message_put_word(out, contain_mutable_functions(
								  (Node *) exprs_domain_checks(att->atttypid)));
		if (description->tagged)
			zoned |= put_column_work(out, load, att);
	}
	return zoned;
}

/*
 * Write the fields of one SECTION_LEAF.  Returns whether the leaf has CHECK
 * constraints or generated columns that the server must evaluate.
 */
static bool
put_leaf(StringInfo out, const LoadTarget *target, Oid root)
{
	Relation rel = table_open(target->relid, NoLock);
	TupleDesc desc = RelationGetDescr(rel);
	bool has_checks = desc->constr != NULL && desc->constr->num_check > 0;

	message_put_name(out, RelationGetRelationName(rel));
	message_put_word(out, target->toast_target);
	message_put_word(out, (int32) rel->rd_rel->reltoastrelid);
	message_put_word(
		out, RelationGetToastTupleTarget(rel, (int) TOAST_TUPLE_TARGET));
	message_put_word(
		out, RelationGetTargetPageFreeSpace(rel, HEAP_DEFAULT_FILLFACTOR));

	message_put_word(out, desc->natts);
	for (int i = 0; i < desc->natts; i++)
	{
		Form_pg_attribute att = TupleDescAttr(desc, i);

		has_checks |= att->attgenerated == ATTRIBUTE_GENERATED_STORED ||
					  (att->attgenerated && att->attnotnull);
		put_storage(out, att);
		message_put_word(out,
						 att->attisdropped
							 ? -1
							 : get_attnum(root, NameStr(att->attname)) - 1);
	}
	table_close(rel, NoLock);
	return has_checks;
}

/*
 * Write one span of the time zone: its start, in seconds since the PostgreSQL
 * epoch, and its offset from UTC.
 */
static void
put_span(StringInfo out, pg_time_t start, long offset)
{
	int64 seconds =
		start - (POSTGRES_EPOCH_JDATE - UNIX_EPOCH_JDATE) * SECS_PER_DAY;

	message_put_string(out, (const char *) &seconds, sizeof(seconds));
	message_put_word(out, (int32) offset);
}

/*
 * Write the session's time zone, as spans that each have one offset from UTC.
 * They run to the section's end; the last one only marks where they stop.
 */
static void
put_zone(StringInfo out)
{
	pg_time_t start = ZONE_START;

	while (start < ZONE_END)
	{
		long before;
		long after;
		int before_isdst;
		int after_isdst;
		pg_time_t boundary;
		int found =
			pg_next_dst_boundary(&start, &before, &before_isdst, &boundary,
								 &after, &after_isdst, session_timezone);

		if (found < 0)
			break;
		put_span(out, start, before);
		start = found > 0 ? boundary : ZONE_END;
	}
	put_span(out, start, 0);
}

/*
 * Write the fields of SECTION_ROUTES.  The client routes the rows if it can,
 * unless the server must see them anyway ("server_checks").  Only the client
 * can route among siblings, and only Citus's workers among its partitions.
 */
static void
put_routes(StringInfo out, const Load *load, Relation root, bool server_checks)
{
	bool wants_bounds = load->siblings != NIL ||
						(root->rd_rel->relkind == RELKIND_PARTITIONED_TABLE &&
						 !server_checks && !load->is_distributed);
	StringInfoData bounds;

	initStringInfo(&bounds);
	if (wants_bounds && !bounds_describe(&bounds, load, root))
	{
		server_checks = true;
		resetStringInfo(&bounds);
	}
	message_put_word(out, server_checks);
	message_put_string(out, bounds.data, bounds.len);
}

/* Write the fields of SECTION_TARGETS. */
static void
put_targets(StringInfo out, const Load *load)
{
	ListCell *cell;

	message_put_word(out, load->ntargets);
	message_put_word(out, load->nleaves);
	if (load->forwards)
		message_put_word(out, list_length(load->foreign));
	foreach (cell, load->foreign)
		message_put_word(out, (int32) lfirst_oid(cell));
}

bytea *
describe_load(const Load *load, int protocol)
{
	Description description = {.tagged = protocol >= PROTOCOL_SECTIONS};
	Relation root = table_open(load->relid, NoLock);
	bool server_checks = load_names_partition(load) && !load->is_distributed;
	StringInfo out;
	bool zoned;

	pq_begintypsend(&description.out);
	if (description.tagged)
		put_load(next_section(&description, SECTION_LOAD), load);
	zoned = put_columns(&description, load, root);

	put_targets(next_section(&description, SECTION_TARGETS), load);
	for (int i = 0; i < load->nleaves; i++)
		server_checks |= put_leaf(next_section(&description, SECTION_LEAF),
								  &load->targets[i], load->relid);
	out = next_section(&description, SECTION_ROUTES);
	put_routes(out, load, root, server_checks);
	if (description.tagged)
	{
		message_put_word(out, load->screens);
		message_put_word(out, load->has_forest);
	}

	out = next_section(&description, SECTION_ZONE);
	if (zoned)
		put_zone(out);
	end_section(&description);
	table_close(root, NoLock);
	return pq_endtypsend(&description.out);
}
