/*
 * numeric.c
 *	  Encoders for numeric.
 *
 * Both forms are read into decimal digits, rounded there, and then packed into
 * the server's base-10000 digits.
 *
 * The datums must agree with the server's numeric_in() and numeric_recv().
 */
#include "pagebuild/types/quick.h"

/* Longer numbers, and greater exponents, are left to the server. */
#define MAX_DIGITS 1000
#define MAX_EXPONENT_DIGITS 3

#define NUMERIC_NAN 0xC000U
#define NUMERIC_MAX_SCALE 0x3FFF

/*
 * A number as decimal digits: 0.digits times ten to the power of "point".  The
 * first digit is not zero, so zero has no digits.  "scale" is how many
 * decimals the number is displayed with.
 */
typedef struct Decimal
{
	bool negative;
	int point;
	int scale;
	int ndigits;
	uint8_t digits[MAX_DIGITS];
} Decimal;

/* Start a number that has a sign but no digits yet. */
static void
start_decimal(Decimal *number, bool negative)
{
	number->negative = negative;
	number->point = number->scale = number->ndigits = 0;
}

/* Append a digit.  A leading zero is not stored, but moves the point. */
static void
push_digit(Decimal *number, int digit)
{
	if (digit == 0 && number->ndigits == 0)
		number->point--;
	else
		number->digits[number->ndigits++] = (uint8_t) digit;
}

/* Append the digits at *next, move past them, and return their count. */
static int
push_digits(Decimal *number, const char **next, const char *end)
{
	const char *start = *next;

	for (; *next < end && is_digit(**next); (*next)++)
		push_digit(number, **next - '0');
	return (int) (*next - start);
}

/* Parse all that follows the "e" into *exponent, which must start as 0. */
static bool
parse_exponent(const char *next, const char *end, int *exponent)
{
	bool negative = next < end && *next == '-';

	next += negative || (next < end && *next == '+');
	if (next == end || end - next > MAX_EXPONENT_DIGITS)
		return false;
	for (; next < end; next++)
	{
		if (!is_digit(*next))
			return false;
		*exponent = *exponent * 10 + (*next - '0');
	}
	*exponent = negative ? -*exponent : *exponent;
	return true;
}

/*
 * Parse a number with an optional sign, period and exponent.  Returns false
 * for anything else, such as white space or infinity.
 */
static bool
parse_decimal(const char *next, size_t len, Decimal *number)
{
	const char *end = next + len;
	int nwhole;
	int nfraction = 0;
	int exponent = 0;

	if (len == 0 || len > MAX_DIGITS)
		return false;
	start_decimal(number, *next == '-');
	next += *next == '-' || *next == '+';
	nwhole = push_digits(number, &next, end);
	if (next < end && *next == '.')
	{
		next++;
		nfraction = push_digits(number, &next, end);
	}
	if (nwhole + nfraction == 0 ||
		(next < end &&
		 ((*next | 0x20) != 'e' || !parse_exponent(next + 1, end, &exponent))))
		return false;
	number->point += nwhole + exponent;
	number->scale = nfraction > exponent ? nfraction - exponent : 0;
	return true;
}

/*
 * Round to "scale" decimals, which may be negative.  Halves round away from
 * zero, as in the server's round_var().
 */
static void
round_to_scale(Decimal *number, int scale)
{
	int nkept = number->point + scale;
	bool up =
		nkept >= 0 && nkept < number->ndigits && number->digits[nkept] >= 5;

	number->scale = scale > 0 ? scale : 0;
	if (nkept < number->ndigits)
		number->ndigits = nkept > 0 ? nkept : 0;
	if (!up)
		return;

	while (number->ndigits > 0 && number->digits[number->ndigits - 1] == 9)
		number->ndigits--;
	if (number->ndigits > 0)
		number->digits[number->ndigits - 1]++;
	else
	{
		number->digits[number->ndigits++] = 1;
		number->point++;
	}
}

/* Drop the zeros that end the digits; the value and scale stay the same. */
static void
drop_trailing_zeros(Decimal *number)
{
	while (number->ndigits > 0 && number->digits[number->ndigits - 1] == 0)
		number->ndigits--;
}

/* Append a varlena that consists of these 16-bit words. */
static void
append_words(Buffer *out, const uint16_t *words, size_t nwords)
{
	memcpy(varlena_append(out, nwords * sizeof(uint16_t)), words,
		   nwords * sizeof(uint16_t));
}

/*
 * Append a number's datum: a header, and then its digits in groups of four.
 * As in the server's make_result_opt_error(), the header has the short form if
 * the scale and the weight fit it.
 */
