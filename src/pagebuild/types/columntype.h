/*
 * columntype.h
 *	  What the client knows about a column's type, and about the session's
 *	  settings that decide what a value of it means.
 */
#ifndef BULKFILL_COLUMNTYPE_H
#define BULKFILL_COLUMNTYPE_H

#include "pagebuild/heap/layout.h"

/* The database's encoding, as far as it matters for handling characters. */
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

/* Which comes first in a date that ends with its year, by DateStyle. */
typedef enum DayOrder
{
	DAY_ORDER_NEITHER,
	DAY_ORDER_MONTH_FIRST,
	DAY_ORDER_DAY_FIRST
} DayOrder;

/* What a value's meaning depends on, besides its type. */
typedef struct EncodeContext
{
	Charset charset; /* of the database */

	/* Binary input's text is in the client encoding, which may be another. */
	bool client_encoding_differs;
	bool array_nulls_off;		/* NULL in an array is a word like any other */
	bool has_own_abbreviations; /* a word such as Z or PM may be any zone */
	DayOrder day_order;
	Zone zone;
} EncodeContext;

/* One value of an enum.  Its datum is the OID of its row in pg_enum. */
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

	bool is_vector; /* pgvector's, whose OID is not fixed */

	int nlabels; /* more than 0 for an enum */
	const EnumLabel *labels;

	/* For an array with the comma as its delimiter; else NULL. */
	const struct ColumnType *element;
	Attribute element_storage;
} ColumnType;

/* A type's encoder for one format, resolved once.  All threads may share it. */
typedef struct Encoder Encoder;

#endif
