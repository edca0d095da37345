/*
 * spell.c
 *	  Write Parquet's values as text, or as JSON.
 */
#include "input/format/parquet/spell.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

#include "base/ascii.h"

Loss
purpose_fit_moment(Purpose purpose, Moment *moment)
{
	if (purpose.drops_nanos)
		moment->nanos -= moment->nanos % NANOS_PER_MICRO;
	if (purpose.type == TYPE_DATE && moment->nanos != 0)
		return LOSS_TIME;
	return purpose.type >= TYPE_TIME && purpose.type <= TYPE_INTERVAL &&
				   moment->nanos % NANOS_PER_MICRO != 0
			   ? LOSS_NANOS
			   : LOSS_NONE;
}

static bool
is_integer(ValueType type)
{
	return type >= TYPE_INT2 && type <= TYPE_INT8;
}

/* Append an integer, of which the last "scale" digits are decimals. */
static void
write_exact(Int128 value, int scale, Purpose purpose, Buffer *out)
{
	char text[48];
	char *first = text + sizeof(text);
	Uint128 rest = value < 0 ? -(Uint128) value : (Uint128) value;

	for (; is_integer(purpose.type) && scale > 0 && rest % 10 == 0; scale--)
		rest /= 10;
	for (int n = 0; rest > 0 || n <= scale; n++)
	{
		Uint128 tens = rest >> 64 == 0 ? (uint64_t) rest / 10 : rest / 10;

		if (n == scale && n > 0)
			*--first = '.';
		*--first = (char) ('0' + (int) (rest - tens * 10));
		rest = tens;
	}
	if (value < 0)
		*--first = '-';
	buffer_append(out, first, (size_t) (text + sizeof(text) - first));
}

/* Append a float, with the fewest digits that give it back. */
static void
write_float(double value, bool is_single, Purpose purpose, Buffer *out)
{
	char text[32];

	if (!isfinite(value))
	{
		buffer_printf(out, "%s",
					  isnan(value) ? "NaN"
					  : value > 0  ? "Infinity"
								   : "-Infinity");
		return;
	}
	if (is_integer(purpose.type) && value == floor(value))
	{
		buffer_printf(out, "%.0f", value);
		return;
	}

	/* Read as a double, a single's few digits would be another number. */
	is_single &= purpose.type != TYPE_FLOAT8;
	for (int ndigits = is_single ? FLT_DIG : DBL_DIG;; ndigits++)
	{
		snprintf(text, sizeof(text), "%.*g", ndigits, value);
		if ((is_single ? strtof(text, NULL) : strtod(text, NULL)) == value)
			break;
	}
	buffer_printf(out, "%s", text);
}

static void
write_bytea(View bytes, Buffer *out)
{
	buffer_append(out, "\\x", 2);
	buffer_append_hex(out, bytes.data, bytes.len);
}

static void
write_uuid(Uint128 bits, Buffer *out)
{
	for (int i = 0; i < 16; i++)
	{
		char byte = (char) (bits >> (120 - 8 * i));

		if (i >= 4 && i <= 10 && i % 2 == 0)
			buffer_append_byte(out, '-');
		buffer_append_hex(out, &byte, 1);
	}
}

/* Append an interval in ISO 8601, which every IntervalStyle reads alike. */
static void
write_interval(const DuckInterval *interval, Purpose purpose, Buffer *out)
{
	buffer_printf(out, "P%dM%dDT", interval->months, interval->days);
	write_exact(interval->micros, 6, purpose, out);
	buffer_append_byte(out, 'S');
}

static Loss
write_moment(const Values *values, uint64_t row, Purpose purpose, int style,
			 Buffer *out)
{
	Moment moment;
	int infinity = values_get_moment(values, row, &moment);
	Loss loss = purpose_fit_moment(purpose, &moment);
	char *room = buffer_reserve(out, MOMENT_MAX_BYTES);

	if (infinity != 0)
		buffer_printf(out, "%sinfinity", infinity < 0 ? "-" : "");
	else
		out->len += moment_write(moment, values->shape->parts | style, room);
	return infinity != 0 ? LOSS_NONE : loss;
}

Loss
spell_text(const Values *values, uint64_t row, Purpose purpose, Buffer *out)
{
	const Shape *shape = values->shape;

	switch (shape->family)
	{
		case FAMILY_BOOL:
			buffer_printf(out, "%s",
						  values_get_integer(values, row) ? "true" : "false");
			break;
		case FAMILY_EXACT:
			write_exact(values_get_integer(values, row), shape->scale, purpose,
						out);
			break;
		case FAMILY_FLOAT:
			write_float(values_get_float(values, row),
						shape->type == DUCK_FLOAT, purpose, out);
			break;
		case FAMILY_STRING:
		case FAMILY_BLOB:
			/* Some writers do not mark their strings as such. */
			if (shape->family == FAMILY_BLOB && purpose.type == TYPE_BYTEA)
				write_bytea(values_get_bytes(values, row), out);
			else
				buffer_append(out, values_get_bytes(values, row).data,
							  values_get_bytes(values, row).len);
			break;
		case FAMILY_UUID:
			write_uuid(values_get_uuid(values, row), out);
			break;
		case FAMILY_INTERVAL:
			write_interval((const DuckInterval *) values->data + row, purpose,
						   out);
			break;
		case FAMILY_MOMENT:
			return write_moment(values, row, purpose, 0, out);
		default:
			return spell_json(values, row, purpose, out);
	}
	return LOSS_NONE;
}

