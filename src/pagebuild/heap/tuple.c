/*
 * tuple.c
 *	  Take heap tuples apart and put them together.
 *
 * Pure, so any thread may call it.  The tuples are the client's own, and are
 * trusted to have exactly the attributes of their layout.
 */
#include "pagebuild/heap/tuple.h"

#include "pagebuild/heap/varlena.h"

/* What becomes of a one-byte header in a column with STORAGE PLAIN. */
typedef enum PlainHeaders
{
	PLAIN_KEEP,
	PLAIN_WIDEN
} PlainHeaders;

/* Is the column null?  A tuple without nulls has no bitmap to look in. */
static inline bool
column_is_null(const TupleHeader *header, int column)
{
	return (header->infomask & TUPLE_HAS_NULL) != 0 &&
		   (header->bits[column / 8] & (1 << (column % 8))) == 0;
}

/*
 * Return the column's value, which is at *offset or after padding there, and
 * move *offset past it.  Columns must therefore be read in order.
 */
static inline Value
read_value(const Layout *layout, Tuple tuple, int column, size_t *offset)
{
	const Attribute *att = &layout->atts[column];
	size_t start = *offset;
	size_t len;

	if (column_is_null((const TupleHeader *) tuple.data, column))
		return (Value){NULL, VALUE_NULL};

	/*
	 * A varlena with a one-byte header is not aligned.  Such a header is never
	 * zero, so it cannot be mistaken for padding.
	 */
	if (att->len > 0 || !varlena_is_short(tuple.data + start))
		start = ALIGN_UP(start, att->align);
	len = att->len > 0 ? (size_t) att->len
					   : varlena_stored_size(tuple.data + start);
	*offset = start + len;
	return (Value){tuple.data + start, (int32_t) len};
}

Value
tuple_get_value(const Layout *layout, Tuple tuple, int column)
{
	size_t offset = ((const TupleHeader *) tuple.data)->hoff;

	for (int i = 0; i < column; i++)
		(void) read_value(layout, tuple, i, &offset);
	return read_value(layout, tuple, column, &offset);
}

void
tuple_deform(const Layout *layout, Tuple tuple, Value *values)
{
	size_t offset = ((const TupleHeader *) tuple.data)->hoff;

	for (int i = 0; i < layout->natts; i++)
		values[i] = read_value(layout, tuple, i, &offset);
}

int
tuple_find_forbidden_null(const Layout *layout, Tuple tuple)
{
	const TupleHeader *header = (const TupleHeader *) tuple.data;

	if ((header->infomask & TUPLE_HAS_NULL) == 0)
		return -1;
	for (int i = 0; i < layout->natts; i++)
	{
		if (layout->atts[i].not_null && column_is_null(header, i))
			return i;
	}
	return -1;
}

/* Where a value goes in a new tuple, and how long it is there. */
typedef struct Placement
{
	size_t start;
	size_t len; /* differs from the Value's if its header changes form */
} Placement;

/*
 * Decide where a value goes in a tuple that is filled up to offset, and which
 * form of header it gets.  This must agree with the server's fill_val().
 */
static inline Placement
place_value(const Attribute *att, Value value, size_t offset,
			PlainHeaders plain)
{
	const size_t saving = VARLENA_HEADER_BYTES - VARLENA_SHORT_HEADER_BYTES;
	size_t len = (size_t) value.len;

	if (att->len > 0)
		return (Placement){ALIGN_UP(offset, att->align), len};

	if (varlena_is_short(value.data))
	{
		if (att->storage != 'p' || plain == PLAIN_KEEP)
			return (Placement){offset, len};
		len += saving;
	}
	else if (att->storage != 'p' && varlena_can_shorten(len) &&
			 !varlena_is_compressed(value.data))
		return (Placement){offset, len - saving};

	return (Placement){ALIGN_UP(offset, att->align), len};
}

