/*
 * interrupt.c
 *	  Turn Ctrl-C, SIGTERM and SIGHUP into an orderly failure.
 *
 * The handler only wakes a thread, which may then take locks and talk to the
 * server.
 */
#include "loader/server/interrupt.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "loader/display/progress.h"
#include "loader/server/connection.h"

/* A cancel that finds a backend between statements is lost, so we repeat it. */
#define CANCEL_INTERVAL_MS 100

/* After this many, a commit is taken to be held up. */
#define MANY_CANCELS 10

static atomic_bool interrupted;
static atomic_bool watching;
static atomic_int exit_outcome = OUTCOME_FAILED;
static sem_t wakeup;
static pthread_t watcher;

#define UNKNOWN_WORDS \
	"\npg_bulkfill: error: interrupted during the commit\npg_bulkfill: hint: "

static char unknown_words[sizeof(UNKNOWN_WORDS) + ERROR_TEXT_BYTES] =
	UNKNOWN_WORDS
	"Look for the rows in the table before you load them again.\n";

static pthread_mutex_t reader_lock = PTHREAD_MUTEX_INITIALIZER;
static Reader *current_reader;

/*
 * Wake the watcher thread on the first signal.  On a second one, or if there is
 * no watcher, say what is known of the outcome and exit at once.
 */
static void
handle_signal(int signo)
{
	static const char *const last_words[] = {
		[OUTCOME_COMMITTED] = "\npg_bulkfill: warning: interrupted after the "
							  "load was committed\n",
		[OUTCOME_FAILED] = "\npg_bulkfill: error: interrupted\n",
		[OUTCOME_UNKNOWN] = unknown_words,
	};
	int outcome = exit_outcome;

	(void) signo;
	if (watching && !atomic_exchange(&interrupted, true))
	{
		sem_post(&wakeup);
		return;
	}
	(void) !write(STDERR_FILENO, last_words[outcome],
				  strlen(last_words[outcome]));
	_exit(outcome);
}

void
interrupt_catch(void)
{
	struct sigaction action = {.sa_handler = handle_signal,
							   .sa_flags = SA_RESTART};
	struct sigaction hangup;

	sem_init(&wakeup, 0, 0);
	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);

	/* Respect nohup. */
	if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
		sigaction(SIGHUP, &action, NULL);

	/* A closed standard output must not make a committed load look failed. */
	signal(SIGPIPE, SIG_IGN);
}

/* Stop the current reader, if a signal has come. */
static void
stop_reader(void)
{
	pthread_mutex_lock(&reader_lock);
	if (interrupted && current_reader != NULL)
		reader_stop_at(current_reader, 0);
	pthread_mutex_unlock(&reader_lock);
}

void
interrupt_set_reader(Reader *reader)
{
	pthread_mutex_lock(&reader_lock);
	current_reader = reader;
	pthread_mutex_unlock(&reader_lock);
	stop_reader();
}

/*
 * Run the watcher thread.  It sleeps until a signal comes, then stops the
 * reader, and keeps cancelling statements until interrupt_unwatch.
 */
static void *
watch(void *arg)
{
	(void) arg;
	while (watching && !interrupted)
		sem_wait(&wakeup);
	stop_reader();

	for (int ncancels = 0; watching; ncancels++)
	{
		struct timespec until;

		if (ncancels == MANY_CANCELS && exit_outcome == OUTCOME_UNKNOWN)
			progress_notice(
				true,
				"waiting for the commit to be settled; interrupt again to leave it");
		connection_cancel(ALL_CONNECTIONS);
		until = clock_deadline(CANCEL_INTERVAL_MS);
		sem_timedwait(&wakeup, &until);
	}
	return NULL;
}

void
interrupt_watch(void)
{
	/* Without the thread, the first signal ends the process. */
	watching = true;
	if (pthread_create(&watcher, NULL, watch, NULL) != 0)
		watching = false;
}

void
interrupt_unwatch(void)
{
	if (!atomic_exchange(&watching, false))
		return;
	sem_post(&wakeup);
	pthread_join(watcher, NULL);
}

void
interrupt_set_outcome(Outcome outcome)
{
	exit_outcome = outcome;
}

void
interrupt_set_hint(const char *hint)
{
	char escaped[ERROR_TEXT_BYTES];

	error_escape(escaped, sizeof(escaped), hint, strlen(hint));
	snprintf(unknown_words, sizeof(unknown_words), UNKNOWN_WORDS "%s\n",
			 escaped);
}

bool
interrupt_check(LoadError *err)
{
	return !interrupted || error_set(err, "interrupted");
}
