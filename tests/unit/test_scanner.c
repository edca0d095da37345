/*
 * test_scanner.c
 *	  Rows and fields: every kernel, every cut, and libcsv's second opinion.
 */
#include <csv.h>
#include <stdlib.h>

#include "input/lex/kernel.h"
#include "reading.h"
#include "unit.h"

typedef struct Example
{
	Dialect dialect;
	const char *input;
	const char *expected;
} Example;

#define LONG \
	"0123456789012345678901234567890123456789012345678901234567890123456789"

static const Example examples[] = {
	{{.format = FORMAT_CSV},
	 "1,\"x\ny\",\n\"\",a\"b,c\"d,\"\"\"\"\n" LONG ",\"" LONG "\n" LONG "\",z",
	 "1:[1][x\ny]N\n3:[][ab,cd][\"]\n4:[" LONG "][" LONG "\n" LONG "][z]\n"},
	{{.format = FORMAT_CSV, .escape = '\\'},
	 "\"a\\\"\n\",b\\,\"\\\\\"\n1,2,\"\\n\"\n",
	 "1:[a\"\n][b\\][\\]\n3:[1][2][\\n]\n"},
	{{.format = FORMAT_CSV},
	 "1,2,\r\n\"\r\",\"\n\",3\r\n4,5,6\n7,\r8,9\r\n",
	 "1:[1][2]N\n2:[\r][\n][3]\n4:!unquoted newline found in data\n"
	 "5:!unquoted carriage return found in data\n"},
	{{.format = FORMAT_CSV},
	 "1,2,3\r4,\"\n\",6\r",
	 "1:[1][2][3]\n2:[4][\n][6]\n"},
	{{.format = FORMAT_CSV},
	 "1,2\n1,2,3,4\n\n1,\xC3,3\n\\.,2,3\n1,\"2,3\n4,5,6\n",
	 "1:!missing data for column \"c\"\n2:!extra data after last expected column\n"
	 "3:!missing data for column \"b\"\n4:!invalid byte sequence for encoding \"UTF8\": 0xc3 0x2c\n"
	 "5:[\\.][2][3]\n6:!!unterminated CSV quoted field\n"},
	{{.format = FORMAT_CSV,
	  .header = HEADER_SKIP,
	  .default_marker = "@",
	  .trailing_delimiter = true},
	 "\"h\n\"\n@,\"@\",x,\n1,@,3,\n1,2,3\n",
	 "3:D[@][x]\n4:!unexpected default marker in COPY data\n5:!missing delimiter at the end of the row\n"},
	{{.format = FORMAT_TEXT},
	 "a\\\nb\\\\\t\\N\t\\\t\\x41\\101\\q\n\\\\N\t\t\"\n\\.\nrubbish\xFF\n",
	 "1:[a\nb\\]N[\tAAq]\n3:[\\N][][\"]\n"},
	{{.format = FORMAT_TEXT},
	 "1\t\\0\t3\n1\t2\t3\\.\n",
	 "1:!invalid byte sequence for encoding \"UTF8\": 0x00\n2:!!end-of-copy marker is not alone on its line\n"},
	{{.format = FORMAT_DETECT},
	 "Title\r\n\r\nB;a\r\n1;2\n\n;\r\n3;\"\n\"\r4;5\n;\r\n;\n",
	 "4:[1][2]\n6:NN\n7:[3][\n]\n8:[4][5]\n"},
};

static void
assert_read_as(ReaderOptions options, const char *bytes, size_t len,
			   const char *expected)
{
	char *found = reading_run(options, bytes, len);

	ck_assert_msg(strcmp(found, expected) == 0,
				  "%s kernel, chunks of %zu: got\n%.900s", kernel_get()->name,
				  options.chunk_bytes, found);
	free(found);
	ck_assert(reading_agrees_unordered(options, bytes, len));
}

START_TEST(cuts_at_every_offset)
{
	const Example *example = &examples[_i];
	ReaderOptions options = reading_options(example->dialect);
	size_t len = strlen(example->input);
	Buffer frame = reading_compress(example->input, len);

	for (const Kernel *const *kernel = kernel_list(); *kernel != NULL; kernel++)
		for (options.chunk_bytes = 1; options.chunk_bytes <= len;
			 options.chunk_bytes++)
		{
			kernel_choose(*kernel);
			assert_read_as(options, example->input, len, example->expected);
			assert_read_as(options, frame.data, frame.len, example->expected);
		}
	buffer_free(&frame);
}
END_TEST

START_TEST(kernels_agree_on_noise)
{
	static const Dialect dialects[] = {
		{.format = FORMAT_CSV},
		{.format = FORMAT_CSV, .escape = '\\'},
		{.format = FORMAT_TEXT, .delimiter = ','},
		{.format = FORMAT_DETECT, .no_quote = true}};
	static const char alphabet[] = "xxxxxxxxxxxxxxxx,,,,,,\n\n\n\"\"\\\\\rN";
	const Kernel *const *scalar = kernel_list();
	Random rng = {(uint64_t) _i};
	ReaderOptions options =
		reading_options(dialects[_i % lengthof_array(dialects)]);
	char input[9000];
	char *expected;

	for (size_t i = 0; i < sizeof(input); i++)
		input[i] = alphabet[random_below(&rng, sizeof(alphabet) - 1)];
	while (scalar[1] != NULL)
		scalar++;
	kernel_choose(*scalar);
	expected = reading_run(options, input, sizeof(input));

	for (const Kernel *const *kernel = kernel_list(); *kernel != NULL; kernel++)
	{
		kernel_choose(*kernel);
		options.chunk_bytes = (size_t) random_between(&rng, 1, 6000);
		assert_read_as(options, input, sizeof(input), expected);
	}
	free(expected);
}
END_TEST

