/*
 * wire.c
 *	  A text field as a field of binary COPY, which the server reads faster.
 *
 * The datum is encoded in place, and then turned into its type's binary form.
 */
#include "pagebuild/types/wire.h"

#include "pagebuild/types/oids.h"
#include "pagebuild/types/quick.h"

#define LENGTH_BYTES 4

static void
swap_to_network(char *bytes, int width)
{
	if (width == 2)
		memcpy(bytes, &(uint16_t){load_be16(bytes)}, 2);
	else if (width == 4)
		memcpy(bytes, &(uint32_t){load_be32(bytes)}, 4);
	else if (width == 8)
		memcpy(bytes, &(uint64_t){load_be64(bytes)}, 8);
}

/* From a short numeric, whose header is at "start".  Others are declined. */
static bool
rewrite_numeric(Buffer *out, size_t start)
{
	size_t ndigits = (out->len - start) / 2 - 1;
	char *words = buffer_reserve(out, 6) - (out->len - start);
	uint16_t header;
	uint16_t fixed[4];

	memcpy(&header, words, sizeof(header));
	if (header >> 14 != NUMERIC_SHORT >> 14)
		return false;
	fixed[0] = (uint16_t) ndigits;
	fixed[1] =
		(uint16_t) (((header & NUMERIC_SHORT_WEIGHT_MASK) ^ 0x40) - 0x40);
	fixed[2] = (uint16_t) ((header & NUMERIC_SHORT_NEGATIVE) << 1);
	fixed[3] = header >> NUMERIC_SHORT_SCALE_SHIFT & NUMERIC_SHORT_MAX;

	for (size_t i = ndigits; i > 0; i--)
		memcpy(words + 6 + 2 * i, &(uint16_t){load_be16(words + 2 * i)}, 2);
	for (size_t i = 0; i < 4; i++)
		memcpy(words + 2 * i, &(uint16_t){htobe16(fixed[i])}, 2);
	out->len += 6;
	return true;
}

bool
wire_encode(const Encoder *encoder, const char *bytes, size_t len, Buffer *out)
{
	size_t start = out->len + LENGTH_BYTES;
	uint32_t oid = encoder->type->oid;

	/* A varlena's own header makes room for the length. */
	buffer_reserve(out, LENGTH_BYTES);
	out->len += encoder->width > 0 ? LENGTH_BYTES : 0;
	if (!encoder_encode(encoder, bytes, len, out) ||
		(oid == OID_NUMERIC && !rewrite_numeric(out, start)))
		return false;

	/* The server counts characters slowly, and pads quickly. */
	if (oid == OID_BPCHAR && out->len > start + len)
		out->len = start + len;

	/* jsonb is sent as its text, after a version number. */
	if (oid == OID_JSONB)
	{
		out->len = start;
		buffer_append_byte(out, 1);
		buffer_append(out, bytes, len);
	}
	swap_to_network(out->data + start, encoder->width);
	memcpy(out->data + start - LENGTH_BYTES,
		   &(uint32_t){htobe32((uint32_t) (out->len - start))}, LENGTH_BYTES);
	return true;
}
