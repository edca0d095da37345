/*
 * options.c
 *	  Parse the command line, and refuse options that contradict each other.
 */
#include "postgres_fe.h"

#include "loader/cli/options.h"

#include <limits.h>
#include <sched.h>
#include <unistd.h>

#include "getopt_long.h"

#include "base/vector.h"
#include "input/format/formats.h"
#include "input/io/program.h"
#include "loader/cli/help.h"

/* For a long option, getopt_long returns this plus its place in the table. */
#define FIRST_CODE (UCHAR_MAX + 1)

/*
 * An option keeps its abbreviations when a later one begins with the same
 * letters.  These are such options, with the length of their shortest.
 */
static const struct
{
	const char *name;
	size_t shortest;
} elders[] = {
	{"lock-timeout", 1}, {"wal", 1}, {"reject-file", 1}, {"progress", 2}};

/* The option table in the two forms that getopt_long takes. */
typedef struct Translation
{
	VECTOR(struct option) words;
	Buffer letters;
	Allocations owned;
} Translation;

/* Add the elders' abbreviations.  Coming last, they hide no option's name. */
static void
add_abbreviations(Translation *translation)
{
	for (size_t i = 0; i < lengthof(elders); i++)
	{
		const struct option *found = translation->words.items;
		struct option word;

		while (strcmp(found->name, elders[i].name) != 0)
			found++;
		word = *found;
		for (size_t len = elders[i].shortest; len < strlen(elders[i].name);
			 len++)
		{
			word.name = allocations_add(
				&translation->owned,
				memcpy(memory_alloc(len + 1, 1), elders[i].name, len));
			vector_push(&translation->words, word);
		}
	}
}

/* Fill in a zeroed Translation. */
static void
translate_table(Translation *translation)
{
	Buffer *letters = &translation->letters;

	/* Start with an empty string, in place of a null pointer. */
	buffer_printf(letters, "%s", "");
	for (int i = 0; i < option_table_length; i++)
	{
		const OptionSpec *spec = &option_table[i];

		if (spec->name != NULL)
			vector_push(&translation->words,
						(struct option){spec->name, spec->has_argument, NULL,
										FIRST_CODE + i});
		if (spec->letter != '\0')
			buffer_printf(letters, "%c%s", spec->letter,
						  spec->has_argument == required_argument ? ":" : "");
	}
	add_abbreviations(translation);
	vector_push(&translation->words, (struct option){0});
}

/*
 * Store the option for which getopt_long returned this code.  For --help and
 * --version, print the answer and exit at once.
 */
static void
take_option(Options *options, int code)
{
	for (int i = 0; i < option_table_length; i++)
	{
		const OptionSpec *spec = &option_table[i];

		if (code == FIRST_CODE + i || code == spec->letter)
			spec->take((char *) options + spec->offset,
					   (Argument){spec->name, spec->has_argument != no_argument
												  ? optarg
												  : NULL});
	}
	if (options->wants_help)
		help_print();
	else if (options->wants_version)
		help_print_version();
	else
		return;
	exit(EXIT_SUCCESS);
}

/* Read all the options, and leave optind at the first other argument. */
static void
take_options(Options *options, int argc, char **argv)
{
	Translation translation = {0};
	int code;

	translate_table(&translation);
	while ((code = getopt_long(argc, argv, translation.letters.data,
							   translation.words.items, NULL)) != -1)
	{
		/* getopt_long also returns "?" once it has reported a mistake. */
		if (code == '?' && strcmp(argv[optind - 1], "-?") != 0)
			exit_usage(NULL);
		take_option(options, code);
	}
	vector_free(&translation.words);
	buffer_free(&translation.letters);
	allocations_free(&translation.owned);
}

/* Count the CPUs that this process may run on, or failing that all online. */
static int
count_cpus(void)
{
	cpu_set_t usable;

	if (sched_getaffinity(0, sizeof(usable), &usable) == 0)
		return CPU_COUNT(&usable);
	return (int) Max(1, Min(MAX_WORKERS, sysconf(_SC_NPROCESSORS_ONLN)));
}

