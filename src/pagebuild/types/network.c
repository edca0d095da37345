/*
 * network.c
 *	  Encoders for inet, cidr and macaddr.
 *
 * The datums must agree with those of the server's network_in() and
 * macaddr_in().  Only whole addresses are taken, without leading zeros in their
 * decimal numbers.
 */
#include <arpa/inet.h>

#include "base/ascii.h"
#include "pagebuild/types/native.h"
#include "pagebuild/types/oids.h"

/* The server's own numbers for the families, which are stored. */
#define FAMILY_V4 2
#define FAMILY_V6 3

#define MAC_BYTES 6

/* What follows the varlena header. */
typedef struct InetDatum
{
	uint8_t family;
	uint8_t nbits;
	uint8_t address[16]; /* four of them, for FAMILY_V4 */
} InetDatum;

/* Read a number up to "most".  Returns what follows it, or NULL. */
static const char *
read_decimal(const char *next, const char *end, unsigned most, uint8_t *number)
{
	const char *start = next;
	unsigned value = 0;

	for (; next < end && next - start < 3 && is_digit(*next); next++)
		value = value * 10 + (unsigned) (*next - '0');
	*number = (uint8_t) value;
	return next == start || value > most || (*start == '0' && next - start > 1)
			   ? NULL
			   : next;
}

/*
 * Read four numbers with periods between them.  Returns what follows, or NULL.
 */
static const char *
read_v4(const char *next, const char *end, uint8_t *address)
{
	for (int i = 0; i < 4 && next != NULL; i++)
		next = i > 0 && (next == end || *next++ != '.')
				   ? NULL
				   : read_decimal(next, end, UINT8_MAX, &address[i]);
	return next;
}

/*
 * Read an IPv6 address that is all hexadecimal.  Returns what follows, or
 * NULL.
 */
static const char *
read_v6(const char *next, const char *end, uint8_t *address)
{
	char copy[INET6_ADDRSTRLEN];
	size_t len = 0;

	for (; next < end && *next != '/'; next++)
	{
		if (len == sizeof(copy) - 1 || *next == '.')
			return NULL;
		copy[len++] = *next;
	}
	copy[len] = '\0';
	return inet_pton(AF_INET6, copy, address) == 1 ? next : NULL;
}

/* Has an address any bit set after those of its network? */
static bool
has_host_bits(const InetDatum *inet)
{
	unsigned bits = 0;

	for (size_t i = inet->nbits / 8; i < sizeof(inet->address); i++)
		bits |= inet->address[i] &
				0xFFU >> (i == inet->nbits / 8U ? inet->nbits % 8 : 0);
	return bits != 0;
}

/* This serves cidr too. */
bool
encode_inet(const Encoder *encoder, const char *bytes, size_t len, Buffer *out)
{
	const char *end = bytes + len;
	InetDatum inet = {FAMILY_V4, 32, {0}};
	const char *next = read_v4(bytes, end, inet.address);
	size_t size;

	if (next == NULL)
	{
		inet = (InetDatum){FAMILY_V6, 128, {0}};
		next = read_v6(bytes, end, inet.address);
	}
	size = offsetof(InetDatum, address) + inet.nbits / 8U;
	if (next != NULL && next < end && *next == '/')
		next = read_decimal(next + 1, end, inet.nbits, &inet.nbits);
	if (next != end || (encoder->type->oid == OID_CIDR && has_host_bits(&inet)))
		return false;
	memcpy(varlena_append(out, size), &inet, size);
	return true;
}

/* It is taken as six pairs of digits, with colons or with hyphens between. */
bool
encode_macaddr(const Encoder *encoder, const char *bytes, size_t len,
			   Buffer *out)
{
	char *address = buffer_reserve(out, MAC_BYTES);

	(void) encoder;
	if (len != 3 * MAC_BYTES - 1 || (bytes[2] != ':' && bytes[2] != '-'))
		return false;
	for (int i = 0; i < MAC_BYTES; i++)
	{
		int high = hex_value(bytes[3 * i]);
		int low = hex_value(bytes[3 * i + 1]);

		if (high < 0 || low < 0 || (i > 0 && bytes[3 * i - 1] != bytes[2]))
			return false;
		address[i] = (char) (high << 4 | low);
	}
	out->len += MAC_BYTES;
	return true;
}
