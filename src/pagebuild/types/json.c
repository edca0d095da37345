/*
 * json.c
 *	  Parse JSON into a flat list of nodes, in document order.
 */
#include "pagebuild/types/json.h"

#include <stdlib.h>

#include "base/field.h"
#include "base/jsontext.h"
#include "pagebuild/types/quick.h"

/* Well within the server's limits on stack depth and on a jsonb's size. */
#define MAX_DEPTH 64
#define MAX_JSON_BYTES ((size_t) 8 * 1024 * 1024)

/*
 * The state of one parse.  Each function that parses takes the place to start
 * at, and returns the place after what it has read, or NULL to decline.
 */
typedef struct Parser
{
	JsonTree *tree;
	const char *end;
	char *unescaped; /* where the next string with escapes goes */
	Charset charset;
} Parser;

static const char *parse_container(Parser *parser, const char *next, int depth);

/* Double the room for nodes, moving them to the heap the first time. */
static __attribute__((noinline)) void
grow_nodes(JsonTree *tree)
{
	bool is_inline = tree->nodes == tree->inline_nodes;

	tree->capacity *= 2;
	tree->nodes = memory_resize(is_inline ? NULL : tree->nodes, tree->capacity,
								sizeof(JsonNode));
	if (is_inline)
		memcpy(tree->nodes, tree->inline_nodes, sizeof(tree->inline_nodes));
}

/* Append a node.  For a container, parse_container corrects it later. */
INLINE void
add_node(JsonTree *tree, JsonKind kind, const char *bytes, ptrdiff_t len)
{
	uint32_t number = tree->nnodes++;

	if (number == tree->capacity)
		grow_nodes(tree);
	tree->nodes[number] = (JsonNode){.bytes = bytes,
									 .len = (uint32_t) len,
									 .next = number + 1,
									 .kind = kind};
}

/* Return the byte at next, or NUL at the end. */
INLINE char
peek(const char *next, const char *end)
{
	return next < end ? *next : '\0';
}

/* Read the punctuation mark c, after any white space. */
INLINE const char *
take(const char *next, const char *end, char c)
{
	if (*next != c)
		next = json_skip_space(next, end);
	return peek(next, end) == c ? next + 1 : NULL;
}

/*
 * Decode the escape at next, and append its character to parser->unescaped.
 * We decline \u0000 and unpaired surrogates, which jsonb rejects, and escapes
 * beyond ASCII unless the database is in UTF-8.
 */
static const char *
parse_escape(Parser *parser, const char *next)
{
	uint32_t code = 0;

	next = json_read_escape(next, parser->end, &code);
	if (code == 0 || (code >= 0x80 && parser->charset != CHARSET_UTF8))
		return NULL;
	parser->unescaped += utf8_encode(code, parser->unescaped);
	return next;
}

/*
 * Parse a string that may have escapes, from after its opening quote.  Its
 * node points to a decoded copy, which the tree owns.
 */
static const char *
parse_escaped_string(Parser *parser, const char *next)
{
	const char *start;

	/* No string grows, so this is room for all that are to come. */
	if (parser->unescaped == NULL)
		parser->unescaped = parser->tree->unescaped =
			memory_resize(NULL, (size_t) (parser->end - next) + FIELD_SLACK, 1);
	start = parser->unescaped;

	while (next != NULL)
	{
		const char *stop = json_skip_ordinary(next, parser->end);

		if (stop >= parser->end)
			break;
		memcpy(parser->unescaped, next, (size_t) (stop - next));
		parser->unescaped += stop - next;
		if (*stop == '"')
		{
			add_node(parser->tree, JSON_STRING, start,
					 parser->unescaped - start);
			return stop + 1;
		}
		next = *stop == '\\' ? parse_escape(parser, stop) : NULL;
	}
	return NULL;
}

/*
 * Parse a string, from after its opening quote.  One without escapes is not
 * copied: its node points into the input.
 */
INLINE const char *
parse_string(Parser *parser, const char *next)
{
	const char *stop = json_skip_ordinary(next, parser->end);

	if (stop >= parser->end || *stop != '"')
		return parse_escaped_string(parser, next);
	add_node(parser->tree, JSON_STRING, next, stop - next);
	return stop + 1;
}

