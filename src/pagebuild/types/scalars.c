/*
 * scalars.c
 *	  Encoders for bool, the integers, uuid and bytea.
 *
 * The datums must agree with those of the server's boolin(), int2in(),
 * int4in(), int8in(), uuid_in() and byteain(), and for
 * binary input with those of the same types' receive functions.
 */
#include <stdlib.h>
#include <strings.h>

#include "pagebuild/types/quick.h"

#define UUID_BYTES 16

bool
encode_bool(const Encoder *encoder, const char *bytes, size_t len, Buffer *out)
{
	static const char *const words[] = {"f",  "t",	 "false", "true", "0", "1",
										"no", "yes", "off",	  "on",	  "n", "y"};

	(void) encoder;
	for (size_t i = 0; i < lengthof_array(words); i++)
	{
		if ((bytes[0] | 0x20) != words[i][0] || strlen(words[i]) != len ||
			strncasecmp(bytes, words[i], len) != 0)
			continue;
		buffer_append_byte(out, (char) (i % 2));
		return true;
	}
	return false;
}

bool
receive_bool(const Encoder *encoder, const char *bytes, size_t len, Buffer *out)
{
	(void) encoder;
	buffer_append_byte(out, (char) (len == 1 && bytes[0] != 0));
	return len == 1;
}

/* Append the value as an integer of 2, 4 or 8 bytes, with no range check. */
static void
append_integer(Buffer *out, int64_t value, int width)
{
	int16_t int2 = (int16_t) value;
	int32_t int4 = (int32_t) value;

	if (width == 2)
		buffer_append(out, &int2, sizeof(int2));
	else if (width == 4)
		buffer_append(out, &int4, sizeof(int4));
	else
		buffer_append(out, &value, sizeof(value));
}

bool
encode_integer(const Encoder *encoder, const char *bytes, size_t len,
			   Buffer *out)
{
	bool negative = len > 0 && bytes[0] == '-';
	size_t first = negative || (len > 0 && bytes[0] == '+');
	uint64_t limit = (UINT64_C(1) << (8 * encoder->width - 1)) - !negative;
	uint64_t magnitude = 0;
	int64_t value;

	if (quick_integer(bytes, len, &value))
	{
		append_integer(out, value, encoder->width);
		return (uint64_t) llabs(value) <= limit;
	}

	/* Nineteen digits cannot overflow. */
	if (len == first || len - first > 19)
		return false;
	for (size_t i = first; i < len; i++)
	{
		if (!is_digit(bytes[i]))
			return false;
		magnitude = magnitude * 10 + (uint64_t) (bytes[i] - '0');
	}
	append_integer(out, (int64_t) (negative ? -magnitude : magnitude),
				   encoder->width);
	return magnitude <= limit;
}

/* Integers and floats alike are sent as their bits, most significant first. */
bool
receive_word(const Encoder *encoder, const char *bytes, size_t len, Buffer *out)
{
	if (len != (size_t) encoder->width)
		return false;
	append_integer(out, (int64_t) (load_be64(bytes) >> (64 - 8 * len)),
				   encoder->width);
	return true;
}

/*
 * Decode ndigits hexadecimal digits, an even number from 2 to 8, or return
 * false if one is no such digit.  It always reads eight bytes and writes four.
 */
static inline bool
decode_hex(const char *bytes, size_t ndigits, char *out)
{
	uint64_t wanted = EACH_BYTE(0x80) >> (64 - 8 * ndigits);
	uint64_t word = load_le64(bytes) & (wanted >> 7) * 0xFF;
	uint64_t lower = word | EACH_BYTE(0x20);
	uint64_t digits =
		(word + EACH_BYTE(0x80 - '0')) & ~(word + EACH_BYTE(0x7F - '9'));
	uint64_t letters =
		(lower + EACH_BYTE(0x80 - 'a')) & ~(lower + EACH_BYTE(0x7F - 'f'));
	uint64_t nibbles =
		(word & EACH_BYTE(0x0F)) + (letters >> 7 & EACH_BYTE(1)) * 9;
	uint64_t pairs =
		(nibbles << 4 | nibbles >> 8) & UINT64_C(0x00FF00FF00FF00FF);
	uint32_t result;

	pairs |= pairs >> 8;
	result =
		htole32((uint32_t) ((pairs & 0xFFFF) | (pairs >> 16 & 0xFFFF0000)));
	memcpy(out, &result, sizeof(result));
	return (word & wanted) == 0 && ((digits | letters) & wanted) == wanted;
}

/* A uuid is taken as 32 digits, either bare or grouped as 8-4-4-4-12. */
bool
encode_uuid(const Encoder *encoder, const char *bytes, size_t len, Buffer *out)
{
	char *uuid = buffer_reserve(out, UUID_BYTES);

	(void) encoder;
	out->len += UUID_BYTES;
	if (len == 32)
		return decode_hex(bytes, 8, uuid) &&
			   decode_hex(bytes + 8, 8, uuid + 4) &&
			   decode_hex(bytes + 16, 8, uuid + 8) &&
			   decode_hex(bytes + 24, 8, uuid + 12);
	return len == 36 && bytes[8] == '-' && bytes[13] == '-' &&
		   bytes[18] == '-' && bytes[23] == '-' && decode_hex(bytes, 8, uuid) &&
		   decode_hex(bytes + 9, 4, uuid + 4) &&
		   decode_hex(bytes + 14, 4, uuid + 6) &&
		   decode_hex(bytes + 19, 4, uuid + 8) &&
		   decode_hex(bytes + 24, 4, uuid + 10) &&
		   decode_hex(bytes + 28, 8, uuid + 12);
}

bool
receive_uuid(const Encoder *encoder, const char *bytes, size_t len, Buffer *out)
{
	(void) encoder;
	if (len == UUID_BYTES)
		buffer_append(out, bytes, len);
	return len == UUID_BYTES;
}

/* A bytea is taken in hex format, or as text that has no backslash. */
bool
encode_bytea(const Encoder *encoder, const char *bytes, size_t len, Buffer *out)
{
	char *decoded;

	if (len < 2 || bytes[0] != '\\' || bytes[1] != 'x')
		return memchr(bytes, '\\', len) == NULL &&
			   receive_bytea(encoder, bytes, len, out);
	if (len % 2 != 0)
		return false;

	decoded = varlena_append(out, len / 2 - 1);
	for (size_t i = 2; i < len; i += 8)
		if (!decode_hex(bytes + i, len - i < 8 ? len - i : 8,
						decoded + i / 2 - 1))
			return false;
	return true;
}

bool
receive_bytea(const Encoder *encoder, const char *bytes, size_t len,
			  Buffer *out)
{
	(void) encoder;
	memcpy(varlena_append(out, len), bytes, len);
	return true;
}
