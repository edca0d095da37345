/*
 * unit.h
 *	  What each unit test program provides to the shared main.
 */
#ifndef BULKFILL_UNIT_H
#define BULKFILL_UNIT_H

#include <check.h>

#include "random.h"

extern Suite *test_suite(void);

#endif
