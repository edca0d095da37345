/*
 * detect.c
 *	  Work out, from the start of a file, what the options left open.
 */
#include "input/detect/detect.h"

#include "input/format/formats.h"

/* The sample starts at this size, and grows until it holds a whole row. */
#define SAMPLE_BYTES ((size_t) 64 * 1024)
#define SAMPLE_MAX_BYTES ((size_t) 16 * 1024 * 1024)

bool
detect_signature(SourceInfo *source, Stream *stream, LoadError *err)
{
	for (FormatId id = FORMAT_DETECT + 1; id < NUM_FORMATS; id++)
	{
		View signature = formats_get(id)->signature;
		View start;

		if (!stream_peek(stream, signature.len, &start, err))
			return false;
		if (signature.len > 0 &&
			view_starts_with(start, signature.data, signature.len))
		{
			Dialect *dialect = &source->public.dialect;

			dialect->format = id;
			if (formats_get(id)->names_columns)
				*dialect = dialect_for_other_format(dialect, id);
		}
	}
	return true;
}

/*
 * Convert the sample to the database's encoding, replacing what "out" holds.
 *
 * A rough conversion will do for detection.  Only the first SAMPLE_ROWS lines
 * are really converted; the rest, and any invalid line, go through
 * recoder_blank_out.  Invalid rows are reported later, when they are read.
 */
static bool
recode_sample(const SourceInfo *source, View raw, Buffer *out, LoadError *err)
{
	out->len = 0;
	buffer_reserve(out, raw.len);
	for (int line = 0;
		 recoder_converts(source->recoder) && line < SAMPLE_ROWS && raw.len > 0;
		 line++)
	{
		size_t len =
			view_line_length(raw) > 0 ? view_line_length(raw) : raw.len;
		ConvertResult result =
			recoder_run(source->recoder, raw.data, len, out, err);

		if (result == CONVERT_FAILED)
			return false;
		if (result == CONVERT_INVALID)
			recoder_blank_out(source->recoder, raw.data, len, out);
		raw = (View){raw.data + len, raw.len - len};
	}
	if (recoder_converts(source->recoder))
		recoder_blank_out(source->recoder, raw.data, raw.len, out);
	else
		buffer_append(out, raw.data, raw.len);
	return true;
}

bool
detect_dialect(SourceInfo *source, Stream *stream, Detection *detection,
			   LoadError *err)
{
	Buffer text = {0};
	bool ok = true;

	detection->wants_more = true;
	for (size_t len = SAMPLE_BYTES;
		 ok && detection->wants_more && len <= SAMPLE_MAX_BYTES; len *= 4)
	{
		View raw = {0};
		bool whole;

		/* However the reads happen to fall, the sample is the same. */
		ok = stream_peek(stream, len + 1, &raw, err);
		whole = raw.len <= len;
		raw.len = whole ? raw.len : len;
		ok = ok && recode_sample(source, raw, &text, err);
		if (ok && !layout_detect(source, (View){text.data, text.len}, whole,
								 detection, err))
			ok =
				source_place_error(source, source->first_line + err->line, err);
	}
	buffer_free(&text);
	return ok;
}

void
detect_describe(const SourceInfo *source, const Detection *detection,
				Buffer *out)
{
	const Dialect *given = &source->options->dialect;
	const Dialect *found = &source->public.dialect;
	size_t plain_len;

	buffer_printf(out, "%s", source->public.format->title);
	plain_len = found->format == FORMAT_CSV ? out->len : 0;

	if (found->format == FORMAT_CSV && given->delimiter == '\0' &&
		found->delimiter != ',')
		buffer_printf(out, ", delimiter \"%s\"",
					  error_excerpt(&found->delimiter, 1).text);
	if (found->trailing_delimiter && !given->trailing_delimiter)
		buffer_printf(out, ", trailing delimiter");
	if (detection->ntitles > 0)
		buffer_printf(out, ", %d title line%s", detection->ntitles,
					  detection->ntitles == 1 ? "" : "s");
	if (detection->by_name && !source->public.format->names_columns)
		buffer_printf(out, ", header with column names");
	if (out->len == plain_len)
		out->len = 0;
}
