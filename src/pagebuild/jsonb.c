/*
 * jsonb.c
 *	  Encoders for json and jsonb.
 *
 * A jsonb container is a header word, an entry word for each child, and then
 * the children's data.  An object's children are its keys, shortest first, and
 * then their values.  Containers and numbers are aligned to four bytes.
 */
#include "pagebuild/encoder.h"
#include "pagebuild/json.h"

#define HEADER_SCALAR \
	0x10000000U /* an array that stands for its one element \
				 */
#define HEADER_OBJECT 0x20000000U
#define HEADER_ARRAY 0x40000000U

/* An entry holds a kind and a length; every so many, an end offset instead. */
#define ENTRY_KIND_SHIFT 28
#define ENTRY_HAS_OFFSET 0x80000000U
#define OFFSET_STRIDE 32

#define JSONB_BINARY_VERSION 1

typedef struct Writer
{
	JsonNode *nodes;
	Buffer *out;
	size_t start;	 /* of the datum */
	uint32_t nspare; /* the nodes' spare members are a stack of sorted keys */
} Writer;

/* The container being written. */
typedef struct Children
{
	size_t entries;
	size_t data;
	uint32_t count;
} Children;

static bool write_container(Writer *writer, uint32_t number);

static inline void
align(Writer *writer)
{
	memset(buffer_reserve(writer->out, 4), 0, 4);
	writer->out->len += -(writer->out->len - writer->start) % 4;
}

static inline Children
start_container(Writer *writer, uint32_t header, uint32_t nchildren)
{
	Buffer *out = writer->out;
	Children children = {0};

	align(writer);
	buffer_append(out, &header, sizeof(header));
	buffer_reserve(out, nchildren * sizeof(uint32_t));
	children.entries = out->len;
	children.data = out->len += nchildren * sizeof(uint32_t);
	return children;
}

static inline bool
write_child(Writer *writer, Children *children, uint32_t number)
{
	const JsonNode *node = &writer->nodes[number];
	Buffer *out = writer->out;
	size_t start = out->len;
	uint32_t entry =
		(uint32_t) (node->kind < JSON_ARRAY ? node->kind : JSON_ARRAY)
		<< ENTRY_KIND_SHIFT;

	if (node->kind == JSON_STRING)
		buffer_append(out, node->bytes, node->len);
	else if (node->kind == JSON_NUMBER)
	{
		align(writer);
		if (!numeric_from_text(node->bytes, node->len, -1, out))
			return false;
	}
	else if (node->kind >= JSON_ARRAY && !write_container(writer, number))
		return false;

	if (children->count % OFFSET_STRIDE == 0)
		entry |= ENTRY_HAS_OFFSET | (uint32_t) (out->len - children->data);
	else
		entry |= (uint32_t) (out->len - start);
	memcpy(out->data + children->entries + sizeof(entry) * children->count++,
		   &entry, sizeof(entry));
	return true;
}

static inline int
compare_keys(const JsonNode *a, const JsonNode *b)
{
	if (a->len != b->len)
		return a->len < b->len ? -1 : 1;
	return memcmp(a->bytes, b->bytes, a->len);
}

/* Shell's sort, of the keys' numbers.  False if a key repeats. */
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

static bool
write_object(Writer *writer, uint32_t number)
{
	JsonNode *nodes = writer->nodes;
	JsonNode *keys = nodes + writer->nspare;
	uint32_t count = nodes[number].len;
	Children children =
		start_container(writer, HEADER_OBJECT | count, 2 * count);
	bool ok;

	for (uint32_t i = 0, key = number + 1; i < count;
		 i++, key = nodes[key + 1].next)
		keys[i].spare = key;
	ok = sort_keys(nodes, keys, count);

	writer->nspare += count;
	for (uint32_t i = 0; ok && i < count; i++)
		ok = write_child(writer, &children, keys[i].spare);
	for (uint32_t i = 0; ok && i < count; i++)
		ok = write_child(writer, &children, keys[i].spare + 1);
	writer->nspare -= count;
	return ok;
}

static bool
write_container(Writer *writer, uint32_t number)
{
	const JsonNode *node = &writer->nodes[number];
	Children children;

	if (node->kind == JSON_OBJECT)
		return write_object(writer, number);
	if (node->kind != JSON_ARRAY)
	{
		children = start_container(writer, HEADER_ARRAY | HEADER_SCALAR | 1, 1);
		return write_child(writer, &children, number);
	}
	children = start_container(writer, HEADER_ARRAY | node->len, node->len);
	for (number++; number < node->next; number = writer->nodes[number].next)
		if (!write_child(writer, &children, number))
			return false;
	return true;
}

bool
encode_jsonb(const Encoder *encoder, const char *bytes, size_t len, Buffer *out)
{
	JsonTree tree;
	bool ok = json_parse(&tree, bytes, len, encoder->context->charset);
	Writer writer = {.nodes = tree.nodes, .out = out, .start = out->len};

	varlena_append(out, 0);
	ok = ok && write_container(&writer, 0);
	varlena_set_size(out->data + writer.start, out->len - writer.start);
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