void
spell_json_string(View text, Buffer *out)
{
	buffer_append_byte(out, '"');
	for (size_t i = 0; i < text.len; i++)
		if ((uint8_t) text.data[i] < ' ')
			buffer_printf(out, "\\u%04x", text.data[i]);
		else
		{
			if (text.data[i] == '"' || text.data[i] == '\\')
				buffer_append_byte(out, '\\');
			buffer_append_byte(out, text.data[i]);
		}
	buffer_append_byte(out, '"');
}

/* Append a value's text as a JSON string. */
static Loss
write_as_string(const Values *values, uint64_t row, Purpose purpose,
				Buffer *out)
{
	Buffer text = {0};
	Loss loss = LOSS_NONE;

	if (values->shape->family == FAMILY_STRING)
	{
		spell_json_string(values_get_bytes(values, row), out);
		return LOSS_NONE;
	}
	if (values->shape->family == FAMILY_MOMENT)
		loss = write_moment(values, row, purpose, MOMENT_JSON, &text);
	else if (values->shape->family == FAMILY_BLOB && purpose.type != TYPE_TEXT)
		write_bytea(values_get_bytes(values, row), &text);
	else
		loss = spell_text(values, row, purpose, &text);
	spell_json_string((View){text.data, text.len}, out);
	buffer_free(&text);
	return loss;
}

/* Append a struct or a map as an object, or a list as an array. */
static Loss
write_nested(const Values *values, uint64_t row, Purpose purpose, Buffer *out)
{
	const Shape *shape = values->shape;
	DuckList list = shape->type == DUCK_STRUCT
						? (DuckList){0, (uint64_t) shape->nchildren}
						: ((const DuckList *) values->data)[row];
	Loss loss = LOSS_NONE;

	buffer_append_byte(out, shape->type == DUCK_LIST ? '[' : '{');
	for (uint64_t i = list.first; i < list.first + list.count; i++)
	{
		const Values *item = values->children;
		Loss item_loss;

		if (i > list.first)
			buffer_append_byte(out, ',');
		if (shape->type == DUCK_STRUCT)
		{
			item += i;
			spell_json_string(
				(View){item->shape->name, strlen(item->shape->name)}, out);
		}
		else if (shape->type == DUCK_MAP)
		{
			(void) write_as_string(item->children, i, purpose, out);
			item = item->children + 1;
		}
		if (shape->type != DUCK_LIST)
			buffer_append_byte(out, ':');
		item_loss = spell_json(item, shape->type == DUCK_STRUCT ? row : i,
							   purpose, out);
		loss = loss != LOSS_NONE ? loss : item_loss;
	}
	buffer_append_byte(out, shape->type == DUCK_LIST ? ']' : '}');
	return loss;
}

/* Append text on one line, if it is JSON. */
static bool
embed_json(View text, Buffer *out)
{
	char *copy = memcpy(buffer_reserve(out, text.len), text.data, text.len);
	JsonCursor cursor = json_cursor((View){copy, text.len});
	JsonValue value;

	if (!json_read_value(&cursor, &value) || !json_check_end(&cursor))
		return false;
	for (size_t i = 0; i < text.len; i++)
		copy[i] = is_line_end(copy[i]) ? ' ' : copy[i];
	out->len += text.len;
	return true;
}

bool
spell_embedded(const Values *values, uint64_t row, Buffer *out)
{
	return values->shape->family == FAMILY_STRING &&
		   !values_is_null(values, row) &&
		   embed_json(values_get_bytes(values, row), out);
}

Loss
spell_json(const Values *values, uint64_t row, Purpose purpose, Buffer *out)
{
	Family family = values->shape->family;

	if (values_is_null(values, row))
		buffer_printf(out, "null");
	else if (family == FAMILY_NESTED)
		return write_nested(values, row, purpose, out);
	else if (family == FAMILY_BOOL || family == FAMILY_EXACT ||
			 (family == FAMILY_FLOAT &&
			  isfinite(values_get_float(values, row))))
		return spell_text(values, row, purpose, out);
	else if (!values->shape->is_json || !spell_embedded(values, row, out))
		return write_as_string(values, row, purpose, out);
	return LOSS_NONE;
}

Loss
spell_for_json(const Values *values, uint64_t row, Purpose purpose, Buffer *out)
{
	return values->shape->family == FAMILY_STRING
			   ? spell_text(values, row, purpose, out)
			   : spell_json(values, row, purpose, out);
}
