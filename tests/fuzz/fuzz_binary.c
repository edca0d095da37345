/*
 * fuzz_binary.c
 *	  Binary COPY, after its signature.  The first byte chooses the cuts.
 */
#include "fuzz.h"
#include "input/format/binary.h"

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	Buffer input = {0};

	if (size < 1)
		return 0;
	buffer_append(&input, BINARY_SIGNATURE, BINARY_SIGNATURE_BYTES);
	buffer_append(&input, data + 1, size - 1);
	fuzz_compare_readings(reading_options((Dialect){.format = FORMAT_BINARY}),
						  1 + data[0], input.data, input.len);
	buffer_free(&input);
	return 0;
}
