/*
 * pause.c
 *	  A library to preload into the client, to stop it at a step of its commit.
 *
 * A step is a COMMIT, or a statement with a prepared transaction's name.  The
 * process gets SIGSTOP once it has sent $PAUSE_AT of those; for 0, just before
 * the first.
 */
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

static bool
has_words(const void *bytes, size_t len, const char *words)
{
	return memmem(bytes, len, words, strlen(words) + 1) != NULL;
}

ssize_t
send(int fd, const void *buf, size_t n, int flags)
{
	static long nsteps;
	const char *setting = getenv("PAUSE_AT");
	long wanted = setting != NULL ? strtol(setting, NULL, 10) : -1;
	bool is_step =
		has_words(buf, n, "COMMIT") ||
		memmem(buf, n, " 'pg_bulkfill_", strlen(" 'pg_bulkfill_")) != NULL;
	ssize_t sent;

	if (is_step && nsteps == 0 && wanted == 0)
		raise(SIGSTOP);
	sent = sendto(fd, buf, n, flags, NULL, 0);
	if (is_step && ++nsteps == wanted)
		raise(SIGSTOP);
	return sent;
}
