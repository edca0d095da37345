/*
 * floats.c
 *	  Encoders for the floats, and for pgvector's vectors of them.
 *
 * The datums must agree with those of the server's float4in() and float8in(),
 * and of pgvector's vector_in().  All three take the correctly rounded value.
 */
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "pagebuild/types/quick.h"

/* Enough for any float that a program prints. */
#define FLOAT_TEXT_BYTES 64

/* Five to this power is the greatest that fits in 63 bits. */
#define MAX_POWER_OF_FIVE 27

#define VECTOR_MAX_DIMENSIONS 16000

/* A plain decimal number: digits times ten to the exponent, if "exact". */
typedef struct FloatText
{
	bool negative;
	bool exact;
	uint64_t digits;
	int exponent;
} FloatText;

/*
 * Add the digits at next to text->digits, and return what follows them.  The
 * text stops being exact when its digits come near to overflowing.
 */
static const char *
read_digits(const char *next, const char *end, FloatText *text)
{
	for (; next < end && is_digit(*next); next++)
	{
		text->exact &= text->digits < UINT64_C(1) << 59;
		text->digits = text->digits * 10 + (uint64_t) (*next - '0');
	}
	return next;
}

/*
 * Split a float's text into its sign, digits and exponent.  Returns false
 * unless it is a plain decimal number, so NaN and infinity go to the server.
 */
static bool
parse_float(const char *bytes, size_t len, FloatText *text)
{
	const char *end = bytes + len;
	const char *start = bytes + (len > 0 && bytes[0] == '-');
	const char *next;

	*text = (FloatText){.negative = start > bytes, .exact = true};
	if (len >= FLOAT_TEXT_BYTES ||
		(next = read_digits(start, end, text)) == start)
		return false;
	if (next < end && *next == '.')
	{
		start = next + 1;
		next = read_digits(start, end, text);
		text->exponent = (int) (start - next);
	}
	if (end - next >= 2 && end - next <= 5 && (*next | 0x20) == 'e')
	{
		FloatText power = {.negative = next[1] == '-'};

		start = next + 1 + (next[1] == '-' || next[1] == '+');
		if ((next = read_digits(start, end, &power)) == start)
			return false;
		text->exponent +=
			power.negative ? -(int) power.digits : (int) power.digits;
	}
	return next == end;
}

