/*
 * optiontable.c
 *	  The one table of options, from which both the parser and --help are made.
 *
 * Each take_ function serves as an OptionSpec's "take": it reads the argument
 * and stores it in "member", which points into Options.  Nothing checks that
 * the member has the type that the function expects.
 */
#include "postgres_fe.h"

#include "loader/cli/optiontable.h"

#include "getopt_long.h"

#include "input/columns/dates.h"
#include "input/format/formats.h"

/*
 * The words that options take.  These lists are in the order of
 * MethodChoice, Locking, Choice and HeaderMode.
 */
static const char *const method_names[] = {"auto", "direct", "copy",
										   "parallel-copy", NULL};
static const char *const lock_names[] = {"auto", "shared", "exclusive", NULL};
static const char *const choice_names[] = {"auto", "on", "off", NULL};
static const char *const header_names[] = {"false", "true", "match", NULL};

/* Set a bool, for an option that has no argument. */
static void
take_flag(void *member, Argument argument)
{
	(void) argument;
	*(bool *) member = true;
}

/* Store the argument as it was typed, without copying it. */
static void
take_string(void *member, Argument argument)
{
	*(const char **) member = argument.text;
}

/* Store one ASCII character in a char. */
static void
take_character(void *member, Argument argument)
{
	*(char *) member = argument_character(argument);
}

/* Store a size in a size_t, as bytes. */
static void
take_size(void *member, Argument argument)
{
	*(size_t *) member = argument_size(argument);
}

/* Store a number of seconds in an int, as milliseconds. */
static void
take_milliseconds(void *member, Argument argument)
{
	*(int *) member = argument_milliseconds(argument);
}

/* Store a number of lines in a uint64_t. */
static void
take_lines(void *member, Argument argument)
{
	*(uint64_t *) member =
		argument_count(argument, 0, INT64_MAX, "a number of lines");
}

/* Store a number of rows in an int64_t. */
static void
take_rows(void *member, Argument argument)
{
	*(int64_t *) member =
		(int64_t) argument_count(argument, 0, INT64_MAX, "a number of rows");
}

/* Store the limit on bad rows, with UINT64_MAX for "all". */
static void
take_max_errors(void *member, Argument argument)
{
	*(uint64_t *) member =
		pg_strcasecmp(argument.text, "all") == 0
			? UINT64_MAX
			: argument_count(argument, 0, INT64_MAX, "a number, or \"all\"");
}

/* Store a Choice.  Without an argument, the option means "on". */
static void
take_choice(void *member, Argument argument)
{
	*(Choice *) member = argument.text != NULL
							 ? argument_word(argument, choice_names)
							 : CHOICE_ON;
}

/* Turn a Choice off, for an option such as --no-password. */
static void
take_off(void *member, Argument argument)
{
	(void) argument;
	*(Choice *) member = CHOICE_OFF;
}

/* Store the MethodChoice that --method names. */
static void
take_method(void *member, Argument argument)
{
	*(MethodChoice *) member = argument_word(argument, method_names);
}

/*
 * Store in LoadOptions the Locking that --lock names.  With a number, it is an
 * abbreviation of --lock-timeout, which is the older option.
 */
static void
take_lock(void *member, Argument argument)
{
	LoadOptions *load = member;

	if (strspn(argument.text, "0123456789.") > 0)
		load->lock_timeout_ms = argument_milliseconds(argument);
	else
		load->locking = argument_word(argument, lock_names);
}

/* Store the Remedy that --on-conflict names. */
static void
take_on_conflict(void *member, Argument argument)
{
	static const char *const names[] = {"error", "skip", "update", NULL};

	*(Remedy *) member = REMEDY_ERROR + argument_word(argument, names);
}

/* Store the Remedy that --on-orphan names. */
static void
take_on_orphan(void *member, Argument argument)
{
	static const char *const names[] = {"error", "skip", NULL};

	*(Remedy *) member = REMEDY_ERROR + argument_word(argument, names);
}

