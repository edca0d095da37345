/*
 * plan.c
 *	  Read the extension's description of a table, as protocol.h lays it out.
 *
 * The read_ functions do not stop at a malformed field.  They mark the message
 * as broken and go on with harmless values; read_description reports it.
 */
#include "loader/protocol/plan.h"

#include <stdlib.h>

#include "loader/target/inputsetup.h"
#include "pagebuild/types/oids.h"

/*
 * This bounds what a broken answer can make us allocate.  It is far more leaves
 * than a server can lock.
 */
#define MAX_LEAVES (1 << 24)

/* Allocate an array that is freed with the plan. */
static void *
allocate(Plan *plan, int count, size_t size)
{
	return allocations_add(&plan->owned, memory_alloc((size_t) count, size));
}

/*
 * Read a word that must be at least min and less than limit.  Any other breaks
 * the message, and reads as min.
 */
static int
read_index(Message *in, int min, int limit)
{
	int32_t word = message_get_word(in);

	in->broken |= word < min || word >= limit;
	return in->broken ? min : word;
}

/* Read the six words that say how an attribute is stored. */
static Attribute
read_storage(Message *in)
{
	Attribute att;

	att.len = (int16_t) message_get_word(in);
	att.align = (uint8_t) read_index(in, 1, MAX_ALIGN + 1);
	att.storage = (char) message_get_word(in);
	att.compression = (char) message_get_word(in);
	att.not_null = message_get_word(in);
	att.dropped = message_get_word(in);
	return att;
}

/* Read a column's type, with an enum's labels or an array's element type. */
static void
read_type(Plan *plan, Message *in, ColumnType *type)
{
	EnumLabel *labels;
	ColumnType *element;

	type->oid = (uint32_t) message_get_word(in);
	type->typmod = message_get_word(in);
	type->checks_nulls = message_get_word(in);
	type->nlabels = message_get_count(in);
	type->labels = labels = allocate(plan, type->nlabels, sizeof(EnumLabel));
	for (int i = 0; i < type->nlabels; i++)
	{
		labels[i].label = message_get_name(in);
		labels[i].oid = (uint32_t) message_get_word(in);
	}
	if (!message_get_word(in))
		return;
	type->element_storage.len = (int16_t) message_get_word(in);
	type->element_storage.align = (uint8_t) read_index(in, 1, MAX_ALIGN + 1);
	type->element = element = allocate(plan, 1, sizeof(ColumnType));
	read_type(plan, in, element);
}

/*
 * Take a domain's base type for the column's own, if the client can encode that
 * and the writers will screen the rows.
 */
static void
look_through_domain(Plan *plan, int i, const ColumnType *base)
{
	Encoder *encoder = encoder_create(base, &plan->context, FORM_TEXT);

	if (encoder != NULL && !plan->needs.leader_checks)
	{
		plan->types[i] = *base;
		plan->columns[i].screens_domain = plan->has_domains = true;
	}
	encoder_free(encoder);
}

/* Read the fields that version 1.2 added to the SECTION_COLUMN of column i. */
static void
read_column_work(Plan *plan, Message *in, int i)
{
	ColumnPlan *column = &plan->columns[i];
	ColumnType base = {.is_vector = message_get_word(in)};

	plan->types[i].is_vector = base.is_vector && !plan->types[i].checks_nulls;
	column->drawer = read_index(in, DRAWER_LEADER, DRAWER_CLIENT + 1);
	column->is_generated = message_get_word(in);
	plan->generates |= column->is_generated;
	if (!message_get_word(in))
		return;
	read_type(plan, in, &base);
	look_through_domain(plan, i, &base);
}

/*
 * Read the SECTION_COLUMN of column i into the plan and *att.  Returns whether
 * its name, type and typmod are still those in plan->table.
 */
static bool
read_column(Plan *plan, Message *in, int i, Attribute *att)
{
	const Table *table = plan->table;
	ColumnPlan *column = &plan->columns[i];
	bool same;

	*att = read_storage(in);
	same = strcmp(message_get_name(in), table->input_columns[i].name) == 0;
	same &= (Oid) message_get_word(in) == table->columns[i].type;
	same &= message_get_word(in) == table->columns[i].typmod;
	column->constant_default.len = VALUE_NULL;
	if (att->dropped)
		return same;

	read_type(plan, in, &plan->types[i]);
	column->default_kind = read_index(in, DEFAULT_NONE, DEFAULT_EACH_ROW + 1);
	column->leader_converts = message_get_word(in);
	if (plan->needs.is_current)
		read_column_work(plan, in, i);
	plan->ordered_defaults |= column->default_kind == DEFAULT_EACH_ROW &&
							  column->drawer <= DRAWER_WRITER_IN_TURN;
	return same;
}

/*
 * Read SECTION_ROOT and the columns that follow it.  Returns false if they are
 * not those in plan->table, which was looked up before the load took its locks.
 */
