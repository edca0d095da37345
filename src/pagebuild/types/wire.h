/*
 * wire.h
 *	  A text field as a field of binary COPY, which the server reads faster.
 */
#ifndef BULKFILL_WIRE_H
#define BULKFILL_WIRE_H

#include "pagebuild/types/encoder.h"

/*
 * Append the field's length and bytes, for an encoder of a built-in type that
 * is no array.  Declines as encoder_encode does, but out is then spoilt.
 */
extern bool wire_encode(const Encoder *encoder, const char *bytes, size_t len,
						Buffer *out);

#endif
