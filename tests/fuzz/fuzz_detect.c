/*
 * fuzz_detect.c
 *	  Any file at all, without --format: compression, marks, titles and headers.
 */
#include "fuzz.h"

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const InputColumn columns[] = {
		{.name = "a", .kind = COLUMN_DECIMAL, .loadable = true},
		{.name = "b", .kind = COLUMN_DATE, .loadable = true},
		{.name = "c", .kind = COLUMN_TEXT, .loadable = true}};
	ReaderOptions options;

	if (size < 2)
		return 0;
	options = reading_options((Dialect){.header = data[0] & 3,
										.no_quote = data[0] & 4,
										.decimal_comma = data[0] & 8,
										.ignore_extra_columns = data[0] & 16});
	options.columns = columns;
	options.ncolumns = data[0] >> 6;
	fuzz_compare_readings(options, 1 + data[1], (const char *) data + 2,
						  size - 2);
	return 0;
}
