/*
 * options.c
 *	  The command line.
 */
#include "postgres_fe.h"

#include "loader/cli/options.h"

#include <limits.h>
#include <math.h>
#include <sched.h>
#include <unistd.h>

#include "common/logging.h"
#include "getopt_long.h"

#include "base/memory.h"
#include "input/format/formats.h"
#include "loader/cli/help.h"
#include "loader/target/inputsetup.h"

#define MAX_JOBS 1024
#define MIN_ROW_LIMIT 1024.0
#define MAX_ROW_LIMIT (1024.0 * 1024 * 1024)

enum
{
	OPT_ADVANCE_SEQUENCES = 256,
	OPT_ANALYZE,
	OPT_COMPRESS,
	OPT_DATESTYLE,
	OPT_DECIMAL_COMMA,
	OPT_DEFAULT,
	OPT_DELIMITER,
	OPT_DRY_RUN,
	OPT_ENCODING,
	OPT_ESCAPE,
	OPT_FORCE_NOT_NULL,
	OPT_FORCE_NULL,
	OPT_HEADER,
	OPT_HELP,
	OPT_IGNORE_EXTRA_COLUMNS,
	OPT_JSON,
	OPT_LOCK_TIMEOUT,
	OPT_MAX_ERRORS,
	OPT_MAX_ROW_SIZE,
	OPT_METHOD,
	OPT_NO_FREEZE,
	OPT_NO_HEADER,
	OPT_NULL,
	OPT_QUOTE,
	OPT_REJECT_FILE,
	OPT_SKIP,
	OPT_SKIP_LOGICAL_DECODING,
	OPT_TIMEZONE,
	OPT_TRAILING_DELIMITER,
	OPT_TRUNCATE,
	OPT_VERIFY,
	OPT_WAL
};

static const struct option long_options[] = {
	{"advance-sequences", no_argument, NULL, OPT_ADVANCE_SEQUENCES},
	{"analyze", no_argument, NULL, OPT_ANALYZE},
	{"columns", required_argument, NULL, 'c'},
	{"compress", optional_argument, NULL, OPT_COMPRESS},
	{"datestyle", required_argument, NULL, OPT_DATESTYLE},
	{"dbname", required_argument, NULL, 'd'},
	{"decimal-comma", no_argument, NULL, OPT_DECIMAL_COMMA},
	{"default", required_argument, NULL, OPT_DEFAULT},
	{"delimiter", required_argument, NULL, OPT_DELIMITER},
	{"dry-run", no_argument, NULL, OPT_DRY_RUN},
	{"encoding", required_argument, NULL, OPT_ENCODING},
	{"escape", required_argument, NULL, OPT_ESCAPE},
	{"force-not-null", required_argument, NULL, OPT_FORCE_NOT_NULL},
	{"force-null", required_argument, NULL, OPT_FORCE_NULL},
	{"format", required_argument, NULL, 'F'},
	{"header", optional_argument, NULL, OPT_HEADER},
	{"help", no_argument, NULL, OPT_HELP},
	{"host", required_argument, NULL, 'h'},
	{"ignore-extra-columns", no_argument, NULL, OPT_IGNORE_EXTRA_COLUMNS},
	{"jobs", required_argument, NULL, 'j'},
	{"json", no_argument, NULL, OPT_JSON},
	{"lock-timeout", required_argument, NULL, OPT_LOCK_TIMEOUT},
	{"max-errors", required_argument, NULL, OPT_MAX_ERRORS},
	{"max-row-size", required_argument, NULL, OPT_MAX_ROW_SIZE},
	{"method", required_argument, NULL, OPT_METHOD},
	{"no-freeze", no_argument, NULL, OPT_NO_FREEZE},
	{"no-header", no_argument, NULL, OPT_NO_HEADER},
	{"no-password", no_argument, NULL, 'w'},
	{"null", required_argument, NULL, OPT_NULL},
	{"password", no_argument, NULL, 'W'},
	{"port", required_argument, NULL, 'p'},
	{"progress", no_argument, NULL, 'P'},
	{"quiet", no_argument, NULL, 'q'},
	{"quote", required_argument, NULL, OPT_QUOTE},
	{"reject-file", required_argument, NULL, OPT_REJECT_FILE},
	{"skip", required_argument, NULL, OPT_SKIP},
	{"skip-logical-decoding", no_argument, NULL, OPT_SKIP_LOGICAL_DECODING},
	{"timezone", required_argument, NULL, OPT_TIMEZONE},
	{"trailing-delimiter", no_argument, NULL, OPT_TRAILING_DELIMITER},
	{"truncate", no_argument, NULL, OPT_TRUNCATE},
	{"username", required_argument, NULL, 'U'},
	{"verbose", no_argument, NULL, 'v'},
	{"verify", no_argument, NULL, OPT_VERIFY},
	{"version", no_argument, NULL, 'V'},
	{"wal", required_argument, NULL, OPT_WAL},
	{NULL, 0, NULL, 0}};

