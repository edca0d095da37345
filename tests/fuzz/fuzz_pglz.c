/*
 * fuzz_pglz.c
 *	  What our compressor packs, the server's decompressor must give back.
 *
 * The first byte repeats the rest, so that short inputs reach far matches.
 */
#include "postgres_fe.h"

#include "common/pg_lzcompress.h"

#include "fuzz.h"
#include "pagebuild/heap/pglz.h"

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	size_t len = size > 1 ? (size - 1) * (1 + data[0] % 8) : 0;
	char *bytes = memory_resize(NULL, len, 1);
	char *packed = memory_resize(NULL, len, 1);
	char *unpacked = memory_resize(NULL, len, 1);
	size_t npacked;

	for (size_t i = 0; i < len; i++)
		bytes[i] = (char) data[1 + i % (size - 1)];
	npacked = pglz_pack(bytes, len, packed);
	if (npacked > 0 && (npacked >= len ||
						pglz_decompress(packed, (int32) npacked, unpacked,
										(int32) len, true) != (int32) len ||
						memcmp(bytes, unpacked, len) != 0))
		abort();
	free(bytes);
	free(packed);
	free(unpacked);
	return 0;
}
