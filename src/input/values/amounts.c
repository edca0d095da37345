/*
 * amounts.c
 *	  Read numbers as accountants write them, such as ($1,234.50).
 *
 * A separator of thousands is taken only in its right places.  That is what
 * keeps 1,5 from being read as fifteen.
 */
#include "input/values/amounts.h"

#include "base/ascii.h"
#include "input/chunk/hints.h"

/* Each list ends in NULL.  Those beyond ASCII are in UTF-8. */
static const char *const spaces[] = {" ", "\xC2\xA0", "\xE2\x80\xAF",
									 "\xE2\x80\x89", NULL};
static const char *const apostrophes[] = {"'", "\xE2\x80\x99", NULL};
static const char *const minuses[] = {"-", "\xE2\x88\x92", NULL};

/*
 * Return the length of the one of these marks that the text starts with, or 0.
 */
static size_t
measure_mark(View text, const char *const *marks)
{
	for (; *marks != NULL; marks++)
		if (view_starts_with(text, *marks, strlen(*marks)))
			return strlen(*marks);
	return 0;
}

/*
 * The same for a currency sign: $, pound, yen, baht, or Unicode's block of
 * them.
 */
static size_t
measure_currency(View text)
{
	static const char *const signs[] = {"$", "\xC2\xA3", "\xC2\xA5",
										"\xE0\xB8\xBF", NULL};

	if (text.len >= 3 && view_starts_with(text, "\xE2\x82", 2) &&
		(uint8_t) text.data[2] >= 0xA0)
		return 3;
	return measure_mark(text, signs);
}

static void
skip(View *text, size_t len)
{
	*text = (View){text->data + len, text->len - len};
}

/* What stands around an amount's digits.  Each counts how often it was met. */
typedef struct Marks
{
	int nminuses;
	int npluses;
	int ncurrencies;
	int nbrackets;
} Marks;

/* Skip the marks before or after the digits, where this bracket may be one. */
static void
skip_marks(View *text, char bracket, Marks *marks)
{
	while (text->len > 0 && !is_digit(text->data[0]))
	{
		size_t len = 1;

		if (text->data[0] == bracket)
			marks->nbrackets++;
		else if (text->data[0] == '+' && bracket == '(')
			marks->npluses++;
		else if ((len = measure_currency(*text)) > 0)
			marks->ncurrencies++;
		else if ((len = measure_mark(*text, minuses)) > 0)
			marks->nminuses++;
		else if ((len = measure_mark(*text, spaces)) == 0)
			break;
		skip(text, len);
	}
}

/* Append the digits that start the text, skip them, and return their count. */
static size_t
copy_digits(View *text, Buffer *out)
{
	size_t count = count_digits(text->data, text->data + text->len);

	buffer_append(out, text->data, count);
	skip(text, count);
	return count;
}

/*
 * Copy the digits before the point, which may be in groups of three with one
 * kind of separator.  In India, all but the last group have two.
 */
static bool
copy_whole_part(View *text, char thousands, Buffer *out)
{
	bool has_zero = view_starts_with(*text, "0", 1);
	size_t nleading = copy_digits(text, out);
	View separator = {text->data, measure_mark(*text, spaces) +
									  measure_mark(*text, apostrophes) +
									  view_starts_with(*text, &thousands, 1)};
	size_t inner = 0;
	size_t last = 0;

	while (separator.len > 0 && text->len > separator.len &&
		   view_starts_with(*text, separator.data, separator.len) &&
		   is_digit(text->data[separator.len]))
	{
		if (inner != 0 && last != inner)
			return false;
		inner = last;
		skip(text, separator.len);
		last = copy_digits(text, out);
	}
	return last == 0 || (last == 3 && !has_zero && nleading > 0 &&
						 (inner == 0 || inner == 3 || inner == 2) &&
						 nleading <= (inner == 2 ? 2 : 3));
}

bool
amount_read(View text, bool decimal_comma, Buffer *out)
{
	size_t sign = out->len;
	size_t ndigits;
	Marks before = {0};
	Marks after = {0};

	skip_marks(&text, '(', &before);
	buffer_append_byte(out, '-');
	if (!copy_whole_part(&text, decimal_comma ? '.' : ',', out))
		return false;
	ndigits = out->len - sign - 1;
	if (view_starts_with(text, decimal_comma ? "," : ".", 1))
	{
		skip(&text, 1);
		buffer_append_byte(out, '.');
		ndigits = copy_digits(&text, out);
	}
	skip_marks(&text, ')', &after);

	if (before.nminuses + after.nminuses + before.nbrackets == 0)
		memmove(out->data + sign, out->data + sign + 1, --out->len - sign);
	return text.len == 0 && ndigits > 0 &&
		   before.nbrackets == after.nbrackets &&
		   before.ncurrencies + after.ncurrencies <= 1 &&
		   before.nminuses + after.nminuses + before.npluses +
				   before.nbrackets <=
			   1;
}

/* Is the text an amount that a column of this kind would take? */
static bool
is_amount(View text, bool decimal_comma, ColumnKind kind)
{
	Buffer plain = {0};
	bool fits = amount_read(text, decimal_comma, &plain);
	const char *point;

	buffer_append_byte(&plain, '\0');
	point = strchr(plain.data, '.');
	if (kind == COLUMN_INTEGER)
		fits &= point == NULL || strcmp(point, ".0") == 0 ||
				strcmp(point, ".00") == 0;

	/* If it was plain already, the trouble is another, such as its size. */
	fits &= !bytes_equal(text.data, text.len, plain.data) ||
			(kind == COLUMN_INTEGER && point != NULL);
	buffer_free(&plain);
	return fits;
}

/* Is it a plain number but for its comma, perhaps with an exponent? */
static bool
has_decimal_comma(View text)
{
	const char *end = text.data + text.len;
	const char *next =
		text.data + (text.len > 0 && (*text.data == '-' || *text.data == '+'));
	size_t ndecimals;

	next += count_digits(next, end);
	ndecimals = next < end && *next == ',' ? count_digits(next + 1, end) : 0;
	return ndecimals > 0 &&
		   (next + 1 + ndecimals == end || (next[1 + ndecimals] | 0x20) == 'e');
}

void
amount_hint(const SourceInfo *source, const InputColumn *column, View text,
			LoadError *err)
{
	bool is_european = source->public.dialect.decimal_comma;
	bool may_switch = !is_european && !source->public.format->names_columns;
	bool has_option = column->notation == NOTATION_AMOUNT;
	bool fits = !has_option && is_amount(text, is_european, column->kind);
	OptionText option = hint_notation(column, "amount");

	if (may_switch && column->kind == COLUMN_DECIMAL && has_decimal_comma(text))
		error_hint(err,
				   "If the comma is a decimal point, give --decimal-comma%s%s.",
				   fits ? "; if it separates thousands, give " : "",
				   fits ? option.text : "");
	else if (fits)
		error_hint(err, "If this is an amount, %s, give %s.",
				   is_european ? "such as 1.234,50" : "such as $1,234.50",
				   option.text);
	else if (may_switch && is_amount(text, true, column->kind))
		error_hint(
			err,
			"If this is an amount such as 1.234,50, give %s%s--decimal-comma.",
			has_option ? "" : option.text, has_option ? "" : " ");
}
