/*
 * quick.h
 *	  The commonest numbers, dates and strings, read a word at a time.
 *
 * These read up to 16 bytes past a field.  They avoid branching on a value's
 * length or digits, which no processor could predict.
 *
 * What they accept must give the same datum as the type's input function, such
 * as int8in(), date_in() or numeric_in().  What they decline is left to slower
 * code.
 */
#ifndef BULKFILL_QUICK_H
#define BULKFILL_QUICK_H

#if defined(__x86_64__)
#include <immintrin.h>
#endif

#include "base/ascii.h"
#include "base/cpu.h"
#include "pagebuild/types/native.h"

/* A numeric's short form: this, with its scale and weight, and then digits. */
#define NUMERIC_NEGATIVE 0x4000U
#define NUMERIC_SHORT 0x8000U
#define NUMERIC_SHORT_NEGATIVE 0x2000U
#define NUMERIC_SHORT_SCALE_SHIFT 7
#define NUMERIC_SHORT_WEIGHT_MASK 0x7FU
#define NUMERIC_SHORT_MAX 63 /* scale or weight */
#define NUMERIC_BASE 10000

/*
 * Load eight bytes, the first lowest, so that digits become 0 to 9 and all
 * other bytes become greater.
 */
static inline uint64_t
load_digits(const char *bytes)
{
	return load_le64(bytes) ^ EACH_BYTE('0');
}

/*
 * Find the non-digits in a word from load_digits.  The result is zero if there
 * are none; otherwise its lowest set bit is in the first such byte.
 */
static inline uint64_t
find_non_digits(uint64_t digits)
{
	return ((digits + EACH_BYTE(0x76)) | digits) & EACH_BYTE(0x80);
}

/* Turn each two neighbouring digits into a number, in the first one's byte. */
static inline uint64_t
join_pairs(uint64_t digits)
{
	return (digits * (10 << 8 | 1)) >> 8;
}

/* Turn eight digits into two numbers of four, in bits 0-15 and 32-47. */
static inline uint64_t
join_fours(uint64_t digits)
{
	return ((join_pairs(digits) & UINT64_C(0x00FF00FF00FF00FF)) *
			(100 << 16 | 1)) >>
			   16 &
		   UINT64_C(0x0000FFFF0000FFFF);
}

/* Turn eight digits into the number that they spell. */
static inline uint64_t
join_eight(uint64_t digits)
{
	return (join_fours(digits) * (UINT64_C(10000) << 32 | 1)) >> 32;
}

/*
 * Are all the bytes ASCII, and none of them NUL?  A text field never has a
 * NUL, but one from binary input may.
 */
static inline bool
quick_is_ascii(const char *bytes, size_t len)
{
	uint64_t wrong = 0;
	size_t done = 0;
	uint64_t word;

	for (; len - done >= 8; done += 8)
	{
		word = load_le64(bytes + done);
		wrong |= word | (word - EACH_BYTE(1));
	}
	word = load_le64(bytes + done);
	wrong |= (word | (word - EACH_BYTE(1))) &
			 ((UINT64_C(1) << 8 * (len - done)) - 1);
	return (wrong & EACH_BYTE(0x80)) == 0;
}

/* Parse an optional minus and 1 to 16 digits; decline anything else. */
INLINE bool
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

/*
 * Parse the first ten bytes as YYYY-MM-DD, into days since 2000-01-01.
 * Returns false unless that date exists.  The count must agree with the
 * server's date2j(), less POSTGRES_EPOCH_JDATE.
 */
INLINE bool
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

/* The years 1 to 9999, in days since 2000. */
#define FIRST_DAY (-730119)
#define LAST_DAY 2921939

/* Extract a typmod's precision, like numeric_typmod_precision(). */
static inline int
numeric_precision(int32_t typmod)
{
	return (typmod - TYPMOD_OFFSET) >> 16 & 0xFFFF;
}

