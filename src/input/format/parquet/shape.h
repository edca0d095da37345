/*
 * shape.h
 *	  The type of a Parquet column, and one chunk's values of it.
 */
#ifndef BULKFILL_SHAPE_H
#define BULKFILL_SHAPE_H

#include "input/format/parquet/duck.h"
#include "input/values/moments.h"
#include "input/values/typing.h"

__extension__ typedef __int128 Int128;
__extension__ typedef unsigned __int128 Uint128;

/* Types that are read alike. */
typedef enum Family
{
	FAMILY_UNKNOWN,
	FAMILY_NULL,
	FAMILY_BOOL,
	FAMILY_EXACT, /* integers and decimals */
	FAMILY_FLOAT,
	FAMILY_STRING,
	FAMILY_BLOB,
	FAMILY_UUID,
	FAMILY_MOMENT,
	FAMILY_INTERVAL,
	FAMILY_NESTED
} Family;

typedef struct Shape
{
	char *name; /* in UTF-8; NULL for a list's element */
	DuckType type;
	DuckType storage; /* differs for a decimal */
	Family family;
	bool is_json; /* a string that says so */
	int precision;
	int scale;

	int parts;			/* of a moment; see moments.h */
	int64_t per_second; /* its ticks; 0 for days */

	/*
	 * A struct's members, a list's element, or a map's struct of key and value.
	 */
	int nchildren;
	struct Shape *children;
} Shape;

/* A chunk's values of one shape. */
typedef struct Values
{
	const Shape *shape;
	const void *data;
	const uint64_t *validity; /* NULL if none is null */
	struct Values *children;
} Values;

/*
 * Fill in a zeroed shape, and destroy the library's type.  If it, or one within
 * it, is unknown or nested too deep, its family is FAMILY_UNKNOWN.
 */
extern void shape_read(Shape *shape, const char *name, DuckLogicalType *type);
extern void shape_free(Shape *shape);

/* Return the types that would keep all its values, for --create. */
extern TypeSet shape_list_types(const Shape *shape);

/* Look at a vector, which must outlive the result. */
extern Values values_make(const Shape *shape, DuckVector *vector);
extern void values_free(Values *values);

static inline bool
values_is_null(const Values *values, uint64_t row)
{
	return values->shape->family == FAMILY_NULL ||
		   (values->validity != NULL &&
			!(values->validity[row / 64] >> row % 64 & 1));
}

/* Return a value that is stored as an integer of any size. */
static inline Int128
values_get_integer(const Values *values, uint64_t row)
{
	const void *data = values->data;

	switch (values->shape->storage)
	{
		case DUCK_INT8:
			return ((const int8_t *) data)[row];
		case DUCK_INT16:
			return ((const int16_t *) data)[row];
		case DUCK_INT32:
		case DUCK_DATE:
			return ((const int32_t *) data)[row];
		case DUCK_BOOLEAN:
		case DUCK_UINT8:
			return ((const uint8_t *) data)[row];
		case DUCK_UINT16:
			return ((const uint16_t *) data)[row];
		case DUCK_UINT32:
			return ((const uint32_t *) data)[row];
		case DUCK_UINT64:
			return ((const uint64_t *) data)[row];
		case DUCK_INT128:
		case DUCK_UUID:
			return (Int128) ((Uint128) ((const DuckInt128 *) data)[row].high
								 << 64 |
							 ((const DuckInt128 *) data)[row].low);
		case DUCK_TIME_TZ:
			return ((const uint64_t *) data)[row] >> DUCK_ZONE_BITS;
		default:
			return ((const int64_t *) data)[row];
	}
}

static inline double
values_get_float(const Values *values, uint64_t row)
{
	return values->shape->type == DUCK_FLOAT
			   ? ((const float *) values->data)[row]
			   : ((const double *) values->data)[row];
}

static inline View
values_get_bytes(const Values *values, uint64_t row)
{
	const DuckString *string = (const DuckString *) values->data + row;

	return (View){string->len <= DUCK_SHORT_STRING_BYTES
					  ? (const char *) string + offsetof(DuckString, prefix)
					  : string->pointer,
				  string->len};
}

/*
 * Return a uuid's bits.  The library flips the first, so that they sort well.
 */
static inline Uint128
values_get_uuid(const Values *values, uint64_t row)
{
	return (Uint128) values_get_integer(values, row) ^ (Uint128) 1 << 127;
}

/*
 * Set *moment and return 0; or return 1 for infinity, and -1 for its opposite.
 */
extern int values_get_moment(const Values *values, uint64_t row,
							 Moment *moment);

#endif
