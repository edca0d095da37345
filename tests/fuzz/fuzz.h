/*
 * fuzz.h
 *	  What the libFuzzer targets share.
 */
#ifndef BULKFILL_FUZZ_H
#define BULKFILL_FUZZ_H

#include <stdint.h>
#include <stdlib.h>

#include "input/lex/kernel.h"
#include "reading.h"

extern int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/*
 * Neither the kernel, nor the chunks' size, nor their order may change the
 * result.  Only how many rows come before a stream's failure may differ.
 */
static inline void
fuzz_compare_readings(ReaderOptions options, size_t chunk_bytes,
					  const char *bytes, size_t len)
{
	char *whole;
	char *cut;

	kernel_choose(NULL);
	whole = reading_run(options, bytes, len);
	options.chunk_bytes = chunk_bytes;
	kernel_choose(kernel_list()[kernel_list()[1] != NULL]);
	cut = reading_run(options, bytes, len);

	if (strcmp(whole, cut) != 0 &&
		strstr(whole, "could not decompress") == NULL)
		abort();
	if (!reading_agrees_unordered(options, bytes, len))
		abort();
	free(whole);
	free(cut);
}

#endif
