/*
 * kernel.h
 *	  The passes that look at every byte of CSV or text, for each kind of CPU.
 *
 * They read whole stripes, so up to STRIPE_BYTES past the end must be readable.
 */
#ifndef BULKFILL_KERNEL_H
#define BULKFILL_KERNEL_H

#include "input/lex/lexed.h"

typedef struct Kernel
{
	const char *name;

	/* With first_only, or after an end-of-data marker, stop at the first. */
	RowEnds (*find_row_ends)(const Syntax *syntax, Lexer *lexer,
							 const char *data, size_t len, bool first_only);

	Census (*take_census)(const Syntax *syntax, const char *data, size_t len);

	/* For a chunk that starts a row.  Empty fields may be made FIELD_NULL. */
	void (*index_chunk)(const Syntax *syntax, const char *data, size_t len,
						bool empty_is_null, ChunkIndex *index);

	/* No NULs either. */
	bool (*is_ascii)(const char *data, size_t len);
} Kernel;

/* The kernels that this CPU can run, from the best to the scalar; then NULL. */
extern const Kernel *const *kernel_list(void);

/* The best, unless a test has chosen another. */
extern const Kernel *kernel_get(void);
extern void kernel_choose(const Kernel *kernel);

#endif
