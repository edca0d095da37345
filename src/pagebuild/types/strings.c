/*
 * strings.c
 *	  Encoders for text, varchar, char and enums.
 *
 * The datums must agree with those of the server's textin(), varcharin(),
 * bpcharin() and enum_in(), and for binary input with those of the same types'
 * receive functions.
 */
#include "base/utf8.h"
#include "pagebuild/route/hash.h"
#include "pagebuild/types/oids.h"
#include "pagebuild/types/quick.h"

bool
string_is_receivable(const EncodeContext *context, const char *bytes,
					 size_t len)
{
	if (quick_is_ascii(bytes, len))
		return true;
	if (context->client_encoding_differs || context->charset == CHARSET_OTHER)
		return false;
	return context->charset == CHARSET_UTF8
			   ? utf8_valid_length(bytes, len) == len
			   : memchr(bytes, '\0', len) == NULL;
}

/*
 * Count a string's characters.  Returns SIZE_MAX if only the server can,
 * because the string is in a multibyte encoding other than UTF-8.
 */
static size_t
count_characters(Charset charset, const char *bytes, size_t len)
{
	size_t count = 0;

	if (charset == CHARSET_SINGLE_BYTE || quick_is_ascii(bytes, len))
		return len;
	if (charset != CHARSET_UTF8)
		return SIZE_MAX;
	for (size_t i = 0; i < len; i++)
		count += (bytes[i] & 0xC0) != 0x80;
	return count;
}

bool
encode_string(const Encoder *encoder, const char *bytes, size_t len,
			  Buffer *out)
{
	const ColumnType *type = encoder->type;
	size_t limit = (size_t) type->typmod - TYPMOD_OFFSET;
	size_t npadding = 0;
	char *data;

	if (type->typmod >= TYPMOD_OFFSET &&
		(type->oid == OID_BPCHAR || len > limit))
	{
		size_t count = count_characters(encoder->context->charset, bytes, len);

		/* Blanks past the limit are cut off; anything else is an error. */
		for (; count != SIZE_MAX && count > limit && bytes[len - 1] == ' ';
			 count--)
			len--;
		if (count > limit)
			return false;
		npadding = type->oid == OID_BPCHAR ? limit - count : 0;
	}
	data = varlena_append(out, len + npadding);
	memcpy(data, bytes, len);
	if (npadding > 0)
		memset(data + len, ' ', npadding);
	return true;
}

bool
receive_string(const Encoder *encoder, const char *bytes, size_t len,
			   Buffer *out)
{
	return string_is_receivable(encoder->context, bytes, len) &&
		   encode_string(encoder, bytes, len, out);
}

/*
 * Look a label up in an enum's hash table.  Returns its slot, or else the
 * empty one where it would go; the table is never more than half full.
 */
static const EnumLabel **
find_slot(const Encoder *encoder, const char *bytes, size_t len)
{
	for (uint64_t hash = hash_key_bytes(bytes, len);; hash++)
	{
		const EnumLabel **slot = &encoder->labels[hash & (encoder->nslots - 1)];

		if (*slot == NULL || (strncmp((*slot)->label, bytes, len) == 0 &&
							  (*slot)->label[len] == '\0'))
			return slot;
	}
}

void
enum_index_labels(Encoder *encoder)
{
	const ColumnType *type = encoder->type;

	for (encoder->nslots = 4; encoder->nslots < 2 * (uint32_t) type->nlabels;)
		encoder->nslots *= 2;
	encoder->labels = memory_alloc(encoder->nslots, sizeof(void *));
	for (int i = 0; i < type->nlabels; i++)
		*find_slot(encoder, type->labels[i].label,
				   strlen(type->labels[i].label)) = &type->labels[i];
}

bool
encode_enum(const Encoder *encoder, const char *bytes, size_t len, Buffer *out)
{
	const EnumLabel *label = *find_slot(encoder, bytes, len);

	if (label != NULL)
		buffer_append(out, &label->oid, sizeof(label->oid));
	return label != NULL;
}

bool
receive_enum(const Encoder *encoder, const char *bytes, size_t len, Buffer *out)
{
	return string_is_receivable(encoder->context, bytes, len) &&
		   encode_enum(encoder, bytes, len, out);
}