/*
 * Extract a typmod's scale, which is eleven bits with a sign, like the
 * server's numeric_typmod_scale().
 */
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
 * Work out how many digits a value of this typmod may have, so that it needs
 * no rounding and cannot overflow.  Limits of zero make quick_numeric decline
 * every value.
 */
static inline NumericLimits
numeric_limits(int32_t typmod)
{
	int scale;
	int nwhole;

	if (typmod < TYPMOD_OFFSET)
		return (NumericLimits){7, 4, -1};
	scale = numeric_scale(typmod);
	nwhole = numeric_precision(typmod) - scale;
	if (scale < 0 || scale > NUMERIC_SHORT_MAX || nwhole < 0)
		return (NumericLimits){0};
	return (NumericLimits){(uint8_t) (nwhole < 7 ? nwhole : 7),
						   (uint8_t) (scale < 4 ? scale : 4), (int8_t) scale};
}

/*
 * A function that reads digits, and perhaps a period and more digits, into
 * *groups: three base-10000 digits of weights 1, 0 and -1, in 16 bits each
 * from the lowest up.  It returns the number of decimals, or -1 if the text
 * has another form or passes the limits.
 */
typedef int (*GroupReader)(const char *bytes, size_t len, NumericLimits limits,
						   uint64_t *groups);

/* This is the GroupReader for any processor, which works on 64-bit words. */
static inline int
read_groups(const char *bytes, size_t len, NumericLimits limits,
			uint64_t *groups)
{
	uint64_t whole = load_digits(bytes);
	size_t nwhole =
		(size_t) __builtin_ctzll(find_non_digits(whole) | UINT64_C(1) << 63) /
		8;
	size_t nfraction;
	uint64_t fraction;

	nwhole = nwhole < len ? nwhole : len;
	nfraction = len - nwhole - (len > nwhole);
	if (nwhole - 1 >= limits.max_whole_digits ||
		nfraction > limits.max_fraction_digits ||
		((len > nwhole) & (bytes[nwhole] != '.')))
		return -1;

	whole = join_fours(whole << (64 - 8 * nwhole));
	fraction =
		load_digits(bytes + nwhole + 1) & ((UINT64_C(1) << 8 * nfraction) - 1);
	*groups = (whole & 0xFFFF) | whole >> 32 << 16 | join_fours(fraction) << 32;
	return find_non_digits(fraction) == 0 ? (int) nfraction : -1;
}

#if defined(__x86_64__)

/*
 * This is the GroupReader for processors with AVX2.  One shuffle lines the
 * digits up around the period, and two multiplications join them into groups.
 */
AVX2 static inline int
read_groups_avx2(const char *bytes, size_t len, NumericLimits limits,
				 uint64_t *groups)
{
	const __m128i around_period = _mm_setr_epi8(-8, -7, -6, -5, -4, -3, -2, -1,
												1, 2, 3, 4, 64, 64, 64, 64);
	__m128i digits =
		_mm_loadu_si128((const __m128i *) bytes) ^ _mm_set1_epi8('0');
	uint32_t others = (uint32_t) _mm_movemask_epi8(
						  _mm_adds_epu8(digits, _mm_set1_epi8(0x76))) |
					  UINT32_MAX << (len & 15);
	uint32_t nwhole = _tzcnt_u32(others);
	size_t nfraction = _tzcnt_u32(_blsr_u32(others)) - nwhole - 1;
	__m128i places = _mm_add_epi8(around_period, _mm_set1_epi8((char) nwhole));

	if (nwhole - 1 >= limits.max_whole_digits ||
		nfraction > limits.max_fraction_digits ||
		((len != nwhole) &
		 ((bytes[nwhole] != '.') | (len != nwhole + 1 + nfraction))))
		return -1;

	/* A negative place gives a zero. */
	digits = _mm_shuffle_epi8(
		digits,
		places | _mm_cmpgt_epi8(places, _mm_set1_epi8((char) (len - 1))));
	digits = _mm_maddubs_epi16(digits, _mm_set1_epi16(1 << 8 | 10));
	digits = _mm_madd_epi16(digits, _mm_set1_epi32(1 << 16 | 100));
	*groups = (uint64_t) _mm_cvtsi128_si64(_mm_packs_epi32(digits, digits));
	return (int) nfraction;
}

