/*
 * progress.c
 *	  Show how far the load has come, and time its phases.
 */
#include "postgres_fe.h"

#include "loader/display/progress.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "common/logging.h"

#include "base/clock.h"
#include "base/error.h"
#include "loader/display/progressbar.h"
#include "base/protocol.h"
#include "base/ticker.h"

#define TICK_MS 100
#define PLAIN_LINE_SECONDS 1.0
#define LOCK_PATIENCE_SECONDS 0.4
#define NOTICE_BYTES (2 * ERROR_TEXT_BYTES)

static const char *const phase_names[NUM_PHASES] = {
	[PHASE_START] = "starting",
	[PHASE_EXAMINE] = "choosing the columns",
	[PHASE_LOCK] = "locking the table",
	[PHASE_LOAD] = PHASE_LOAD_WORDS,
	[PHASE_INDEXES] = PHASE_INDEXES_WORDS,
	[PHASE_CONSTRAINTS] = PHASE_CONSTRAINTS_WORDS,
	[PHASE_VERIFY] = "verifying",
	[PHASE_MERGE] = "merging",
	[PHASE_COMMIT] = "committing",
	[PHASE_ANALYZE] = "analyzing",
	[PHASE_SEARCH] = "looking for the bad row"};

static struct
{
	const DisplayOptions *options;
	bool terminal;
	Ticker *ticker; /* NULL if there is nothing to draw */
	_Atomic uint64_t bytes;
	_Atomic uint64_t rows;
	_Atomic uint64_t skipped;

	pthread_mutex_t lock; /* guards the rest, and standard error */
	int64_t total_bytes;
	Phase phase;
	double phase_start;
	double seconds[NUM_PHASES];
	double last_line;
	bool drawn;
	BlockerFinder finder; /* until the waiter's blockers are sought */
	const void *finder_arg;
	int waiter_pid;
} display = {.lock = PTHREAD_MUTEX_INITIALIZER, .total_bytes = -1};

/* Clear the progress line, if one is shown.  The caller holds the lock. */
static void
erase(void)
{
	if (display.drawn)
		fputs("\r\033[K", stderr);
	display.drawn = false;
}

/*
 * Return how many columns the progress line may take.  The terminal's last
 * column stays empty, or some terminals would wrap.
 */
static int
usable_width(void)
{
	struct winsize size;

	return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 1
			   ? size.ws_col - 1
			   : 79;
}

/*
 * Show the current figures: in place on a terminal, and otherwise as a new line
 * about once a second.  The caller holds the lock.
 */
static void
draw(void)
{
	double now = clock_now();
	ProgressFigures figures = {
		display.phase == PHASE_LOAD ? NULL : phase_names[display.phase],
		display.seconds[display.phase] + now - display.phase_start,
		display.rows, display.bytes, display.total_bytes};
	Buffer text = {0};

	/*
	 * Draw nothing at the start, when the user may be typing a password or the
	 * input.
	 */
	if (!display.options->progress || display.phase == PHASE_START ||
		(!display.terminal && now - display.last_line < PLAIN_LINE_SECONDS))
		return;
	progressbar_describe(&figures, display.terminal ? usable_width() : 0,
						 &text);
	if (display.terminal)
		fprintf(stderr, "\r%s\033[K", text.data);
	else
		pg_log_info("%s", text.data + strspn(text.data, " "));
	display.drawn = display.terminal;
	display.last_line = now;
	buffer_free(&text);
}

/*
 * Say, once, who holds the table's lock if the wait for it has lasted.  The
 * caller holds the display's lock, which is released meanwhile, since the
 * finder talks to the server and progress_notice takes that lock itself.
 */
static void
name_blockers(void)
{
	BlockerFinder finder = display.finder;
	const void *arg = display.finder_arg;
	int pid = display.waiter_pid;
	Buffer text = {0};

	if (finder == NULL || display.phase != PHASE_LOCK ||
		clock_now() - display.phase_start < LOCK_PATIENCE_SECONDS)
		return;
	display.finder = NULL;
	pthread_mutex_unlock(&display.lock);
	if (finder(arg, pid, &text))
		progress_notice(false, text.data);
	buffer_free(&text);
	pthread_mutex_lock(&display.lock);
}

/* Bring the display up to date, at each tick. */
static void
refresh(void *arg)
{
	(void) arg;
	pthread_mutex_lock(&display.lock);
	draw();
	name_blockers();
	pthread_mutex_unlock(&display.lock);
}

void
progress_start(const DisplayOptions *options)
{
	const char *terminal = getenv("TERM");
	LoadError ignored;

	display.options = options;
	display.terminal =
		isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0);
	display.phase_start = display.last_line = clock_now();
	if (options->progress || !options->quiet)
		display.ticker = ticker_start(TICK_MS, refresh, NULL, &ignored);
}

void
progress_stop(void)
{
	progress_set_phase(PHASE_START);
	ticker_stop(display.ticker);
	pthread_mutex_lock(&display.lock);
	erase();
	pthread_mutex_unlock(&display.lock);
}

void
progress_set_total(int64_t bytes)
{
	pthread_mutex_lock(&display.lock);
	display.total_bytes = bytes;
	pthread_mutex_unlock(&display.lock);
}

void
progress_add(uint64_t bytes, uint64_t rows, uint64_t skipped)
{
	display.bytes += bytes;
	display.rows += rows;
	display.skipped += skipped;
}

ProgressCounts
progress_counts(void)
{
	return (ProgressCounts){display.bytes, display.rows, display.skipped};
}

void
progress_set_phase(Phase phase)
{
	double now;

	pthread_mutex_lock(&display.lock);

	/* With -P, even a short load gets its one line. */
	if (display.phase == PHASE_LOAD && !display.terminal)
	{
		display.last_line = -PLAIN_LINE_SECONDS;
		draw();
	}
	now = clock_now();
	display.seconds[display.phase] += now - display.phase_start;
	display.phase = phase;
	display.phase_start = now;
	pthread_mutex_unlock(&display.lock);
}

void
progress_await_lock(BlockerFinder finder, const void *arg, int pid)
{
	progress_set_phase(PHASE_LOCK);
	pthread_mutex_lock(&display.lock);
	display.finder = finder;
	display.finder_arg = arg;
	display.waiter_pid = pid;
	pthread_mutex_unlock(&display.lock);
}

void
progress_notice(bool warning, const char *message)
{
	char shown[NOTICE_BYTES];

	if (!warning && display.options->quiet)
		return;
	error_escape(shown, sizeof(shown), message, strlen(message));
	pthread_mutex_lock(&display.lock);
	erase();
	if (warning)
		pg_log_warning("%s", shown);
	else
		pg_log_info("%s", shown);
	pthread_mutex_unlock(&display.lock);
}

bool
progress_is_verbose(void)
{
	return display.options->verbose;
}

void
progress_detail(const char *message)
{
	if (display.options->verbose)
		progress_notice(false, message);
}

double
progress_phase_seconds(Phase phase)
{
	return display.seconds[phase];
}

const char *
progress_phase_name(Phase phase)
{
	return phase_names[phase];
}
