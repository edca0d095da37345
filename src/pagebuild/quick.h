/*
 * quick.h
 *	  The commonest spellings of numbers and dates, read a word at a time.
 *
 * These read up to 16 bytes past a field.  They avoid branching on a value's
 * length or digits, which no processor could predict.
 */
#ifndef BULKFILL_QUICK_H
#define BULKFILL_QUICK_H

#include "common/ascii.h"
#include "pagebuild/encoder.h"

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

/* A numeric's short form: this, with its scale and weight, and then digits. */
#define NUMERIC_SHORT 0x8000U
#define NUMERIC_SHORT_NEGATIVE 0x2000U
#define NUMERIC_SHORT_SCALE_SHIFT 7
#define NUMERIC_SHORT_WEIGHT_MASK 0x7FU
#define NUMERIC_SHORT_MAX 63 /* scale or weight */
#define NUMERIC_BASE 10000

/* Bytes that were digits become 0 to 9. */
static inline uint64_t
load_digits(const char *bytes)
{
	return load_le64(bytes) ^ EACH_BYTE('0');
}

/* Nonzero if any byte is over 9; its lowest bit is in the first such byte. */
static inline uint64_t
find_non_digits(uint64_t digits)
{
	return ((digits + EACH_BYTE(0x76)) | digits) & EACH_BYTE(0x80);
}

/* Each two neighbouring digits as a number, in the first one's byte. */
static inline uint64_t
join_pairs(uint64_t digits)
{
	return (digits * (10 << 8 | 1)) >> 8;
}

/* The first four digits as a number in bits 0-15, and the rest in 32-47. */
static inline uint64_t
join_fours(uint64_t digits)
{
	return ((join_pairs(digits) & UINT64_C(0x00FF00FF00FF00FF)) *
			(100 << 16 | 1)) >>
			   16 &
		   UINT64_C(0x0000FFFF0000FFFF);
}

static inline uint64_t
join_eight(uint64_t digits)
{
	return (join_fours(digits) * (UINT64_C(10000) << 32 | 1)) >> 32;
}

/* An optional minus and 1 to 16 digits. */
static inline bool
quick_integer(const char *bytes, size_t len, int64_t *value)
{
	uint64_t negative = bytes[0] == '-';
	uint64_t first;
	uint64_t wrong;
	uint64_t magnitude;

	bytes += negative;
	len -= negative;
	if (len - 1 >= 16)
		return false;
	first = load_digits(bytes) << (-len % 8 * 8);
	wrong = find_non_digits(first);
	magnitude = join_eight(first);
	if (len > 8)
	{
		uint64_t last = load_digits(bytes + len - 8);

		wrong |= find_non_digits(last);
		magnitude = magnitude * 100000000 + join_eight(last);
	}
	*value = (int64_t) ((magnitude ^ -negative) + negative);
	return wrong == 0;
}

/* The first ten bytes as YYYY-MM-DD, in days since 2000-01-01. */
static inline bool
quick_date(const char *bytes, int32_t *days)
{
	static const uint8_t month_days[] = {31, 28, 31, 30, 31, 30,
										 31, 31, 30, 31, 30, 31};

	/* Years that start in March have their leap day last. */
	static const uint16_t days_since_march[] = {306, 337, 0,   31,	61,	 92,
												122, 153, 184, 214, 245, 275};
	const uint64_t dashes = UINT64_C(0xFF0000FF00000000);
	uint64_t digits = load_le64(bytes) ^ load_le64("0000-00-");
	uint32_t tens = (uint8_t) (bytes[8] - '0');
	uint32_t units = (uint8_t) (bytes[9] - '0');
	uint64_t pairs = join_pairs(digits);
	uint32_t year =
		(uint32_t) (pairs & 0xFF) * 100 + (uint32_t) (pairs >> 16 & 0xFF);
	uint32_t month = (uint32_t) (pairs >> 40 & 0xFF) - 1;
	uint32_t day = tens * 10 + units - 1;

	if ((find_non_digits(digits) | (digits & dashes)) != 0 || units > 9 ||
		month > 11 || year == 0)
		return false;
	if (day >= month_days[month] &&
		!(month == 1 && day == 28 && year % 4 == 0 &&
		  (year % 100 != 0 || year % 400 == 0)))
		return false;

	year -= month < 2;
	*days = (int32_t) (year * 365 + year / 4 - year / 100 + year / 400 +
					   days_since_march[month] + day) -
			730425;
	return true;
}

