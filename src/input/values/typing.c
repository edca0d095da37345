/*
 * typing.c
 *	  Find the types that would keep a value as it is, for --create.
 *
 * That a type would take a value is not enough.  bigint takes 02134 and +1555,
 * and boolean takes N, but none of those would come back.
 */
#include "input/values/typing.h"

#include <strings.h>

#include "base/ascii.h"
#include "input/values/jsonvalue.h"
#include "input/values/moments.h"

#define NUMBERS \
	(TYPE_BIT(TYPE_INT8) | TYPE_BIT(TYPE_NUMERIC) | TYPE_BIT(TYPE_FLOAT8))
#define MOMENTS \
	(TYPE_BIT(TYPE_DATE) | TYPE_BIT(TYPE_TIMESTAMP) | \
	 TYPE_BIT(TYPE_TIMESTAMPTZ))

/* The traits that a value has unless it is known not to. */
#define USUAL_TRAITS (TRAIT_NO_EXPONENT | TRAIT_NO_QUOTED_NULL)

/* Within these, a double gives back the digits that it was given. */
#define DOUBLE_DIGITS 15
#define DOUBLE_EXPONENT 290

#define NUMERIC_BYTES 1000
#define EXPONENT_DIGITS 3

/*
 * Does the text follow a model, in which 0 is any digit and x a hexadecimal
 * one?
 */
static inline bool
follows(const char *next, const char *end, const char *model)
{
	if ((size_t) (end - next) < strlen(model))
		return false;
	for (; *model != '\0'; model++, next++)
		if (*model == '0'	? !is_digit(*next)
			: *model == 'x' ? !is_digit(*next) && (*next < 'a' || *next > 'f')
							: *next != *model)
			return false;
	return true;
}

static inline int
read_digits(const char *next, size_t count)
{
	int number = 0;

	while (count-- > 0)
		number = number * 10 + (*next++ - '0');
	return number;
}

/* A number's parts, as they are written. */
typedef struct Number
{
	bool is_negative;
	View whole;
	View fraction;
	View exponent; /* with any sign */
} Number;

/* Take the digits at *next. */
static inline View
take_digits(const char **next, const char *end)
{
	View digits = {*next, count_digits(*next, end)};

	*next += digits.len;
	return digits;
}

/* Split a number that is written as JSON would have it, or return false. */
static inline bool
split_number(View text, char point, Number *number)
{
	const char *end = text.data + text.len;
	const char *next = text.data + (text.data[0] == '-');

	*number = (Number){.is_negative = next > text.data};
	number->whole = take_digits(&next, end);
	if (number->whole.len == 0 ||
		(number->whole.len > 1 && number->whole.data[0] == '0'))
		return false;
	if (next < end && *next == point)
	{
		next++;
		if ((number->fraction = take_digits(&next, end)).len == 0)
			return false;
	}
	if (next < end && (*next | 0x20) == 'e')
	{
		size_t ndigits;

		number->exponent = (View){next + 1, (size_t) (end - next - 1)};
		next += 1 + (end - next > 1 && (next[1] == '+' || next[1] == '-'));
		ndigits = take_digits(&next, end).len;
		if (ndigits == 0 || ndigits > EXPONENT_DIGITS)
			return false;
	}
	return next == end && text.len <= NUMERIC_BYTES;
}

static bool
fits_bigint(const Number *number)
{
	const char *limit =
		number->is_negative ? "9223372036854775808" : "9223372036854775807";

	return number->fraction.len + number->exponent.len == 0 &&
		   (number->whole.len < strlen(limit) ||
			(number->whole.len == strlen(limit) &&
			 memcmp(number->whole.data, limit, number->whole.len) <= 0));
}

/* Would a double keep all its digits?  4.0 may become 4, but not 1.50 1.5. */
static bool
fits_double(const Number *number)
{
	View fraction = number->fraction;
	View exponent = number->exponent;
	size_t sign = exponent.len > 0 && !is_digit(exponent.data[0]);

	return number->whole.len + fraction.len <= DOUBLE_DIGITS &&
		   (fraction.len < 2 || fraction.data[fraction.len - 1] != '0') &&
		   (exponent.len == 0 ||
			read_digits(exponent.data + sign, exponent.len - sign) <=
				DOUBLE_EXPONENT);
}

