/*
 * argument.h
 *	  Read an option's argument, or end the program with a usage error.
 */
#ifndef BULKFILL_ARGUMENT_H
#define BULKFILL_ARGUMENT_H

#include <stddef.h>
#include <stdint.h>

typedef struct Argument
{
	const char *option; /* its long name, without the dashes */
	const char *text;	/* NULL if an optional one is missing */
} Argument;

/* From now on, also print a usage error as --json prints any other. */
extern void argument_report_in_json(void);

/*
 * Print the message and a pointer to --help, and exit with OUTCOME_USAGE.  The
 * message is NULL if one has already been printed.
 */
extern _Noreturn void exit_usage(const char *message);

/* Report an invalid value, and exit.  "wanted" completes "It takes ...". */
extern _Noreturn void argument_refuse(Argument argument, const char *wanted);

/* Return the argument's index in a list that ends in NULL, ignoring case. */
extern int argument_word(Argument argument, const char *const *words);

/* Read a whole number from min to max.  "wanted" is for argument_refuse. */
extern uint64_t argument_count(Argument argument, uint64_t min, uint64_t max,
							   const char *wanted);

/* Read one ASCII character.  Both \t and "tab" name a tab. */
extern char argument_character(Argument argument);

/* Read a number of seconds, and return it in milliseconds, rounded up. */
extern int argument_milliseconds(Argument argument);

/* Read a limit on a row's size, with or without a unit, as bytes. */
extern size_t argument_size(Argument argument);

#endif
