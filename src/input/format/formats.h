/*
 * formats.h
 *	  All the formats that can be read.
 */
#ifndef BULKFILL_FORMATS_H
#define BULKFILL_FORMATS_H

#include "input/chunk/format.h"

/* Return a format's properties and operations, or NULL for FORMAT_DETECT. */
extern const Format *formats_get(FormatId id);

#endif
