/*
 * array.c
 *	  The encoder for one-dimensional arrays, written as the server writes them.
 *
 * The datum must agree with the server's array_in().  Other spellings, such as
 * explicit bounds, nested braces or space around elements, are declined.
 */
#include <strings.h>

#include "base/field.h"
#include "pagebuild/types/encoder.h"
#include "pagebuild/types/native.h"

/* Well within the server's limit on an array's elements. */
#define MAX_ARRAY_TEXT_BYTES ((size_t) 64 * 1024 * 1024)

/* What follows the varlena header.  An empty array ends after element_type. */
typedef struct ArrayHeader
{
	int32_t ndim;
	int32_t data_offset; /* 0 unless a null bitmap follows */
	uint32_t element_type;
	int32_t count;
	int32_t lower_bound;
} ArrayHeader;

/* One element's text, without its quotes but still with its backslashes. */
typedef struct Element
{
	const char *bytes;
	size_t len;
	bool is_null;
	bool has_escapes;
} Element;

/* May this byte be part of an element that has no quotes? */
static inline bool
is_plain(char c)
{
	return (uint8_t) c > ' ' && c != ',' && c != '"' && c != '\\' && c != '{' &&
		   c != '}';
}

/*
 * Read the element at next; end is at the array's closing brace.  Returns the
 * comma or brace after the element, or NULL to decline the array.
 */
static const char *
read_element(const char *next, const char *end, Element *element)
{
	bool quoted = *next == '"';

	*element = (Element){.bytes = next += quoted};
	while (next < end && (quoted ? *next != '"' : is_plain(*next)))
	{
		element->has_escapes |= *next == '\\';
		next += *next == '\\' ? 2 : 1;
	}
	element->len = (size_t) (next - element->bytes);
	element->is_null = !quoted && element->len == 4 &&
					   strncasecmp(element->bytes, "NULL", 4) == 0;

	next += quoted;
	if (next > end || (next < end && *next != ',') ||
		(!quoted && element->len == 0))
		return NULL;
	return next;
}

/*
 * Append one element's datum.  An element with backslashes is first copied
 * without them, into a buffer with the FIELD_SLACK that encoders need.
 */
static bool
encode_element(const Encoder *encoder, Element element, Buffer *out)
{
	Buffer copy = {0};
	char *unescaped;
	size_t len = 0;
	bool ok;

	if (!element.has_escapes)
		return encoder_encode(encoder, element.bytes, element.len, out);

	unescaped = buffer_reserve(&copy, FIELD_SLACK + element.len) + FIELD_SLACK;
	for (size_t i = 0; i < element.len; i++)
		unescaped[len++] = element.bytes[i += element.bytes[i] == '\\'];
	ok = encoder_encode(encoder, unescaped, len, out);
	buffer_free(&copy);
	return ok;
}

/* Append len zero bytes, as padding or as a null bitmap yet to be filled. */
static void
append_zeros(Buffer *out, size_t len)
{
	memset(buffer_reserve(out, len), 0, len);
	out->len += len;
}

/*
 * Count the elements into the header, and leave room for a null bitmap if any
 * is null.  This takes a pass of its own because the bitmap comes before the
 * data.  Returns false if an element is not spelt as we expect.
 */
static bool
measure(const char *next, const char *end, ArrayHeader *header)
{
	bool has_null = false;

	for (; next <= end; next++, header->count++)
	{
		Element element;

		if ((next = read_element(next, end, &element)) == NULL)
			return false;
		has_null |= element.is_null;
	}
	if (has_null)
		header->data_offset =
			(int32_t) ALIGN_UP(VARLENA_HEADER_BYTES + sizeof(*header) +
								   ((size_t) header->count + 7) / 8,
							   MAX_ALIGN);
	return true;
}

bool
encode_array(const Encoder *encoder, const char *bytes, size_t len, Buffer *out)
{
	const char *end = bytes + len - 1;
	const char *next = bytes + 1;
	size_t start = out->len;
	size_t bitmap = start + VARLENA_HEADER_BYTES + sizeof(ArrayHeader);
	ArrayHeader header = {.ndim = len > 2,
						  .element_type = encoder->type->element->oid,
						  .lower_bound = 1};
	size_t header_bytes =
		len > 2 ? sizeof(header) : offsetof(ArrayHeader, count);

	if (len < 2 || len > MAX_ARRAY_TEXT_BYTES || bytes[0] != '{' ||
		*end != '}' || (len > 2 && !measure(next, end, &header)))
		return false;
	memcpy(varlena_append(out, header_bytes), &header, header_bytes);
	if (header.data_offset > 0)
		append_zeros(out, start + (size_t) header.data_offset - out->len);

	for (int32_t i = 0; i < header.count; i++)
	{
		Element element;

		next = read_element(next, end, &element) + 1;
		if (element.is_null && encoder->context->array_nulls_off)
			return false;
		if (element.is_null)
			continue;
		if (header.data_offset > 0)
			((uint8_t *) out->data)[bitmap + i / 8] |= 1 << i % 8;
		if (!encode_element(encoder->element, element, out) ||
			out->len - start > MAX_VALUE_BYTES)
			return false;
		append_zeros(out, -(out->len - start) %
							  encoder->type->element_storage.align);
	}
	varlena_set_size(out->data + start, out->len - start);
	return true;
}