static bool
is_negative_zero(const Number *number)
{
	if (!number->is_negative || number->whole.data[0] != '0')
		return false;
	for (size_t i = 0; i < number->fraction.len; i++)
		if (number->fraction.data[i] != '0')
			return false;
	return true;
}

/* Return what is true of a number. */
static inline TypeSet
judge_number(const Number *number)
{
	return (fits_bigint(number) ? TYPE_BIT(TYPE_INT8) : 0) |
		   (fits_double(number) ? TYPE_BIT(TYPE_FLOAT8) : 0) |
		   TYPE_BIT(TYPE_NUMERIC) | TRAIT_NO_QUOTED_NULL |
		   (number->exponent.len == 0 ? TRAIT_NO_EXPONENT : 0);
}

/*
 * The same for one in CSV, where it may be a code instead.  An exponent counts
 * only as programs write it, as in 1.5e7 or 1e-05, and unlike 12E3.
 */
static inline TypeSet
judge_bare_number(const Number *number)
{
	if (number->exponent.len > 0 &&
		(number->whole.len > 1 ||
		 (number->fraction.len == 0 && is_digit(number->exponent.data[0]))))
		return 0;
	if (is_negative_zero(number))
		return judge_number(number) &
			   ~(TYPE_BIT(TYPE_INT8) | TYPE_BIT(TYPE_NUMERIC));
	return judge_number(number);
}

/* Is the text an offset from UTC, and no more? */
static bool
is_offset(const char *next, const char *end)
{
	size_t len = (size_t) (end - next);

	if (bytes_equal(next, len, "Z") || bytes_equal(next, len, " UTC"))
		return true;
	next += *next == ' ';
	if (!follows(next, end, "+00") && !follows(next, end, "-00"))
		return false;
	if (read_digits(next + 1, 2) > 15)
		return false;
	next += 3;
	if (next == end)
		return true;
	next += *next == ':';
	return end - next == 2 && follows(next, end, "00") && *next < '6';
}

/* Return the type of a date or a timestamp in ISO 8601, or 0. */
static TypeSet
judge_moment(View text)
{
	const char *next = text.data;
	const char *end = next + text.len;

	if (!follows(next, end, "0000-00-00") ||
		!moment_is_date(read_digits(next, 4), read_digits(next + 5, 2),
						read_digits(next + 8, 2)))
		return 0;
	if ((next += 10) == end)
		return TYPE_BIT(TYPE_DATE);
	if ((*next != ' ' && *next != 'T') || !follows(next + 1, end, "00:00") ||
		read_digits(next + 1, 2) > 23 || next[4] > '5')
		return 0;
	next += 6;
	if (follows(next, end, ":00") && next[1] <= '5')
	{
		next += 3;

		/* Decimals past the sixth would be rounded away. */
		if (follows(next, end, ".0"))
			for (int n = 1; ++next < end && is_digit(*next); n++)
				if (n > 9 || (n > 6 && *next != '0'))
					return 0;
	}
	if (next == end)
		return TYPE_BIT(TYPE_TIMESTAMP);
	return is_offset(next, end) ? TYPE_BIT(TYPE_TIMESTAMPTZ) : 0;
}

/*
 * Return the types, of those that are wanted, for text that JSON would quote.
 */
static inline TypeSet
judge_string(View text, TypeSet wanted)
{
	static const char uuid[] = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";

	if ((wanted & TYPE_BIT(TYPE_UUID)) && text.len == strlen(uuid) &&
		follows(text.data, text.data + text.len, uuid))
		return TYPE_BIT(TYPE_UUID);
	return wanted & MOMENTS ? judge_moment(text) : 0;
}

static bool
is_word(View text, const char *word)
{
	return text.len == strlen(word) &&
		   strncasecmp(text.data, word, text.len) == 0;
}