/* Store the name of a way to compress page images. */
static void
take_wal_compression(void *member, Argument argument)
{
	static const char *const names[] = {"lz4", "zstd", "off", NULL};

	*(const char **) member = names[argument_word(argument, names)];
}

/* Store a HeaderMode.  A bare --header means that the first row is skipped. */
static void
take_header(void *member, Argument argument)
{
	*(HeaderMode *) member =
		argument.text != NULL
			? HEADER_NONE + argument_word(argument, header_names)
			: HEADER_SKIP;
}

/* Store HEADER_NONE, so that the first row is read as data. */
static void
take_no_header(void *member, Argument argument)
{
	(void) argument;
	*(HeaderMode *) member = HEADER_NONE;
}

/* Store the order of day, month and year, spelt in upper case. */
static void
take_datestyle(void *member, Argument argument)
{
	*(const char **) member =
		date_order_names[argument_word(argument, date_order_names)];
}

/* Store the FormatId that --format names.  FORMAT_DETECT cannot be named. */
static void
take_format(void *member, Argument argument)
{
	const char *names[NUM_FORMATS] = {NULL};

	for (FormatId id = FORMAT_DETECT + 1; id < NUM_FORMATS; id++)
		names[id - 1] = formats_get(id)->name;
	*(FormatId *) member = 1 + argument_word(argument, names);
}

/* Store the canonical name of an encoding, and refuse an unknown one. */
static void
take_encoding(void *member, Argument argument)
{
	if ((*(const char **) member = input_find_encoding(argument.text)) == NULL)
		argument_refuse(argument,
						"one of PostgreSQL's encodings, UTF16LE or UTF16BE");
}

/* Set a Dialect's quote, or for "none" turn its quoting off. */
static void
take_quote(void *member, Argument argument)
{
	Dialect *dialect = member;

	dialect->no_quote = pg_strcasecmp(argument.text, "none") == 0;
	dialect->quote = dialect->no_quote ? '\0' : argument_character(argument);
}

/* Add a null string to a Dialect, since --null may be repeated. */
static void
take_null(void *member, Argument argument)
{
	Dialect *dialect = member;
	const char **nulls = memory_resize((void *) dialect->nulls,
									   dialect->nnulls + 1, sizeof(char *));

	nulls[dialect->nnulls++] = argument.text;
	dialect->nulls = nulls;
}

/* Add COLUMN=VALUE to some Assignments, since the option may be repeated. */
static void
take_assignment(void *member, Argument argument)
{
	if (!namelist_add_assignment(member, argument.text))
		argument_refuse(argument,
						"a column's name, an equals sign and a value");
}

/* Store -j in LoadOptions, and note that the user chose the number. */
static void
take_workers(void *member, Argument argument)
{
	LoadOptions *load = member;

	load->max_workers = (int) argument_count(argument, 1, MAX_WORKERS,
											 "a number from 1 to 1024");
	load->workers_given = true;
}

#define AT(member) offsetof(Options, member)

