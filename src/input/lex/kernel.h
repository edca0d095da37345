/*
 * kernel.h
 *	  The passes that look at every byte of CSV or text, for each kind of CPU.
 *
 * They read whole stripes, so up to STRIPE_BYTES past the end must be readable.
 */
#ifndef BULKFILL_KERNEL_H
#define BULKFILL_KERNEL_H

#include "input/lex/lexed.h"

/* The functions of lexer.h, as compiled for one instruction set. */
typedef struct Kernel
{
	const char *name;

	/*
	 * Find the last row end in data, going on from the state in *lexer.  With
	 * first_only, or after an end-of-data marker, stop at the first.
	 */
	RowEnds (*find_row_ends)(const Syntax *syntax, Lexer *lexer,
							 const char *data, size_t len, bool first_only);

	Census (*take_census)(const Syntax *syntax, const char *data, size_t len);

	/*
	 * Find the fields and rows of a chunk that starts at a row's start.  With
	 * empty_is_null, empty fields get the length FIELD_NULL.
	 */
	void (*index_chunk)(const Syntax *syntax, const char *data, size_t len,
						bool empty_is_null, ChunkIndex *index);

	/* Are all the bytes ASCII, and none of them NUL? */
	bool (*is_ascii)(const char *data, size_t len);
} Kernel;

/* The kernels that this CPU can run, from the best to the scalar; then NULL. */
extern const Kernel *const *kernel_list(void);

/* Return the kernel to use: the best, unless a test has chosen another. */
extern const Kernel *kernel_get(void);

/* Make kernel_get return this kernel, or the best again if it is NULL. */
extern void kernel_choose(const Kernel *kernel);

#endif