/* Refuse what a merge, or a load of several tables, cannot go with. */
static void
check_whole_job(const Options *options)
{
	const LoadOptions *load = &options->load;

	if (load->sync && load->on_conflict != REMEDY_UPDATE)
		exit_usage("cannot use --sync with another --on-conflict than update");
	if (load->sync && load->truncate)
		exit_usage("cannot use --sync with --truncate");
	if (load->key != NULL && load->on_conflict <= REMEDY_ERROR)
		exit_usage(
			"--key needs --on-conflict=skip, --on-conflict=update or --sync");
	if (options_merge(load) && load->wal == CHOICE_OFF)
		exit_usage(
			"cannot use --wal=off with --on-conflict, --on-orphan or --sync");
	if ((options_merge(load) || load->many_tables) &&
		load->method == METHOD_PARALLEL_COPY)
		exit_usage(
			"cannot merge, or use --tables, with --method=parallel-copy, whose workers do not see each other's work");
	if (load->many_tables && options->input.program != NULL)
		exit_usage("cannot use --program with --tables");
}

/* Refuse what makes no sense for a table that is yet to be made. */
static void
check_new_table(const LoadOptions *load)
{
	if (load->truncate || options_merge(load))
		exit_usage(
			"cannot use --create with --truncate, --on-conflict, --on-orphan or --sync");
	if (load->method == METHOD_PARALLEL_COPY)
		exit_usage(
			"cannot use --create with --method=parallel-copy, whose workers do not see each other's work");
}

/* Refuse options that contradict each other. */
static void
check_combination(const Options *options)
{
	const LoadOptions *load = &options->load;
	Dialect dialect = options->input.dialect;
	int nstdins = 0;
	LoadError err;

	if (dialect.format != FORMAT_DETECT &&
		!formats_get(dialect.format)->settle(&dialect, &err))
		exit_usage(err.message);
	if (load->method == METHOD_PARALLEL_COPY && load->truncate)
		exit_usage(
			"cannot use --truncate with --method=parallel-copy, whose workers do not see each other's work");
	if (load->method == METHOD_PARALLEL_COPY &&
		load->locking == LOCKING_EXCLUSIVE)
		exit_usage(
			"cannot use --lock=exclusive with --method=parallel-copy, whose workers would keep each other out");
	if (load->locking == LOCKING_SHARED && load->truncate)
		exit_usage("cannot use --truncate with --lock=shared");
	if (load->method >= METHOD_COPY && load->wal == CHOICE_OFF)
		exit_usage("cannot use --wal=off with the COPY method");
	if (options->display.quiet && options->display.verbose)
		exit_usage("cannot use --quiet with --verbose");
	for (int i = 0; i < options->files.count; i++)
		nstdins += strcmp(options->files.paths[i], "-") == 0;
	if (nstdins > 1)
		exit_usage("cannot read standard input twice");
	check_whole_job(options);
	if (options->input.create)
		check_new_table(load);
}

/* Take the arguments that follow the options: the table, and the files. */
static void
take_operands(Options *options, FileList operands)
{
	static const char *const standard_input[] = {"-"};
	static const char *const program_output[] = {PROGRAM_OUTPUT_NAME};
	bool has_program = options->input.program != NULL;

	if (operands.count == 0)
		exit_usage(options->load.many_tables ? "no file or folder was named"
											 : "no table was named");
	if (options->wants_recovery &&
		(operands.count > 1 || has_program || options->load.many_tables ||
		 options->input.create || options->load.dry_run))
		exit_usage("--recover takes one table, and loads nothing");
	if (!options->load.many_tables)
	{
		options->table = *operands.paths++;
		if (--operands.count > 0 && has_program)
			exit_usage("cannot read both files and --program");
	}
	options->files = operands.count > 0
						 ? operands
						 : (FileList){.count = 1,
									  .paths = has_program ? program_output
														   : standard_input};
}

void
options_parse(Options *options, int argc, char **argv)
{
	int ncpus = count_cpus();

	*options = (Options){.load = {.max_workers = ncpus,
								  .ncpus = ncpus,
								  .lock_timeout_ms = -1,
								  .min_rows = -1}};

	/* A mistake may come before this option. */
	for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++)
		if (strcmp(argv[i], "--json") == 0)
			argument_report_in_json();
	take_options(options, argc, argv);
	take_operands(options,
				  (FileList){.count = argc - optind,
							 .paths = (const char *const *) argv + optind});
	if (options->load.sync && options->load.on_conflict == REMEDY_NOT_GIVEN)
		options->load.on_conflict = REMEDY_UPDATE;
	options->input.nthreads = options->load.max_workers;
	options->input.skips_rows = options->load.max_errors > 0;
	options->input.keeps_rows =
		options->load.reject_file != NULL || options->load.reject_rows != NULL;
	options->display.progress |=
		!options->display.quiet && isatty(STDERR_FILENO);
	check_combination(options);
}
