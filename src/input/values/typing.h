/*
 * typing.h
 *	  Find the types that would keep a value as it is, for --create.
 */
#ifndef BULKFILL_TYPING_H
#define BULKFILL_TYPING_H

#include "input/chunk/readeroptions.h"
#include "input/lex/jsonlex.h"

/*
 * What is true of all of a column's values so far: which types would keep them,
 * and the traits below.  Text, which keeps anything, has no bit.
 */
typedef uint32_t TypeSet;

#define TYPE_BIT(type) ((TypeSet) 1 << (type))
#define ALL_TYPES (TYPE_BIT(NUM_VALUE_TYPES) - 1)

#define TRAIT_NO_VALUE TYPE_BIT(NUM_VALUE_TYPES)
#define TRAIT_NO_EXPONENT TYPE_BIT(NUM_VALUE_TYPES + 1)
#define TRAIT_ONLY_WORDS \
	TYPE_BIT(NUM_VALUE_TYPES + 2) /* NaN, or JSON's strings */
#define TRAIT_NO_QUOTED_NULL TYPE_BIT(NUM_VALUE_TYPES + 3)

/* The set of a column that has had no value. */
#define UNTYPED (~(TypeSet) 0)

/* Return what is still true of a column after this value of CSV or text. */
extern TypeSet typing_of_text(View value, char point, TypeSet before);

/* The same for one of JSON, other than null. */
extern TypeSet typing_of_json(JsonValue value, TypeSet before);

/* Return the type for a column of which this is true. */
extern ValueType typing_choose(TypeSet set);

/* Return the name of such a type, as SQL has it. */
extern const char *typing_name(ValueType type);

/* Report a value that a type which was chosen from a sample would change. */
extern void typing_report_misfit(ValueType type, LoadError *err);

#endif