/* In the order of their enums. */
static const char *const method_names[] = {"auto", "direct", "copy",
										   "parallel-copy", NULL};
static const char *const choice_names[] = {"auto", "on", "off", NULL};
static const char *const format_names[] = {"csv", "text", "binary", NULL};
static const char *const header_names[] = {"false", "true", "match", NULL};
static const char *const order_names[] = {"MDY", "DMY", "YMD", NULL};

const char *
options_method_name(Method method)
{
	return method_names[method];
}

const char *
options_choice_name(Choice choice)
{
	return choice_names[choice];
}

static _Noreturn void
exit_usage(const char *message)
{
	if (message != NULL)
		pg_log_error("%s", message);
	pg_log_error_hint("Try \"pg_bulkfill --help\" for more information.");
	exit(OUTCOME_USAGE);
}

static _Noreturn void
exit_invalid(const char *option, const char *wanted)
{
	pg_log_error("invalid value \"%s\" for %s",
				 error_excerpt(optarg, strlen(optarg)).text, option);
	pg_log_error_hint("It takes %s.", wanted);
	exit(OUTCOME_USAGE);
}

static int
parse_word(const char *option, const char *const *words)
{
	Buffer wanted = {0};

	for (int i = 0; words[i] != NULL; i++)
		if (pg_strcasecmp(optarg, words[i]) == 0)
			return i;
	for (int i = 0; words[i] != NULL; i++)
		buffer_printf(&wanted, "%s%s",
					  i == 0		 ? ""
					  : words[i + 1] ? ", "
									 : " or ",
					  words[i]);
	exit_invalid(option, wanted.data);
}

static uint64_t
parse_count(const char *option, uint64_t min, uint64_t max, const char *wanted)
{
	char *end;
	uint64_t count;

	errno = 0;
	count = strtoull(optarg, &end, 10);
	if (!isdigit((unsigned char) optarg[0]) || *end != '\0' || errno != 0 ||
		count < min || count > max)
		exit_invalid(option, wanted);
	return count;
}

static char
parse_character(const char *option)
{
	if (strcmp(optarg, "\\t") == 0 || pg_strcasecmp(optarg, "tab") == 0)
		return '\t';
	if (strlen(optarg) != 1 || IS_HIGHBIT_SET(optarg[0]))
		exit_invalid(option, "one ASCII character, or \"tab\"");
	return optarg[0];
}

static int
parse_milliseconds(const char *option)
{
	char *end;
	double seconds = strtod(optarg, &end);

	if (end == optarg || *end != '\0' ||
		!(seconds >= 0 && seconds <= INT_MAX / 1000.0 - 1))
		exit_invalid(option, "a number of seconds");
	return (int) ceil(seconds * 1000);
}

