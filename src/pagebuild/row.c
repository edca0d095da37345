/*
 * row.c
 *	  Turn a scanned row into a heap tuple.
 *
 * Each column's step is resolved once.  Values are encoded straight into the
 * tuple; its header is put before them last, when it is known whether a null
 * bitmap is needed.
 *
 * A value is added in one of two ways.  The quick step handles the commonest
 * spellings in line (see types/quick.h).  Whatever it declines takes the slow
 * step, which calls the column's encoder or uses a datum from the server.
 * Either way, the tuple must agree with the server's heap_form_tuple().
 */
#include "pagebuild/row.h"

#include <stdlib.h>

#include "pagebuild/types/quick.h"

/* Where the data start: an aligned place with room for any header before it. */
#define DATA_OFFSET 256

/* Text is copied in pieces of this size, whatever its length. */
#define PIECE_BYTES 32

/* No quick step writes further than this, padding and rubbish included. */
#define QUICK_MAX_BYTES (VARLENA_SHORT_MAX_BYTES + 2 * PIECE_BYTES)

/* The longest text that fits under a one-byte varlena header. */
#define SHORT_TEXT_BYTES (VARLENA_SHORT_MAX_BYTES - VARLENA_SHORT_HEADER_BYTES)

/* The plan for one column's quick step, kept small for the loop over a row. */
typedef struct ColumnStep
{
	int32_t field; /* 0 if there is none, and then quick is QUICK_NONE */
	uint8_t quick;
	NumericLimits numeric;
	uint32_t max_len; /* the longest field that the quick way takes, plus one */
	uint32_t padded_len;
} ColumnStep;

struct RowBuilder
{
	const Layout *layout;
	const ColumnType *types;
	const Encoder *const *encoders;
	const int *field_of_column;
	const Supply *supplies;

	ColumnStep *steps;
	bool ascii;
	bool avx2;
	bool all_fixed;		/* no column is a varlena */
	size_t quick_bytes; /* room for every column's quick step */

	Buffer tuple;
	bool has_null;
	uint8_t bits[TUPLE_MAX_ATTS / 8]; /* all set, between rows */
};

/*
 * Work out which strings a column's quick step may take: those that fit under
 * a one-byte header, and are within the typmod without counting characters.
 */
static void
plan_string(ColumnStep *step, int32_t typmod, bool ascii)
{
	uint32_t limit = typmod >= TYPMOD_OFFSET ? (uint32_t) typmod - TYPMOD_OFFSET
											 : UINT32_MAX;
	bool is_binary = step->quick == QUICK_BINARY_BPCHAR;

	step->max_len = (limit < SHORT_TEXT_BYTES ? limit : SHORT_TEXT_BYTES) + 1;
	if (step->quick != QUICK_BPCHAR && !is_binary)
		return;

	/* Padding goes by characters, which are bytes only in ASCII. */
	step->padded_len = limit;
	if (limit == UINT32_MAX)
		step->quick = is_binary ? QUICK_BINARY_TEXT : QUICK_TEXT;
	else if (limit > SHORT_TEXT_BYTES)
		step->quick = QUICK_NONE;
	else if (!ascii && !is_binary)
		step->max_len = 2; /* a whole character of one byte */
}

/*
 * Plan the quick step of one column.  It has none if it lacks a field or an
 * encoder, or if STORAGE PLAIN forbids the one-byte headers that quick steps
 * write.
 */
static ColumnStep
plan_step(const RowBuilder *builder, int column)
{
	const Encoder *encoder = builder->encoders[column];
	const Attribute *att = &builder->layout->atts[column];
	int field = builder->field_of_column[column];
	ColumnStep step = {.max_len = INT32_MAX};

	if (field < 0 || encoder == NULL || (att->len < 0 && att->storage == 'p'))
		return step;
	step.field = field;
	step.quick = (uint8_t) encoder->quick;
	if (step.quick == QUICK_NUMERIC || step.quick == QUICK_BINARY_NUMERIC)
		step.numeric = numeric_limits(encoder->type->typmod);
	else if (step.quick == QUICK_TEXT || step.quick == QUICK_BPCHAR ||
			 step.quick == QUICK_BINARY_TEXT ||
			 step.quick == QUICK_BINARY_BPCHAR)
		plan_string(&step, encoder->type->typmod, builder->ascii);
	return step;
}

/* Plan every column.  The plans depend on whether the batch is all ASCII. */
static void
plan_steps(RowBuilder *builder)
{
	for (int i = 0; i < builder->layout->natts; i++)
		builder->steps[i] = plan_step(builder, i);
}

