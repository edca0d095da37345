/*
 * shape.c
 *	  The type of a Parquet column, and one chunk's values of it.
 */
#include "input/format/parquet/shape.h"

#define UP_FROM_INT8 (TYPE_BIT(TYPE_INT8) | TYPE_BIT(TYPE_NUMERIC))
#define UP_FROM_INT4 \
	(TYPE_BIT(TYPE_INT4) | TYPE_BIT(TYPE_FLOAT8) | UP_FROM_INT8)
#define UP_FROM_INT2 (TYPE_BIT(TYPE_INT2) | UP_FROM_INT4)

#define TIMESTAMP(per_second) \
	{ \
		FAMILY_MOMENT, TYPE_BIT(TYPE_TIMESTAMP), MOMENT_STAMP, per_second \
	}

static const struct
{
	Family family;
	TypeSet types;
	int parts;
	int64_t per_second;
} kinds[NUM_DUCK_TYPES] = {
	[DUCK_NULL] = {.family = FAMILY_NULL, UNTYPED},
	[DUCK_BOOLEAN] = {.family = FAMILY_BOOL, TYPE_BIT(TYPE_BOOL)},
	[DUCK_INT8] = {.family = FAMILY_EXACT, UP_FROM_INT2},
	[DUCK_INT16] = {.family = FAMILY_EXACT, UP_FROM_INT2},
	[DUCK_INT32] = {.family = FAMILY_EXACT, UP_FROM_INT4},
	[DUCK_INT64] = {.family = FAMILY_EXACT, UP_FROM_INT8},
	[DUCK_UINT8] = {.family = FAMILY_EXACT, UP_FROM_INT2},
	[DUCK_UINT16] = {.family = FAMILY_EXACT, UP_FROM_INT4},
	[DUCK_UINT32] = {.family = FAMILY_EXACT, UP_FROM_INT8},
	[DUCK_UINT64] = {.family = FAMILY_EXACT, TYPE_BIT(TYPE_NUMERIC)},
	[DUCK_DECIMAL] = {.family = FAMILY_EXACT, TYPE_BIT(TYPE_NUMERIC)},
	[DUCK_FLOAT] = {.family = FAMILY_FLOAT,
					TYPE_BIT(TYPE_FLOAT4) | TYPE_BIT(TYPE_FLOAT8)},
	[DUCK_DOUBLE] = {.family = FAMILY_FLOAT, TYPE_BIT(TYPE_FLOAT8)},
	[DUCK_VARCHAR] = {.family = FAMILY_STRING},
	[DUCK_BLOB] = {.family = FAMILY_BLOB, TYPE_BIT(TYPE_BYTEA)},
	[DUCK_UUID] = {.family = FAMILY_UUID, TYPE_BIT(TYPE_UUID)},
	[DUCK_INTERVAL] = {.family = FAMILY_INTERVAL, TYPE_BIT(TYPE_INTERVAL)},
	[DUCK_LIST] = {.family = FAMILY_NESTED, TYPE_BIT(TYPE_JSONB)},
	[DUCK_STRUCT] = {.family = FAMILY_NESTED, TYPE_BIT(TYPE_JSONB)},
	[DUCK_MAP] = {.family = FAMILY_NESTED, TYPE_BIT(TYPE_JSONB)},
	[DUCK_DATE] = {FAMILY_MOMENT, TYPE_BIT(TYPE_DATE), MOMENT_DATE, 0},
	[DUCK_TIME] = {FAMILY_MOMENT, TYPE_BIT(TYPE_TIME), MOMENT_TIME,
				   MICROS_PER_SECOND},
	[DUCK_TIME_NS] = {FAMILY_MOMENT, TYPE_BIT(TYPE_TIME), MOMENT_TIME,
					  NANOS_PER_SECOND},
	[DUCK_TIME_TZ] = {FAMILY_MOMENT, TYPE_BIT(TYPE_TIMETZ),
					  MOMENT_TIME | MOMENT_UTC, MICROS_PER_SECOND},
	[DUCK_TIMESTAMP_S] = TIMESTAMP(1),
	[DUCK_TIMESTAMP_MS] = TIMESTAMP(1000),
	[DUCK_TIMESTAMP] = TIMESTAMP(MICROS_PER_SECOND),
	[DUCK_TIMESTAMP_NS] = TIMESTAMP(NANOS_PER_SECOND),
	[DUCK_TIMESTAMP_TZ] = {FAMILY_MOMENT, TYPE_BIT(TYPE_TIMESTAMPTZ),
						   MOMENT_STAMP | MOMENT_UTC, MICROS_PER_SECOND},
};

