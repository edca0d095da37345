/*
 * jsonb.c
 *	  Encoders for json and jsonb.
 *
 * A jsonb container is a header word, an entry word for each child, and then
 * the children's data.  An object's children are its keys, shortest first, and
 * then their values.  Containers and numbers are aligned to four bytes.
 *
 * A jsonb datum must agree with the server's jsonb_in(), whose bytes come from
 * convertToJsonb().  A json datum is the text itself, once checked, as in
 * json_in().  The binary forms are those of jsonb_recv() and json_recv().
 */
#include "base/cpu.h"
#include "pagebuild/types/json.h"
#include "pagebuild/types/native.h"

#define HEADER_SCALAR 0x10000000U /* an array in place of its element */
#define HEADER_OBJECT 0x20000000U
#define HEADER_ARRAY 0x40000000U

/* An entry holds a kind and a length; every so many, an end offset instead. */
#define ENTRY_KIND_SHIFT 28
#define ENTRY_HAS_OFFSET 0x80000000U
#define OFFSET_STRIDE 32

#define JSONB_BINARY_VERSION 1

/* No node takes more than this beyond its text: entry, padding and headers. */
#define NODE_OVERHEAD_BYTES 24

/*
 * The state of writing one datum.  The buffer has room for all of it, so it
 * does not move.  Each function that writes takes the place to start at, and
 * returns the place after what it wrote, or NULL to decline.
 */
typedef struct JsonbOutput
{
	JsonNode *nodes;
	Buffer *out;
	char *datum;
	uint32_t nspare; /* the nodes' spare members are a stack of sorted keys */
} JsonbOutput;

/* The container being written. */
typedef struct Children
{
	char *entries;
	char *data;
	uint32_t count;
} Children;

static char *write_container(JsonbOutput *output, uint32_t number, char *next);

/* Pad with zeros to a multiple of four bytes from the datum's start. */
INLINE char *
align(const JsonbOutput *output, char *next)
{
	memset(next, 0, sizeof(uint32_t));
	return next + (size_t) (output->datum - next) % sizeof(uint32_t);
}

/* Write a container's header word, and leave room for its entries. */
INLINE Children
start_container(const JsonbOutput *output, uint32_t header, uint32_t nchildren,
				char *next)
{
	char *entries = align(output, next) + sizeof(header);

	memcpy(entries - sizeof(header), &header, sizeof(header));
	return (Children){entries, entries + nchildren * sizeof(uint32_t), 0};
}

/* Write a JSON number as an aligned numeric datum, header included. */
static char *
write_number(const JsonbOutput *output, const JsonNode *node, char *next)
{
	Buffer *out = output->out;

	out->len = (size_t) (align(output, next) - out->data);
	return numeric_from_text(node->bytes, node->len, -1, out)
			   ? out->data + out->len
			   : NULL;
}

/*
 * Write the data of node "number" as a container's next child, and fill in its
 * entry.  Any padding before the data counts as part of the child.
 */
INLINE char *
write_child(JsonbOutput *output, Children *children, uint32_t number,
			char *start)
{
	const JsonNode *node = &output->nodes[number];
	JsonKind kind = node->kind < JSON_ARRAY ? node->kind : JSON_ARRAY;
	uint32_t entry = (uint32_t) kind << ENTRY_KIND_SHIFT;
	char *next = start;

	if (kind == JSON_STRING)
		next = memory_copy_run(start, node->bytes, node->len);
	else if (kind == JSON_NUMBER)
		next = write_number(output, node, start);
	else if (kind == JSON_ARRAY)
		next = write_container(output, number, start);
	if (next == NULL)
		return NULL;

	if (children->count % OFFSET_STRIDE == 0)
		entry |= ENTRY_HAS_OFFSET | (uint32_t) (next - children->data);
	else
		entry |= (uint32_t) (next - start);
	memcpy(children->entries + sizeof(entry) * children->count++, &entry,
		   sizeof(entry));
	return next;
}

/*
 * Order two keys by length and then by bytes, as the server's
 * lengthCompareJsonbStringValue() does.
 */
static inline int
compare_keys(const JsonNode *a, const JsonNode *b)
{
	if (a->len != b->len)
		return a->len < b->len ? -1 : 1;
	if (a->len > 0 && a->bytes[0] != b->bytes[0])
		return (uint8_t) a->bytes[0] - (uint8_t) b->bytes[0];
	return memcmp(a->bytes, b->bytes, a->len);
}

