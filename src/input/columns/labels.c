/*
 * labels.c
 *	  Tie the input's fields to the columns that --create makes for them.
 */
#include "input/columns/labels.h"

#include <locale.h>
#include <wctype.h>

#include "base/ascii.h"
#include "base/utf8.h"
#include "input/chunk/doubts.h"
#include "input/values/profile.h"

typedef enum Class
{
	CLASS_BREAK,
	CLASS_UPPER,
	CLASS_LOWER,
	CLASS_CASELESS /* digits, marks and most letters of the world */
} Class;

/* One character of a name. */
typedef struct Letter
{
	Class class;
	size_t len;
	char lower[4];
	size_t lower_len;
} Letter;

/* Read the character that starts the text.  "unicode" may be 0. */
static Letter
read_letter(View text, locale_t unicode)
{
	size_t len =
		unicode && text.len > 0 ? utf8_char_length(text.data, text.len) : 0;
	char c = text.len > 0 ? text.data[0] : '\0';
	Letter letter = {CLASS_BREAK, 1, {c}, 1};
	uint32_t code;

	if (len < 2)
	{
		if (is_letter(c))
			letter = (Letter){c & 0x20 ? CLASS_LOWER : CLASS_UPPER,
							  1,
							  {(char) (c | 0x20)},
							  1};
		else if (is_digit(c) || (int8_t) c < 0)
			letter.class = CLASS_CASELESS;
		return letter;
	}
	code = utf8_decode(text.data, len);
	letter.len = len;
	letter.lower_len = utf8_encode(towlower_l(code, unicode), letter.lower);
	if (iswupper_l(code, unicode))
		letter.class = CLASS_UPPER;
	else if (iswlower_l(code, unicode))
		letter.class = CLASS_LOWER;
	else if (iswalnum_l(code, unicode) ||
			 iswctype_l(code, wctype_l("combining", unicode), unicode))
		letter.class = CLASS_CASELESS;
	return letter;
}

/* Return the locale for read_letter, which the caller frees unless it is 0. */
static locale_t
find_locale(bool is_utf8)
{
	return is_utf8 ? newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t) 0)
				   : (locale_t) 0;
}

void
labels_write_snake_case(View name, bool is_utf8, Buffer *out)
{
	locale_t unicode = find_locale(is_utf8);
	size_t start = out->len;
	Class last = CLASS_BREAK;

	while (name.len > 0)
	{
		Letter letter = read_letter(name, unicode);
		bool starts_word = last == CLASS_BREAK;

		/* In tripID and in HTTPStatus, a word starts at the I and at the S. */
		name = (View){name.data + letter.len, name.len - letter.len};
		if (letter.class == CLASS_UPPER)
			starts_word |= last == CLASS_LOWER ||
						   read_letter(name, unicode).class == CLASS_LOWER;
		last = letter.class;
		if (letter.class == CLASS_BREAK)
			continue;
		if (starts_word && out->len > start)
			buffer_append_byte(out, '_');
		buffer_append(out, letter.lower, letter.lower_len);
	}
	buffer_printf(out, "%s", "");
	if (unicode)
		freelocale(unicode);
}

int
labels_find(const ReaderOptions *options, View label, int ordinal)
{
	for (int i = 0; i < options->ncolumns; i++)
		if (options->columns[i].label != NULL &&
			bytes_equal(label.data, label.len, options->columns[i].label) &&
			ordinal-- == 0)
			return i;
	return -1;
}

bool
labels_report_new(View label, LoadError *err)
{
	error_set(err, "the new table has no column for \"%s\"",
			  error_excerpt(label.data, label.len).text);
	error_detail(err, "The rows from which its columns were chosen had none.");
	error_hint(
		err,
		"Load the input from a file; or if this is not wanted, give --ignore-extra-columns.");
	return false;
}

/*
 * Append the signs in a name, such as those of currencies.  They may be all
 * that tells it from another.
 */
