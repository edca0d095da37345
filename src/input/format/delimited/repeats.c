/*
 * repeats.c
 *	  Notice a file's header among its rows, as when files have been joined.
 */
#include "input/format/delimited/repeats.h"

#include "input/chunk/hints.h"

/*
 * Return the text up to the next delimiter, and advance *rest past both.
 * Quotes are not heeded, so a piece need not be a whole field.
 */
static View
take_piece(View *rest, char delimiter)
{
	const char *end = memchr(rest->data, delimiter, rest->len);
	View piece = {rest->data,
				  end != NULL ? (size_t) (end - rest->data) : rest->len};
	size_t used = piece.len + (end != NULL);

	*rest = (View){rest->data + used, rest->len - used};
	return piece;
}

/* Is "wanted" one of the pieces between the text's delimiters? */
static bool
has_piece(View text, View wanted, char delimiter)
{
	while (text.len > 0)
	{
		View piece = take_piece(&text, delimiter);

		if (piece.len == wanted.len &&
			view_starts_with(piece, wanted.data, wanted.len))
			return true;
	}
	return false;
}

/* Is every piece of "other" also a piece of the text, in whatever order? */
static bool
has_all_pieces(View text, View other, char delimiter)
{
	while (other.len > 0)
		if (!has_piece(text, take_piece(&other, delimiter), delimiter))
			return false;
	return true;
}

Repeat
repeats_check_row(const SourceInfo *source, View row, LoadError *err)
{
	const Dialect *dialect = &source->public.dialect;
	View header = {source->header_row.data, source->header_row.len};
	bool same;

	if (view_starts_with(row, "\xEF\xBB\xBF", 3))
		row = (View){row.data + 3, row.len - 3};
	if (header.len == 0 || row.len != header.len ||
		!has_all_pieces(header, row, dialect->delimiter) ||
		!has_all_pieces(row, header, dialect->delimiter))
		return REPEAT_NONE;

	same = view_starts_with(row, header.data, header.len);
	error_set(err, "row repeats the header%s",
			  same ? "" : ", in another order");
	error_hint(
		err,
		"If files were joined, name each of them instead; if the row is data, give %s.",
		hint_format_options(source, dialect->format).text);
	return same ? REPEAT_SAME : REPEAT_REORDERED;
}
