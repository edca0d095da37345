/*
 * disk.c
 *	  A library to preload into a server, which remembers what it has synced.
 *
 * Each sync of a file copies it to $DISK_FOLDER/INODE.  A hard link, INODE.pin,
 * keeps that number from going to another file.  disk.py then cuts the power:
 * it puts the copies back, and empties the files that have none.
 *
 * While $DISK_FOLDER/full exists, writes to the WAL fail.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef struct Path
{
	char text[PATH_MAX];
} Path;

static Path
path_of(int fd)
{
	Path path;

	snprintf(path.text, sizeof(path.text), "/proc/self/fd/%d", fd);
	return path;
}

static Path
kept_path(const struct stat *status, const char *suffix)
{
	Path path;

	snprintf(path.text, sizeof(path.text), "%s/%llu%s", getenv("DISK_FOLDER"),
			 (unsigned long long) status->st_ino, suffix);
	return path;
}

static int
remember(int fd)
{
	struct stat status;
	int from;
	int to;

	if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
		return 0;
	(void) !linkat(AT_FDCWD, path_of(fd).text, AT_FDCWD,
				   kept_path(&status, ".pin").text, AT_SYMLINK_FOLLOW);

	/* The lock keeps an older copy from replacing a newer. */
	from = open(path_of(fd).text, O_RDONLY);
	if (from < 0 || flock(from, LOCK_EX) != 0)
		abort();
	to = open(kept_path(&status, ".new").text, O_WRONLY | O_CREAT | O_TRUNC,
			  0600);
	while (sendfile(to, from, NULL, INT_MAX) > 0)
		continue;
	if (to < 0 || close(to) != 0 ||
		rename(kept_path(&status, ".new").text, kept_path(&status, "").text) !=
			0)
		abort();
	return close(from);
}

int
fsync(int fd)
{
	return remember(fd);
}

int
fdatasync(int fildes)
{
	return remember(fildes);
}

ssize_t
pwrite64(int fd, const void *buf, size_t n, off64_t offset)
{
	Path flag;
	Path file = {{0}};

	snprintf(flag.text, sizeof(flag.text), "%s/full", getenv("DISK_FOLDER"));
	if (access(flag.text, F_OK) == 0 &&
		readlink(path_of(fd).text, file.text, sizeof(file.text) - 1) > 0 &&
		strstr(file.text, "/pg_wal/") != NULL)
	{
		errno = ENOSPC;
		return -1;
	}
	return syscall(SYS_pwrite64, fd, buf, n, offset);
}

/* A server calls this one or the other, depending on how it was built. */
extern ssize_t pwrite_by_its_old_name(int fd, const void *buf, size_t n,
									  off64_t offset) __asm__("pwrite")
	__attribute__((alias("pwrite64")));
