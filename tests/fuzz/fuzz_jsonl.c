/*
 * fuzz_jsonl.c
 *	  JSON Lines.  The first byte chooses the columns, the second the cuts.
 */
#include "fuzz.h"

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	InputColumn columns[] = {
		{.name = "a", .sql_name = "a", .type = TYPE_JSONB, .loadable = true},
		{.name = "b", .sql_name = "b", .type = TYPE_ARRAY, .loadable = true},
		{.name = "c",
		 .sql_name = "c",
		 .kind = COLUMN_DECIMAL,
		 .type = TYPE_NUMERIC,
		 .loadable = true,
		 .has_default = true},
		{.name = "d", .sql_name = "d", .kind = COLUMN_DATE, .loadable = true}};
	ReaderOptions options;

	if (size < 2)
		return 0;
	options = reading_options(
		(Dialect){.format = FORMAT_JSONL, .ignore_extra_columns = data[0] & 1});
	options.columns = columns;
	options.ncolumns = data[0] & 2 ? 1 : lengthof_array(columns);
	options.date_order_given = true;
	columns[0].is_guessed = columns[2].is_guessed = data[0] & 4;
	columns[1].element = data[0] & 8 ? TYPE_JSONB : TYPE_TEXT;
	columns[2].notation = data[0] & 16 ? NOTATION_AMOUNT : NOTATION_USUAL;
	columns[3].notation = data[0] & 32 ? NOTATION_EPOCH : NOTATION_USUAL;
	fuzz_compare_readings(options, 1 + data[1], (const char *) data + 2,
						  size - 2);
	return 0;
}
