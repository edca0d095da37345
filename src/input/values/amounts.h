/*
 * amounts.h
 *	  Read numbers as accountants write them, such as ($1,234.50).
 */
#ifndef BULKFILL_AMOUNTS_H
#define BULKFILL_AMOUNTS_H

#include "input/chunk/source.h"

/*
 * Append an amount as a plain number, or return false if it is none.  With
 * decimal_comma, the comma and the period trade places.
 */
extern bool amount_read(View text, bool decimal_comma, Buffer *out);

/* Give err a hint if other options would make a column take this number. */
extern void amount_hint(const SourceInfo *source, const InputColumn *column,
						View text, LoadError *err);

#endif
