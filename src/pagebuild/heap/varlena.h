/*
 * varlena.h
 *	  Read and write the headers of variable-length datums.
 *
 * Two flag bits in a header's first byte tell its form, so their place in the
 * word depends on the machine's byte order.  Every size here counts the header
 * too.  Pointers need no alignment.
 *
 * The forms must agree with the server's macros, such as SET_VARSIZE,
 * SET_VARSIZE_SHORT and VARSIZE_ANY.
 */
#ifndef BULKFILL_VARLENA_H
#define BULKFILL_VARLENA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define VARLENA_HEADER_BYTES 4
#define VARLENA_SHORT_HEADER_BYTES 1

/* The largest size that a one-byte header can hold. */
#define VARLENA_SHORT_MAX_BYTES 127

/* A pointer to a value in a TOAST table: a flag byte, a tag and four words. */
#define VARLENA_EXTERNAL_BYTES 18
#define VARLENA_TAG_ON_DISK 18

#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
#define VARLENA_SIZE_SHIFT 0
#define VARLENA_COMPRESSED_FLAG 0x40000000U
#define VARLENA_SHORT_SIZE_SHIFT 0
#define VARLENA_SHORT_FLAG 0x80U
#else
#define VARLENA_SIZE_SHIFT 2
#define VARLENA_COMPRESSED_FLAG 0x02U
#define VARLENA_SHORT_SIZE_SHIFT 1
#define VARLENA_SHORT_FLAG 0x01U
#endif

/* Write the plain four-byte header. */
static inline void
varlena_set_size(char *datum, size_t size)
{
	uint32_t header = (uint32_t) size << VARLENA_SIZE_SHIFT;

	memcpy(datum, &header, sizeof(header));
}

/* Write the four-byte header of a value that is compressed in line. */
static inline void
varlena_set_compressed_size(char *datum, size_t size)
{
	uint32_t header =
		((uint32_t) size << VARLENA_SIZE_SHIFT) | VARLENA_COMPRESSED_FLAG;

	memcpy(datum, &header, sizeof(header));
}

/* Write the one-byte header. */
static inline void
varlena_set_short_size(char *datum, size_t size)
{
	datum[0] = (char) ((size << VARLENA_SHORT_SIZE_SHIFT) | VARLENA_SHORT_FLAG);
}

/* Write the two bytes that start a pointer to a value in a TOAST table. */
static inline void
varlena_set_external(char *datum)
{
	datum[0] = (char) VARLENA_SHORT_FLAG;
	datum[1] = VARLENA_TAG_ON_DISK;
}

/* Would a plain datum of this size fit under a one-byte header? */
static inline bool
varlena_can_shorten(size_t size)
{
	return size <= VARLENA_SHORT_MAX_BYTES - VARLENA_SHORT_HEADER_BYTES +
					   VARLENA_HEADER_BYTES;
}

/* Is the header one byte long?  That of an external value is, too. */
static inline bool
varlena_is_short(const char *datum)
{
	return ((uint8_t) datum[0] & VARLENA_SHORT_FLAG) != 0;
}

/* Is the datum a pointer to a value in a TOAST table? */
static inline bool
varlena_is_external(const char *datum)
{
	return (uint8_t) datum[0] == VARLENA_SHORT_FLAG;
}

/* Is the datum compressed in line? */
static inline bool
varlena_is_compressed(const char *datum)
{
	uint32_t header;

	if (varlena_is_short(datum))
		return false;
	memcpy(&header, datum, sizeof(header));
	return (header & VARLENA_COMPRESSED_FLAG) != 0;
}

/* The size in a four-byte header. */
static inline size_t
varlena_size(const char *datum)
{
	uint32_t header;

	memcpy(&header, datum, sizeof(header));
	return (header >> VARLENA_SIZE_SHIFT) & 0x3FFFFFFFU;
}

/* The size in a one-byte header. */
static inline size_t
varlena_short_size(const char *datum)
{
	return ((uint8_t) datum[0] >> VARLENA_SHORT_SIZE_SHIFT) & 0x7FU;
}

/* The bytes that a datum of any form takes in a tuple. */
static inline size_t
varlena_stored_size(const char *datum)
{
	if (!varlena_is_short(datum))
		return varlena_size(datum);
	if (varlena_is_external(datum))
		return VARLENA_EXTERNAL_BYTES;
	return varlena_short_size(datum);
}

/* Where the data start, in a datum that is neither compressed nor external. */
static inline size_t
varlena_header_size(const char *datum)
{
	return varlena_is_short(datum) ? VARLENA_SHORT_HEADER_BYTES
								   : VARLENA_HEADER_BYTES;
}

#endif
