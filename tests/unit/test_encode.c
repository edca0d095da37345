/*
 * test_encode.c
 *	  The quick ways against the general encoders, and those against libc.
 *
 * That the encoders give the server's bytes is tested against a server.
 */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "building.h"
#include "pagebuild/types/oids.h"
#include "pagebuild/types/quick.h"
#include "unit.h"

#define UNIX_2000 946684800

static size_t
random_number(Random *rng, char *text)
{
	size_t len = random_below(rng, 1 + random_below(rng, 20));

	for (size_t i = 0; i < len; i++)
		text[i] = random_below(rng, 12) > 0
					  ? "000123456789"[random_below(rng, 12)]
					  : "...-+e /:"[random_below(rng, 9)];
	if (len > 0 && random_below(rng, 3) == 0)
		text[0] = '-';
	if (len > 2 && random_below(rng, 2) == 0)
		text[len - 1 - random_below(rng, 3)] = '.';
	text[len] = '\0';
	return len;
}

START_TEST(row_builder_agrees_with_encoder)
{
	Random rng = {(uint64_t) _i};
	char text[200];

	for (int i = 0; i < 5000; i++)
	{
		size_t len = random_number(&rng, text);

		if (!building_agrees(&test_types[_i], false, text, len) ||
			!building_agrees(&test_types[_i], true, text, len))
			ck_abort_msg("\"%s\"", text);
	}
	memset(text, 'x', sizeof(text));
	for (size_t len = 0; len < sizeof(text); len++)
	{
		size_t odd = random_below(&rng, (uint32_t) len + 1);

		ck_assert(building_agrees(&test_types[_i], false, text, len));
		ck_assert(building_agrees(&test_types[_i], true, text, len));
		text[odd] = len % 2 ? '\0' : '\xFF';
		ck_assert(building_agrees(&test_types[_i], true, text, len));
		text[odd] = 'x';
	}
}
END_TEST

START_TEST(quick_numerics_agree_with_the_general_way)
{
	Random rng = {1};
	int ntaken = 0;

	for (int i = 0; i < 100000; i++)
	{
		char text[64] = {0};
		char quick[16];
		int32_t typmod =
			i % 2 ? -1 : ((1 + i % 11) << 16 | i % 7) + TYPMOD_OFFSET;
		size_t len = random_number(&rng, text);
		size_t size = quick_numeric(read_groups, text, len,
									numeric_limits(typmod), quick);
		Buffer datum = {0};

		if (size > 0 && !(numeric_from_digits(text, len, typmod, &datum) &&
						  datum.len == size + 3 &&
						  memcmp(datum.data + 4, quick + 1, size - 1) == 0))
			ck_abort_msg("\"%s\"", text);
		ntaken += size > 0;
		buffer_free(&datum);
	}
	ck_assert_int_gt(ntaken, 15000);
}
END_TEST

START_TEST(dates_agree_with_timegm)
{
	for (int year = 1; year <= 9999;
		 year += year < 1580 || year > 2410 ? 37 : 1)
		for (int day = 0; day < 14 * 33; day++)
		{
			struct tm tm = {.tm_year = year - 1900,
							.tm_mon = day / 33 - 1,
							.tm_mday = day % 33};
			time_t seconds = timegm(&tm);
			bool valid = tm.tm_mon == day / 33 - 1 && tm.tm_mday == day % 33;
			char text[40];
			int32_t days = 0;

			snprintf(text, sizeof(text), "%04d-%02d-%02d", year, day / 33,
					 day % 33);
			if (quick_date(text, &days) != valid ||
				(valid && days != (seconds - UNIX_2000) / 86400))
				ck_abort_msg("%s", text);
		}
}
END_TEST

START_TEST(floats_agree_with_strtod)
{
	Random rng = {2};
	int ntaken = 0;

	for (int i = 0; i < 100000; i++)
	{
		char text[64];
		size_t len = random_number(&rng, text);
		Buffer data = {0};
		Buffer expected = {0};

		if (building_encode(&(ColumnType){.oid = OID_FLOAT8}, false, text, len,
							&data))
			buffer_append(&expected, &(double){strtod(text, NULL)},
						  sizeof(double));
		if (building_encode(&(ColumnType){.oid = OID_FLOAT4}, false, text, len,
							&data))
			buffer_append(&expected, &(float){strtof(text, NULL)},
						  sizeof(float));
		if (data.len > 0 && (expected.data == NULL ||
							 memcmp(data.data, expected.data, data.len) != 0))
			ck_abort_msg("\"%s\"", text);
		ntaken += data.len > 0;
		buffer_free(&data);
		buffer_free(&expected);
	}
	ck_assert_int_gt(ntaken, 40000);
}
END_TEST

