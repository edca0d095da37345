/*
 * enumeration.c
 *	  List names in a message, up to a length that can be read.
 */
#include "input/chunk/enumeration.h"

/* A list ends with a count of the rest once it is this long. */
#define MAX_LIST_BYTES 400

void
enumeration_add(Enumeration *list, const char *name)
{
	if (list->count++ == 0)
	{
		list->start = list->out->len;
		buffer_printf(list->out, "; %s: \"%s\"", list->title, name);
	}
	else if (list->out->len - list->start < MAX_LIST_BYTES)
		buffer_printf(list->out, ", \"%s\"", name);
	else
		list->nomitted++;
}

bool
enumeration_end(const Enumeration *list)
{
	if (list->nomitted > 0)
		buffer_printf(list->out, " and %d more", list->nomitted);
	return list->count > 0;
}
