/*
 * names.h
 *	  Find the column that a header's field names.
 */
#ifndef BULKFILL_NAMES_H
#define BULKFILL_NAMES_H

#include "input/chunk/readeroptions.h"

/* The table's column names, prepared for matching.  Threads may share it. */
typedef struct Names Names;

extern Names *names_create(const ReaderOptions *options);
extern void names_free(Names *names);

/* How well a field fits a column's name, from the worst to the best. */
typedef enum NameFit
{
	FIT_NONE,
	FIT_CUT,   /* loosely, as far as the server has kept the name */
	FIT_LOOSE, /* but for case, spaces and punctuation */
	FIT_CASE,  /* but for case */
	FIT_EXACT  /* but for spaces around it */
} NameFit;

typedef struct NameMatch
{
	NameFit fit;
	int column; /* a loadable one, or -1 */
	int rival;	/* another that fits as well, or -1 */
} NameMatch;

/* Find the column whose name best fits a header's field, and any rival. */
extern NameMatch names_find(const Names *names, const char *bytes, size_t len);

/* The column of which these bytes may be a misspelling, or -1. */
extern int names_find_near(const Names *names, const char *bytes, size_t len);

#endif
