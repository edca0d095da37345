/*
 * patterns.c
 *	  Read dates and times by the commonest of to_timestamp's patterns.
 *
 * The server's DCH_from_char() forgives much.  We take only values that follow
 * the pattern to the letter, and must agree with it on those.
 */
#include "input/values/patterns.h"

#include <strings.h>

#include "base/ascii.h"

/* Where one keyword starts another, the longer comes first. */
typedef enum Part
{
	PART_YEAR,
	PART_MONTH,
	PART_DAY,
	PART_HOUR24,
	PART_HOUR12,
	PART_HOUR,
	PART_MINUTE,
	PART_SECOND,
	PART_MILLIS,
	PART_MICROS,
	PART_MONTH_NAME,
	PART_MONTH_ABBREVIATION,
	PART_AM,
	PART_PM,
	PART_LITERAL
} Part;

#define BIT(part) (1U << (part))

static const struct
{
	const char *spellings[3];
	int width; /* of a number; 0 for a word */
	Part slot; /* where its value goes */
} keywords[PART_LITERAL] = {
	{{"YYYY", "yyyy"}, 4, PART_YEAR},
	{{"MM", "mm"}, 2, PART_MONTH},
	{{"DD", "dd"}, 2, PART_DAY},
	{{"HH24", "hh24"}, 2, PART_HOUR24},
	{{"HH12", "hh12"}, 2, PART_HOUR12},
	{{"HH", "hh"}, 2, PART_HOUR12},
	{{"MI", "mi"}, 2, PART_MINUTE},
	{{"SS", "ss"}, 2, PART_SECOND},
	{{"MS", "ms"}, 3, PART_MICROS},
	{{"US", "us"}, 6, PART_MICROS},
	{{"MONTH", "month", "Month"}, 0, PART_MONTH},
	{{"MON", "mon", "Mon"}, 0, PART_MONTH},
	{{"AM", "am"}, 0, PART_PM},
	{{"PM", "pm"}, 0, PART_PM},
};

static const char *const month_names[] = {
	"january", "february", "march",		"april",   "may",	   "june",
	"july",	   "august",   "september", "october", "november", "december"};

/* Has the pattern one of these keywords, outside its quotes? */
static bool
has_keyword(const char *text, const char *const *words)
{
	bool in_quotes = false;

	for (; *text != '\0'; text++)
	{
		in_quotes ^= *text == '"';
		for (const char *const *word = words; !in_quotes && *word; word++)
			if (strncasecmp(text, *word, strlen(*word)) == 0)
				return true;
	}
	return false;
}

int
pattern_find_parts(const char *text)
{
	static const char *const dates[] = {"YY", "Y,", "J", NULL};
	static const char *const times[] = {"HH", "SSSS", NULL};
	static const char *const zones[] = {"TZ", "OF", NULL};

	return (has_keyword(text, dates) ? MOMENT_DATE : 0) |
		   (has_keyword(text, times) ? MOMENT_TIME : 0) |
		   (has_keyword(text, zones) ? MOMENT_UTC : 0);
}

/* Return the part whose keyword starts the text, or PART_LITERAL. */
static Part
find_keyword(const char *text)
{
	for (Part part = 0; part < PART_LITERAL; part++)
		for (size_t i = 0; i < lengthof_array(keywords->spellings); i++)
		{
			const char *word = keywords[part].spellings[i];

			if (word != NULL && strncmp(text, word, strlen(word)) == 0)
				return part;
		}
	return PART_LITERAL;
}

/* Do the slots that a pattern fills leave the server nothing to decide? */
static bool
is_complete(unsigned slots)
{
	const unsigned date = BIT(PART_YEAR) | BIT(PART_MONTH) | BIT(PART_DAY);
	unsigned clock =
		slots & (BIT(PART_HOUR24) | BIT(PART_HOUR12) | BIT(PART_PM));

	return (slots & date) == date &&
		   (clock == 0 || clock == BIT(PART_HOUR24) ||
			clock == (BIT(PART_HOUR12) | BIT(PART_PM)));
}

Pattern
pattern_compile(const char *text)
{
	Pattern pattern = {0};
	unsigned slots = 0;
	bool after_keyword = false;

	while (*text != '\0' && pattern.nsteps < PATTERN_MAX_STEPS)
	{
		Part part = find_keyword(text);
		bool is_quoted = text[0] == '"' && is_letter(text[1]) && text[2] == '"';

		/* The server may take a quoted letter for a space that is beside it. */
		if (part != PART_LITERAL ? slots & BIT(keywords[part].slot)
			: is_quoted			 ? !after_keyword
								 : !strchr("-/.,:_ ", *text) || slots == 0)
			break;
		pattern.steps[pattern.nsteps].part = (uint8_t) part;
		pattern.steps[pattern.nsteps++].literal = text[is_quoted];
		after_keyword = part != PART_LITERAL;
		if (after_keyword)
			slots |= BIT(keywords[part].slot);
		text += after_keyword ? strlen(keywords[part].spellings[0])
							  : 1 + 2 * (size_t) is_quoted;
	}
	return *text == '\0' && is_complete(slots) ? pattern : (Pattern){0};
}

