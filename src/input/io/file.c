/*
 * file.c
 *	  The stream at the bottom: a file, a pipe, standard input or a program.
 *
 * Files are read, not mapped: a mapped file that shrinks kills the process.
 */
#include "input/io/file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "input/io/program.h"

/* How long a read waits for a pipe before it returns STREAM_IDLE. */
#define IDLE_MS 100

/* How long to wait before asking again whether a program has ended. */
#define EXIT_POLL_MS 2

/* The size of buffer that we ask the kernel to give a pipe. */
#define PIPE_BYTES (1024 * 1024)

static bool
is_stdin(const char *path)
{
	return strcmp(path, "-") == 0;
}

const char *
file_display_name(const char *path)
{
	static const char stdin_name[] = "standard input";

	return is_stdin(path) ? stdin_name : path;
}

bool
file_probe(const char *path, int64_t *size, LoadError *err)
{
	struct stat status;

	if (is_stdin(path) ? fstat(STDIN_FILENO, &status) != 0
					   : stat(path, &status) != 0 || access(path, R_OK) != 0)
		return error_set_errno(err, "could not open file \"%s\"",
							   file_display_name(path));
	if (S_ISDIR(status.st_mode))
		return error_set(err, "cannot read \"%s\", which is a directory",
						 file_display_name(path));
	*size = S_ISREG(status.st_mode) ? status.st_size : -1;
	return true;
}

bool
file_report_change(LoadError *err)
{
	error_set(err, "the file changed while it was being read");
	error_hint(err, "Load it again once nothing is writing to it.");
	return false;
}

bool
file_read_at(const InputFile *file, uint64_t offset, char *out, size_t len,
			 LoadError *err)
{
	size_t done = 0;

	while (done < len)
	{
		ssize_t got =
			pread(file->fd, out + done, len - done, (off_t) (offset + done));

		if (got > 0)
			done += (size_t) got;
		else if (got == 0)
			return file_report_change(err);
		else if (errno != EINTR)
			return error_set_errno(err, "could not read the input");
	}
	return true;
}

/*
 * The read function of a seekable file.  It ends at the size that the file had
 * when it was opened.
 */
static ssize_t
read_seekable(Stream *stream, char *out, size_t len, LoadError *err)
{
	InputFile *file = (InputFile *) stream;
	uint64_t left = (uint64_t) file->status.st_size - file->nread;

	if (len > left)
		len = (size_t) left;
	if (!file_read_at(file, file->nread, out, len, err))
		return STREAM_FAILED;
	file->nread += len;
	return (ssize_t) len;
}

/*
 * Return what the end of a file's bytes means.  A program's output is whole
 * only once the program has ended well.
 */
static ssize_t
judge_end(InputFile *file, LoadError *err)
{
	if (file->program != 0 && !program_poll(&file->program, err))
		return STREAM_FAILED;
	if (file->program == 0)
		return STREAM_END;
	(void) poll(NULL, 0, EXIT_POLL_MS);
	return STREAM_IDLE;
}

/*
 * The read function of all that is not seekable.  It waits only IDLE_MS for
 * data, so that the caller can go on with what it has, and so that an abandoned
 * read is soon noticed.
 */
static ssize_t
read_unseekable(Stream *stream, char *out, size_t len, LoadError *err)
{
	InputFile *file = (InputFile *) stream;
	struct pollfd watched = {.fd = file->fd, .events = POLLIN};
	ssize_t got;

	if (*file->abandoned)
	{
		error_set(err, "interrupted");
		return STREAM_FAILED;
	}
	if (poll(&watched, 1, IDLE_MS) <= 0)
		return STREAM_IDLE;

	got = read(file->fd, out, len);
	if (got == 0)
		return judge_end(file, err);
	if (got > 0)
	{
		file->nread += (uint64_t) got;
		return got;
	}
	if (errno == EINTR || errno == EAGAIN)
		return STREAM_IDLE;
	error_set_errno(err, "could not read the input");
	return STREAM_FAILED;
}

/*
 * Close the descriptor, unless it is standard input or was never opened, and
 * stop any program that still writes to it.
 */
static void
close_file(Stream *stream)
{
	const InputFile *file = (InputFile *) stream;

	program_abandon(file->program);
	if (file->owns_fd)
		close(file->fd);
}

/* Finish setting up a file whose fd is set, or free it and return NULL. */
static InputFile *
set_up(InputFile *file, const atomic_bool *abandoned, LoadError *err)
{
	file->abandoned = abandoned;
	file->stream.close = close_file;
	if (file->fd < 0 || fstat(file->fd, &file->status) != 0)
	{
		error_set_errno(err, "could not open the input");
		stream_close(&file->stream);
		return NULL;
	}
	file->seekable = S_ISREG(file->status.st_mode) &&
					 file->status.st_size > 0 &&
					 lseek(file->fd, 0, SEEK_CUR) == 0;
	file->stream.read = file->seekable ? read_seekable : read_unseekable;

	/* Both are only advice. */
	if (file->seekable)
		(void) posix_fadvise(file->fd, 0, 0, POSIX_FADV_SEQUENTIAL);
#ifdef F_SETPIPE_SZ
	if (S_ISFIFO(file->status.st_mode))
		(void) fcntl(file->fd, F_SETPIPE_SZ, PIPE_BYTES);
#endif
	return file;
}

InputFile *
file_open(const char *path, const atomic_bool *abandoned, LoadError *err)
{
	InputFile *file = memory_alloc(1, sizeof(InputFile));

	/* Without O_NONBLOCK, opening a named pipe would wait for its writer. */
	file->fd = is_stdin(path) ? STDIN_FILENO
							  : open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	file->owns_fd = !is_stdin(path) && file->fd >= 0;
	return set_up(file, abandoned, err);
}

InputFile *
file_open_program(const char *command, const atomic_bool *abandoned,
				  LoadError *err)
{
	pid_t program;
	int fd = program_start(command, &program, err);
	InputFile *file;

	if (fd < 0)
		return NULL;
	file = memory_alloc(1, sizeof(InputFile));
	*file = (InputFile){.fd = fd, .owns_fd = true, .program = program};
	return set_up(file, abandoned, err);
}

void
file_seek(InputFile *file, uint64_t offset)
{
	buffer_free(&file->stream.ahead);
	file->stream.ahead_start = 0;
	file->stream.at_end = false;
	file->stream.ntaken = file->nread = offset;
}

bool
file_check_unchanged(const InputFile *file, LoadError *err)
{
	struct stat now;

	if (file->container != NULL)
		return file_check_unchanged(file->container, err);
	if (!S_ISREG(file->status.st_mode))
		return true;
	if (fstat(file->fd, &now) != 0)
		return error_set_errno(err, "could not examine the input");
	return (now.st_size == file->status.st_size &&
			now.st_mtim.tv_sec == file->status.st_mtim.tv_sec &&
			now.st_mtim.tv_nsec == file->status.st_mtim.tv_nsec) ||
		   file_report_change(err);
}

bool
file_finish(InputFile *file, LoadError *err)
{
	char unwanted[4096];

	/* An end marker may have ended the rows before the program's output. */
	while (file->program != 0)
		if (read_unseekable(&file->stream, unwanted, sizeof(unwanted), err) ==
			STREAM_FAILED)
			return false;
	return file_check_unchanged(file, err);
}
