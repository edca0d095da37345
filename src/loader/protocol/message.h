/*
 * message.h
 *	  Read and write the words, strings and values that protocol.h describes.
 */
#ifndef BULKFILL_LOADER_MESSAGE_H
#define BULKFILL_LOADER_MESSAGE_H

#include <libpq-fe.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/protocol.h"
#include "pagebuild/heap/layout.h"

/*
 * A cursor in a message from the extension.  Reading past the end gives zeros
 * and empty strings, and sets "broken", so a caller can read many fields and
 * call message_check once.
 */
typedef struct Message
{
	const char *next;
	const char *end;
	bool broken;
} Message;

/* Start reading the one value of a binary result, which must outlive that. */
static inline Message
message_open(const PGresult *result)
{
	const char *bytes = PQgetvalue(result, 0, 0);

	return (Message){bytes, bytes + PQgetlength(result, 0, 0), false};
}

/* Start reading the fields that are nested in a string. */
static inline Message
message_within(Value string)
{
	return (Message){string.data, string.data + string.len, false};
}

static inline bool
message_has_more(const Message *message)
{
	return message->next < message->end;
}

/* Read a 32-bit word, which need not be aligned. */
static inline int32_t
message_get_word(Message *message)
{
	int32_t word = 0;

	message->broken |= (size_t) (message->end - message->next) < sizeof(word);
	if (message->broken)
		return 0;
	memcpy(&word, message->next, sizeof(word));
	message->next += sizeof(word);
	return word;
}

/*
 * Read the length of a list.  Each item takes a word or more, so a count that
 * the rest of the message could not hold marks it as broken.
 */
static inline int
message_get_count(Message *message)
{
	int32_t count = message_get_word(message);

	message->broken |= count < 0 || count > (message->end - message->next) / 4;
	return message->broken ? 0 : count;
}

/*
 * Read a value: a string, a null or an error.  An error has the length
 * VALUE_ERROR, and its data is the error's string, for evaluator_explain.
 */
static inline Value
message_get_value(Message *message)
{
	int32_t len = message_get_word(message);
	bool is_error = len == WIRE_ERROR;
	Value value;

	if (len == WIRE_NULL)
		return (Value){NULL, VALUE_NULL};
	if (is_error)
		len = message_get_word(message);
	message->broken |= len < 0 || len > message->end - message->next;
	if (message->broken)
		return (Value){"", 0};
	value = (Value){message->next, is_error ? VALUE_ERROR : len};
	message->next += len;
	return value;
}

/* Read a name, which is a string that ends in a NUL. */
static inline const char *
message_get_name(Message *in)
{
	Value name = message_get_value(in);

	in->broken |= name.len <= 0 || name.data[name.len - 1] != '\0';
	return in->broken ? "" : name.data;
}

/*
 * Find the end of an error that message_get_value returned.  The Value does not
 * hold the length, but the word before its string in the message does.
 */
static inline const char *
message_error_end(Value error)
{
	int32_t len;

	memcpy(&len, error.data - sizeof(len), sizeof(len));
	return error.data + len;
}

static inline void
message_put_word(Buffer *out, int32_t word)
{
	buffer_append(out, &word, sizeof(word));
}

/* Append a string: a word with its length, and then its bytes. */
static inline void
message_put_string(Buffer *out, const char *bytes, size_t len)
{
	message_put_word(out, (int32_t) len);
	buffer_append(out, bytes, len);
}

/* Report an answer that does not follow the protocol.  Returns false. */
static inline bool
message_report_unexpected(LoadError *err)
{
	return error_set(err, "unexpected answer from the pg_bulkfill extension");
}

/* Fail unless the message was read to its end, and all was as expected. */
static inline bool
message_check(const Message *message, LoadError *err)
{
	return (!message->broken && !message_has_more(message)) ||
		   message_report_unexpected(err);
}

#endif
