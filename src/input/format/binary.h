/*
 * binary.h
 *	  COPY's binary format: its header, its framing and its rows.
 */
#ifndef BULKFILL_BINARY_H
#define BULKFILL_BINARY_H

#include "input/chunk/format.h"

#define BINARY_SIGNATURE "PGCOPY\n\377\r\n\0"
#define BINARY_SIGNATURE_BYTES 11

extern const Format binary_format;

#endif
