/*
 * json.c
 *	  Parse JSON into a flat list of nodes, in document order.
 */
#include "pagebuild/json.h"

#include <stdlib.h>

#include "common/utf8.h"
#include "pagebuild/quick.h"

/* Well within the server's limits on stack depth and on a jsonb's size. */
#define MAX_DEPTH 64
#define MAX_JSON_BYTES ((size_t) 8 * 1024 * 1024)

typedef struct Parser
{
	JsonTree *tree;
	const char *next;
	const char *end;
	char *unescaped; /* where the next string with escapes goes */
	Charset charset;
} Parser;

static bool parse_value(Parser *parser, int depth);

static inline JsonNode *
add_node(JsonTree *tree, JsonKind kind)
{
	JsonNode *node;

	if (tree->nnodes == tree->capacity)
	{
		bool is_inline = tree->nodes == tree->inline_nodes;

		tree->capacity *= 2;
		tree->nodes = memory_resize(is_inline ? NULL : tree->nodes,
									tree->capacity, sizeof(JsonNode));
		if (is_inline)
			memcpy(tree->nodes, tree->inline_nodes, sizeof(tree->inline_nodes));
	}
	node = &tree->nodes[tree->nnodes++];
	*node = (JsonNode){.next = tree->nnodes, .kind = kind};
	return node;
}

/* The next byte that is not space, or NUL at the end. */
static inline char
peek(Parser *parser)
{
	for (; parser->next < parser->end; parser->next++)
	{
		char c = *parser->next;

		if (c > ' ' || (c != ' ' && c != '\n' && c != '\t' && c != '\r'))
			return c;
	}
	return '\0';
}

static inline bool
take(Parser *parser, char c)
{
	bool found = peek(parser) == c;

	parser->next += found;
	return found;
}

/* The first quote, backslash or control character; at or past end if none. */
static inline const char *
skip_ordinary(const char *next, const char *end)
{
	for (; next < end; next += 8)
	{
		uint64_t word = load_le64(next);
		uint64_t found = (((word ^ EACH_BYTE('"')) - EACH_BYTE(1)) |
						  ((word ^ EACH_BYTE('\\')) - EACH_BYTE(1)) |
						  (word - EACH_BYTE(' '))) &
						 ~word & EACH_BYTE(0x80);

		if (found != 0)
			return next + __builtin_ctzll(found) / 8;
	}
	return next;
}

/* A \uXXXX, or -1. */
static int32_t
take_code_unit(Parser *parser)
{
	int32_t unit = 0;

	if (parser->end - parser->next < 6 || memcmp(parser->next, "\\u", 2) != 0)
		return -1;
	for (int i = 2; i < 6; i++)
	{
		if (hex_value(parser->next[i]) < 0)
			return -1;
		unit = unit * 16 + hex_value(parser->next[i]);
	}
	parser->next += 6;
	return unit;
}

static bool
take_escape(Parser *parser)
{
	static const char letters[] = "\"\\/bfnrt";
	const char *letter = memchr(letters, parser->next[1], sizeof(letters) - 1);
	int32_t code;

	if (letter != NULL)
	{
		*parser->unescaped++ = "\"\\/\b\f\n\r\t"[letter - letters];
		parser->next += 2;
		return true;
	}
	code = take_code_unit(parser);
	if (code <= 0 || IS_LOW_SURROGATE(code) ||
		(code >= 0x80 && parser->charset != CHARSET_UTF8))
		return false;
	if (IS_HIGH_SURROGATE(code))
	{
		int32_t low = take_code_unit(parser);

		if (!IS_LOW_SURROGATE(low))
			return false;
		code = JOIN_SURROGATES(code, low);
	}
	parser->unescaped += utf8_encode((uint32_t) code, parser->unescaped);
	return true;
}

static bool
unescape_string(Parser *parser, JsonNode *node)
{
	/* No string grows, so this is room for all that are to come. */
	if (parser->unescaped == NULL)
		parser->unescaped = parser->tree->unescaped =
			memory_resize(NULL, (size_t) (parser->end - parser->next), 1);
	node->bytes = parser->unescaped;

	for (;;)
	{
		const char *stop = skip_ordinary(parser->next, parser->end);

		if (stop >= parser->end)
			return false;
		memcpy(parser->unescaped, parser->next, (size_t) (stop - parser->next));
		parser->unescaped += stop - parser->next;
		parser->next = stop;
		if (*stop == '"')
			break;
		if (*stop != '\\' || parser->end - stop < 2 || !take_escape(parser))
			return false;
	}
	node->len = (uint32_t) (parser->unescaped - node->bytes);
	parser->next++;
	return true;
}

