/*
 * program.c
 *	  Run the shell command whose output is the input.
 */
#include "input/io/program.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* What COPY FROM PROGRAM gives for a command that fails. */
#define SQLSTATE_EXTERNAL_ROUTINE "38000"

/* Start a shell whose standard output is "fd".  Returns an errno, or 0. */
static int
spawn_shell(const char *command, int fd, pid_t *pid)
{
	char *arguments[] = {"sh", "-c", "--", (char *) command, NULL};
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t restored;
	int failure;

	/* We ignore SIGPIPE, on which the commands of a pipeline rely. */
	sigemptyset(&restored);
	sigaddset(&restored, SIGPIPE);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigdefault(&attributes, &restored);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);

	posix_spawn_file_actions_init(&actions);
	failure = posix_spawn_file_actions_adddup2(&actions, fd, STDOUT_FILENO);
	if (failure == 0)
		failure = posix_spawn(pid, "/bin/sh", &actions, &attributes, arguments,
							  environ);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	return failure;
}

int
program_start(const char *command, pid_t *pid, LoadError *err)
{
	int ends[2];

	/* If our parent had us ignore this, the exit status would be lost. */
	signal(SIGCHLD, SIG_DFL);
	if (pipe2(ends, O_CLOEXEC) == 0)
	{
		int failure = spawn_shell(command, ends[1], pid);

		close(ends[1]);
		if (failure == 0)
			return ends[0];
		close(ends[0]);
		errno = failure;
	}
	*pid = 0;
	error_set_errno(err, "could not start the program");
	return -1;
}

bool
program_poll(pid_t *pid, LoadError *err)
{
	int status = 0;
	pid_t ended = waitpid(*pid, &status, WNOHANG);

	if (ended == 0)
		return true;
	*pid = 0;
	if (ended < 0)
		return error_set_errno(err, "could not wait for the program");
	if (WIFSIGNALED(status))
		error_set(err, "the program was terminated by signal %d: %s",
				  WTERMSIG(status), strsignal(WTERMSIG(status)));
	else if (WEXITSTATUS(status) != 0)
		error_set(err, "the program failed with exit status %d",
				  WEXITSTATUS(status));
	else
		return true;
	error_sqlstate(err, SQLSTATE_EXTERNAL_ROUTINE);
	return false;
}

void
program_abandon(pid_t pid)
{
	if (pid > 0)
		(void) kill(pid, SIGTERM);
}