/* Read one or more digits, eight at a time. */
INLINE const char *
take_digits(const char *start, const char *end)
{
	const char *next = start;
	uint64_t others = 0;

	while (next < end && (others = find_non_digits(load_digits(next))) == 0)
		next += sizeof(others);
	if (others != 0)
		next += __builtin_ctzll(others) / 8;
	next = next < end ? next : end;
	return next > start ? next : NULL;
}

/* Check a number's syntax, and add a node that holds its text. */
INLINE const char *
parse_number(Parser *parser, const char *start)
{
	const char *end = parser->end;
	const char *next = start + (peek(start, end) == '-');

	next = peek(next, end) == '0' ? next + 1 : take_digits(next, end);
	if (next != NULL && peek(next, end) == '.')
		next = take_digits(next + 1, end);
	if (next != NULL && (peek(next, end) | 0x20) == 'e')
	{
		char sign = peek(++next, end);

		next = take_digits(next + (sign == '+' || sign == '-'), end);
	}
	if (next != NULL)
		add_node(parser->tree, JSON_NUMBER, start, next - start);
	return next;
}

/* Read the word true, false or null, and add a node of that kind. */
INLINE const char *
parse_word(Parser *parser, const char *next, const char *word, JsonKind kind)
{
	size_t len = strlen(word);

	if ((size_t) (parser->end - next) < len || memcmp(next, word, len) != 0)
		return NULL;
	add_node(parser->tree, kind, NULL, 0);
	return next + len;
}

/* Parse a value of any kind, which lies within "depth" containers. */
INLINE const char *
parse_value(Parser *parser, const char *next, int depth)
{
	next = json_skip_space(next, parser->end);
	switch (peek(next, parser->end))
	{
		case '"':
			return parse_string(parser, next + 1);
		case '{':
		case '[':
			return depth < MAX_DEPTH ? parse_container(parser, next, depth + 1)
									 : NULL;
		case 't':
			return parse_word(parser, next, "true", JSON_TRUE);
		case 'f':
			return parse_word(parser, next, "false", JSON_FALSE);
		case 'n':
			return parse_word(parser, next, "null", JSON_NULL);
		default:
			return parse_number(parser, next);
	}
}

/* Parse the key of an object's member, and the colon after it. */
INLINE const char *
parse_key(Parser *parser, const char *next)
{
	if ((next = take(next, parser->end, '"')) == NULL ||
		(next = parse_string(parser, next)) == NULL)
		return NULL;
	return take(next, parser->end, ':');
}

/*
 * Parse an array or an object, from its opening bracket.  Its node comes
 * before those of its children, and gets its count and its end after them.
 */
static const char *
parse_container(Parser *parser, const char *next, int depth)
{
	JsonTree *tree = parser->tree;
	const char *end = parser->end;
	bool is_object = *next++ == '{';
	uint32_t number = tree->nnodes;
	uint32_t count = 0;

	add_node(tree, is_object ? JSON_OBJECT : JSON_ARRAY, NULL, 0);
	while (next = json_skip_space(next, end),
		   peek(next, end) != (is_object ? '}' : ']'))
		if ((count++ > 0 && (next = take(next, end, ',')) == NULL) ||
			(is_object && (next = parse_key(parser, next)) == NULL) ||
			(next = parse_value(parser, next, depth)) == NULL)
			return NULL;
	tree->nodes[number].len = count;
	tree->nodes[number].next = tree->nnodes;
	return next + 1;
}

bool
json_parse(JsonTree *tree, const char *bytes, size_t len, Charset charset)
{
	Parser parser = {.tree = tree, .end = bytes + len, .charset = charset};

	tree->nodes = tree->inline_nodes;
	tree->nnodes = 0;
	tree->capacity = JSON_INLINE_NODES;
	tree->unescaped = NULL;
	return len <= MAX_JSON_BYTES &&
		   (bytes = parse_value(&parser, bytes, 0)) != NULL &&
		   json_skip_space(bytes, parser.end) == parser.end;
}

void
json_release(JsonTree *tree)
{
	if (tree->nodes != tree->inline_nodes)
		free(tree->nodes);
	free(tree->unescaped);
}
