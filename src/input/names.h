/*
 * names.h
 *	  Find the column that a header's field names.
 */
#ifndef BULKFILL_NAMES_H
#define BULKFILL_NAMES_H

#include "input/reader.h"

/* All threads may share it. */
typedef struct Names Names;

extern Names *names_create(const ReaderOptions *options);
extern void names_free(Names *names);

/* A loadable column, or -1.  Case and surrounding space count only in a tie. */
extern int names_find(const Names *names, const char *bytes, size_t len);

/* Give an error the detail that these bytes name no column, and a near name. */
extern void names_explain_unknown(const Names *names, const char *bytes,
								  size_t len, LoadError *err);

#endif