/* Return what is true of text that is no number. */
static TypeSet
judge_other(View text, TypeSet wanted)
{
	JsonCursor cursor = json_cursor(text);
	JsonValue value;

	if (text.data[0] == '{' || text.data[0] == '[')
		return (wanted & TYPE_BIT(TYPE_JSONB)) &&
					   json_read_value(&cursor, &value) &&
					   json_check_end(&cursor) && jsonvalue_suits_jsonb(value)
				   ? TYPE_BIT(TYPE_JSONB)
				   : 0;
	if (text.len > strlen("-Infinity"))
		return judge_string(text, wanted);
	if (is_word(text, "true") || is_word(text, "false") ||
		bytes_equal(text.data, text.len, "t") ||
		bytes_equal(text.data, text.len, "f"))
		return TYPE_BIT(TYPE_BOOL);
	return bytes_equal(text.data, text.len, "NaN") ||
				   bytes_equal(text.data, text.len, "Infinity") ||
				   bytes_equal(text.data, text.len, "-Infinity")
			   ? TYPE_BIT(TYPE_NUMERIC) | TYPE_BIT(TYPE_FLOAT8) |
					 TRAIT_ONLY_WORDS
			   : 0;
}

TypeSet
typing_of_text(View value, char point, TypeSet before)
{
	Number number;

	if (value.len == 0)
		return 0;
	if ((before & NUMBERS) && split_number(value, point, &number))
		return before & judge_bare_number(&number);
	return before & (judge_other(value, before) | USUAL_TRAITS);
}

TypeSet
typing_of_json(JsonValue value, TypeSet before)
{
	char kind = value.text.data[0];
	TypeSet set = USUAL_TRAITS;
	Number number;

	if (kind == '"')
		set |= judge_string(json_string_body(value), before) | TRAIT_ONLY_WORDS;
	else if (kind == 't' || kind == 'f')
		set |= TYPE_BIT(TYPE_BOOL);
	else if (split_number(value.text, '.', &number))
		set = judge_number(&number);
	if ((before & TYPE_BIT(TYPE_JSONB)) && jsonvalue_suits_jsonb(value))
		set |= TYPE_BIT(TYPE_JSONB);
	return before & set;
}

ValueType
typing_choose(TypeSet set)
{
	if (set & TRAIT_ONLY_WORDS)
		set &= ~(NUMBERS | TYPE_BIT(TYPE_JSONB));
	if ((set & TRAIT_NO_EXPONENT) && (set & TYPE_BIT(TYPE_NUMERIC)))
		set &= ~TYPE_BIT(TYPE_FLOAT8);
	return (set & TRAIT_NO_VALUE) || !(set & ALL_TYPES)
			   ? TYPE_TEXT
			   : (ValueType) __builtin_ctz(set);
}

const char *
typing_name(ValueType type)
{
	static const char *const names[NUM_VALUE_TYPES] = {
		[TYPE_BOOL] = "boolean",		[TYPE_INT2] = "smallint",
		[TYPE_INT4] = "integer",		[TYPE_INT8] = "bigint",
		[TYPE_FLOAT4] = "real",			[TYPE_FLOAT8] = "double precision",
		[TYPE_NUMERIC] = "numeric",		[TYPE_DATE] = "date",
		[TYPE_TIME] = "time",			[TYPE_TIMETZ] = "timetz",
		[TYPE_TIMESTAMP] = "timestamp", [TYPE_TIMESTAMPTZ] = "timestamptz",
		[TYPE_INTERVAL] = "interval",	[TYPE_UUID] = "uuid",
		[TYPE_BYTEA] = "bytea",			[TYPE_JSONB] = "jsonb"};

	return names[type] != NULL ? names[type] : "text";
}

void
typing_report_misfit(ValueType type, LoadError *err)
{
	error_set(err, "type %s would not keep this value", typing_name(type));
	error_sqlstate(err, SQLSTATE_INVALID_TEXT);
	error_detail(
		err,
		"The input is a pipe, so the type was chosen from its first rows.");
	error_hint(
		err,
		"Load it from a file; or edit and run what --create --dry-run prints, and load without --create.");
}