static const double powers_of_ten[] = {
	1e0,  1e1,	1e2,  1e3,	1e4,  1e5,	1e6,  1e7,	1e8,  1e9,	1e10, 1e11,
	1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

/*
 * Compute a float's value without strtod, or return false if that might be
 * inexact.
 *
 * If the digits and the power of ten are both exact in the type, one correctly
 * rounded operation gives the correctly rounded value, as strtod does.  A
 * double is over twice as precise as a float, so rounding to one first does no
 * harm.
 */
static bool
compute_float(const FloatText *text, bool single, double *value)
{
	double power;

	if (FLT_EVAL_METHOD != 0 || !text->exact ||
		text->digits >> (single ? FLT_MANT_DIG : DBL_MANT_DIG) != 0 ||
		abs(text->exponent) > (single ? 10 : 22))
		return false;
	power = powers_of_ten[abs(text->exponent)];
	*value = text->exponent < 0 ? (double) text->digits / power
								: (double) text->digits * power;
	*value = text->negative ? -*value : *value;
	return true;
}

/* Return five to a power of up to MAX_POWER_OF_FIVE. */
static uint64_t
power_of_five(int exponent)
{
	uint64_t power = 1;

	for (uint64_t square = 5; exponent > 0; exponent /= 2, square *= square)
		power *= exponent % 2 != 0 ? square : 1;
	return power;
}

/*
 * Compute the value of a float with more digits than compute_float takes, or
 * return false if its exponent is too large.
 *
 * Ten to a power is five to that power, and a shift.  Integers multiply or
 * divide by the first exactly.  The leading 62 or 63 bits of the result are
 * kept, with the last one set if any other bit or a remainder is.  That rounds
 * to the type's precision just as the whole would.
 */
static bool
compute_long_float(const FloatText *text, bool single, double *value)
{
#ifdef __SIZEOF_INT128__
	int exponent = text->exponent;
	unsigned __int128 wide = text->digits;
	uint64_t power;
	int64_t kept;
	int shift;

	if (!text->exact || text->digits == 0 || abs(exponent) > MAX_POWER_OF_FIVE)
		return false;
	power = power_of_five(abs(exponent));
	if (exponent < 0)
	{
		shift = 62 + __builtin_clzll(text->digits) - __builtin_clzll(power);
		wide <<= shift;
		kept = (int64_t) (wide / power);
		kept |= (unsigned __int128) kept * power != wide;
		exponent -= shift;
	}
	else
	{
		wide *= power;
		shift =
			wide >> 63 == 0 ? 0 : 64 - __builtin_clzll((uint64_t) (wide >> 63));
		kept = (int64_t) (wide >> shift);
		kept |= (unsigned __int128) kept << shift != wide;
		exponent += shift;
	}
	kept = text->negative ? -kept : kept;
	*value = ldexp(single ? (double) (float) kept : (double) kept, exponent);
	return !single || (fabs(*value) >= FLT_MIN && fabs(*value) <= FLT_MAX);
#else
	(void) text, (void) single, (void) value;
	return false;
#endif
}

/*
 * Convert a float's text with the C library, when nothing above can.  Only
 * a normal result is accepted, because the server has rules of its own for
 * what overflows or underflows.
 */
static bool
convert_float(const char *bytes, size_t len, bool single, double *value)
{
	char copy[FLOAT_TEXT_BYTES];

	memcpy(copy, bytes, len);
	copy[len] = '\0';
	*value = single ? strtof(copy, NULL) : strtod(copy, NULL);
	return single ? isnormal((float) *value) : isnormal(*value);
}

/* Append the float of 4 or 8 bytes that some text spells, or decline. */
static bool
append_float(const char *bytes, size_t len, bool single, Buffer *out)
{
	FloatText text;
	double value;

	if (!parse_float(bytes, len, &text) ||
		!(compute_float(&text, single, &value) ||
		  compute_long_float(&text, single, &value) ||
		  convert_float(bytes, len, single, &value)))
		return false;
	if (single)
		buffer_append(out, &(float){(float) value}, sizeof(float));
	else
		buffer_append(out, &value, sizeof(value));
	return true;
}

bool
encode_float(const Encoder *encoder, const char *bytes, size_t len, Buffer *out)
{
	return append_float(bytes, len, encoder->width == sizeof(float), out);
}

/*
 * A vector is taken as [1,2.5,3], perhaps with a blank after each comma.  Its
 * datum has the count of its floats and a zero, in 16 bits each, and then them.
 */
bool
encode_vector(const Encoder *encoder, const char *bytes, size_t len,
			  Buffer *out)
{
	const char *end = bytes + len - 1;
	size_t start = out->len;
	int16_t head[2] = {0, 0};

	if (len < 2 || bytes[0] != '[' || *end != ']')
		return false;
	(void) varlena_append(out, sizeof(head));
	for (const char *next = bytes; next < end; head[0]++)
	{
		const char *number = next + 1 + (next[1] == ' ');

		next = memchr(number, ',', (size_t) (end - number));
		next = next != NULL ? next : end;
		if (head[0] == VECTOR_MAX_DIMENSIONS ||
			!append_float(number, (size_t) (next - number), true, out))
			return false;
	}
	varlena_set_size(out->data + start, out->len - start);
	memcpy(out->data + start + VARLENA_HEADER_BYTES, head, sizeof(head));
	return encoder->type->typmod == -1 || encoder->type->typmod == head[0];
}