RowBuilder *
row_builder_create(const Layout *layout, const ColumnType *types,
				   const Encoder *const *encoders, const int *field_of_column,
				   const Supply *supplies)
{
	RowBuilder *builder = memory_alloc(1, sizeof(RowBuilder));

	builder->layout = layout;
	builder->types = types;
	builder->encoders = encoders;
	builder->field_of_column = field_of_column;
	builder->supplies = supplies;
	builder->steps = memory_alloc(layout->natts, sizeof(ColumnStep));
	builder->quick_bytes = (size_t) layout->natts * QUICK_MAX_BYTES;
	builder->all_fixed = true;
#if defined(__x86_64__)
	builder->avx2 = cpu_has_avx2();
#endif
	for (int i = 0; i < layout->natts; i++)
		builder->all_fixed &= layout->atts[i].len > 0;
	memset(builder->bits, 0xFF, sizeof(builder->bits));
	plan_steps(builder);
	row_builder_start(builder, false);
	return builder;
}

void
row_builder_free(RowBuilder *builder)
{
	if (builder == NULL)
		return;
	buffer_free(&builder->tuple);
	free(builder->steps);
	free(builder);
}

void
row_builder_start(RowBuilder *builder, bool ascii)
{
	buffer_recycle(&builder->tuple);
	buffer_reserve(&builder->tuple, DATA_OFFSET + builder->quick_bytes);
	if (builder->ascii != ascii)
	{
		builder->ascii = ascii;
		plan_steps(builder);
	}
}

/*
 * Store a value whose alignment is its size, zeroing the padding before it.
 * Like put_text and put_padded, it returns where the next value goes.
 */
static inline char *
put_aligned(char *next, const void *value, size_t size)
{
	memset(next, 0, MAX_ALIGN);
	next += -(uintptr_t) next % size;
	memcpy(next, value, size);
	return next + size;
}

/*
 * Store a short string under a one-byte header.  Copying pieces of a fixed
 * size is quicker than an exact copy, but reads and writes past the string's
 * end.
 */
static inline char *
put_text(char *next, const char *bytes, size_t len)
{
	size_t done = 2 * PIECE_BYTES;

	varlena_set_short_size(next++, VARLENA_SHORT_HEADER_BYTES + len);
	memcpy(next, bytes, 2 * PIECE_BYTES);
	for (; done < len; done += PIECE_BYTES)
		memcpy(next + done, bytes + done, PIECE_BYTES);
	return next + len;
}

/* Store a short char(n) value, padded with blanks to padded_len bytes. */
static inline char *
put_padded(char *next, const char *bytes, size_t len, size_t padded_len)
{
	varlena_set_short_size(next++, VARLENA_SHORT_HEADER_BYTES + padded_len);
	memcpy(next, bytes, PIECE_BYTES);
	if (padded_len > PIECE_BYTES)
	{
		memcpy(next, bytes, len);
		memset(next + len, ' ', padded_len - len);
	}
	else
		memset(next + len, ' ', PIECE_BYTES);
	return next + padded_len;
}

/* This stays out of line, where it takes no registers from the steps for text.
 */
static __attribute__((noinline)) char *
put_binary_numeric(char *next, const char *bytes, size_t len,
				   const ColumnStep *step)
{
	len = quick_binary_numeric(bytes, len, step->numeric, next);
	return len > 0 ? next + len : NULL;
}

/*
 * Try to encode a field in line, at next.  Returns where the following value
 * goes, or NULL to leave the field to take_slow_step.
 */
INLINE char *
take_quick_step(GroupReader reader, const ColumnStep *step, const char *bytes,
				size_t len, char *next)
{
	int64_t int8;
	int32_t int4;
	int16_t int2;

	switch ((Quick) step->quick)
	{
		case QUICK_INT2:
			if (!quick_integer(bytes, len, &int8) ||
				(int2 = (int16_t) int8) != int8)
				return NULL;
			return put_aligned(next, &int2, sizeof(int2));
		case QUICK_INT4:
			if (!quick_integer(bytes, len, &int8) ||
				(int4 = (int32_t) int8) != int8)
				return NULL;
			return put_aligned(next, &int4, sizeof(int4));
		case QUICK_INT8:
			return quick_integer(bytes, len, &int8)
					   ? put_aligned(next, &int8, sizeof(int8))
					   : NULL;
		case QUICK_DATE:
			return len == 10 && quick_date(bytes, &int4)
					   ? put_aligned(next, &int4, sizeof(int4))
					   : NULL;
		case QUICK_NUMERIC:
			len = quick_numeric(reader, bytes, len, step->numeric, next);
			return len > 0 ? next + len : NULL;
		case QUICK_TEXT:
			return put_text(next, bytes, len);
		case QUICK_BPCHAR:
			return put_padded(next, bytes, len, step->padded_len);
		case QUICK_BINARY_WORD4:
			return len == 4
					   ? put_aligned(next, &(uint32_t){load_be32(bytes)}, 4)
					   : NULL;
		case QUICK_BINARY_WORD8:
			return len == 8
					   ? put_aligned(next, &(uint64_t){load_be64(bytes)}, 8)
					   : NULL;
		case QUICK_BINARY_DATE:
			int4 = (int32_t) load_be32(bytes);
			return len == 4 && int4 >= FIRST_DAY && int4 <= LAST_DAY
					   ? put_aligned(next, &int4, sizeof(int4))
					   : NULL;
		case QUICK_BINARY_NUMERIC:
			return put_binary_numeric(next, bytes, len, step);
		case QUICK_BINARY_BPCHAR:
			return quick_is_ascii(bytes, len)
					   ? put_padded(next, bytes, len, step->padded_len)
					   : NULL;
		case QUICK_BINARY_TEXT:
			return quick_is_ascii(bytes, len) ? put_text(next, bytes, len)
											  : NULL;
		default:
			return NULL;
	}
}

