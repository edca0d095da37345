/*
 * labels.c
 *	  Tie the input's fields to the columns that --create makes for them.
 */
#include "input/columns/labels.h"

#include <locale.h>
#include <wctype.h>

#include "base/ascii.h"
#include "base/utf8.h"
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

void
labels_write_snake_case(View name, bool is_utf8, Buffer *out)
{
	locale_t unicode = is_utf8
						   ? newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t) 0)
						   : (locale_t) 0;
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

bool
labels_apply(SourceInfo *source, const View *names, int nfields, LoadError *err)
{
	const ReaderOptions *options = source->options;
	int *columns;
	bool ok = true;

	if (options->labels != NULL && options->nlabels != nfields)
		return error_set(err, "--columns lists %d fields, but the file has %d",
						 options->nlabels, nfields);
	if (options->labels == NULL && nfields > PROFILE_MAX_COLUMNS)
		return profile_report_overfull(err);

	columns = memory_alloc(nfields, sizeof(int));
	for (int i = 0; ok && i < nfields; i++)
	{
		vector_push(&source->labels, make_label(options, names, i));
		ok = find_column(source, i, &columns[i], err);
	}
	if (ok)
		source_map_fields(source, columns, nfields);
	free(columns);
	return ok;
}