static void
pack(const Decimal *number, Buffer *out)
{
	uint16_t words[2 + MAX_DIGITS / 4 + 2];
	size_t nwords = 1;
	int nleading = -number->point & 3; /* zeros in the first group */
	int weight = number->ndigits > 0 ? (number->point + nleading) / 4 - 1 : 0;
	bool negative = number->negative && number->ndigits > 0;

	if (number->scale <= NUMERIC_SHORT_MAX && weight <= NUMERIC_SHORT_MAX &&
		weight >= -NUMERIC_SHORT_MAX - 1)
		words[0] =
			(uint16_t) (NUMERIC_SHORT |
						(negative ? NUMERIC_SHORT_NEGATIVE : 0) |
						(unsigned) number->scale << NUMERIC_SHORT_SCALE_SHIFT |
						((unsigned) weight & NUMERIC_SHORT_WEIGHT_MASK));
	else
	{
		words[0] = (uint16_t) ((negative ? NUMERIC_NEGATIVE : 0) |
							   (unsigned) number->scale);
		words[nwords++] = (uint16_t) weight;
	}

	for (int first = -nleading; first < number->ndigits && number->ndigits > 0;
		 first += 4)
	{
		int group = 0;

		for (int i = first; i < first + 4; i++)
			group = group * 10 +
					(i >= 0 && i < number->ndigits ? number->digits[i] : 0);
		words[nwords++] = (uint16_t) group;
	}
	append_words(out, words, nwords);
}

/*
 * Round a number to the column's typmod, as the server's apply_typmod() does,
 * and append its datum.  Returns false if it overflows the precision.
 */
static bool
append_decimal(Decimal *number, int32_t typmod, Buffer *out)
{
	if (typmod >= TYPMOD_OFFSET)
	{
		round_to_scale(number, numeric_scale(typmod));
		if (number->ndigits > 0 &&
			number->point > numeric_precision(typmod) - numeric_scale(typmod))
			return false;
	}
	drop_trailing_zeros(number);
	pack(number, out);
	return true;
}

bool
numeric_from_digits(const char *bytes, size_t len, int32_t typmod, Buffer *out)
{
	Decimal number;

	return parse_decimal(bytes, len, &number) &&
		   append_decimal(&number, typmod, out);
}

bool
numeric_from_text(const char *bytes, size_t len, int32_t typmod, Buffer *out)
{
	char *datum = buffer_reserve(out, VARLENA_HEADER_BYTES + 16);
	size_t saving = VARLENA_HEADER_BYTES - VARLENA_SHORT_HEADER_BYTES;
	size_t size = quick_numeric(read_groups, bytes, len, numeric_limits(typmod),
								datum + saving);

	if (size == 0)
		return numeric_from_digits(bytes, len, typmod, out);
	varlena_set_size(datum, size + saving);
	out->len += size + saving;
	return true;
}

bool
encode_numeric(const Encoder *encoder, const char *bytes, size_t len,
			   Buffer *out)
{
	static const uint16_t nan = NUMERIC_NAN;

	if (len != 3 || memcmp(bytes, "NaN", 3) != 0)
		return numeric_from_text(bytes, len, encoder->type->typmod, out);
	append_words(out, &nan, 1);
	return true;
}

/*
 * The binary form is a count of digits, a weight, a sign, a scale and then the
 * base-10000 digits, in 16 bits each.
 */
bool
receive_numeric(const Encoder *encoder, const char *bytes, size_t len,
				Buffer *out)
{
	size_t ngroups = load_be16(bytes);
	int weight = (int16_t) load_be16(bytes + 2);
	unsigned sign = load_be16(bytes + 4);
	Decimal number;

	if (len != 8 + 2 * ngroups || ngroups > MAX_DIGITS / 4 ||
		(sign != 0 && sign != NUMERIC_NEGATIVE) || weight < -MAX_DIGITS ||
		weight > MAX_DIGITS)
		return false;
	start_decimal(&number, sign != 0);
	number.point = 4 * (weight + 1);
	number.scale = load_be16(bytes + 6);

	for (size_t i = 0; i < ngroups; i++)
	{
		int group = load_be16(bytes + 8 + 2 * i);

		if (group >= NUMERIC_BASE)
			return false;
		push_digit(&number, group / 1000);
		push_digit(&number, group / 100 % 10);
		push_digit(&number, group / 10 % 10);
		push_digit(&number, group % 10);
	}

	/* The server would cut off digits that the scale hides. */
	drop_trailing_zeros(&number);
	if (number.scale > NUMERIC_MAX_SCALE ||
		(number.ndigits > 0 && number.ndigits - number.point > number.scale))
		return false;
	return append_decimal(&number, encoder->type->typmod, out);
}
