/*
 * jsonlex.c
 *	  Find where JSON's values end, and check their syntax on the way.
 *
 * The grammar is that of the server's pg_parse_json().
 */
#include "input/lex/jsonlex.h"

#include "base/cpu.h"
#include "base/jsontext.h"

/* Note a fault in the syntax at this place.  Returns false. */
static bool
fail(JsonCursor *cursor, const char *place)
{
	cursor->next = place < cursor->end ? place : cursor->end;
	cursor->fault = JSON_BAD_SYNTAX;
	return false;
}

/* Skip white space, and return the byte after it, or NUL at the end. */
INLINE char
peek(JsonCursor *cursor)
{
	cursor->next = json_skip_space(cursor->next, cursor->end);
	return cursor->next < cursor->end ? *cursor->next : '\0';
}

/* Read a punctuation mark, which must come next. */
INLINE bool
take(JsonCursor *cursor, char mark)
{
	if (peek(cursor) != mark)
		return fail(cursor, cursor->next);
	cursor->next++;
	return true;
}

/* Read a string, from its opening quote. */
INLINE bool
read_string(JsonCursor *cursor, bool *has_escapes)
{
	const char *end = cursor->end;
	const char *next = cursor->next + 1;

	while ((next = json_skip_ordinary(next, end)) < end && *next == '\\')
	{
		uint32_t code;
		const char *after = json_read_escape(next, end, &code);

		if (after == NULL)
			break;
		*has_escapes = true;
		next = after;
	}
	if (next >= end || *next != '"')
		return fail(cursor, next);
	cursor->next = next + 1;
	return true;
}

/* Read one or more digits. */
INLINE bool
read_digits(JsonCursor *cursor)
{
	size_t count = count_digits(cursor->next, cursor->end);

	cursor->next += count;
	return count > 0 || fail(cursor, cursor->next);
}

/* Read the next byte if it is one of these two. */
INLINE bool
accept(JsonCursor *cursor, char one, char other)
{
	bool found = cursor->next < cursor->end &&
				 (*cursor->next == one || *cursor->next == other);

	cursor->next += found;
	return found;
}

INLINE bool
read_number(JsonCursor *cursor)
{
	(void) accept(cursor, '-', '-');
	if ((!accept(cursor, '0', '0') && !read_digits(cursor)) ||
		(accept(cursor, '.', '.') && !read_digits(cursor)))
		return false;
	if (!accept(cursor, 'e', 'E'))
		return true;
	(void) accept(cursor, '+', '-');
	return read_digits(cursor);
}

INLINE bool
read_word(JsonCursor *cursor, const char *word)
{
	if (!view_starts_with(
			(View){cursor->next, (size_t) (cursor->end - cursor->next)}, word,
			strlen(word)))
		return fail(cursor, cursor->next);
	cursor->next += strlen(word);
	return true;
}

/* Read an array or an object, from its opening bracket. */
static bool
read_container(JsonCursor *cursor)
{
	JsonCursor inner = {cursor->next, cursor->end, JSON_WELL_FORMED,
						cursor->depth, 0};
	bool is_object = *cursor->next == '{';
	JsonValue key;
	JsonValue value;

	while (is_object ? json_next_member(&inner, &key, &value)
					 : json_next_element(&inner, &value))
		continue;
	cursor->next = inner.next;
	cursor->fault = inner.fault;
	return inner.fault == JSON_WELL_FORMED;
}

INLINE bool
read_value(JsonCursor *cursor, JsonValue *value)
{
	char first = peek(cursor);
	const char *start = cursor->next;
	bool ok;

	value->has_escapes = false;
	if (first == '"')
		ok = read_string(cursor, &value->has_escapes);
	else if (first <= '9')
		ok = read_number(cursor);
	else if (first == '{' || first == '[')
		ok = read_container(cursor);
	else
		ok = read_word(cursor, first == 't'	  ? "true"
							   : first == 'f' ? "false"
											  : "null");
	value->text = (View){start, (size_t) (cursor->next - start)};
	return ok;
}

bool
json_read_value(JsonCursor *cursor, JsonValue *value)
{
	return read_value(cursor, value);
}

/*
 * Read the opening bracket, or the comma, before a container's next item.
 * Returns false after the closing bracket, or at a fault.
 */
INLINE bool
start_item(JsonCursor *cursor, char opening, char closing)
{
	bool is_first = cursor->count++ == 0;

	if (is_first && !take(cursor, opening))
		return false;
	if (is_first && ++cursor->depth > JSON_MAX_DEPTH)
	{
		cursor->fault = JSON_TOO_DEEP;
		return false;
	}
	if (peek(cursor) != closing)
		return is_first || take(cursor, ',');
	cursor->next++;
	return false;
}

bool
json_next_member(JsonCursor *cursor, JsonValue *key, JsonValue *value)
{
	if (!start_item(cursor, '{', '}'))
		return false;
	if (peek(cursor) != '"')
		return fail(cursor, cursor->next);
	*key = (JsonValue){{cursor->next, 0}, false};
	if (!read_string(cursor, &key->has_escapes))
		return false;
	key->text.len = (size_t) (cursor->next - key->text.data);
	return take(cursor, ':') && read_value(cursor, value);
}

bool
json_next_element(JsonCursor *cursor, JsonValue *value)
{
	return start_item(cursor, '[', ']') && read_value(cursor, value);
}

bool
json_check_end(JsonCursor *cursor)
{
	if (cursor->fault != JSON_WELL_FORMED)
		return false;
	cursor->next = json_skip_space(cursor->next, cursor->end);
	return cursor->next == cursor->end || fail(cursor, cursor->next);
}
