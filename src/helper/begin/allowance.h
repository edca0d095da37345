/*
 * allowance.h
 *	  Decide how many of an append's rows the leader inserts.
 */
#ifndef BULKFILL_ALLOWANCE_H
#define BULKFILL_ALLOWANCE_H

#include "helper/core/load.h"

/*
 * Set load->insert_pages for an input of this size, or -1 if that is unknown.
 * Returns the reason, or NULL if the load is to go mainly in pages.
 */
extern const char *allowance_settle(Load *load, int32 expected_kb);

#endif