static bool
read_columns(Plan *plan, Sections *sections)
{
	int natts = read_index(sections_enter(sections, SECTION_ROOT), 0,
						   TUPLE_MAX_ATTS + 1);
	Attribute *atts = allocate(plan, natts, sizeof(Attribute));
	bool same = natts == plan->table->ncolumns;

	plan->layout = (Layout){natts, atts};
	plan->types = allocate(plan, natts, sizeof(ColumnType));
	plan->columns = allocate(plan, natts, sizeof(ColumnPlan));
	for (int i = 0; same && i < natts; i++)
		same = read_column(plan, sections_enter(sections, SECTION_COLUMN), i,
						   &atts[i]);
	return same;
}

/*
 * Read a SECTION_LEAF, and work out whether the root's tuples must be
 * rearranged for it.  A partition may have its columns in another order, or
 * other dropped columns.
 */
static void
read_leaf(Plan *plan, Message *in, Leaf *leaf)
{
	Attribute *atts;
	int natts;

	leaf->name = message_get_name(in);
	leaf->toast_target = read_index(in, -1, plan->ntargets);
	leaf->toast.layout = &leaf->layout;
	leaf->toast.toast_relid = (uint32_t) message_get_word(in);
	leaf->toast.target_bytes = (size_t) read_index(in, 0, PAGE_BYTES);
	leaf->reserve_bytes = (size_t) read_index(in, 0, PAGE_BYTES);

	natts = read_index(in, 0, TUPLE_MAX_ATTS + 1);
	atts = allocate(plan, natts, sizeof(Attribute));
	leaf->layout = (Layout){natts, atts};
	leaf->root_column = allocate(plan, natts, sizeof(int));
	leaf->rearranged = natts != plan->layout.natts;
	for (int i = 0; i < natts; i++)
	{
		atts[i] = read_storage(in);
		leaf->root_column[i] = read_index(in, -1, plan->layout.natts);
		leaf->rearranged =
			leaf->rearranged ||
			leaf->root_column[i] != (plan->layout.atts[i].dropped ? -1 : i);
	}
}

/* Types that are stored as the same integer share a KeyType. */
KeyType
plan_find_key_type(Oid type)
{
	switch (type)
	{
		case OID_BOOL:
			return KEY_BOOL;
		case OID_INT2:
			return KEY_INT2;
		case OID_INT4:
		case OID_DATE:
			return KEY_INT4;
		case OID_INT8:
		case OID_TIME:
		case OID_TIMESTAMP:
		case OID_TIMESTAMPTZ:
			return KEY_INT8;
		case OID_UUID:
			return KEY_UUID;
		default:
			return KEY_TEXT;
	}
}

/*
 * Read a partitioned table's bounds, and the indexes that lead from them to its
 * children.  A list's bounds are then sorted as the router needs them.
 */
static void
read_bounds(Plan *plan, Message *in, PartitionNode *node)
{
	PartitionBound *bounds;
	int *indexes;

	node->nbounds = message_get_count(in);
	node->bounds = bounds =
		allocate(plan, node->nbounds, node->nkeys * sizeof(PartitionBound));
	for (int i = 0; i < node->nbounds * node->nkeys; i++)
	{
		bounds[i].infinite = message_get_word(in);
		bounds[i].value = message_get_value(in);
	}
	node->nindexes = message_get_count(in);
	node->indexes = indexes = allocate(plan, node->nindexes, sizeof(int));
	for (int i = 0; i < node->nindexes; i++)
		indexes[i] = message_get_word(in);
	node->null_index = message_get_word(in);
	node->default_index = message_get_word(in);

	if (node->strategy == 'l' && !in->broken)
		route_sort_list(node->keys[0].type, bounds, indexes, node->nbounds);
}

/*
 * Read how a partitioned table routes its rows: its keys, bounds and children.
 * This recurses into each child that is itself partitioned.
 */
static const PartitionNode *
read_routes(Plan *plan, Message *in)
{
	PartitionNode *node = allocate(plan, 1, sizeof(PartitionNode));
	PartitionKey *keys;
	PartitionChild *children;

	node->strategy = (char) message_get_word(in);
	node->nkeys = message_get_count(in);
	node->keys = keys = allocate(plan, node->nkeys, sizeof(PartitionKey));
	for (int i = 0; i < node->nkeys; i++)
	{
		keys[i].column = read_index(in, 0, plan->layout.natts);
		keys[i].type = plan_find_key_type((Oid) message_get_word(in));
	}
	read_bounds(plan, in, node);

	node->nchildren = message_get_count(in);
	node->children = children =
		allocate(plan, node->nchildren, sizeof(PartitionChild));
	for (int i = 0; i < node->nchildren; i++)
	{
		children[i].leaf = read_index(in, -1, plan->nleaves + plan->nforeign);
		if (children[i].leaf < 0)
			children[i].node = read_routes(plan, in);
	}
	return node;
}

