/*
 * formats.h
 *	  All the formats that can be read.
 */
#ifndef BULKFILL_FORMATS_H
#define BULKFILL_FORMATS_H

#include "input/chunk/format.h"

/* NULL for FORMAT_DETECT. */
extern const Format *formats_get(FormatId id);

#endif
