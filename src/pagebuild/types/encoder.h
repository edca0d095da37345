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
#include "pagebuild/types/columntype.h"

/*
 * Create the encoder for a type's values in the given form, or return NULL if
 * there is no native one.  The type and the context are borrowed.
 */
extern Encoder *encoder_create(const ColumnType *type,
							   const EncodeContext *context, ValueForm form);

/* Free an encoder, which may be NULL. */
extern void encoder_free(Encoder *encoder);

/*
 * Append the datum, in Value's form, for a field that has FIELD_SLACK around
 * it.  Returns false, with out as it was, to decline.
 */
extern bool encoder_encode(const Encoder *encoder, const char *bytes,
						   size_t len, Buffer *out);

#endif
