/*
 * typed.c
 *	  Write Parquet's values in the binary form of their columns' types.
 *
 * The forms are those that the server's numeric_recv(), timestamp_recv() and so
 * on read.  Each must give the value that spell_text's text would.
 */
#include "input/format/parquet/typed.h"

#include <endian.h>

#define NUMERIC_BASE 10000
#define NUMERIC_NEGATIVE 0x4000

/* As many digits of that base as 128 bits and any padding need. */
#define MAX_NUMERIC_DIGITS 12

/* The server counts from the year 2000. */
#define DAYS_BEFORE_2000 10957

/* Append the low bytes of a word, the most significant first. */
static inline void
append_word(Buffer *out, uint64_t word, size_t width)
{
	word = htobe64(word << (64 - 8 * width));
	memcpy(buffer_reserve(out, sizeof(word)), &word, sizeof(word));
	out->len += width;
}

/* Append an integer of this width, if it has room for the value. */
static inline Loss
append_integer(Buffer *out, Int128 value, size_t width)
{
	Int128 limit = (Int128) 1 << (8 * width - 1);

	append_word(out, (uint64_t) value, width);
	return value >= -limit && value < limit ? LOSS_NONE : LOSS_RANGE;
}

static Loss
write_integer(const Values *values, uint64_t row, Purpose purpose, Buffer *out)
{
	return append_integer(out, values_get_integer(values, row),
						  (size_t) 1 << (purpose.type - TYPE_BOOL));
}

/* Divide a number, and return the remainder.  Most need only 64 bits. */
static inline uint16_t
take_remainder(Uint128 *number, unsigned divisor)
{
	Uint128 before = *number;

	*number =
		before >> 64 == 0 ? (uint64_t) before / divisor : before / divisor;
	return (uint16_t) (before - *number * divisor);
}

/*
 * A numeric is its count of digits, weight, sign and scale, and then the
 * digits.
 */
static Loss
write_numeric(const Values *values, uint64_t row, Purpose purpose, Buffer *out)
{
	Int128 value = values_get_integer(values, row);
	Uint128 rest = value < 0 ? -(Uint128) value : (Uint128) value;
	int scale = values->shape->scale;
	uint16_t digits[2 * MAX_NUMERIC_DIGITS] = {0};
	uint16_t *first = digits + MAX_NUMERIC_DIGITS;
	uint64_t words;
	int count;

	/* The digits are in step with the point, so the last may be padded. */
	(void) purpose;
	if (scale % 4 == 1)
		*--first = htobe16(1000 * take_remainder(&rest, 10));
	else if (scale % 4 == 2)
		*--first = htobe16(100 * take_remainder(&rest, 100));
	else if (scale % 4 == 3)
		*--first = htobe16(10 * take_remainder(&rest, 1000));
	while (rest > 0)
		*--first = htobe16(take_remainder(&rest, NUMERIC_BASE));
	count = (int) (digits + MAX_NUMERIC_DIGITS - first);

	words = (uint64_t) count << 48 |
			(uint64_t) (uint16_t) (count - 1 - (scale + 3) / 4) << 32 |
			(value < 0 ? NUMERIC_NEGATIVE << 16 : 0) | (uint64_t) scale;
	append_word(out, words, 8);
	memcpy(buffer_reserve(out, sizeof(digits) / 2), first, sizeof(digits) / 2);
	out->len += 2 * (size_t) count;
	return LOSS_NONE;
}

static Loss
write_float(const Values *values, uint64_t row, Purpose purpose, Buffer *out)
{
	double value = values_get_float(values, row);
	uint64_t bits;

	memcpy(&bits, &value, sizeof(bits));
	if (purpose.type == TYPE_FLOAT4)
		append_word(out, ((const uint32_t *) values->data)[row], 4);
	else
		append_word(out, bits, 8);
	return LOSS_NONE;
}

static Loss
write_bytes(const Values *values, uint64_t row, Purpose purpose, Buffer *out)
{
	View bytes = values_get_bytes(values, row);

	(void) purpose;
	/* A short string lies in its vector, where a fixed length may be read. */
	if (bytes.len > DUCK_SHORT_STRING_BYTES)
		memcpy(buffer_reserve(out, bytes.len), bytes.data, bytes.len);
	else
		memcpy(buffer_reserve(out, DUCK_SHORT_STRING_BYTES), bytes.data,
			   DUCK_SHORT_STRING_BYTES);
	out->len += bytes.len;
	return LOSS_NONE;
}

