/*
 * pglz.h
 *	  A compressor for the server's pglz format.
 *
 * The server's compressor keeps global state, so threads cannot share it.
 *
 * The output must be readable by the server's pglz_decompress(), but need not
 * be the very bytes that its pglz_compress() would make.
 */
#ifndef BULKFILL_PGLZ_H
#define BULKFILL_PGLZ_H

#include <stddef.h>

/*
 * Compress len bytes into out, which has room for as many.  Returns the size,
 * or 0 if the server's rules say to store the bytes as they are: they are too
 * few, they start with a kilobyte of noise, or they do not shrink by a quarter.
 */
extern size_t pglz_pack(const char *bytes, size_t len, char *out);

#endif