/*
 * Give the tuple's last value, a plain varlena at "start", a one-byte header.
 * It then needs no alignment, so it moves back over its padding to
 * "unaligned".  The server's fill_val() does the same.
 */
static void
shorten_last(Buffer *tuple, size_t unaligned, size_t start)
{
	size_t len = tuple->len - start - VARLENA_HEADER_BYTES;

	varlena_set_short_size(tuple->data + unaligned,
						   VARLENA_SHORT_HEADER_BYTES + len);
	memmove(tuple->data + unaligned + VARLENA_SHORT_HEADER_BYTES,
			tuple->data + start + VARLENA_HEADER_BYTES, len);
	tuple->len = unaligned + VARLENA_SHORT_HEADER_BYTES + len;
}

/*
 * Find the value of a field that no encoder has taken: the column's default, a
 * null, or the datum into which the server has converted the field.
 */
static RowResult
find_supplied(const RowBuilder *builder, int column, Field field, uint32_t row,
			  Value *value)
{
	const Supply *supply = &builder->supplies[column];

	if (field.len == FIELD_DEFAULT)
	{
		*value = supply->row_defaults != NULL ? supply->row_defaults[row]
											  : supply->constant_default;
		return value->len == VALUE_ERROR ? ROW_BAD_DEFAULT : ROW_BUILT;
	}
	*value = (Value){NULL, VALUE_NULL};
	if (field.len == FIELD_NULL && !builder->types[column].checks_nulls)
		return ROW_BUILT;
	if (supply->converted == NULL)
		return ROW_NEEDS_SERVER;
	*value = supply->converted[row];
	return value->len == VALUE_ERROR ? ROW_BAD_VALUE : ROW_BUILT;
}

/*
 * Add a column's value to the tuple, whatever its type and source.  The caller
 * must have brought builder->tuple.len up to date.  The buffer may move, and
 * is left with room for the quick steps of the remaining columns.
 */
static __attribute__((noinline)) RowResult
take_slow_step(RowBuilder *builder, int column, const char *data,
			   const Field *fields, uint32_t row)
{
	const Attribute *att = &builder->layout->atts[column];
	const Encoder *encoder = builder->encoders[column];
	int number = builder->field_of_column[column];
	Field field = number >= 0 ? fields[number] : (Field){0, FIELD_DEFAULT};
	Buffer *tuple = &builder->tuple;
	size_t unaligned = tuple->len;
	size_t start = ALIGN_UP(unaligned, att->align);

	memset(tuple->data + unaligned, 0, MAX_ALIGN);
	tuple->len = start;
	if (field.len < 0 || encoder == NULL ||
		!encoder_encode(encoder, data + field.offset, (size_t) field.len,
						tuple))
	{
		Value value;
		RowResult result = find_supplied(builder, column, field, row, &value);

		if (result != ROW_BUILT)
			return result;
		if (value.len == VALUE_NULL)
		{
			builder->has_null = true;
			builder->bits[column / 8] &= (uint8_t) ~(1 << column % 8);
			tuple->len = unaligned;
			return ROW_BUILT;
		}
		buffer_append(tuple, value.data, (size_t) value.len);
	}
	if (att->len < 0 && att->storage != 'p' &&
		varlena_can_shorten(tuple->len - start))
		shorten_last(tuple, unaligned, start);
	buffer_reserve(tuple, builder->quick_bytes);
	return tuple->len - DATA_OFFSET > MAX_VALUE_BYTES - DATA_OFFSET
			   ? ROW_TOO_LONG
			   : ROW_BUILT;
}

