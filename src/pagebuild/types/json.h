/*
 * json.h
 *	  Parse JSON into a flat list of nodes, in document order.
 *
 * What parses here is valid to the server, for json and for jsonb; not all
 * that is valid there parses here.
 */
#ifndef BULKFILL_JSON_H
#define BULKFILL_JSON_H

#include "pagebuild/types/encoder.h"

/* The values are jsonb's own codes; to it, arrays and objects are one kind. */
typedef enum JsonKind
{
	JSON_STRING,
	JSON_NUMBER,
	JSON_FALSE,
	JSON_TRUE,
	JSON_NULL,
	JSON_ARRAY,
	JSON_OBJECT
} JsonKind;

/*
 * An object's node is followed by a key's and a value's for each member.  Like
 * a field's, a node's bytes may be read FIELD_SLACK too far.
 */
typedef struct JsonNode
{
	const char *bytes; /* of a number, or of a string without its escapes */
	uint32_t len;	   /* or the number of elements or members */
	uint32_t next;	   /* the node after this one and all within it */
	uint32_t spare;	   /* for the caller */
	JsonKind kind;
} JsonNode;

#define JSON_INLINE_NODES 128

/* Most documents need no allocation. */
typedef struct JsonTree
{
	JsonNode *nodes;
	uint32_t nnodes;
	uint32_t capacity;
	char *unescaped;
	JsonNode inline_nodes[JSON_INLINE_NODES];
} JsonTree;

/* Whatever the result, release the tree afterwards. */
extern bool json_parse(JsonTree *tree, const char *bytes, size_t len,
					   Charset charset);
extern void json_release(JsonTree *tree);

#endif
