/*
 * building.c
 *	  Encode one field, with an encoder and with the row builder.
 */
#include "building.h"

#include <stdlib.h>

#include "pagebuild/types/oids.h"

#define FIXED(id, modifier, width, alignment) \
	{ \
		{.oid = (id), .typmod = (modifier)}, \
		{ \
			.len = (width), .align = (alignment), .storage = 'p' \
		} \
	}
#define VARYING(id, modifier) \
	{ \
		{.oid = (id), .typmod = (modifier)}, \
		{ \
			.len = -1, .align = 4, .storage = 'x' \
		} \
	}
#define ARRAY_OF(number, width, alignment) \
	{ \
		{.typmod = -1, \
		 .element = &test_types[number].type, \
		 .element_storage = {.len = (width), .align = (alignment)}}, \
		{ \
			.len = -1, .align = 8, .storage = 'x' \
		} \
	}
#define NUMERIC(precision, scale) \
	VARYING(OID_NUMERIC, ((precision) << 16 | ((scale) &0x7FF)) + 4)

static const EnumLabel labels[] = {{"a", 20001}, {"ab", 20002}, {"", 20003}};

const TestType test_types[] = {
	FIXED(OID_INT8, -1, 8, 8),
	VARYING(OID_TEXT, -1),
	FIXED(OID_INT2, -1, 2, 2),
	FIXED(OID_INT4, -1, 4, 4),
	FIXED(OID_BOOL, -1, 1, 1),
	FIXED(OID_FLOAT4, -1, 4, 4),
	FIXED(OID_FLOAT8, -1, 8, 8),
	FIXED(OID_DATE, -1, 4, 4),
	FIXED(OID_TIME, 2, 8, 8),
	FIXED(OID_TIMESTAMP, 0, 8, 8),
	FIXED(OID_TIMESTAMPTZ, -1, 8, 8),
	FIXED(OID_UUID, -1, 16, 1),
	VARYING(OID_NUMERIC, -1),
	NUMERIC(15, 2),
	NUMERIC(3, 0),
	NUMERIC(9, 6),
	NUMERIC(4, -2),
	VARYING(OID_VARCHAR, 4 + 5),
	VARYING(OID_BPCHAR, 4 + 1),
	VARYING(OID_BPCHAR, 4 + 10),
	VARYING(OID_BPCHAR, 4 + 100),
	VARYING(OID_BYTEA, -1),
	VARYING(OID_JSON, -1),
	VARYING(OID_JSONB, -1),
	FIXED(OID_INTERVAL, -1, 16, 8),
	FIXED(OID_MACADDR, -1, 6, 4),
	VARYING(OID_INET, -1),
	VARYING(OID_CIDR, -1),
	ARRAY_OF(0, 8, 8),
	ARRAY_OF(1, -1, 4),
	{{.oid = 20000, .typmod = -1, .nlabels = 3, .labels = labels},
	 {.len = 4, .align = 4, .storage = 'p'}},
};

const int ntest_types = lengthof_array(test_types);

/* Central Europe in 2024. */
static const ZoneSpan spans[] = {
	{0, 3600}, {765162000, 7200}, {783306000, 3600}};
static const EncodeContext context = {.charset = CHARSET_UTF8,
									  .day_order = DAY_ORDER_MONTH_FIRST,
									  .zone = {3, spans, 800000000}};

/* Digits around the field would be the likeliest to get read as part of it. */
static char *
surround(const char *bytes, size_t len)
{
	char *copy = memory_resize(NULL, len + 2 * (size_t) FIELD_SLACK, 1);

	memset(copy, '7', len + 2 * (size_t) FIELD_SLACK);
	memcpy(copy + FIELD_SLACK, bytes, len);
	return copy;
}

bool
building_encode(const ColumnType *type, bool binary, const char *bytes,
				size_t len, Buffer *datum)
{
	Encoder *encoder = encoder_create(type, &context, binary);
	char *copy = surround(bytes, len);
	bool encoded = encoder != NULL &&
				   encoder_encode(encoder, copy + FIELD_SLACK, len, datum);

	free(copy);
	encoder_free(encoder);
	return encoded;
}

bool
building_agrees(const TestType *type, bool binary, const char *bytes,
				size_t len)
{
	const Layout layout = {1, &type->storage};
	const Encoder *encoder = encoder_create(&type->type, &context, binary);
	const Field field = {FIELD_SLACK, (int32_t) len};
	const Supply supply = {0};
	const int first_field = 0;
	RowBuilder *builder = row_builder_create(&layout, &type->type, &encoder,
											 &first_field, &supply);
	char *copy = surround(bytes, len);
	Buffer datum = {0};
	Buffer formed = {0};
	bool ascii = !binary;
	Tuple built;
	int column;
	bool agrees;

	for (size_t i = 0; i < len; i++)
		ascii &= (int8_t) bytes[i] > 0;
	row_builder_start(builder, ascii);
	agrees =
		(row_build(builder, copy, &field, 0, &built, &column) == ROW_BUILT) ==
		building_encode(&type->type, binary, bytes, len, &datum);
	if (agrees && datum.len > 0)
	{
		Tuple expected = tuple_form(
			&layout, &(Value){datum.data, (int32_t) datum.len}, &formed);

		agrees = built.len == expected.len &&
				 memcmp(built.data, expected.data,
						ALIGN_UP(built.len, MAX_ALIGN)) == 0;
	}
	buffer_free(&datum);
	buffer_free(&formed);
	free(copy);
	row_builder_free(builder);
	encoder_free((Encoder *) encoder);
	return agrees;
}
