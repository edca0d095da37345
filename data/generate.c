/*
 * generate.c
 *	  Write seeded rows for the demo and the benchmarks: the command line.
 */
#include <ctype.h>
#include <err.h>
#include <errno.h>
#include <getopt.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "rows.h"

#define EXIT_USAGE 2

typedef struct Kind
{
	const char *name;
	void (*write_row)(Output *out, const RowRequest *row);
	int nfields;
	bool all_text; /* and so fit for the binary format */
} Kind;

static const Kind kinds[] = {
	{"lineitem", rows_lineitem, 16, false}, {"events", rows_events, 3, false},
	{"readings", rows_readings, 4, false},	{"numbers", rows_numbers, 1, true},
	{"text", rows_text, 1, true},			{"noise", rows_noise, 2, false},
	{"orders", rows_orders, 7, false},		{"flows", rows_flows, 9, false},
	{"trips", rows_trips, 10, false}};

static const char usage[] =
	"Usage: generate [OPTION]... KIND ROWS\n"
	"\n"
	"Kinds:\n"
	"  lineitem   16 columns, for data/lineitem.sql\n"
	"  events     timestamptz, uuid and jsonb, for data/events.sql\n"
	"  readings   a key, a sensor, timestamptz and numeric\n"
	"  orders     seven columns, for data/orders.sql\n"
	"  flows      inet, macaddr and interval, for data/flows.sql\n"
	"  trips      American dates and long floats, for data/trips.sql\n"
	"  numbers    one short number\n"
	"  text       one column of words\n"
	"  noise      a key and one column of random characters\n"
	"\n"
	"Options:\n"
	"  --format=csv|text|binary  default csv; binary for numbers and text only\n"
	"  --first=N                 leave out the first N rows of the series\n"
	"  --seed=N                  default 1\n"
	"  --width=BYTES             of text and noise; default 100\n";

static uint64_t
parse_number(const char *text, uint64_t min, uint64_t max)
{
	char *end;
	uint64_t value;

	errno = 0;
	value = strtoull(text, &end, 10);
	if (!isdigit((unsigned char) text[0]) || *end != '\0' || errno != 0)
		errx(EXIT_USAGE, "invalid number \"%s\"", text);
	if (value < min || value > max)
		errx(EXIT_USAGE, "number \"%s\" is out of range", text);
	return value;
}

static OutputFormat
parse_format(const char *name)
{
	if (strcmp(name, "csv") == 0)
		return OUTPUT_CSV;
	if (strcmp(name, "text") == 0)
		return OUTPUT_TEXT;
	if (strcmp(name, "binary") == 0)
		return OUTPUT_BINARY;
	errx(EXIT_USAGE, "unknown format \"%s\"", name);
}

static const Kind *
parse_kind(const char *name)
{
	for (size_t i = 0; i < sizeof(kinds) / sizeof(kinds[0]); i++)
	{
		if (strcmp(name, kinds[i].name) == 0)
			return &kinds[i];
	}
	errx(EXIT_USAGE, "unknown kind of row \"%s\"", name);
}

static void
parse_options(int argc, char **argv, Output *out, RowRequest *row)
{
	static const struct option options[] = {
		{"first", required_argument, NULL, 'n'},
		{"format", required_argument, NULL, 'f'},
		{"help", no_argument, NULL, 'h'},
		{"seed", required_argument, NULL, 's'},
		{"width", required_argument, NULL, 'w'},
		{NULL, 0, NULL, 0}};
	int option;

	while ((option = getopt_long(argc, argv, "", options, NULL)) != -1)
	{
		switch (option)
		{
			case 'n':
				row->number = parse_number(optarg, 0, INT64_MAX);
				break;
			case 'f':
				out->format = parse_format(optarg);
				break;
			case 's':
				row->seed = parse_number(optarg, 0, UINT64_MAX);
				break;
			case 'w':
				row->width = parse_number(optarg, 1, ROWS_MAX_WIDTH);
				break;
			case 'h':
				fputs(usage, stdout);
				exit(EXIT_SUCCESS);
			default:
				exit(EXIT_USAGE);
		}
	}
}

int
main(int argc, char **argv)
{
	Output out = {.format = OUTPUT_CSV};
	RowRequest row = {.seed = 1, .width = 100};
	const Kind *kind;
	uint64_t end;

	parse_options(argc, argv, &out, &row);
	if (argc - optind != 2)
	{
		fputs(usage, stderr);
		return EXIT_USAGE;
	}
	kind = parse_kind(argv[optind]);
	end = row.number + parse_number(argv[optind + 1], 0, INT64_MAX);
	if (out.format == OUTPUT_BINARY && !kind->all_text)
		errx(EXIT_USAGE, "cannot write \"%s\" rows in binary", kind->name);

	out.nfields = kind->nfields;
	rows_prepare(row.seed);
	output_begin(&out);
	for (; row.number < end; row.number++)
		kind->write_row(&out, &row);
	output_finish(&out);
	return EXIT_SUCCESS;
}
