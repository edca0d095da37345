/*
 * tape.c
 *	  Read the start of a pipe twice.
 */
#include "input/io/tape.h"

typedef struct Reading
{
	InputFile file;
	Tape *tape;
} Reading;

/* The read function: play what is recorded, and then go on with the pipe. */
static ssize_t
read_tape(Stream *stream, char *out, size_t len, LoadError *err)
{
	InputFile *file = (InputFile *) stream;
	Tape *tape = ((Reading *) stream)->tape;
	Stream *pipe = &tape->pipe->stream;
	ssize_t got;

	if (file->nread < tape->recorded.len)
	{
		size_t left = tape->recorded.len - file->nread;

		got = (ssize_t) (len < left ? len : left);
		memcpy(out, tape->recorded.data + file->nread, (size_t) got);
	}
	else
	{
		tape->pipe->abandoned = file->abandoned;
		got = pipe->at_end ? STREAM_END : pipe->read(pipe, out, len, err);
		pipe->at_end = got == STREAM_END;
		if (got > 0 && tape->nreadings == 1)
			buffer_append(&tape->recorded, out, (size_t) got);
	}
	file->nread += got > 0 ? (uint64_t) got : 0;
	return got;
}

InputFile *
tape_open(Tape *tape, const atomic_bool *abandoned)
{
	Reading *reading = memory_alloc(1, sizeof(Reading));

	tape->nreadings++;
	*reading = (Reading){{.stream = {.read = read_tape},
						  .fd = -1,
						  .container = tape->pipe,
						  .abandoned = abandoned},
						 tape};
	return &reading->file;
}

void
tape_free(Tape *tape)
{
	if (tape->pipe != NULL)
		stream_close(&tape->pipe->stream);
	buffer_free(&tape->recorded);
}