static size_t
parse_size(const char *option)
{
	static const char *const units[] = {"B", "kB", "MB", "GB"};
	char *unit;
	double number = strtod(optarg, &unit);

	for (size_t i = 0; i < lengthof(units); i++)
	{
		double bytes = ldexp(number, 10 * (int) i);

		if ((*unit == '\0' || pg_strcasecmp(unit, units[i]) == 0 ||
			 (unit[1] == '\0' && pg_tolower(*unit) == pg_tolower(*units[i]))) &&
			bytes >= MIN_ROW_LIMIT && bytes <= MAX_ROW_LIMIT)
			return (size_t) bytes;
		if (*unit == '\0')
			break;
	}
	exit_invalid(option, "a size from 1kB to 1GB, such as 64MB");
}

static void
add_null(Dialect *dialect)
{
	const char **nulls = memory_resize((void *) dialect->nulls,
									   dialect->nnulls + 1, sizeof(char *));

	nulls[dialect->nnulls++] = optarg;
	dialect->nulls = nulls;
}

static bool
take_dialect_option(Dialect *dialect, int option)
{
	switch (option)
	{
		case 'F':
			dialect->format = FORMAT_CSV + parse_word("--format", format_names);
			break;
		case OPT_DELIMITER:
			dialect->delimiter = parse_character("--delimiter");
			break;
		case OPT_QUOTE:
			dialect->no_quote = pg_strcasecmp(optarg, "none") == 0;
			dialect->quote =
				dialect->no_quote ? '\0' : parse_character("--quote");
			break;
		case OPT_ESCAPE:
			dialect->escape = parse_character("--escape");
			break;
		case OPT_NULL:
			add_null(dialect);
			break;
		case OPT_DEFAULT:
			dialect->default_marker = optarg;
			break;
		case OPT_HEADER:
			dialect->header =
				optarg == NULL
					? HEADER_SKIP
					: HEADER_NONE + parse_word("--header", header_names);
			break;
		case OPT_NO_HEADER:
			dialect->header = HEADER_NONE;
			break;
		case OPT_SKIP:
			dialect->skip_lines =
				parse_count("--skip", 0, INT64_MAX, "a number of lines");
			break;
		default:
			return false;
	}
	return true;
}

static const char **
find_string(Options *options, int option)
{
	const struct
	{
		int option;
		const char **member;
	} strings[] = {{'c', &options->columns},
				   {'d', &options->dbname},
				   {'h', &options->host},
				   {'p', &options->port},
				   {'U', &options->username},
				   {OPT_FORCE_NOT_NULL, &options->force_not_null},
				   {OPT_FORCE_NULL, &options->force_null},
				   {OPT_REJECT_FILE, &options->reject_file},
				   {OPT_TIMEZONE, &options->timezone}};

	for (size_t i = 0; i < lengthof(strings); i++)
		if (strings[i].option == option)
			return strings[i].member;
	return NULL;
}

static bool *
find_flag(Options *options, int option)
{
	const struct
	{
		int option;
		bool *member;
	} flags[] = {
		{'P', &options->progress},
		{'q', &options->quiet},
		{'v', &options->verbose},
		{OPT_ADVANCE_SEQUENCES, &options->advance_sequences},
		{OPT_ANALYZE, &options->analyze},
		{OPT_DECIMAL_COMMA, &options->dialect.decimal_comma},
		{OPT_DRY_RUN, &options->dry_run},
		{OPT_IGNORE_EXTRA_COLUMNS, &options->dialect.ignore_extra_columns},
		{OPT_JSON, &options->json},
		{OPT_NO_FREEZE, &options->no_freeze},
		{OPT_SKIP_LOGICAL_DECODING, &options->skip_logical_decoding},
		{OPT_TRAILING_DELIMITER, &options->dialect.trailing_delimiter},
		{OPT_TRUNCATE, &options->truncate},
		{OPT_VERIFY, &options->verify}};

	for (size_t i = 0; i < lengthof(flags); i++)
		if (flags[i].option == option)
			return flags[i].member;
	return NULL;
}