/* libcsv writes the file; the scanner must find the same strings in it. */
START_TEST(reads_what_libcsv_writes)
{
	Random rng = {(uint64_t) _i};
	Buffer input = {0};
	Buffer expected = {0};
	int line = 1;

	for (int field = 0; field < 3 * 200; field++)
	{
		char text[150];
		size_t len = random_below(&rng, 1 + random_below(&rng, sizeof(text)));

		if (field % 3 == 0)
			buffer_printf(&expected, "%d:", line);
		for (size_t i = 0; i < len; i++)
			line += (text[i] = "abc ,\"\n\r\\"[random_below(&rng, 9)]) == '\n';
		line += field % 3 == 2;
		input.len += csv_write(buffer_reserve(&input, 2 * len + 2), 2 * len + 2,
							   text, len);
		buffer_append_byte(&input, field % 3 == 2 ? '\n' : ',');
		buffer_printf(&expected, "[%.*s]%s", (int) len, text,
					  field % 3 == 2 ? "\n" : "");
	}
	assert_read_as(reading_options((Dialect){.format = FORMAT_CSV}), input.data,
				   input.len, expected.data);
	buffer_free(&input);
	buffer_free(&expected);
}
END_TEST

START_TEST(binary_cuts_at_every_offset)
{
	static const char input[] = "PGCOPY\n\377\r\n\0\0\0\0\0\0\0\0\2xx"
								"\0\3\0\0\0\2hi\377\377\377\377\0\0\0\0"
								"\0\0"
								"\0\3\0\0\0\1a\0\0\0\1b\0\0\0\1c"
								"\377\377!";
	const char *rows = "1:[hi]N[]\n2:!missing data for column \"a\"\n";
	ReaderOptions options = reading_options((Dialect){0});
	Buffer expected[3] = {{0}};

	buffer_printf(&expected[0],
				  "%s3:[a][b][c]\n4:!!received copy data after EOF marker\n",
				  rows);
	buffer_printf(&expected[1], "%s3:[a][b][c]\n", rows);
	buffer_printf(&expected[2], "%s3:!!unexpected EOF in COPY data\n", rows);
	for (options.chunk_bytes = 1; options.chunk_bytes < sizeof(input);
		 options.chunk_bytes++)
	{
		assert_read_as(options, input, sizeof(input) - 1, expected[0].data);
		assert_read_as(options, input, sizeof(input) - 2, expected[1].data);
		assert_read_as(options, input, sizeof(input) - 5, expected[2].data);
	}
	for (int i = 0; i < 3; i++)
		buffer_free(&expected[i]);
}
END_TEST

START_TEST(an_overlong_binary_field_is_told_the_same_at_any_cut)
{
	static const char input[] =
		"PGCOPY\n\377\r\n\0\0\0\0\0\0\0\0\0\0\1\x5Cxyz..";
	ReaderOptions options = reading_options((Dialect){0});

	for (options.chunk_bytes = 1; options.chunk_bytes < sizeof(input);
		 options.chunk_bytes++)
		assert_read_as(
			options, input, sizeof(input) - 1,
			"1:!!row is longer than the limit of 1073741824 bytes\n");
}
END_TEST

START_TEST(before_18_a_marker_after_data_ends_only_its_row)
{
	static const char input[] = "1\t2\t3\\.\n4\t5\t6\n\\.\n7\t8\t9\n";
	ReaderOptions options = reading_options((Dialect){.format = FORMAT_TEXT});

	options.server_version = 170000;
	for (options.chunk_bytes = 1; options.chunk_bytes < sizeof(input);
		 options.chunk_bytes++)
		assert_read_as(options, input, sizeof(input) - 1,
					   "1:[1][2][3]\n2:[4][5][6]\n");
}
END_TEST

START_TEST(utf16_cuts_at_every_offset)
{
	static const char input[] =
		"\xFE\xFF\0a\0,\xD8\x3D\xDC\x18\0,\x0A\x0A\0\n\0x\0,\xD8\x3D\0,\0\n";
	ReaderOptions options = reading_options((Dialect){.format = FORMAT_CSV});

	for (options.chunk_bytes = 1; options.chunk_bytes < sizeof(input);
		 options.chunk_bytes++)
		assert_read_as(
			options, input, sizeof(input) - 1,
			"1:[a][\xF0\x9F\x90\x98][\xE0\xA8\x8A]\n"
			"2:!invalid byte sequence for encoding \"UTF8\": 0xed 0xa0 0xbd\n");
}
END_TEST

START_TEST(every_truncation_of_a_frame_fails)
{
	Buffer frame = reading_compress("1,2,3\n4,5,6\n", 12);

	for (size_t len = 4; len < frame.len; len++)
		assert_read_as(
			reading_options((Dialect){0}), frame.data, len,
			"!!could not decompress zstd input: the file is truncated\n");
	buffer_free(&frame);
}
END_TEST

Suite *
test_suite(void)
{
	Suite *suite = suite_create("scanner");
	TCase *tests = tcase_create("scanner");

	tcase_add_loop_test(tests, cuts_at_every_offset, 0,
						lengthof_array(examples));
	tcase_add_loop_test(tests, kernels_agree_on_noise, 0, 40);
	tcase_add_loop_test(tests, reads_what_libcsv_writes, 0, 5);
	tcase_add_test(tests, binary_cuts_at_every_offset);
	tcase_add_test(tests, an_overlong_binary_field_is_told_the_same_at_any_cut);
	tcase_add_test(tests, before_18_a_marker_after_data_ends_only_its_row);
	tcase_add_test(tests, utf16_cuts_at_every_offset);
	tcase_add_test(tests, every_truncation_of_a_frame_fails);
	suite_add_tcase(suite, tests);
	return suite;
}
