/*
 * sections.h
 *	  Write and read the sections that protocol.h describes.
 */
#ifndef BULKFILL_SECTIONS_H
#define BULKFILL_SECTIONS_H

#include "loader/direct/message.h"

/* Append a section that has these fields, and empty them. */
extern void sections_put(Buffer *out, SectionTag tag, Buffer *fields);

/* A description that is being read.  In protocol 1, it is not tagged. */
typedef struct Sections
{
	Message rest;
	bool tagged;
	Message current;
} Sections;

/* The fields of the next section.  If it has another tag, they read as broken.
 */
extern Message *sections_enter(Sections *sections, SectionTag tag);

/* Fail unless all was read as expected, and nothing that matters is left. */
extern bool sections_check(Sections *sections, LoadError *err);

#endif
