/*
 * encoder.c
 *	  Choose a type's native encoder.
 */
#include "pagebuild/types/encoder.h"

#include <stdlib.h>

#include "pagebuild/types/native.h"
#include "pagebuild/types/oids.h"

/* How to encode one built-in type, from its text and its binary form. */
typedef struct NativeType
{
	uint32_t oid;
	int width;
	EncodeFunction *encode;
	EncodeFunction *receive;
	Quick quick_encode;
	Quick quick_receive;
} NativeType;

static const NativeType native_types[] = {
	{OID_BOOL, 1, encode_bool, receive_bool, QUICK_NONE, QUICK_NONE},
	{OID_INT2, 2, encode_integer, receive_word, QUICK_INT2, QUICK_NONE},
	{OID_INT4, 4, encode_integer, receive_word, QUICK_INT4, QUICK_BINARY_WORD4},
	{OID_INT8, 8, encode_integer, receive_word, QUICK_INT8, QUICK_BINARY_WORD8},
	{OID_FLOAT4, 4, encode_float, receive_word, QUICK_NONE, QUICK_BINARY_WORD4},
	{OID_FLOAT8, 8, encode_float, receive_word, QUICK_NONE, QUICK_BINARY_WORD8},
	{OID_NUMERIC, -1, encode_numeric, receive_numeric, QUICK_NUMERIC,
	 QUICK_BINARY_NUMERIC},
	{OID_TEXT, -1, encode_string, receive_string, QUICK_TEXT,
	 QUICK_BINARY_TEXT},
	{OID_VARCHAR, -1, encode_string, receive_string, QUICK_TEXT,
	 QUICK_BINARY_TEXT},
	{OID_BPCHAR, -1, encode_string, receive_string, QUICK_BPCHAR,
	 QUICK_BINARY_BPCHAR},
	{OID_DATE, 4, encode_date, receive_date, QUICK_DATE, QUICK_BINARY_DATE},
	{OID_TIME, 8, encode_time, receive_time, QUICK_NONE, QUICK_NONE},
	{OID_TIMESTAMP, 8, encode_timestamp, receive_timestamp, QUICK_NONE,
	 QUICK_NONE},
	{OID_TIMESTAMPTZ, 8, encode_timestamp, receive_timestamp, QUICK_NONE,
	 QUICK_NONE},
	{OID_UUID, 16, encode_uuid, receive_uuid, QUICK_NONE, QUICK_NONE},
	{OID_BYTEA, -1, encode_bytea, receive_bytea, QUICK_NONE, QUICK_NONE},
	{OID_JSON, -1, encode_json, receive_json, QUICK_NONE, QUICK_NONE},
	{OID_JSONB, -1, encode_jsonb, receive_jsonb, QUICK_NONE, QUICK_NONE},
	{OID_INTERVAL, 16, encode_interval, NULL, QUICK_NONE, QUICK_NONE},
	{OID_INET, -1, encode_inet, NULL, QUICK_NONE, QUICK_NONE},
	{OID_CIDR, -1, encode_inet, NULL, QUICK_NONE, QUICK_NONE},
	{OID_MACADDR, 6, encode_macaddr, NULL, QUICK_NONE, QUICK_NONE},
};

Encoder *
encoder_create(const ColumnType *type, const EncodeContext *context,
			   ValueForm form)
{
	Encoder *encoder = memory_alloc(1, sizeof(Encoder));
	bool binary = form == FORM_BINARY;

	encoder->type = type;
	encoder->context = context;
	for (size_t i = 0; i < lengthof_array(native_types); i++)
	{
		const NativeType *native = &native_types[i];

		if (native->oid != type->oid)
			continue;
		encoder->function = binary ? native->receive : native->encode;
		encoder->quick = binary ? native->quick_receive : native->quick_encode;
		encoder->width = native->width;
	}
	if (type->is_vector && !binary)
		encoder->function = encode_vector;
	if (type->nlabels > 0)
	{
		encoder->function = binary ? receive_enum : encode_enum;
		enum_index_labels(encoder);
	}
	if (type->element != NULL && !binary &&
		(encoder->element =
			 encoder_create(type->element, context, FORM_TEXT)) != NULL)
		encoder->function = encode_array;

	if (encoder->function != NULL)
		return encoder;
	free(encoder);
	return NULL;
}

void
encoder_free(Encoder *encoder)
{
	if (encoder == NULL)
		return;
	encoder_free(encoder->element);
	free(encoder->labels);
	free(encoder);
}

bool
encoder_encode(const Encoder *encoder, const char *bytes, size_t len,
			   Buffer *out)
{
	size_t start = out->len;

	if (encoder->function(encoder, bytes, len, out) &&
		out->len - start <= MAX_VALUE_BYTES)
		return true;
	out->len = start;
	return false;
}
