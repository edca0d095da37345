/*
 * direct.h
 *	  The direct method: the client builds pages, and the extension writes them.
 */
#ifndef BULKFILL_DIRECT_H
#define BULKFILL_DIRECT_H

#include "loader/run/method.h"

extern const Method direct_method;

/* The same method for a dry run: it builds the same pages, and drops them. */
extern const Method direct_trial_method;

#endif
