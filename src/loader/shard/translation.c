/*
 * translation.c
 *	  Turn the coordinator's tuples into those of a node.
 */
#include "loader/shard/translation.h"

#include <stdlib.h>

#include "pagebuild/heap/varlena.h"

/* The server's ArrayType, after its varlena header. */
typedef struct ArrayHeader
{
	int32_t ndims;
	int32_t data_offset; /* 0 if it has no nulls */
	Oid element;
} ArrayHeader;

/*
 * Describe the columns of table $1, with their names as foreign table $2 has
 * them.
 *
 * A column's type is followed down through its domains and one array.  Its
 * signature must be the same on both sides.  Values can travel if the type at
 * the bottom is an enum, an extension's base type, or one with a fixed OID that
 * does not hold other objects' OIDs.
 */
/* clang-format off */
static const char columns_sql[] =
	"WITH RECURSIVE chain (attnum, depth, type, is_element) AS ("
	"  SELECT attnum, 0, atttypid, false FROM pg_catalog.pg_attribute "
	"  WHERE attrelid" EQ "$1 AND attnum OPERATOR(pg_catalog.>) 0 AND NOT attisdropped "
	"  UNION ALL SELECT attnum, depth OPERATOR(pg_catalog.+) 1, "
	"    CASE WHEN typtype" EQ "'d' THEN typbasetype ELSE typelem END, NOT typtype" EQ "'d' "
	"  FROM chain JOIN pg_catalog.pg_type t ON t.oid" EQ "type "
	"  WHERE typtype" EQ "'d' OR typoutput" EQ "'pg_catalog.array_out'::pg_catalog.regproc), "
	"steps AS (SELECT chain.*, typtype, typinput, "
	"  (SELECT extversion FROM pg_catalog.pg_depend JOIN pg_catalog.pg_extension e ON e.oid" EQ "refobjid "
	"   WHERE classid" EQ "'pg_catalog.pg_type'::pg_catalog.regclass AND objid" EQ "type "
	"   AND deptype" EQ "'e') AS version, "
	"  pg_catalog.concat_ws(' ', typname, typtype, typtypmod, typnotnull, "
	"    ARRAY(SELECT pg_catalog.pg_get_constraintdef(oid) COLLATE pg_catalog.\"C\" FROM pg_catalog.pg_constraint "
	"      WHERE contypid" EQ "type AND contype" EQ "'c' ORDER BY 1), "
	"    ARRAY(SELECT enumlabel FROM pg_catalog.pg_enum WHERE enumtypid" EQ "type ORDER BY 1)) AS signature, "
	"  type OPERATOR(pg_catalog.<) 10000 AND typtype" EQ "ANY ('{b,r,m}') "
	"    AND typname OPERATOR(pg_catalog.!~) '^(reg|aclitem)' AS is_fixed "
	"  FROM chain JOIN pg_catalog.pg_type t ON t.oid" EQ "type) "
	"SELECT a.attnum, COALESCE((SELECT option_value FROM pg_catalog.pg_attribute f, "
	"    pg_catalog.pg_options_to_table(f.attfdwoptions) WHERE f.attrelid" EQ "$2 "
	"    AND f.attname" EQ "a.attname AND option_name" EQ "'column_name'), a.attname), "
	"  pg_catalog.concat_ws(' ', atttypmod, attgenerated, last.version, whole.signature), "
	"  nelements OPERATOR(pg_catalog.<=) 1 AND (is_fixed OR typtype" EQ "'e' "
	"    OR typtype" EQ "'b' AND version IS NOT NULL), "
	"  element, pg_catalog.array_to_string(ARRAY(SELECT oid FROM pg_catalog.pg_enum "
	"    WHERE enumtypid" EQ "type ORDER BY enumlabel), ' '), "
	"  depth" EQ "0 AND (SELECT provolatile" EQ "'i' FROM pg_catalog.pg_proc WHERE oid" EQ "typinput), "
	"  has_domain "
	"FROM pg_catalog.pg_attribute a "
	"JOIN (SELECT DISTINCT ON (attnum) * FROM steps ORDER BY attnum, depth DESC) last USING (attnum) "
	"JOIN (SELECT attnum, pg_catalog.array_agg(signature ORDER BY depth) AS signature, "
	"    pg_catalog.count(*) FILTER (WHERE is_element) AS nelements, "
	"    pg_catalog.max(type) FILTER (WHERE is_element) AS element, "
	"    pg_catalog.bool_or(typtype" EQ "'d') AS has_domain "
	"  FROM steps GROUP BY attnum) whole USING (attnum) "
	"WHERE attrelid" EQ "$1 ORDER BY 1";