/* After the opening quote. */
static inline bool
parse_string(Parser *parser)
{
	JsonNode *node = add_node(parser->tree, JSON_STRING);
	const char *stop = skip_ordinary(parser->next, parser->end);

	if (stop >= parser->end || *stop != '"')
		return unescape_string(parser, node);
	node->bytes = parser->next;
	node->len = (uint32_t) (stop - parser->next);
	parser->next = stop + 1;
	return true;
}

static inline bool
take_byte(Parser *parser, char c, char alternative)
{
	bool found = parser->next < parser->end &&
				 (*parser->next == c || *parser->next == alternative);

	parser->next += found;
	return found;
}

static inline bool
take_digits(Parser *parser)
{
	const char *start = parser->next;

	while (parser->next < parser->end && is_digit(*parser->next))
		parser->next++;
	return parser->next > start;
}

static bool
parse_number(Parser *parser)
{
	JsonNode *node = add_node(parser->tree, JSON_NUMBER);

	node->bytes = parser->next;
	take_byte(parser, '-', '-');
	if ((!take_byte(parser, '0', '0') && !take_digits(parser)) ||
		(take_byte(parser, '.', '.') && !take_digits(parser)))
		return false;
	if (take_byte(parser, 'e', 'E'))
	{
		take_byte(parser, '+', '-');
		if (!take_digits(parser))
			return false;
	}
	node->len = (uint32_t) (parser->next - node->bytes);
	return true;
}

static bool
parse_word(Parser *parser, const char *word, JsonKind kind)
{
	size_t len = strlen(word);

	if ((size_t) (parser->end - parser->next) < len ||
		memcmp(parser->next, word, len) != 0)
		return false;
	add_node(parser->tree, kind);
	parser->next += len;
	return true;
}

static bool
parse_container(Parser *parser, JsonKind kind, char closer, int depth)
{
	JsonTree *tree = parser->tree;
	uint32_t number = tree->nnodes;
	uint32_t count = 0;

	add_node(tree, kind);
	parser->next++;
	while (!take(parser, closer))
	{
		if (count++ > 0 && !take(parser, ','))
			return false;
		if (kind == JSON_OBJECT &&
			!(take(parser, '"') && parse_string(parser) && take(parser, ':')))
			return false;
		if (!parse_value(parser, depth + 1))
			return false;
	}
	tree->nodes[number].len = count;
	tree->nodes[number].next = tree->nnodes;
	return true;
}

static bool
parse_value(Parser *parser, int depth)
{
	switch (peek(parser))
	{
		case '"':
			parser->next++;
			return parse_string(parser);
		case '{':
			return depth < MAX_DEPTH &&
				   parse_container(parser, JSON_OBJECT, '}', depth);
		case '[':
			return depth < MAX_DEPTH &&
				   parse_container(parser, JSON_ARRAY, ']', depth);
		case 't':
			return parse_word(parser, "true", JSON_TRUE);
		case 'f':
			return parse_word(parser, "false", JSON_FALSE);
		case 'n':
			return parse_word(parser, "null", JSON_NULL);
		default:
			return parse_number(parser);
	}
}

bool
json_parse(JsonTree *tree, const char *bytes, size_t len, Charset charset)
{
	Parser parser = {
		.tree = tree, .next = bytes, .end = bytes + len, .charset = charset};

	tree->nodes = tree->inline_nodes;
	tree->nnodes = 0;
	tree->capacity = JSON_INLINE_NODES;
	tree->unescaped = NULL;
	return len <= MAX_JSON_BYTES && parse_value(&parser, 0) &&
		   peek(&parser) == '\0' && parser.next == parser.end;
}

void
json_release(JsonTree *tree)
{
	if (tree->nodes != tree->inline_nodes)
		free(tree->nodes);
	free(tree->unescaped);
}