#endif

/*
 * Write the datum for a GroupReader's result, with a one-byte header, at out;
 * and perhaps rubbish after it, within 16 bytes.  Returns the datum's size.
 */
INLINE size_t
pack_groups(uint64_t groups, unsigned negative, int nfraction,
			NumericLimits limits, char *out)
{
	unsigned nleading;
	size_t size;
	uint64_t words;

	/* Zeros at either end are left out, and zero has no sign and no weight. */
	nleading = (unsigned) __builtin_ctzll(groups | UINT64_C(1) << 48) / 16;
	groups = groups >> 16 * nleading << 16;
	size = 3 + 2 * (size_t) ((groups != 0) + (groups >> 32 != 0) +
							 (groups >> 48 != 0));
	words = groups | NUMERIC_SHORT |
			(unsigned) (limits.scale < 0 ? nfraction : limits.scale)
				<< NUMERIC_SHORT_SCALE_SHIFT |
			((negative * NUMERIC_SHORT_NEGATIVE |
			  ((1 - nleading) & NUMERIC_SHORT_WEIGHT_MASK)) &
			 -(unsigned) (groups != 0));

#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
	words = words << 48 | (words >> 16 & 0xFFFF) << 32 |
			(words >> 32 & 0xFFFF) << 16 | words >> 48;
#endif
	varlena_set_short_size(out, size);
	memcpy(out + 1, &words, sizeof(words));
	return size;
}

/*
 * Encode a numeric that needs no rounding: an optional minus, digits, and
 * perhaps a period and more digits.  Returns what pack_groups does, or 0 to
 * decline.
 */
INLINE size_t
quick_numeric(GroupReader reader, const char *bytes, size_t len,
			  NumericLimits limits, char *out)
{
	unsigned negative = bytes[0] == '-';
	uint64_t groups;
	int nfraction =
		len > 0 ? reader(bytes + negative, len - negative, limits, &groups)
				: -1;

	return nfraction < 0
			   ? 0
			   : pack_groups(groups, negative, nfraction, limits, out);
}

/* The same for the binary form, which receive_numeric describes. */
INLINE size_t
quick_binary_numeric(const char *bytes, size_t len, NumericLimits limits,
					 char *out)
{
	static const uint32_t powers[] = {1,	 10,	 100,	  1000,
									  10000, 100000, 1000000, 10000000};
	size_t count = load_be16(bytes);
	size_t nskipped = (uint16_t) (1 - load_be16(bytes + 2));
	unsigned sign = load_be16(bytes + 4);
	unsigned nfraction = load_be16(bytes + 6);
	uint64_t groups = 0;
	uint32_t high;
	uint32_t low;
	uint32_t fraction;

	if (len != 8 + 2 * count || nskipped + count > 3 ||
		(sign & ~NUMERIC_NEGATIVE) != 0 || limits.max_whole_digits == 0 ||
		nfraction > limits.max_fraction_digits)
		return 0;
	for (size_t i = 0; i < count; i++)
		groups |= (uint64_t) load_be16(bytes + 8 + 2 * i)
				  << 16 * (nskipped + i);
	high = groups & 0xFFFF;
	low = groups >> 16 & 0xFFFF;
	fraction = (uint32_t) (groups >> 32);
	if (low >= NUMERIC_BASE || fraction >= NUMERIC_BASE ||
		high * NUMERIC_BASE + low >= powers[limits.max_whole_digits] ||
		fraction * powers[nfraction] % NUMERIC_BASE != 0)
		return 0;
	return pack_groups(groups, sign != 0, (int) nfraction, limits, out);
}

#endif