/* clang-format on */

enum
{
	COLUMN_ATTNUM,
	COLUMN_NAME,
	COLUMN_SIGNATURE,
	COLUMN_CAN_TRAVEL,
	COLUMN_ELEMENT,
	COLUMN_LABELS,
	COLUMN_READS_ALIKE, /* its input function depends on no setting */
	COLUMN_HAS_DOMAIN
};

/* One row of columns_sql. */
typedef struct Described
{
	const Side *side;
	const PGresult *rows;
	int row;
} Described;

static const char *
get_text(Described column, int number)
{
	return PQgetvalue(column.rows, column.row, number);
}

/* Return the column's place in its table, or -1 if that has changed since. */
static int
get_index(Described column)
{
	long attnum = strtol(get_text(column, COLUMN_ATTNUM), NULL, 10);

	return attnum <= column.side->table->ncolumns ? (int) attnum - 1 : -1;
}

static int
compare_pairs(const void *left, const void *right)
{
	Oid a = ((const OidPair *) left)->from;
	Oid b = ((const OidPair *) right)->from;

	return (a > b) - (a < b);
}

/* Add a patch for two columns of one type, unless their values are the same. */
static void
add_patch(Translation *self, Described own, Described theirs)
{
	Patch patch = {
		.column = get_index(theirs),
		.element = (Oid) strtoul(get_text(theirs, COLUMN_ELEMENT), NULL, 10)};
	char *from = (char *) get_text(own, COLUMN_LABELS);
	char *to = (char *) get_text(theirs, COLUMN_LABELS);

	if (*from == '\0' && strcmp(get_text(own, COLUMN_ELEMENT),
								get_text(theirs, COLUMN_ELEMENT)) == 0)
		return;
	while (*from != '\0')
	{
		OidPair pair = {(Oid) strtoul(from, &from, 10),
						(Oid) strtoul(to, &to, 10)};

		vector_push(&patch.labels, pair);
	}
	if (patch.labels.count > 1)
		qsort(patch.labels.items, patch.labels.count, sizeof(OidPair),
			  compare_pairs);
	vector_push(&self->patches, patch);
	self->same_column[patch.column] = -1;
}

/* Match one of the table's columns with the shard's of its name. */
static bool
match_column(Translation *self, Described own, Described theirs, LoadError *err)
{
	const Table *shard = theirs.side->table;
	int from = get_index(own);
	int to;

	while (theirs.row < PQntuples(theirs.rows) &&
		   strcmp(get_text(theirs, COLUMN_NAME), get_text(own, COLUMN_NAME)) !=
			   0)
		theirs.row++;
	to = theirs.row < PQntuples(theirs.rows) ? get_index(theirs) : -1;
	if (from < 0 || to < 0 || self->from_column[to] >= 0)
		return error_set(err, "%s has no column \"%s\"", shard->name,
						 get_text(own, COLUMN_NAME));
	if (strcmp(get_text(own, COLUMN_SIGNATURE),
			   get_text(theirs, COLUMN_SIGNATURE)) != 0)
		return error_set(err,
						 "column \"%s\" of %s is not defined as the table's is",
						 shard->columns[to].name, shard->name);
	if (*get_text(own, COLUMN_CAN_TRAVEL) != 't')
		return error_set(
			err,
			"values of type %s cannot go from one server to another as they are",
			shard->columns[to].type_name);

	self->from_column[to] = self->same_column[to] = from;
	add_patch(self, own, theirs);
	if (*get_text(own, COLUMN_READS_ALIKE) == 't' &&
		connection_session(own.side->connection)->server_version / 10000 ==
			connection_session(theirs.side->connection)->server_version / 10000)
		self->converter_types[from] = shard->columns[to].type;
	buffer_printf(&self->select_list, ", %s AS %s",
				  shard->columns[to].quoted_name,
				  own.side->table->columns[from].quoted_name);
	return true;
}

/*
 * Refuse a column that only the shard has, unless it is sure to be left null.
 */
static bool
check_surplus(const Translation *self, Described theirs, LoadError *err)
{
	const Table *shard = theirs.side->table;
	int column = get_index(theirs);

	return (column >= 0 && (self->from_column[column] >= 0 ||
							shard->columns[column].generated ||
							(!shard->input_columns[column].has_default &&
							 *get_text(theirs, COLUMN_HAS_DOMAIN) != 't'))) ||
		   error_set(
			   err,
			   "%s has a column \"%s\" of its own, with a default or a domain",
			   shard->name, get_text(theirs, COLUMN_NAME));
}

