/*
 * encoder.h
 *	  Native encoders: a field's bytes to the datum that the server would make.
 *
 * An encoder never reports an error.  It gives the server's very bytes, or it
 * declines, and then the server's own function has the last word.
 */
#ifndef BULKFILL_ENCODER_H
#define BULKFILL_ENCODER_H

#include "base/field.h"
#include "base/memory.h"
#include "pagebuild/heap/layout.h"

typedef enum Charset
{
	CHARSET_UTF8,
	CHARSET_SINGLE_BYTE, /* SQL_ASCII too */
	CHARSET_OTHER
} Charset;

/* From start on, local time is offset seconds ahead of UTC. */
typedef struct ZoneSpan
{
	int64_t start; /* seconds since 2000-01-01 00:00 UTC */
	int32_t offset;
} ZoneSpan;

/* The session's time zone, as the server knows it, from spans[0] until end. */
typedef struct Zone
{
	int nspans; /* 0 if nothing is known */
	const ZoneSpan *spans;
	int64_t end;
} Zone;

/* What a value's meaning depends on, besides its type. */
typedef struct EncodeContext
{
	Charset charset; /* of the database */

	/* Binary input's text is in the client encoding, which may be another. */
	bool client_encoding_differs;
	bool array_nulls_off;		/* NULL in an array is a word like any other */
	bool has_own_abbreviations; /* T and Z may mean other zones, or nothing */
	Zone zone;
} EncodeContext;

typedef struct EnumLabel
{
	const char *label; /* in the database's encoding */
	uint32_t oid;
} EnumLabel;

/* A column's type, with any domain that has no constraints looked through. */
typedef struct ColumnType
{
	uint32_t oid; /* 0 if only the server may convert its values */
	int32_t typmod;

	/* A domain with constraints: the server must see NULLs too. */
	bool checks_nulls;

	int nlabels; /* more than 0 for an enum */
	const EnumLabel *labels;

	/* For an array with the comma as its delimiter; else NULL. */
	const struct ColumnType *element;
	Attribute element_storage;
} ColumnType;

/* A type's encoder for one format, resolved once.  All threads may share it. */
typedef struct Encoder Encoder;

/* NULL if the type has no native encoder.  Borrows both arguments. */
extern Encoder *encoder_create(const ColumnType *type,
							   const EncodeContext *context, ValueForm form);
extern void encoder_free(Encoder *encoder);

/*
 * Append the datum, in Value's form, for a field that has FIELD_SLACK around
 * it.  Returns false, with out as it was, to decline.
 */
extern bool encoder_encode(const Encoder *encoder, const char *bytes,
						   size_t len, Buffer *out);

#endif