static void
write_signs(View name, bool is_utf8, Buffer *out)
{
	locale_t unicode = find_locale(is_utf8);

	while (name.len > 0)
	{
		Letter letter = read_letter(name, unicode);

		if (letter.class == CLASS_BREAK &&
			(letter.len > 1 || strchr("#$%&*+<=>?@^~", name.data[0]) != NULL))
			buffer_printf(out, "%.*s", (int) letter.len, name.data);
		name = (View){name.data + letter.len, name.len - letter.len};
	}
	if (unicode)
		freelocale(unicode);
}

/* Return a field's label, which the caller frees; or NULL if it is ignored. */
static char *
make_label(const ReaderOptions *options, const View *names, int number)
{
	Buffer label = {0};
	char *copy;

	if (options->labels != NULL)
		return options->labels[number] != NULL
				   ? memory_strdup(options->labels[number])
				   : NULL;
	if (names != NULL)
		labels_write_snake_case(names[number],
								strcmp(options->database_encoding, "UTF8") == 0,
								&label);
	if (label.len == 0)
		buffer_printf(&label, "column_%d", number + 1);
	else if (names != NULL)
		write_signs(names[number],
					strcmp(options->database_encoding, "UTF8") == 0, &label);
	copy = memory_strdup(label.data);
	buffer_free(&label);
	return copy;
}

/* Set *column to the one for a field that has been labelled, or to -1. */
static bool
find_column(const SourceInfo *source, int number, int *column, LoadError *err)
{
	const char *label = source->labels.items[number];

	*column = -1;
	if (label == NULL || source->options->finds_columns)
		return true;
	*column = labels_find(source->options, (View){label, strlen(label)},
						  source_count_namesakes(source, number));
	return *column >= 0 || source->public.dialect.ignore_extra_columns ||
		   labels_report_new((View){label, strlen(label)}, err);
}

/* Has a source any label that the load's first file has too? */
static bool
shares_label(const SourceInfo *source)
{
	const PathList *own = &source->labels;
	const PathList *first = &source->first->labels;

	for (size_t i = 0; i < own->count; i++)
		for (size_t n = 0; n < first->count; n++)
			if (strcmp(own->items[i], first->items[n]) == 0)
				return true;
	return first->count == 0;
}

/* Question a first row that nobody has said is a header. */
static bool
check_header(const SourceInfo *source, const View *names, LoadError *err)
{
	const TypeSet values = TYPE_BIT(TYPE_NUMERIC) | TYPE_BIT(TYPE_DATE) |
						   TYPE_BIT(TYPE_TIMESTAMP) |
						   TYPE_BIT(TYPE_TIMESTAMPTZ);

	if (names == NULL || source->options->labels != NULL ||
		source->public.format->names_columns ||
		source->options->dialect.header != HEADER_DETECT)
		return true;
	for (size_t i = 0; i < source->labels.count; i++)
		if (names[i].len > 0 && is_digit(names[i].data[names[i].len - 1]) &&
			(typing_of_text(names[i], '.', UNTYPED) & values))
			doubt_note(source, DOUBT_HEADER_OF_VALUES, 0);
	if (source->first == NULL || shares_label(source))
		return true;
	error_set(err, "the first row has none of the names in that of \"%s\"",
			  source->first->public.name);
	error_hint(
		err,
		"If it is a header, give --header. Otherwise leave this file out, or make the table first.");
	return false;
}

bool
labels_apply(SourceInfo *source, const View *names, int nfields, LoadError *err)
{
	const ReaderOptions *options = source->options;
	int *columns;
	bool ok = true;

	if (options->labels != NULL && options->nlabels != nfields)
		return error_set(err, "--columns lists %d field%s, but the file has %d",
						 options->nlabels, options->nlabels == 1 ? "" : "s",
						 nfields);
	if (options->labels == NULL && nfields > PROFILE_MAX_COLUMNS)
		return profile_report_overfull(err);

	columns = memory_alloc(nfields, sizeof(int));
	for (int i = 0; ok && i < nfields; i++)
	{
		vector_push(&source->labels, make_label(options, names, i));
		ok = find_column(source, i, &columns[i], err);
	}
	if ((ok = ok && check_header(source, names, err)))
		source_map_fields(source, columns, nfields);
	free(columns);
	return ok;
}
