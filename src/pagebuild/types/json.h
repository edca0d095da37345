/*
 * json.h
 *	  Parse JSON into a flat list of nodes, in document order.
 *
 * What parses here is valid to the server, for json and for jsonb; not all
 * that is valid there parses here.
 *
 * The grammar is that of the server's pg_parse_json().
 */
#ifndef BULKFILL_JSON_H
#define BULKFILL_JSON_H

#include "pagebuild/types/encoder.h"

/*
 * The kinds of node.  The values are the type codes of jsonb's entries, except
 * that jsonb uses JSON_ARRAY's code for objects too.
 */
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
 * One value or key.  An array's node is followed by those of its elements, and
 * an object's by a key's and a value's for each member.  Like a field's, a
 * node's bytes may be read FIELD_SLACK too far.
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

/*
 * A parsed document.  Its nodes start out in inline_nodes, so that most
 * documents need no allocation.
 */
typedef struct JsonTree
{
	JsonNode *nodes;
	uint32_t nnodes;
	uint32_t capacity;
	char *unescaped;
	JsonNode inline_nodes[JSON_INLINE_NODES];
} JsonTree;

/*
 * Parse a document, or return false to leave it to the server.  The nodes may
 * point into bytes.  Whatever the result, call json_release afterwards.
 */
extern bool json_parse(JsonTree *tree, const char *bytes, size_t len,
					   Charset charset);

/* Free what json_parse allocated, but not the JsonTree itself. */
extern void json_release(JsonTree *tree);

#endif
