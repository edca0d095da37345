/*
 * argument.c
 *	  Read an option's argument, or end the program with a usage error.
 */
#include "postgres_fe.h"

#include "loader/cli/argument.h"

#include <limits.h>
#include <math.h>

#include "common/logging.h"

#include "base/error.h"
#include "base/memory.h"
#include "loader/cli/json.h"

#define MIN_ROW_LIMIT 1024.0
#define MAX_ROW_LIMIT (1024.0 * 1024 * 1024)

static bool wants_json;

void
argument_report_in_json(void)
{
	wants_json = true;
}

/* Print the hint of an error whose message has been printed, and exit. */
static _Noreturn void
finish_usage(const LoadError *err)
{
	pg_log_error_hint("%s", err->hint);
	if (wants_json)
		json_print_error(err);
	exit(OUTCOME_USAGE);
}

_Noreturn void
exit_usage(const char *message)
{
	LoadError err;

	if (message != NULL)
		pg_log_error("%s", message);
	error_set(&err, "%s", message != NULL ? message : "invalid option");
	error_hint(&err, "Try \"pg_bulkfill --help\" for more information.");
	finish_usage(&err);
}

_Noreturn void
argument_refuse(Argument argument, const char *wanted)
{
	LoadError err;

	error_set(&err, "invalid value \"%s\" for --%s",
			  error_excerpt(argument.text, strlen(argument.text)).text,
			  argument.option);
	error_hint(&err, "It takes %s.", wanted);
	pg_log_error("%s", err.message);
	finish_usage(&err);
}

int
argument_word(Argument argument, const char *const *words)
{
	Buffer wanted = {0};

	for (int i = 0; words[i] != NULL; i++)
		if (pg_strcasecmp(argument.text, words[i]) == 0)
			return i;
	for (int i = 0; words[i] != NULL; i++)
		buffer_printf(&wanted, "%s%s",
					  i == 0		 ? ""
					  : words[i + 1] ? ", "
									 : " or ",
					  words[i]);
	argument_refuse(argument, wanted.data);
}

uint64_t
argument_count(Argument argument, uint64_t min, uint64_t max,
			   const char *wanted)
{
	char *end;
	uint64_t count;

	errno = 0;
	count = strtoull(argument.text, &end, 10);
	if (!isdigit((unsigned char) argument.text[0]) || *end != '\0' ||
		errno != 0 || count < min || count > max)
		argument_refuse(argument, wanted);
	return count;
}

char
argument_character(Argument argument)
{
	if (strcmp(argument.text, "\\t") == 0 ||
		pg_strcasecmp(argument.text, "tab") == 0)
		return '\t';
	if (strlen(argument.text) != 1 || IS_HIGHBIT_SET(argument.text[0]))
		argument_refuse(argument, "one ASCII character, or \"tab\"");
	return argument.text[0];
}

int
argument_milliseconds(Argument argument)
{
	char *end;
	double seconds = strtod(argument.text, &end);

	if (end == argument.text || *end != '\0' ||
		!(seconds >= 0 && seconds <= INT_MAX / 1000.0 - 1))
		argument_refuse(argument, "a number of seconds");
	return (int) ceil(seconds * 1000);
}

size_t
argument_size(Argument argument)
{
	static const char *const units[] = {"B", "kB", "MB", "GB"};
	char *unit;
	double number = strtod(argument.text, &unit);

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
	argument_refuse(argument, "a size from 1kB to 1GB, such as 64MB");
}
