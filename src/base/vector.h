/*
 * vector.h
 *	  Growable arrays of any one type.
 *
 *	VECTOR(Row) rows = {0};
 *
 *	vector_push(&rows, (Row){.line = 7});
 *	for (size_t i = 0; i < rows.count; i++)
 *		print(rows.items[i].line);
 *	vector_free(&rows);
 */
#ifndef BULKFILL_VECTOR_H
#define BULKFILL_VECTOR_H

#include <stdlib.h>

#include "base/memory.h"

/*
 * Declare a vector of "type".  A zeroed one is empty.  Like a Buffer, it has
 * BUFFER_SLACK past its end.
 */
#define VECTOR(type) \
	struct \
	{ \
		type *items; /* NOLINT(bugprone-macro-parentheses) */ \
		size_t count; \
		size_t capacity; \
	}

/* The macros below may evaluate their arguments more than once. */

/* NOLINTNEXTLINE(bugprone-sizeof-expression): the items may be pointers */
#define VECTOR_ITEM_BYTES(vector) sizeof(*(vector)->items)

/* Make room for more items, and give the place of the first.  count stays. */
#define vector_reserve(vector, more) \
	((void) (((vector)->items == NULL || \
			  (more) > (vector)->capacity - (vector)->count) && \
			 ((vector)->items = memory_grow( \
				  (vector)->items, &(vector)->capacity, \
				  (vector)->count + (more), VECTOR_ITEM_BYTES(vector)))), \
	 (vector)->items + (vector)->count)

/* Append one item, which may be a compound literal. */
#define vector_push(vector, ...) \
	do \
	{ \
		(void) vector_reserve(vector, 1); \
		(vector)->items[(vector)->count] = (__VA_ARGS__); \
		(vector)->count++; \
	} while (0)

#define vector_free(vector) \
	do \
	{ \
		free((void *) (vector)->items); \
		(vector)->items = NULL; \
		(vector)->count = (vector)->capacity = 0; \
	} while (0)

/* Empty a vector, and give back its memory if a long row has swollen it. */
#define vector_recycle(vector) \
	do \
	{ \
		if ((vector)->capacity * VECTOR_ITEM_BYTES(vector) > \
			BUFFER_KEEP_BYTES) \
			vector_free(vector); \
		(vector)->count = 0; \
	} while (0)

/* Allocations that are freed together.  A zeroed Allocations is empty. */
typedef VECTOR(void *) Allocations;

/* Make "owned" responsible for freeing memory, and return that memory. */
static inline void *
allocations_add(Allocations *owned, void *memory)
{
	vector_push(owned, memory);
	return memory;
}

/* Free all that was added, leaving "owned" empty. */
static inline void
allocations_free(Allocations *owned)
{
	for (size_t i = 0; i < owned->count; i++)
		free(owned->items[i]);
	vector_free(owned);
}

#endif
