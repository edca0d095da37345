/*
 * native.h
 *	  The inside of an Encoder, and each type's functions, for this folder.
 *
 * An encode_ function reads the text form and a receive_ function the binary
 * one.  Either may leave rubbish in out when it declines.
 */
#ifndef BULKFILL_NATIVE_H
#define BULKFILL_NATIVE_H

#include "base/field.h"
#include "base/memory.h"
#include "pagebuild/heap/varlena.h"
#include "pagebuild/types/columntype.h"

/* Append the datum for a field's bytes to out, or return false to decline. */
typedef bool EncodeFunction(const Encoder *encoder, const char *bytes,
							size_t len, Buffer *out);

/* Types whose commonest spellings row.c encodes in line; see quick.h. */
typedef enum Quick
{
	QUICK_NONE,
	QUICK_INT2,
	QUICK_INT4,
	QUICK_INT8,
	QUICK_DATE,
	QUICK_NUMERIC,
	QUICK_TEXT,
	QUICK_BPCHAR,
	QUICK_BINARY_WORD4,
	QUICK_BINARY_WORD8,
	QUICK_BINARY_DATE,
	QUICK_BINARY_NUMERIC,
	QUICK_BINARY_TEXT,
	QUICK_BINARY_BPCHAR
} Quick;

/* The function that encodes a type's values, and all that it needs. */
struct Encoder
{
	EncodeFunction *function;
	Quick quick;
	const ColumnType *type;
	const EncodeContext *context;
	int width; /* of a type of fixed length */

	Encoder *element;		  /* of an array */
	const EnumLabel **labels; /* of an enum: a hash table of nslots */
	uint32_t nslots;
};

/* The typmod of a character type or of numeric is offset by this. */
#define TYPMOD_OFFSET 4

/* These are in scalars.c.  receive_word serves both integers and floats. */
extern EncodeFunction encode_bool, encode_integer, encode_uuid, encode_bytea;
extern EncodeFunction receive_bool, receive_word, receive_uuid, receive_bytea;

/* These are in floats.c, network.c and interval.c. */
extern EncodeFunction encode_float, encode_vector;
extern EncodeFunction encode_inet, encode_macaddr;
extern EncodeFunction encode_interval;

/* These are in strings.c, numeric.c, datetime.c, jsonb.c and array.c. */
extern EncodeFunction encode_string, receive_string;
extern EncodeFunction encode_enum, receive_enum;
extern EncodeFunction encode_numeric, receive_numeric;
extern EncodeFunction encode_date, encode_time, encode_timestamp;
extern EncodeFunction receive_date, receive_time, receive_timestamp;
extern EncodeFunction encode_json, encode_jsonb, receive_json, receive_jsonb;
extern EncodeFunction encode_array;

/* The datum of an interval. */
typedef struct IntervalDatum
{
	int64_t usecs;
	int32_t days;
	int32_t months;
} IntervalDatum;

/* Is text from binary input certain to be valid, and to need no conversion? */
extern bool string_is_receivable(const EncodeContext *context,
								 const char *bytes, size_t len);

/* Build an enum encoder's hash table of labels, which encoder_free frees. */
extern void enum_index_labels(Encoder *encoder);

/*
 * Append the numeric datum for a number's text, or return false to decline.
 * The typmod may be -1.
 */
extern bool numeric_from_text(const char *bytes, size_t len, int32_t typmod,
							  Buffer *out);

/* The same, a digit at a time, for what quick_numeric does not take. */
extern bool numeric_from_digits(const char *bytes, size_t len, int32_t typmod,
								Buffer *out);

/* Append a varlena's header, and return where its len bytes go. */
static inline char *
varlena_append(Buffer *out, size_t len)
{
	char *datum = buffer_reserve(out, VARLENA_HEADER_BYTES + len);

	varlena_set_size(datum, VARLENA_HEADER_BYTES + len);
	out->len += VARLENA_HEADER_BYTES + len;
	return datum + VARLENA_HEADER_BYTES;
}

#endif