const OptionSpec option_table[] = {
	{.help = "Input options"},
	{"tables", no_argument, 0, take_flag, AT(load.many_tables), "",
	 "load each file into the table of its name"},
	{"create", no_argument, 0, take_flag, AT(input.create), "",
	 "make the table, with types that keep every value"},
	{"program", required_argument, 0, take_string, AT(input.program),
	 "=COMMAND", "read a command's output, and fail if it does"},
	{"columns", required_argument, 'c', take_string, AT(input.names.columns),
	 "=LIST", "the file's columns, in order; - ignores a field"},
	{"format", required_argument, 'F', take_format, AT(input.dialect.format),
	 "=FORMAT", "csv, text, binary, jsonl or parquet"},
	{"delimiter", required_argument, 0, take_character,
	 AT(input.dialect.delimiter), "=CHAR",
	 "the field separator; \\t or tab names a tab"},
	{"quote", required_argument, 0, take_quote, AT(input.dialect), "=CHAR|none",
	 "CSV's quote"},
	{"escape", required_argument, 0, take_character, AT(input.dialect.escape),
	 "=CHAR", "CSV's escape"},
	{"null", required_argument, 0, take_null, AT(input.dialect), "=STRING",
	 "what stands for a null; may be repeated"},
	{"default", required_argument, 0, take_string,
	 AT(input.dialect.default_marker), "=STRING",
	 "what stands for the column's default"},
	{"force-null", required_argument, 0, take_string,
	 AT(input.names.force_null), "=LIST",
	 "in these columns, quoted null strings are nulls"},
	{"force-not-null", required_argument, 0, take_string,
	 AT(input.names.force_not_null), "=LIST",
	 "in these columns, null strings are data"},
	{"encoding", required_argument, 0, take_encoding, AT(input.encoding),
	 "=NAME", "the input's encoding"},
	{"header", optional_argument, 0, take_header, AT(input.dialect.header),
	 "[=match]", "skip the first row, or check its names"},
	{"no-header", no_argument, 0, take_no_header, AT(input.dialect.header), "",
	 "the first row is data"},
	{"ignore-extra-columns", no_argument, 0, take_flag,
	 AT(input.dialect.ignore_extra_columns), "",
	 "ignore fields whose header names no column"},
	{"skip", required_argument, 0, take_lines, AT(input.dialect.skip_lines),
	 "=N", "drop N lines at the top of each file"},
	{"trailing-delimiter", no_argument, 0, take_flag,
	 AT(input.dialect.trailing_delimiter), "", "each row ends in a delimiter"},
	{"decimal-comma", no_argument, 0, take_flag,
	 AT(input.dialect.decimal_comma), "", "numbers are written like 1,5"},
	{"trim", no_argument, 0, take_flag, AT(input.dialect.trim), "",
	 "drop spaces around fields, outside quotes"},
	{"fill-missing", no_argument, 0, take_flag, AT(input.dialect.fill_missing),
	 "", "fields missing at a row's end are null"},
	{"single-line", no_argument, 0, take_flag, AT(input.dialect.single_line),
	 "", "no value spans lines"},
	{"as", required_argument, 0, take_assignment, AT(input.names.notations),
	 "=COLUMN=FORM", "amount, epoch, epoch-ms or a date's pattern"},
	{"set", required_argument, 0, take_assignment, AT(input.names.settings),
	 "=COLUMN=SQL", "a value for each file, whose name is :file"},
	{"datestyle", required_argument, 0, take_datestyle,
	 AT(connection.datestyle), "=DMY|MDY|YMD",
	 "the order of day, month and year"},
	{"timezone", required_argument, 0, take_string, AT(connection.timezone),
	 "=ZONE", "the zone of times that name none"},
	{"max-row-size", required_argument, 0, take_size, AT(input.max_row_bytes),
	 "=SIZE", "refuse longer rows (1GB; 256MB from a stream)"},

	{.help = "Load options"},
	{"jobs", required_argument, 'j', take_workers, AT(load), "=N",
	 "use at most N workers (default: one per CPU)"},
	{"truncate", no_argument, 0, take_flag, AT(load.truncate), "",
	 "replace the table's rows"},
	{"on-conflict", required_argument, 0, take_on_conflict,
	 AT(load.on_conflict), "=ACTION",
	 "error, skip or update, where a key exists"},
	{"key", required_argument, 0, take_string, AT(load.key), "=LIST",
	 "the unique key for that, if not the primary"},
	{"sync", no_argument, 0, take_flag, AT(load.sync), "",
	 "update, and delete the rows that the input lacks"},
	{"on-orphan", required_argument, 0, take_on_orphan, AT(load.on_orphan),
	 "=error|skip", "where a foreign key finds no row"},
	{"advance-sequences", no_argument, 0, take_flag, AT(load.advance_sequences),
	 "", "move sequences past the values loaded"},
	{"max-errors", required_argument, 0, take_max_errors, AT(load.max_errors),
	 "=N|all", "skip up to N bad rows"},
	{"reject-file", required_argument, 0, take_string, AT(load.reject_file),
	 "=PATH", "list the skipped rows there, with the reasons"},
	{"reject-rows", required_argument, 0, take_string, AT(load.reject_rows),
	 "=PATH", "write the bad rows there, fit to load again"},
	{"min-rows", required_argument, 0, take_rows, AT(load.min_rows), "=N",
	 "fail if a table gets fewer than N good rows"},
	{"verify", no_argument, 0, take_flag, AT(load.verify), "",
	 "compare with standard COPY before committing"},
	{"dry-run", no_argument, 0, take_flag, AT(load.dry_run), "",
	 "check the input, and write nothing"},
	{"analyze", no_argument, 0, take_flag, AT(load.analyze), "",
	 "run ANALYZE afterwards"},
	{"recover", no_argument, 0, take_flag, AT(wants_recovery), "",
	 "only settle what a dead load has left prepared"},
	{"lock", required_argument, 0, take_lock, AT(load), "=MODE",
	 "auto, shared (as COPY) or exclusive (of writers)"},
	{"lock-timeout", required_argument, 0, take_milliseconds,
	 AT(load.lock_timeout_ms), "=SECONDS",
	 "give up waiting for the table's lock"},
	{"method", required_argument, 0, take_method, AT(load.method), "=METHOD",
	 "auto, direct, copy or parallel-copy"},
	{"no-freeze", no_argument, 0, take_flag, AT(load.no_freeze), "",
	 "do not write frozen rows"},
	{"wal", required_argument, 0, take_choice, AT(load.wal), "=auto|on|off",
	 "off leaves the rows out of backups and standbys"},
	{"wal-compression", required_argument, 0, take_wal_compression,
	 AT(load.wal_compression), "=METHOD",
	 "lz4, zstd or off, for the pages in the WAL"},
	{"skip-logical-decoding", no_argument, 0, take_flag,
	 AT(load.skip_logical_decoding), "",
	 "write pages although wal_level is logical"},
	{"compress", optional_argument, 0, take_choice, AT(load.compress),
	 "[=auto|on|off]", "compress pages on their way to the server"},

	{.help = "Output options"},
	{"progress", no_argument, 'P', take_flag, AT(display.progress), "",
	 "show progress (the default on a terminal)"},
	{"quiet", no_argument, 'q', take_flag, AT(display.quiet), "",
	 "print only errors, warnings and the result"},
	{"verbose", no_argument, 'v', take_flag, AT(display.verbose), "",
	 "also give the time of each phase"},
	{"json", no_argument, 0, take_flag, AT(display.json), "",
	 "print the result as a JSON object"},
	{"version", no_argument, 'V', take_flag, AT(wants_version), "",
	 "output version information, then exit"},
	{"help", no_argument, '?', take_flag, AT(wants_help), "",
	 "show this help, then exit"},

	{.help = "Connection options"},
	{"dbname", required_argument, 'd', take_string, AT(connection.dbname),
	 "=DBNAME", "database name, connection string or URI"},
	{"host", required_argument, 'h', take_string, AT(connection.host),
	 "=HOSTNAME", "database server host or socket directory"},
	{"port", required_argument, 'p', take_string, AT(connection.port), "=PORT",
	 "database server port"},
	{"username", required_argument, 'U', take_string, AT(connection.username),
	 "=USERNAME", "user name to connect as"},
	{"no-password", no_argument, 'w', take_off, AT(connection.password_prompt),
	 "", "never prompt for a password"},
	{"password", no_argument, 'W', take_choice, AT(connection.password_prompt),
	 "", "force a password prompt"},
};

const int option_table_length = lengthof(option_table);