static Loss
write_uuid(const Values *values, uint64_t row, Purpose purpose, Buffer *out)
{
	Uint128 bits = values_get_uuid(values, row);

	(void) purpose;
	append_word(out, (uint64_t) (bits >> 64), 8);
	append_word(out, (uint64_t) bits, 8);
	return LOSS_NONE;
}

static Loss
write_date(const Values *values, uint64_t row, Purpose purpose, Buffer *out)
{
	int32_t days = ((const int32_t *) values->data)[row];

	(void) purpose;
	if (days == INT32_MAX || days == -INT32_MAX)
		return append_integer(out, days > 0 ? INT32_MAX : INT32_MIN, 4);
	append_word(out, (uint64_t) days - DAYS_BEFORE_2000, 4);
	return days > INT32_MIN + DAYS_BEFORE_2000 ? LOSS_NONE : LOSS_RANGE;
}

/* The server's infinities are the ends of the range, so no value may be one. */
static Loss
write_moment(const Values *values, uint64_t row, Purpose purpose, Buffer *out)
{
	Moment moment;
	int infinity = values_get_moment(values, row, &moment);
	Loss loss = purpose_fit_moment(purpose, &moment);
	Int128 days =
		purpose.type == TYPE_TIME ? 0 : moment.days - DAYS_BEFORE_2000;
	Int128 micros =
		days * DAY_SECONDS * MICROS_PER_SECOND + moment.nanos / NANOS_PER_MICRO;

	if (infinity != 0)
		return append_integer(out, infinity > 0 ? INT64_MAX : INT64_MIN, 8);
	append_word(out, (uint64_t) micros, 8);
	return micros > INT64_MIN && micros < INT64_MAX ? loss : LOSS_RANGE;
}

static Loss
write_interval(const Values *values, uint64_t row, Purpose purpose, Buffer *out)
{
	const DuckInterval *interval = (const DuckInterval *) values->data + row;

	(void) purpose;
	append_word(out, (uint64_t) interval->micros, 8);
	append_word(out, (uint64_t) interval->days, 4);
	append_word(out, (uint64_t) interval->months, 4);
	return LOSS_NONE;
}

/* jsonb's binary form is its text, after a version number. */
static Loss
write_jsonb(const Values *values, uint64_t row, Purpose purpose, Buffer *out)
{
	buffer_append_byte(out, 1);
	return spell_for_json(values, row, purpose, out);
}

TypedWriter
typed_find_writer(const Shape *shape, ValueType type)
{
	bool is_exact = shape->family == FAMILY_EXACT;

	if (shape->family == FAMILY_NULL)
		return write_bytes;
	switch (type)
	{
		case TYPE_BOOL:
			return shape->family == FAMILY_BOOL ? write_integer : NULL;
		case TYPE_INT2:
		case TYPE_INT4:
		case TYPE_INT8:
			return is_exact && shape->scale == 0 ? write_integer : NULL;
		case TYPE_NUMERIC:
			return is_exact ? write_numeric : NULL;
		case TYPE_FLOAT4:
			return shape->type == DUCK_FLOAT ? write_float : NULL;
		case TYPE_FLOAT8:
			return shape->family == FAMILY_FLOAT ? write_float : NULL;
		case TYPE_DATE:
			return shape->type == DUCK_DATE ? write_date : NULL;
		case TYPE_TIME:
		case TYPE_TIMESTAMP:
		case TYPE_TIMESTAMPTZ:
			return shape->family == FAMILY_MOMENT &&
						   (shape_list_types(shape) & TYPE_BIT(type))
					   ? write_moment
					   : NULL;
		case TYPE_INTERVAL:
			return shape->family == FAMILY_INTERVAL ? write_interval : NULL;
		case TYPE_UUID:
			return shape->family == FAMILY_UUID ? write_uuid : NULL;
		case TYPE_BYTEA:
			return shape->family == FAMILY_BLOB ? write_bytes : NULL;
		case TYPE_JSONB:
			return write_jsonb;
		case TYPE_JSON:
			return spell_for_json;
		case TYPE_TEXT:
		case TYPE_ENUM:
			return shape->family == FAMILY_STRING ? write_bytes : spell_text;
		default:
			return NULL;
	}
}