static void
take_other_option(Options *options, int option)
{
	switch (option)
	{
		case 'j':
			options->jobs = (int) parse_count("--jobs", 1, MAX_JOBS,
											  "a number from 1 to 1024");
			options->jobs_given = true;
			break;
		case 'w':
		case 'W':
			options->password_prompt = option == 'W' ? CHOICE_ON : CHOICE_OFF;
			break;
		case OPT_COMPRESS:
			options->compress =
				optarg ? parse_word("--compress", choice_names) : CHOICE_ON;
			break;
		case OPT_DATESTYLE:
			options->datestyle =
				order_names[parse_word("--datestyle", order_names)];
			break;
		case OPT_ENCODING:
			if ((options->encoding = input_find_encoding(optarg)) == NULL)
				exit_invalid(
					"--encoding",
					"one of PostgreSQL's encodings, UTF16LE or UTF16BE");
			break;
		case OPT_LOCK_TIMEOUT:
			options->lock_timeout_ms = parse_milliseconds("--lock-timeout");
			break;
		case OPT_MAX_ERRORS:
			options->max_errors =
				pg_strcasecmp(optarg, "all") == 0
					? UINT64_MAX
					: parse_count("--max-errors", 0, INT64_MAX,
								  "a number, or \"all\"");
			break;
		case OPT_MAX_ROW_SIZE:
			options->max_row_bytes = parse_size("--max-row-size");
			break;
		case OPT_METHOD:
			options->method = parse_word("--method", method_names);
			break;
		case OPT_WAL:
			options->wal = parse_word("--wal", choice_names);
			break;
		case 'V':
			help_print_version();
			exit(EXIT_SUCCESS);
		case OPT_HELP:
			help_print();
			exit(EXIT_SUCCESS);
		default:
			exit_usage(NULL);
	}
}

static int
count_cpus(void)
{
	cpu_set_t usable;

	if (sched_getaffinity(0, sizeof(usable), &usable) == 0)
		return CPU_COUNT(&usable);
	return (int) Max(1, Min(MAX_JOBS, sysconf(_SC_NPROCESSORS_ONLN)));
}

static void
check_combination(const Options *options)
{
	Dialect dialect = options->dialect;
	int nstdins = 0;
	LoadError err;

	if (dialect.format != FORMAT_DETECT &&
		!formats_get(dialect.format)->settle(&dialect, &err))
		exit_usage(err.message);
	if (options->method == METHOD_PARALLEL_COPY && options->truncate)
		exit_usage(
			"cannot use --truncate with --method=parallel-copy, which has "
			"no one transaction");
	if (options->method >= METHOD_COPY && options->wal == CHOICE_OFF)
		exit_usage("cannot use --wal=off with the COPY method");
	if (options->quiet && options->verbose)
		exit_usage("cannot use --quiet with --verbose");
	for (int i = 0; i < options->nfiles; i++)
		nstdins += strcmp(options->files[i], "-") == 0;
	if (nstdins > 1)
		exit_usage("cannot read standard input twice");
}

void
options_parse(Options *options, int argc, char **argv)
{
	static const char *const standard_input[] = {"-"};
	int option;

	*options = (Options){.ncpus = count_cpus(), .lock_timeout_ms = -1};
	options->jobs = options->ncpus;
	while ((option = getopt_long(argc, argv, "c:d:F:h:j:p:PqU:vVwW?",
								 long_options, NULL)) != -1)
	{
		if (option == '?' && strcmp(argv[optind - 1], "-?") == 0)
			option = OPT_HELP;
		if (find_flag(options, option) != NULL)
			*find_flag(options, option) = true;
		else if (find_string(options, option) != NULL)
			*find_string(options, option) = optarg;
		else if (!take_dialect_option(&options->dialect, option))
			take_other_option(options, option);
	}
	if (optind == argc)
		exit_usage("no table was named");

	options->table = argv[optind++];
	options->nfiles = 1;
	options->files = standard_input;
	if (optind < argc)
	{
		options->nfiles = argc - optind;
		options->files = (const char *const *) argv + optind;
	}
	options->progress |= !options->quiet && isatty(STDERR_FILENO);
	check_combination(options);
}