/* Reset the null bitmap to "no nulls", ready for the next row. */
static void
forget_nulls(RowBuilder *builder)
{
	memset(builder->bits, 0xFF, ((size_t) builder->layout->natts + 7) / 8);
	builder->has_null = false;
}

/*
 * Write a header with a null bitmap just before the data, and return it.  As
 * in the server's heap_fill_tuple(), the bitmap's spare bits are zero, and
 * only a varlena that is not null sets TUPLE_HAS_VARWIDTH.
 */
static __attribute__((noinline)) TupleHeader *
put_header_with_nulls(RowBuilder *builder)
{
	const Layout *layout = builder->layout;
	size_t hoff = tuple_header_size(layout->natts, true);
	TupleHeader *header =
		memset(builder->tuple.data + DATA_OFFSET - hoff, 0, hoff);

	header->infomask = TUPLE_HAS_NULL;
	header->hoff = (uint8_t) hoff;
	memcpy(header->bits, builder->bits, ((size_t) layout->natts + 7) / 8);
	if (layout->natts % 8 != 0)
		header->bits[layout->natts / 8] &=
			(uint8_t) ((1 << layout->natts % 8) - 1);

	for (int i = layout->natts - 1;
		 i >= 0 && header->infomask == TUPLE_HAS_NULL; i--)
		if (layout->atts[i].len < 0 && (header->bits[i / 8] >> i % 8 & 1))
			header->infomask |= TUPLE_HAS_VARWIDTH;
	forget_nulls(builder);
	return header;
}

/* Write the header of a row without nulls before its data, and return it. */
static inline TupleHeader *
put_header(RowBuilder *builder)
{
	const size_t hoff = tuple_header_size(0, false);
	TupleHeader *header =
		memset(builder->tuple.data + DATA_OFFSET - hoff, 0, hoff);

	header->infomask = builder->all_fixed ? 0 : TUPLE_HAS_VARWIDTH;
	header->hoff = (uint8_t) hoff;
	return header;
}

/*
 * Do the work of row_build.  This is inlined into each of the two functions
 * below, so that each gets its own reader of numerics with no indirect call.
 */
INLINE RowResult
build(GroupReader reader, RowBuilder *builder, const char *data,
	  const Field *fields, uint32_t row, Tuple *tuple, int *column)
{
	const ColumnStep *steps = builder->steps;
	const ColumnStep *end = steps + builder->layout->natts;
	char *next = builder->tuple.data + DATA_OFFSET;
	TupleHeader *header;

	for (const ColumnStep *step = steps; step < end; step++)
	{
		Field field = fields[step->field];
		char *after = NULL;

		/* As unsigned, the lengths of nulls and defaults are too long. */
		if ((uint32_t) field.len < step->max_len)
			after = take_quick_step(reader, step, data + field.offset,
									(size_t) field.len, next);
		if (after == NULL)
		{
			RowResult result;

			*column = (int) (step - steps);
			builder->tuple.len = (size_t) (next - builder->tuple.data);
			result = take_slow_step(builder, *column, data, fields, row);
			if (result != ROW_BUILT)
			{
				forget_nulls(builder);
				return result;
			}
			after = builder->tuple.data + builder->tuple.len;
		}
		next = after;
	}
	memset(next, 0, MAX_ALIGN);

	header = builder->has_null ? put_header_with_nulls(builder)
							   : put_header(builder);
	header->natts = (uint16_t) builder->layout->natts;
	*tuple = (Tuple){(const char *) header, (size_t) (next - (char *) header)};
	return ROW_BUILT;
}

#if defined(__x86_64__)

/* Build a row with code that is compiled for processors with AVX2. */
AVX2 static RowResult
build_avx2(RowBuilder *builder, const char *data, const Field *fields,
		   uint32_t row, Tuple *tuple, int *column)
{
	return build(read_groups_avx2, builder, data, fields, row, tuple, column);
}
#endif

/* Build a row with code that runs on any processor. */
static __attribute__((noinline)) RowResult
build_portably(RowBuilder *builder, const char *data, const Field *fields,
			   uint32_t row, Tuple *tuple, int *column)
{
	return build(read_groups, builder, data, fields, row, tuple, column);
}

RowResult
row_build(RowBuilder *builder, const char *data, const Field *fields,
		  uint32_t row, Tuple *tuple, int *column)
{
#if defined(__x86_64__)
	if (builder->avx2)
		return build_avx2(builder, data, fields, row, tuple, column);
#endif
	return build_portably(builder, data, fields, row, tuple, column);
}
