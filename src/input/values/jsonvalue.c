/*
 * jsonvalue.c
 *	  Write a well-formed JSON value as the server's input functions take it.
 */
#include "input/values/jsonvalue.h"

#include "base/jsontext.h"

#define SQLSTATE_UNTRANSLATABLE "22P05"

/* Numbers that numeric is sure to hold. */
#define MAX_NUMBER_BYTES 1000
#define MAX_EXPONENT_BYTES 4

ConvertResult
jsonvalue_write_string(const SourceInfo *source, JsonValue string, Buffer *out,
					   LoadError *err)
{
	const char *next = json_string_body(string).data;
	const char *end = next + json_string_body(string).len;
	const char *escape;
	ConvertResult result = CONVERT_OK;

	while (result == CONVERT_OK &&
		   (escape = memchr(next, '\\', (size_t) (end - next))) != NULL)
	{
		char bytes[4 + STRIPE_BYTES] = {0};
		uint32_t code = 0;

		buffer_append(out, next, (size_t) (escape - next));
		next = json_read_escape(escape, end, &code);
		if (code == 0)
		{
			error_set(err, "unsupported Unicode escape sequence");
			error_detail(err, "%.6s cannot be converted to text.", escape);
			error_sqlstate(err, SQLSTATE_UNTRANSLATABLE);
			return CONVERT_INVALID;
		}
		result = recoder_run(source->from_utf8, bytes, utf8_encode(code, bytes),
							 out, err);
	}
	buffer_append(out, next, (size_t) (end - next));
	return result;
}

/* Append text as an array's element, in quotes. */
static void
write_quoted(View text, Buffer *out)
{
	buffer_append_byte(out, '"');
	for (size_t i = 0; i < text.len; i++)
	{
		if (text.data[i] == '"' || text.data[i] == '\\')
			buffer_append_byte(out, '\\');
		buffer_append_byte(out, text.data[i]);
	}
	buffer_append_byte(out, '"');
}

ConvertResult
jsonvalue_write_array(const SourceInfo *source, JsonValue array,
					  ValueType element, Buffer *out, LoadError *err)
{
	JsonCursor cursor = json_cursor(array.text);
	ConvertResult result = CONVERT_OK;
	Buffer text = {0};
	JsonValue value;

	buffer_append_byte(out, '{');
	while (result == CONVERT_OK && json_next_element(&cursor, &value))
	{
		char kind = value.text.data[0];

		if (cursor.count > 1)
			buffer_append_byte(out, ',');
		if (kind == 'n')
			buffer_printf(out, "NULL");
		else if (kind == '{' || type_is_json(element))
			write_quoted(value.text, out);
		else if (kind == '[')
			result = jsonvalue_write_array(source, value, element, out, err);
		else if (kind != '"' || !value.has_escapes)
			buffer_append(out, value.text.data, value.text.len);
		else
		{
			text.len = 0;
			result = jsonvalue_write_string(source, value, &text, err);
			write_quoted((View){text.data, text.len}, out);
		}
	}
	buffer_append_byte(out, '}');
	buffer_free(&text);
	return result;
}

/*
 * Set *hash to one of a string's text, whichever way that is escaped.  Returns
 * false for an escape that no text can hold.
 */
static bool
hash_string(JsonValue string, uint64_t *hash)
{
	const char *next = json_string_body(string).data;
	const char *end = next + json_string_body(string).len;

	for (*hash = 1; next < end;)
	{
		char bytes[4] = {*next};
		size_t len = 1;
		uint32_t code = 1;

		next = *next == '\\' ? json_read_escape(next, end, &code) : next + 1;
		if (code == 0)
			return false;
		if (bytes[0] == '\\')
			len = utf8_encode(code, bytes);
		for (size_t i = 0; i < len; i++)
			*hash = (*hash ^ (uint8_t) bytes[i]) * UINT64_C(0x100000001B3);
	}
	return true;
}

static int
compare_hashes(const void *left, const void *right)
{
	uint64_t a = *(const uint64_t *) left;
	uint64_t b = *(const uint64_t *) right;

	return (a > b) - (a < b);
}

/* Do what jsonvalue_suits_jsonb does, for an object. */
static bool
object_suits_jsonb(JsonValue object)
{
	JsonCursor cursor = json_cursor(object.text);
	VECTOR(uint64_t) hashes = {0};
	JsonValue key;
	JsonValue value;
	bool suits = true;

	while (suits && json_next_member(&cursor, &key, &value))
	{
		suits = hash_string(key, vector_reserve(&hashes, 1)) &&
				jsonvalue_suits_jsonb(value);
		hashes.count++;
	}
	if (suits && hashes.count > 1)
		qsort(hashes.items, hashes.count, sizeof(uint64_t), compare_hashes);
	for (size_t i = 1; suits && i < hashes.count; i++)
		suits = hashes.items[i] != hashes.items[i - 1];
	vector_free(&hashes);
	return suits;
}

bool
jsonvalue_suits_jsonb(JsonValue value)
{
	JsonCursor cursor = json_cursor(value.text);
	size_t mantissa_len = 0;
	uint64_t hash;

	switch (value.text.data[0])
	{
		case '"':
			return !value.has_escapes || hash_string(value, &hash);
		case '{':
			return object_suits_jsonb(value);
		case '[':
			while (json_next_element(&cursor, &value))
				if (!jsonvalue_suits_jsonb(value))
					return false;
			return true;
		default:
			while (mantissa_len < value.text.len &&
				   (value.text.data[mantissa_len++] | 0x20) != 'e')
				continue;
			return mantissa_len <= MAX_NUMBER_BYTES &&
				   value.text.len - mantissa_len <= MAX_EXPONENT_BYTES;
	}
}
