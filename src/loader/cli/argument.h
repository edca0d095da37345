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

/* The message is NULL if one has been printed. */
extern _Noreturn void exit_usage(const char *message);

/* "wanted" completes "It takes ...". */
extern _Noreturn void argument_refuse(Argument argument, const char *wanted);

/* The word's place in a list that ends in NULL.  Case does not matter. */
extern int argument_word(Argument argument, const char *const *words);

extern uint64_t argument_count(Argument argument, uint64_t min, uint64_t max,
							   const char *wanted);
extern char argument_character(Argument argument);
extern int argument_milliseconds(Argument argument);

/* A limit on a row's size, with or without a unit. */
extern size_t argument_size(Argument argument);

#endif
