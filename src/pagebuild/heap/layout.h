/*
 * layout.h
 *	  How the server stores a table's rows.
 *
 * The client builds for a server with 8 kB pages, eight-byte alignment and the
 * client's own byte order; bulkfill.begin checks all three.
 */
#ifndef BULKFILL_LAYOUT_H
#define BULKFILL_LAYOUT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PAGE_BYTES 8192
#define MAX_ALIGN 8
#define ALIGN_UP(len, alignment) \
	(((size_t) (len) + ((size_t) (alignment) -1)) & ~((size_t) (alignment) -1))

/* The server's MaxAllocSize, which limits both a value and a tuple. */
#define MAX_VALUE_BYTES ((size_t) 0x3FFFFFFF)

/* What the client needs from a column's row in pg_attribute. */
typedef struct Attribute
{
	int16_t len;	  /* attlen: -1 for a varlena */
	uint8_t align;	  /* attalign, in bytes */
	char storage;	  /* attstorage: p, m, e or x */
	char compression; /* p or l; default_toast_compression is applied */
	bool not_null;
	bool dropped;
} Attribute;

/* All of a table's attributes in attnum order, dropped ones included. */
typedef struct Layout
{
	int natts;
	const Attribute *atts;
} Layout;

/* Lengths that stand for something other than bytes. */
#define VALUE_NULL (-1)
#define VALUE_ERROR (-2)

/*
 * A datum's bytes, at any alignment: attlen of them for a type of fixed length,
 * by value or not; for a varlena, the plain form with its four-byte header.
 */
typedef struct Value
{
	const char *data;
	int32_t len;
} Value;

#endif
