/*
 * fuzz_encode.c
 *	  The encoders.  The first byte chooses the type and the format.
 */
#include "building.h"
#include "base/utf8.h"
#include "fuzz.h"

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *bytes = (const char *) data + 1;
	size_t len = size - 1;
	bool binary;

	if (size < 1)
		return 0;

	/* The reader passes on only valid text. */
	binary = data[0] & 1;
	if (!binary)
		len = utf8_valid_length(bytes, len);
	if (!building_agrees(&test_types[data[0] / 2 % ntest_types], binary, bytes,
						 len))
		abort();
	return 0;
}
