/*
 * enumeration.h
 *	  List names in a message, up to a length that can be read.
 */
#ifndef BULKFILL_ENUMERATION_H
#define BULKFILL_ENUMERATION_H

#include <stdbool.h>

#include "base/memory.h"

/* A list that is appended as: ; title: "a", "b".  The rest starts zeroed. */
typedef struct Enumeration
{
	Buffer *out;
	const char *title;
	size_t start;
	int count;
	int nomitted;
} Enumeration;

/* Add a name to the list, or just count it if the list is too long already. */
extern void enumeration_add(Enumeration *list, const char *name);

/*
 * End the list with a count of the names left out.  Returns whether it has any.
 */
extern bool enumeration_end(const Enumeration *list);

#endif
