/*
 * wire.c
 *	  A text field as a field of binary COPY, which the server reads faster.
 *
 * The datum is encoded in place, and then turned into its type's binary form.
 *
 * That form must be what the type's receive function, such as the server's
 * numeric_recv() or jsonb_recv(), reads.
 */
#include "pagebuild/types/wire.h"

#include "pagebuild/types/oids.h"
#include "pagebuild/types/quick.h"

#define LENGTH_BYTES 4

/* Put a value of 2, 4 or 8 bytes in network order; leave any other alone. */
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

/*
 * Rewrite the numeric that ends the buffer in the form of the server's
 * numeric_send(): four words for the count, weight, sign and scale, and then
 * the digits.  Its own header word is at "start".  Only the short form of
 * datum is handled; for others, this returns false.
 */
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

/*
 * Rewrite the inet or cidr that ends the buffer, from "start" on, in the form
 * of network_send(), which has two more bytes before the address.
 */
static void
rewrite_inet(Buffer *out, size_t start, bool is_cidr)
{
	size_t len = out->len - start - 2;
	char *address = buffer_reserve(out, 2) - len;

	memmove(address + 2, address, len);
	address[0] = (char) is_cidr;
	address[1] = (char) len;
	out->len += 2;
}

/* Put each member of an interval in network order. */
static void
rewrite_interval(char *bytes)
{
	swap_to_network(bytes + offsetof(IntervalDatum, usecs), 8);
	swap_to_network(bytes + offsetof(IntervalDatum, days), 4);
	swap_to_network(bytes + offsetof(IntervalDatum, months), 4);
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

	/*
	 * Send a char(n) without the padding that the encoder added: the server
	 * counts characters slowly, and pads quickly.
	 */
	if (oid == OID_BPCHAR && out->len > start + len)
		out->len = start + len;

	/* jsonb is sent as its text, after a version number. */
	if (oid == OID_JSONB)
	{
		out->len = start;
		buffer_append_byte(out, 1);
		buffer_append(out, bytes, len);
	}
	if (oid == OID_INET || oid == OID_CIDR)
		rewrite_inet(out, start, oid == OID_CIDR);
	if (oid == OID_INTERVAL)
		rewrite_interval(out->data + start);
	swap_to_network(out->data + start, encoder->width);
	memcpy(out->data + start - LENGTH_BYTES,
		   &(uint32_t){htobe32((uint32_t) (out->len - start))}, LENGTH_BYTES);
	return true;
}