/* Count the bytes that the values take in a tuple, and note any null. */
static size_t
measure_values(const Layout *layout, const Value *values, PlainHeaders plain,
			   bool *has_null)
{
	size_t offset = 0;

	*has_null = false;
	for (int i = 0; i < layout->natts; i++)
	{
		Placement place;

		if (values[i].len == VALUE_NULL)
		{
			*has_null = true;
			continue;
		}
		place = place_value(&layout->atts[i], values[i], offset, plain);
		offset = place.start + place.len;
	}
	return offset;
}

size_t
tuple_data_size(const Layout *layout, const Value *values)
{
	bool has_null;

	return measure_values(layout, values, PLAIN_KEEP, &has_null);
}

/* Copy a value so that it takes len bytes, changing its header if need be. */
static inline void
write_value(char *to, size_t len, Value value)
{
	size_t skip = 0;

	if (len != (size_t) value.len)
	{
		if (len < (size_t) value.len)
			varlena_set_short_size(to, len);
		else
			varlena_set_size(to, len);
		to += varlena_header_size(to);
		skip = varlena_header_size(value.data);
	}
	memcpy(to, value.data + skip, (size_t) value.len - skip);
}

/*
 * Write the values after a header whose bitmap is still zero, and set the bits
 * and flags that describe them, as the server's heap_fill_tuple() does.  Up to
 * MAX_ALIGN bytes past the tuple's end are zeroed too.
 */
static void
write_values(const Layout *layout, const Value *values, PlainHeaders plain,
			 TupleHeader *header)
{
	char *data = (char *) header;
	size_t offset = header->hoff;

	for (int i = 0; i < layout->natts; i++)
	{
		Placement place;

		if (values[i].len == VALUE_NULL)
			continue;
		if ((header->infomask & TUPLE_HAS_NULL) != 0)
			header->bits[i / 8] |= (uint8_t) (1 << (i % 8));
		if (layout->atts[i].len < 0)
			header->infomask |= varlena_is_external(values[i].data)
									? TUPLE_HAS_VARWIDTH | TUPLE_HAS_EXTERNAL
									: TUPLE_HAS_VARWIDTH;

		place = place_value(&layout->atts[i], values[i], offset, plain);
		memset(data + offset, 0, MAX_ALIGN);
		write_value(data + place.start, place.len, values[i]);
		offset = place.start + place.len;
	}
	memset(data + offset, 0, MAX_ALIGN);
}

/* Measure the values, and then build their tuple in place of out's bytes. */
static Tuple
form_tuple(const Layout *layout, const Value *values, PlainHeaders plain,
		   Buffer *out)
{
	bool has_null;
	size_t data_bytes = measure_values(layout, values, plain, &has_null);
	size_t hoff = tuple_header_size(layout->natts, has_null);
	TupleHeader *header;

	out->len = 0;
	header = (TupleHeader *) buffer_reserve(out, hoff + data_bytes);
	out->len = hoff + data_bytes;

	memset(header, 0, hoff);
	header->natts = (uint16_t) layout->natts;
	header->infomask = has_null ? TUPLE_HAS_NULL : 0;
	header->hoff = (uint8_t) hoff;
	write_values(layout, values, plain, header);
	return (Tuple){out->data, out->len};
}

Tuple
tuple_form(const Layout *layout, const Value *values, Buffer *out)
{
	return form_tuple(layout, values, PLAIN_KEEP, out);
}

Tuple
tuple_rearrange(const Layout *from, const Layout *to, const int *from_column,
				Tuple tuple, Buffer *out)
{
	Value before[TUPLE_MAX_ATTS];
	Value after[TUPLE_MAX_ATTS];

	tuple_deform(from, tuple, before);
	for (int i = 0; i < to->natts; i++)
		after[i] = from_column[i] < 0 ? (Value){NULL, VALUE_NULL}
									  : before[from_column[i]];

	/* COPY forms such a tuple from datums that never had one-byte headers. */
	return form_tuple(to, after, PLAIN_WIDEN, out);
}