/* A fast path that always declined would pass every comparison. */
START_TEST(common_spellings_are_native)
{
	static const struct
	{
		uint32_t oid;
		bool native;
		const char *text;
	} spellings[] = {
		{OID_BOOL, true, "TRUE"},
		{OID_INT8, true, "-9223372036854775808"},
		{OID_INT8, false, "9223372036854775808"},
		{OID_INT4, false, "1_000"},
		{OID_NUMERIC, true, "-1.5e-7"},
		{OID_TIME, true, "23:59:59.999999"},
		{OID_TIME, false, "23:59:59.9999999"},
		{OID_TIMESTAMP, true, "2024-02-29T10:00"},
		{OID_TIMESTAMPTZ, true, "2024-02-29 10:00:00.5+05:30"},
		{OID_TIMESTAMPTZ, true, "2024-03-31 01:59:59"},
		{OID_TIMESTAMPTZ, false, "2024-03-31 02:00:00"},
		{OID_TIMESTAMPTZ, true, "2024-03-31 03:00:00"},
		{OID_TIMESTAMPTZ, true, "2024-10-27 01:59:59"},
		{OID_TIMESTAMPTZ, false, "2024-10-27 02:00:00"},
		{OID_TIMESTAMPTZ, false, "2024-10-27 02:59:59"},
		{OID_TIMESTAMPTZ, true, "2024-10-27 03:00:00"},
		{OID_TIMESTAMPTZ, false, "2030-01-01 00:00:00"},
		{OID_UUID, true, "3f2b8c1e-9d4a-4e6f-B1C7-05a8d9e0f1a2"},
		{OID_UUID, false, "3f2b8c1e-9d4a-4e6f-b1c7-05a8d9e0f1ag"},
		{OID_BYTEA, true, "\\x00ffAb0102"},
		{OID_JSON, true, " [1, {\"a\": null}] "},
		{OID_JSONB, true, "{\"b\": \"\\u00e9\\n\", \"a\": [1.5e3, true]}"},
		{OID_JSONB, false, "{\"a\": 1, \"a\": 2}"},
		{OID_JSON, false, "[1,]"},
	};

	for (size_t i = 0; i < lengthof_array(spellings); i++)
	{
		ColumnType type = {.oid = spellings[i].oid, .typmod = -1};
		Buffer datum = {0};

		ck_assert_msg(building_encode(&type, false, spellings[i].text,
									  strlen(spellings[i].text),
									  &datum) == spellings[i].native,
					  "%s", spellings[i].text);
		buffer_free(&datum);
	}
}
END_TEST

/* Binary numerics with any weight, sign, scale and digits, valid or not. */
START_TEST(binary_numerics_agree_with_the_general_way)
{
	static const uint16_t digits[] = {0,   1,	 10,   99,	 100,
									  999, 1000, 1230, 9999, 10000};
	Random rng = {(uint64_t) _i};

	for (int n = 0; test_types[_i].type.oid == OID_NUMERIC && n < 20000; n++)
	{
		size_t count = random_below(&rng, 5);
		uint16_t words[8] = {
			htobe16((uint16_t) count),
			htobe16((uint16_t) (random_below(&rng, 6) - 3)),
			htobe16((uint16_t) (random_below(&rng, 9) % 4 << 14)),
			htobe16((uint16_t) random_below(&rng, 7))};

		for (size_t i = 0; i < count; i++)
			words[4 + i] =
				htobe16(digits[random_below(&rng, lengthof_array(digits))]);
		if (!building_agrees(&test_types[_i], true, (const char *) words,
							 8 + 2 * count))
			ck_abort_msg("number %d", n);
	}
}
END_TEST

Suite *
test_suite(void)
{
	Suite *suite = suite_create("encode");
	TCase *tests = tcase_create("encode");

	tcase_add_loop_test(tests, row_builder_agrees_with_encoder, 0, ntest_types);
	tcase_add_test(tests, quick_numerics_agree_with_the_general_way);
	tcase_add_loop_test(tests, binary_numerics_agree_with_the_general_way, 0,
						ntest_types);
	tcase_add_test(tests, dates_agree_with_timegm);
	tcase_add_test(tests, floats_agree_with_strtod);
	tcase_add_test(tests, common_spellings_are_native);
	suite_add_tcase(suite, tests);
	return suite;
}