/* Read where rows go: SECTION_TARGETS, each leaf, and SECTION_ROUTES. */
static void
read_targets(Plan *plan, Sections *sections)
{
	Message *in = sections_enter(sections, SECTION_TARGETS);
	Message routes;

	plan->ntargets = message_get_word(in);
	plan->nleaves = read_index(in, 0, MAX_LEAVES);
	plan->nforeign = plan->needs.forwards ? message_get_count(in) : 0;
	plan->foreign = allocate(plan, plan->nforeign, sizeof(Oid));
	for (int i = 0; i < plan->nforeign; i++)
		plan->foreign[i] = (Oid) message_get_word(in);
	plan->leaves = allocate(plan, plan->nleaves, sizeof(Leaf));
	for (int i = 0; i < plan->nleaves; i++)
		read_leaf(plan, sections_enter(sections, SECTION_LEAF),
				  &plan->leaves[i]);

	in = sections_enter(sections, SECTION_ROUTES);
	plan->server_checks =
		message_get_word(in) || plan->has_domains || plan->needs.leader_checks;
	routes = message_within(message_get_value(in));
	if (message_has_more(&routes))
		plan->routes = read_routes(plan, &routes);
	in->broken |= routes.broken;
	if (!plan->needs.is_current)
		return;
	plan->screens = message_get_word(in) && !plan->needs.leader_checks;
	plan->has_forest = message_get_word(in);
}

/*
 * Read the session's time zone from SECTION_ZONE, which is empty if no column
 * needs it.  The last span only marks where the others stop.
 */
static void
read_zone(Plan *plan, Message *in)
{
	const size_t span_bytes = 2 * sizeof(int32_t) + sizeof(int64_t);
	int count = (int) ((size_t) (in->end - in->next) / span_bytes);
	ZoneSpan *spans = allocate(plan, count, sizeof(ZoneSpan));

	for (int i = 0; i < count; i++)
	{
		Value start = message_get_value(in);

		if (start.len == sizeof(int64_t))
			memcpy(&spans[i].start, start.data, sizeof(int64_t));
		spans[i].offset = message_get_word(in);
	}
	if (count > 0)
		plan->context.zone = (Zone){count - 1, spans, spans[count - 1].start};
}

/*
 * Read the whole description, and fail if it is malformed or shows that the
 * table's columns have changed.
 */
static bool
read_description(Plan *plan, Sections *sections, LoadError *err)
{
	if (!read_columns(plan, sections))
		return table_report_change(plan->table, err);
	read_targets(plan, sections);
	read_zone(plan, sections_enter(sections, SECTION_ZONE));
	return sections_check(sections, err);
}

/*
 * Have the leader evaluate the defaults that are the same for every row.  One
 * that fails is kept as a VALUE_ERROR, since it is an error only for a row that
 * needs it.
 */
static bool
evaluate_constant_defaults(Plan *plan, Connection *leader, LoadError *err)
{
	Buffer attnums = {0};
	Message in;

	for (int i = 0; i < plan->layout.natts; i++)
		if (plan->columns[i].default_kind == DEFAULT_ONCE)
			message_put_word(&attnums, i + 1);
	if (attnums.len == 0)
		return true;
	plan->defaults =
		connection_query_binary(leader, "SELECT bulkfill.defaults($1, true)", 1,
								&BINARY_PARAM(attnums.data, attnums.len), err);
	buffer_free(&attnums);
	if (plan->defaults == NULL)
		return false;

	in = message_open(plan->defaults);
	for (int i = 0; i < plan->layout.natts; i++)
		if (plan->columns[i].default_kind == DEFAULT_ONCE)
			plan->columns[i].constant_default = message_get_value(&in);
	return message_check(&in, err);
}

Plan *
plan_create(Connection *leader, const Table *table, Sections *description,
			PlanNeeds needs, LoadError *err)
{
	Plan *plan = memory_alloc(1, sizeof(Plan));

	plan->needs = needs;
	plan->table = table;
	plan->context = input_encode_context(leader);
	if (!read_description(plan, description, err) ||
		!evaluate_constant_defaults(plan, leader, err))
	{
		plan_free(plan);
		return NULL;
	}
	for (ValueForm form = 0; form < NUM_VALUE_FORMS; form++)
	{
		plan->encoders[form] =
			allocate(plan, plan->layout.natts, sizeof(void *));
		for (int i = 0; i < plan->layout.natts; i++)
			plan->encoders[form][i] =
				encoder_create(&plan->types[i], &plan->context, form);
	}
	return plan;
}

void
plan_free(Plan *plan)
{
	if (plan == NULL)
		return;
	for (ValueForm form = 0; form < NUM_VALUE_FORMS; form++)
		for (int i = 0; plan->encoders[form] != NULL && i < plan->layout.natts;
			 i++)
			encoder_free((Encoder *) plan->encoders[form][i]);
	PQclear(plan->defaults);
	allocations_free(&plan->owned);
	free(plan);
}
