/*
 * progressbar.c
 *	  Word a load's progress, as a bar or as a plain line.
 */
#include "loader/display/progressbar.h"

#define MIN_BAR_CELLS 10
#define MAX_BAR_CELLS 40
#define BAR_FRAME 3

/* Append a time as m:ss, or from one hour on as h:mm:ss. */
static void
append_duration(Buffer *out, double seconds)
{
	long whole = seconds < 1e9 ? (long) (seconds + 0.5) : 0;

	if (whole >= 3600)
		buffer_printf(out, "%ld:%02ld:%02ld", whole / 3600, whole / 60 % 60,
					  whole % 60);
	else
		buffer_printf(out, "%ld:%02ld", whole / 60, whole % 60);
}

/* Append a count of rows, in millions if it is that large. */
static void
append_rows(Buffer *out, uint64_t rows)
{
	if (rows >= 1000000)
		buffer_printf(out, "%.1fM rows", (double) rows / 1e6);
	else
		buffer_printf(out, "%llu rows", (unsigned long long) rows);
}

/* Take back what was added since "mark" if it doesn't fit. */
static void
keep_if_fits(Buffer *out, size_t mark, int width)
{
	if (width > 0 && out->len > (size_t) width)
		out->len = mark;
}

/*
 * Append how much is done, and then as many as fit of the row count, the speed
 * and the time left.  A negative fraction means that the total is unknown.
 */
static void
append_figures(const ProgressFigures *figures, double fraction, int width,
			   Buffer *out)
{
	double megabytes = (double) figures->bytes / 1e6;
	size_t mark;

	if (fraction >= 0)
		buffer_printf(out, "%3d%%", (int) (100 * fraction));
	else
		buffer_printf(out, "%.0f MB", megabytes);

	mark = out->len;
	buffer_printf(out, ", ");
	append_rows(out, figures->rows);
	keep_if_fits(out, mark, width);

	mark = out->len;
	buffer_printf(out, ", %.0f MB/s",
				  figures->seconds > 0 ? megabytes / figures->seconds : 0);
	keep_if_fits(out, mark, width);

	mark = out->len;
	if (fraction <= 0)
		return;
	buffer_printf(out, ", ");
	append_duration(out, figures->seconds * (1 - fraction) / fraction);
	buffer_printf(out, " left");
	keep_if_fits(out, mark, width);
}

/*
 * Append the bar, if the total is known and there is room.  Its length depends
 * on the width alone, so that it does not jitter as the figures change.
 */
static void
append_bar(double fraction, int width, Buffer *out)
{
	int ncells = width -
				 (int) sizeof("100%, 1000.0M rows, 1000 MB/s, 10:00 left") -
				 BAR_FRAME;

	if (fraction < 0 || ncells < MIN_BAR_CELLS)
		return;
	ncells = ncells < MAX_BAR_CELLS ? ncells : MAX_BAR_CELLS;
	buffer_printf(out, "[");
	for (int i = 0; i < ncells; i++)
		buffer_append_byte(out, i < (int) (fraction * ncells) ? '#' : '.');
	buffer_printf(out, "] ");
}

void
progressbar_describe(const ProgressFigures *figures, int width, Buffer *out)
{
	double fraction =
		figures->total_bytes > 0
			? (double) figures->bytes / (double) figures->total_bytes
			: -1;

	fraction = fraction < 1 ? fraction : 1;
	if (figures->phase != NULL)
	{
		buffer_printf(out, "%s, ", figures->phase);
		append_duration(out, figures->seconds);
	}
	else
	{
		append_bar(fraction, width, out);
		append_figures(figures, fraction, width, out);
	}
	keep_if_fits(out, (size_t) width, width);
	buffer_append_byte(out, '\0');
}