static void read_shape(Shape *shape, DuckLogicalType *type, int depth);

/*
 * Fill in the shapes within a nested one, which is unknown if one of them is.
 */
static void
read_children(Shape *shape, DuckLogicalType *type, int depth)
{
	bool is_struct = shape->type == DUCK_STRUCT;

	shape->nchildren = is_struct ? (int) duck.struct_type_child_count(type) : 1;
	shape->children = memory_alloc(shape->nchildren, sizeof(Shape));
	for (int i = 0; i < shape->nchildren; i++)
	{
		Shape *child = &shape->children[i];
		char *name = is_struct ? duck.struct_type_child_name(type, i) : NULL;

		child->name = name != NULL ? memory_strdup(name) : NULL;
		duck.free(name);
		read_shape(child,
				   is_struct ? duck.struct_type_child_type(type, i)
							 : duck.list_type_child_type(type),
				   depth + 1);
		if (child->family == FAMILY_UNKNOWN)
			shape->family = FAMILY_UNKNOWN;
	}
}

/* Do the work of shape_read, for a type that is within so many others. */
static void
read_shape(Shape *shape, DuckLogicalType *type, int depth)
{
	int id = duck.get_type_id(type);
	char *alias = duck.logical_type_get_alias(type);

	shape->type = shape->storage = id < NUM_DUCK_TYPES ? id : 0;
	shape->family = kinds[shape->type].family;
	shape->parts = kinds[shape->type].parts;
	shape->per_second = kinds[shape->type].per_second;
	shape->is_json = alias != NULL && strcmp(alias, "JSON") == 0;
	if (shape->type == DUCK_DECIMAL)
	{
		shape->storage = duck.decimal_internal_type(type);
		shape->precision = duck.decimal_width(type);
		shape->scale = duck.decimal_scale(type);
	}
	if (shape->family == FAMILY_NESTED && depth == JSON_MAX_DEPTH)
		shape->family = FAMILY_UNKNOWN;
	else if (shape->family == FAMILY_NESTED)
		read_children(shape, type, depth);
	duck.free(alias);
	duck.destroy_logical_type(&type);
}

void
shape_read(Shape *shape, const char *name, DuckLogicalType *type)
{
	shape->name = memory_strdup(name);
	read_shape(shape, type, 0);
}

void
shape_free(Shape *shape)
{
	for (int i = 0; i < shape->nchildren; i++)
		shape_free(&shape->children[i]);
	free(shape->children);
	free(shape->name);
}

TypeSet
shape_list_types(const Shape *shape)
{
	return (shape->is_json ? TYPE_BIT(TYPE_JSONB) : kinds[shape->type].types) |
		   TRAIT_NO_QUOTED_NULL;
}

Values
values_make(const Shape *shape, DuckVector *vector)
{
	Values values = {shape, duck.vector_get_data(vector),
					 duck.vector_get_validity(vector), NULL};

	if (shape->nchildren > 0)
		values.children = memory_alloc(shape->nchildren, sizeof(Values));
	for (int i = 0; i < shape->nchildren; i++)
		values.children[i] = values_make(
			&shape->children[i], shape->type == DUCK_STRUCT
									 ? duck.struct_vector_get_child(vector, i)
									 : duck.list_vector_get_child(vector));
	return values;
}

void
values_free(Values *values)
{
	for (int i = 0; values->children != NULL && i < values->shape->nchildren;
		 i++)
		values_free(&values->children[i]);
	free(values->children);
}

int
values_get_moment(const Values *values, uint64_t row, Moment *moment)
{
	const Shape *shape = values->shape;
	int64_t ticks = (int64_t) values_get_integer(values, row);
	int64_t infinity = shape->type == DUCK_DATE ? INT32_MAX : INT64_MAX;

	/* A time of day may be 24:00. */
	if (shape->type == DUCK_DATE)
		*moment = (Moment){ticks, 0};
	else if (!(shape->parts & MOMENT_DATE) &&
			 ticks == DAY_SECONDS * shape->per_second)
		*moment = (Moment){0, DAY_SECONDS * NANOS_PER_SECOND};
	else
		*moment = moment_from_ticks(ticks, shape->per_second);
	return (ticks == infinity) - (ticks == -infinity);
}
