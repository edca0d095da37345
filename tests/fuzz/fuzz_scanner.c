/*
 * fuzz_scanner.c
 *	  CSV and text.  The first byte chooses the options, the second the cuts and
 *	  further options.
 */
#include "fuzz.h"

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const nulls[] = {"N", ""};
	Dialect dialect;
	ReaderOptions options;

	if (size < 2)
		return 0;
	dialect = (Dialect){.format = data[0] & 1 ? FORMAT_TEXT : FORMAT_CSV,
						.delimiter = ',',
						.escape = (data[0] & 3) == 2 ? '\\' : '\0',
						.header = data[0] & 4 ? HEADER_SKIP : HEADER_NONE,
						.nnulls = data[0] & 8 ? 2 : 0,
						.nulls = nulls,
						.default_marker = data[0] & 16 ? "D" : NULL,
						.trailing_delimiter = data[0] & 32,
						.trim = data[1] % 5 == 1,
						.fill_missing = data[1] % 7 == 1,
						.single_line = data[1] % 3 == 1,
						.skip_lines = data[0] >> 6 & 1};
	options = reading_options(dialect);
	options.server_version = data[0] & 128 ? 150000 : 180000;
	fuzz_compare_readings(options, 1 + data[1], (const char *) data + 2,
						  size - 2);
	return 0;
}
