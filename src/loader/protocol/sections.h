/*
 * sections.h
 *	  Write and read the sections that protocol.h describes.
 */
#ifndef BULKFILL_SECTIONS_H
#define BULKFILL_SECTIONS_H

#include "loader/protocol/message.h"

/* Append a section that holds these fields, and empty "fields" for reuse. */
extern void sections_put(Buffer *out, SectionTag tag, Buffer *fields);

/* A description that is being read.  In protocol 1, it is not tagged. */
typedef struct Sections
{
	Message rest; /* all that follows the current section */
	bool tagged;
	Message current;
} Sections;

/*
 * Move on to the next section, and return a cursor in its fields.  If the
 * section has another tag, the cursor is broken, and sections_check will fail.
 */
extern Message *sections_enter(Sections *sections, SectionTag tag);

/* Fail unless all was read as expected, and nothing that matters is left. */
extern bool sections_check(Sections *sections, LoadError *err);

#endif