static inline int
numeric_precision(int32_t typmod)
{
	return (typmod - TYPMOD_OFFSET) >> 16 & 0xFFFF;
}

/* Eleven bits, with a sign. */
static inline int
numeric_scale(int32_t typmod)
{
	return (((typmod - TYPMOD_OFFSET) & 0x7FF) ^ 0x400) - 0x400;
}

/* What a numeric column allows quick_numeric to take. */
typedef struct NumericLimits
{
	uint8_t max_whole_digits;	 /* up to 7 */
	uint8_t max_fraction_digits; /* up to 4 */
	int8_t scale;				 /* -1 for that of the value */
} NumericLimits;

/*
 * An optional minus, digits, and perhaps a period and more, with no rounding to
 * do.  Writes a datum with a one-byte header, and rubbish up to 16 bytes.
 * Returns its size, or 0.
 */
static inline size_t
quick_numeric(const char *bytes, size_t len, NumericLimits limits, char *out)
{
	size_t negative = bytes[0] == '-';
	uint64_t whole = load_digits(bytes + negative);
	size_t nwhole =
		(size_t) __builtin_ctzll(find_non_digits(whole) | UINT64_C(1) << 63) /
		8;
	size_t rest;
	size_t nfraction;
	uint64_t fraction;
	uint64_t groups;
	unsigned nleading;
	unsigned ngroups;
	uint16_t words[4];

	len -= negative;
	nwhole = nwhole < len ? nwhole : len;
	rest = len - nwhole;
	nfraction = rest - (rest > 0);
	if (nwhole - 1 >= limits.max_whole_digits ||
		nfraction > limits.max_fraction_digits ||
		((rest > 0) & (bytes[negative + nwhole] != '.')))
		return 0;

	whole <<= 64 - 8 * nwhole;
	fraction = load_digits(bytes + negative + nwhole + 1) &
			   ((UINT64_C(1) << 8 * nfraction) - 1);
	if (find_non_digits(whole) | find_non_digits(fraction))
		return 0;

	/* Three base-10000 digits, of weights 1, 0 and -1, less zeros at the ends.
	 */
	whole = join_fours(whole);
	groups = (whole & 0xFFFF) | whole >> 32 << 16 | join_fours(fraction) << 32;
	nleading = (unsigned) __builtin_ctzll(groups | UINT64_C(1) << 48) / 16;
	groups >>= 16 * nleading;
	ngroups = (unsigned) (63 - __builtin_clzll(groups << 16 | 1)) / 16;

	/* Zero has no sign and no weight. */
	words[0] =
		(uint16_t) (NUMERIC_SHORT |
					(limits.scale < 0 ? nfraction : (size_t) limits.scale)
						<< NUMERIC_SHORT_SCALE_SHIFT |
					((negative * NUMERIC_SHORT_NEGATIVE |
					  ((1 - nleading) & NUMERIC_SHORT_WEIGHT_MASK)) &
					 -(size_t) (groups != 0)));
	words[1] = (uint16_t) groups;
	words[2] = (uint16_t) (groups >> 16);
	words[3] = (uint16_t) (groups >> 32);
	varlena_set_short_size(out, 3 + 2 * ngroups);
	memcpy(out + 1, words, sizeof(words));
	return 3 + 2 * ngroups;
}

#endif
