/*
 * inlet.c
 *	  Get at a source's bytes, wherever they are and however they are packed.
 */
#include "input/inlet.h"

#include "input/chunk/doubts.h"
#include "input/io/decompress.h"

/* Return what messages call the path that the source has come from. */
static const char *
get_operand(const SourceInfo *source)
{
	return file_display_name(source->options->files[source->operand]);
}

/* Open the path that the source comes from.  Returns NULL on failure. */
static InputFile *
open_operand(const SourceInfo *source, const atomic_bool *abandoned,
			 LoadError *err)
{
	const ReaderOptions *options = source->options;
	const char *path = options->files[source->operand];
	Tape *tape =
		options->tapes != NULL ? &options->tapes[source->operand] : NULL;
	InputFile *file;

	if (tape != NULL && tape->pipe != NULL)
		return tape_open(tape, abandoned);
	if (source->facts.is_member)
		return members_open(options->members, path, err);
	file = options->program != NULL
			   ? file_open_program(options->program, abandoned, err)
			   : file_open(path, abandoned, err);
	if (file == NULL || file->seekable || tape == NULL ||
		!options->finds_columns)
		return file;
	tape->pipe = file;
	return tape_open(tape, abandoned);
}

/* Decompress a file that has been opened, and see whether it is an archive. */
static bool
look_inside(const SourceInfo *source, InputFile *file, OpenFile *open,
			bool *is_archive, LoadError *err)
{
	if (file == NULL)
		return false;
	open->file = file;
	open->stream = &file->stream;
	if (!decompress_if_needed(&open->stream, err))
		return false;
	open->compressed = open->stream != &file->stream;
	return source->options->members == NULL ||
		   (archive_is_next(open->stream, is_archive, err) &&
			(!*is_archive || !file->is_member ||
			 error_set(err, "cannot read an archive within an archive")));
}

bool
inlet_open(SourceInfo *source, const atomic_bool *abandoned, OpenFile *open,
		   LoadError *err)
{
	bool is_archive = false;

	if (open->walk == NULL)
	{
		if (!look_inside(source, open_operand(source, abandoned, err), open,
						 &is_archive, err))
			return false;
		if (!is_archive)
			return true;

		/* A file would have been listed, had it been an archive then. */
		if (source->facts.size >= 0 &&
			strcmp(source->options->files[source->operand], "-") != 0)
			return file_report_change(err);
		open->walk = archive_open(open->file, open->stream, err);
		open->stream = NULL;
		if (open->walk == NULL)
			return false;
	}
	source->public.name =
		members_name(source->options->members, get_operand(source), open->walk);
	source->is_in_walk = true;
	archive_file(open->walk)->abandoned = abandoned;
	return look_inside(source, archive_open_member(open->walk, NULL, NULL),
					   open, &is_archive, err);
}

/* Move a walk on, and warn if that is against the order of the names. */
static bool
advance(const SourceInfo *source, OpenFile *open, LoadError *err)
{
	const char *own = source->public.name + strlen(get_operand(source)) + 1;
	const ArchiveMember *next = archive_member(open->walk);

	if (!archive_advance(open->walk, err))
	{
		err->file = get_operand(source);
		return false;
	}
	if (next->name == NULL)
	{
		archive_close(open->walk);
		open->walk = NULL;
	}
	else if (strverscmp(next->name, own) <= 0)
		doubt_note(source, DOUBT_MEMBER_ORDER, 0);
	return true;
}

bool
inlet_finish(const SourceInfo *source, OpenFile *open, LoadError *err)
{
	bool ok = true;

	/* An end marker may have ended the rows before their checksum. */
	while (ok && !open->stream->at_end &&
		   (open->compressed || open->file->container != NULL))
	{
		stream_skip(open->stream, stream_view(open->stream).len);
		ok = stream_peek_more(open->stream, err) != STREAM_FAILED;
	}
	return (ok && file_finish(open->file, err))
			   ? open->walk == NULL || advance(source, open, err)
			   : source_place_error(source, 0, err);
}