/* Run columns_sql.  "foreign" may be NULL. */
static PGresult *
describe(const Side *side, const char *foreign, LoadError *err)
{
	return connection_query(
		side->connection, columns_sql, 2,
		(Param[]){TEXT_PARAM(side->table->oid_text), TEXT_PARAM(foreign)}, err);
}

Verdict
translation_make(Translation *self, Side table, const char *foreign, Side shard,
				 LoadError *err)
{
	PGresult *own = describe(&table, foreign, err);
	PGresult *theirs = own != NULL ? describe(&shard, NULL, err) : NULL;
	Verdict verdict = theirs != NULL ? METHOD_SERVES : METHOD_FAILS;

	self->ncolumns = shard.table->ncolumns;
	self->from_column = memory_alloc(self->ncolumns, sizeof(int));
	self->same_column = memory_alloc(self->ncolumns, sizeof(int));
	self->converter_types = memory_alloc(table.table->ncolumns, sizeof(Oid));
	for (int i = 0; i < self->ncolumns; i++)
		self->from_column[i] = self->same_column[i] = -1;
	buffer_printf(&self->select_list, "xmin");

	for (int i = 0; verdict == METHOD_SERVES && i < PQntuples(own); i++)
		if (!match_column(self, (Described){&table, own, i},
						  (Described){&shard, theirs, 0}, err))
			verdict = METHOD_DECLINES;
	for (int i = 0; verdict == METHOD_SERVES && i < PQntuples(theirs); i++)
		if (!check_surplus(self, (Described){&shard, theirs, i}, err))
			verdict = METHOD_DECLINES;
	PQclear(own);
	PQclear(theirs);
	return verdict;
}

void
translation_free(Translation *self)
{
	for (size_t i = 0; i < self->patches.count; i++)
		vector_free(&self->patches.items[i].labels);
	vector_free(&self->patches);
	free(self->from_column);
	free(self->same_column);
	free(self->converter_types);
	buffer_free(&self->select_list);
}

bool
translation_is_needed(const Translation *self, const Layout *from,
					  const Layout *to)
{
	bool needed = self->patches.count > 0 || from->natts != to->natts;

	for (int i = 0; !needed && i < to->natts; i++)
		needed = self->from_column[i] != (from->atts[i].dropped ? -1 : i) ||
				 (from->atts[i].storage == 'p') != (to->atts[i].storage == 'p');
	return needed;
}

/* Replace each of the enum's values from "next" to "end". */
static bool
replace_labels(const Patch *patch, char *next, const char *end, LoadError *err)
{
	for (; patch->labels.count > 0 && next < end; next += sizeof(Oid))
	{
		OidPair wanted = {0};
		const OidPair *found;

		memcpy(&wanted.from, next, sizeof(Oid));
		found = bsearch(&wanted, patch->labels.items, patch->labels.count,
						sizeof(OidPair), compare_pairs);
		if (found == NULL)
			return error_set(err, "an enum has gained a label during the load");
		memcpy(next, &found->to, sizeof(Oid));
	}
	return true;
}

/* Patch a value in place.  An array's offsets count a four-byte header. */
static bool
patch_value(const Patch *patch, char *datum, size_t len, LoadError *err)
{
	char *body = datum;
	ArrayHeader header;

	if (patch->element != InvalidOid)
	{
		body += varlena_header_size(datum);
		memcpy(&header, body, sizeof(header));
		memcpy(body + offsetof(ArrayHeader, element), &patch->element,
			   sizeof(Oid));
		body += (header.data_offset != 0
					 ? (size_t) header.data_offset
					 : ALIGN_UP(VARLENA_HEADER_BYTES + sizeof(header) +
									2 * sizeof(int32_t) * (size_t) header.ndims,
								MAX_ALIGN)) -
				VARLENA_HEADER_BYTES;
	}
	return replace_labels(patch, body, datum + len, err);
}

bool
translation_apply(const Translation *self, const Layout *from, const Layout *to,
				  Tuple *tuple, Buffer *out, LoadError *err)
{
	buffer_recycle(out);
	*tuple = tuple_rearrange(from, to, self->from_column, *tuple, out);
	for (size_t i = 0; i < self->patches.count; i++)
	{
		const Patch *patch = &self->patches.items[i];
		Value value = tuple_get_value(to, *tuple, patch->column);

		if (value.len > 0 &&
			!patch_value(patch, (char *) value.data, (size_t) value.len, err))
			return false;
	}
	return true;
}
