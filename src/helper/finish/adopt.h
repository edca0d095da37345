/*
 * adopt.h
 *	  Take over the B-trees that the writers have built.
 */
#ifndef BULKFILL_ADOPT_H
#define BULKFILL_ADOPT_H

#include "helper/core/load.h"

/* Note what has become of each tree.  This must come before load_close. */
extern List *adopt_list_outcomes(const Load *load);

/*
 * Raise an error if a unique tree has a duplicate.  Otherwise record each built
 * one in pg_class, and among its target's built_indexes.
 */
extern void adopt_trees(Load *load, const List *outcomes);

#endif