/*
 * Sort an object's keys, whose node numbers are in the spare members of
 * "keys", by Shell's method.  Returns false if a key repeats, which leaves the
 * document to the server.
 */
static bool
sort_keys(const JsonNode *nodes, JsonNode *keys, uint32_t count)
{
	uint32_t gap = 1;

	while (gap < count / 9)
		gap = 3 * gap + 1;
	for (; gap > 0; gap /= 3)
		for (uint32_t i = gap; i < count; i++)
		{
			uint32_t key = keys[i].spare;
			uint32_t at = i;

			for (; at >= gap; at -= gap)
			{
				int order =
					compare_keys(&nodes[keys[at - gap].spare], &nodes[key]);

				if (order == 0)
					return false;
				if (order < 0)
					break;
				keys[at].spare = keys[at - gap].spare;
			}
			keys[at].spare = key;
		}
	return true;
}

/*
 * Write an object: its keys in sorted order, and then their values in the same
 * order.  This must agree with the server's convertJsonbObject().
 */
static char *
write_object(JsonbOutput *output, uint32_t number, char *next)
{
	JsonNode *nodes = output->nodes;
	JsonNode *keys = nodes + output->nspare;
	uint32_t count = nodes[number].len;
	Children children =
		start_container(output, HEADER_OBJECT | count, 2 * count, next);

	for (uint32_t i = 0, key = number + 1; i < count;
		 i++, key = nodes[key + 1].next)
		keys[i].spare = key;
	next = sort_keys(nodes, keys, count) ? children.data : NULL;

	output->nspare += count;
	for (uint32_t i = 0; next != NULL && i < count; i++)
		next = write_child(output, &children, keys[i].spare, next);
	for (uint32_t i = 0; next != NULL && i < count; i++)
		next = write_child(output, &children, keys[i].spare + 1, next);
	output->nspare -= count;
	return next;
}

/*
 * Write node "number" as a container.  A document that is only a scalar
 * becomes an array of one element, with HEADER_SCALAR set.  Arrays must agree
 * with the server's convertJsonbArray().
 */
static char *
write_container(JsonbOutput *output, uint32_t number, char *next)
{
	const JsonNode *node = &output->nodes[number];
	bool scalar = node->kind < JSON_ARRAY;
	uint32_t count = scalar ? 1 : node->len;
	Children children;

	if (node->kind == JSON_OBJECT)
		return write_object(output, number, next);

	children = start_container(
		output, HEADER_ARRAY | (scalar ? HEADER_SCALAR : 0) | count, count,
		next);
	next = children.data;
	for (number += !scalar; next != NULL && number < node->next;
		 number = output->nodes[number].next)
		next = write_child(output, &children, number, next);
	return next;
}

/* Append the jsonb datum for a document parsed from text_len bytes. */
static bool
write_datum(const JsonTree *tree, size_t text_len, Buffer *out)
{
	size_t room = text_len + (tree->nnodes + 1) * (size_t) NODE_OVERHEAD_BYTES;
	JsonbOutput output = {tree->nodes, out, buffer_reserve(out, room), 0};
	char *end =
		write_container(&output, 0, output.datum + VARLENA_HEADER_BYTES);

	if (end == NULL)
		return false;
	varlena_set_size(output.datum, (size_t) (end - output.datum));
	out->len = (size_t) (end - out->data);
	return true;
}

bool
encode_jsonb(const Encoder *encoder, const char *bytes, size_t len, Buffer *out)
{
	JsonTree tree;
	bool ok = json_parse(&tree, bytes, len, encoder->context->charset) &&
			  write_datum(&tree, len, out);

	json_release(&tree);
	return ok;
}

bool
encode_json(const Encoder *encoder, const char *bytes, size_t len, Buffer *out)
{
	JsonTree tree;
	bool ok = json_parse(&tree, bytes, len, encoder->context->charset);

	json_release(&tree);
	return ok && receive_bytea(encoder, bytes, len, out);
}

bool
receive_json(const Encoder *encoder, const char *bytes, size_t len, Buffer *out)
{
	return string_is_receivable(encoder->context, bytes, len) &&
		   encode_json(encoder, bytes, len, out);
}

bool
receive_jsonb(const Encoder *encoder, const char *bytes, size_t len,
			  Buffer *out)
{
	return len > 0 && bytes[0] == JSONB_BINARY_VERSION &&
		   string_is_receivable(encoder->context, bytes + 1, len - 1) &&
		   encode_jsonb(encoder, bytes + 1, len - 1, out);
}