/* Read a month's name, or AM or PM.  Returns its length, or 0. */
static size_t
read_word(Part part, View text, int *value)
{
	if (keywords[part].slot == PART_PM)
	{
		*value = text.len >= 2 && strncasecmp(text.data, "pm", 2) == 0;
		return text.len >= 2 && (*value || strncasecmp(text.data, "am", 2) == 0)
				   ? 2
				   : 0;
	}
	for (*value = 1; *value <= 12; (*value)++)
	{
		const char *name = month_names[*value - 1];
		size_t len = part == PART_MONTH_NAME ? strlen(name) : 3;

		if (text.len >= len && strncasecmp(text.data, name, len) == 0)
			return len;
	}
	return 0;
}

/*
 * Read a number, and return its length, or 0.  Unless another follows at once,
 * it takes all the digits, which may be fewer than its width.
 */
static size_t
read_number(Part part, bool is_crowded, View text, int *value)
{
	size_t width = (size_t) keywords[part].width;
	size_t len = count_digits(text.data, text.data + text.len);

	if (is_crowded && len > width)
		len = width;
	if (len > width || (len < width && (is_crowded || part == PART_YEAR)))
		return 0;
	for (size_t i = 0; i < len; i++)
		*value = *value * 10 + (text.data[i] - '0');
	for (size_t i = len; keywords[part].slot == PART_MICROS && i < 6; i++)
		*value *= 10;
	return len;
}

/* Make a moment of the values in the slots, if they are all in range. */
static bool
assemble(const int *slots, bool has_meridiem, Moment *moment)
{
	int hour = has_meridiem ? slots[PART_HOUR12] % 12 + 12 * slots[PART_PM]
							: slots[PART_HOUR24];

	if (!moment_is_date(slots[PART_YEAR], slots[PART_MONTH], slots[PART_DAY]) ||
		(has_meridiem && (slots[PART_HOUR12] < 1 || slots[PART_HOUR12] > 12)) ||
		hour > 23 || slots[PART_MINUTE] > 59 || slots[PART_SECOND] > 59)
		return false;
	*moment = (Moment){
		moment_count_days(slots[PART_YEAR], slots[PART_MONTH], slots[PART_DAY]),
		((hour * 60 + slots[PART_MINUTE]) * 60 + slots[PART_SECOND]) *
				NANOS_PER_SECOND +
			slots[PART_MICROS] * NANOS_PER_MICRO};
	return true;
}

/*
 * Does the rest of a value, from this step on, lack a century or a date's part?
 */
static bool
lacks_date(const Pattern *pattern, int step, View rest)
{
	if (rest.len > 0)
		return pattern->steps[step].part == PART_YEAR &&
			   is_digit(rest.data[0]) &&
			   count_digits(rest.data, rest.data + rest.len) <= strlen("YY");
	for (int i = step; i < pattern->nsteps; i++)
		if (pattern->steps[i].part != PART_LITERAL &&
			keywords[pattern->steps[i].part].slot <= PART_DAY)
			return true;
	return false;
}

PatternMatch
pattern_match(const Pattern *pattern, View value, Moment *moment)
{
	int slots[PART_LITERAL] = {0};
	bool has_meridiem = false;

	for (int i = 0; i < pattern->nsteps; i++)
	{
		Part part = pattern->steps[i].part;
		Part next =
			i + 1 < pattern->nsteps ? pattern->steps[i + 1].part : PART_LITERAL;
		size_t len;

		if (part == PART_LITERAL)
			len = view_starts_with(value, &pattern->steps[i].literal, 1);
		else if (keywords[part].width == 0)
			len = read_word(part, value, &slots[keywords[part].slot]);
		else
			len = read_number(part, next <= PART_MICROS, value,
							  &slots[keywords[part].slot]);
		if (len == 0)
			return lacks_date(pattern, i, value) ? PATTERN_BREAKS_DATE
												 : PATTERN_DECLINES;
		has_meridiem |= part == PART_AM || part == PART_PM;
		value = (View){value.data + len, value.len - len};
	}
	if (!assemble(slots, has_meridiem, moment))
		return PATTERN_DECLINES;
	return value.len == 0 ? PATTERN_MATCHES : PATTERN_LEAVES_TEXT;
}
