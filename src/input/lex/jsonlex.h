/*
 * jsonlex.h
 *	  Find where JSON's values end, and check their syntax on the way.
 *
 * Nothing is copied or converted.  Up to eight bytes past the end are read.
 */
#ifndef BULKFILL_JSONLEX_H
#define BULKFILL_JSONLEX_H

#include "input/io/stream.h"

/* How many arrays and objects may be within each other. */
#define JSON_MAX_DEPTH 256

typedef enum JsonFault
{
	JSON_WELL_FORMED,
	JSON_BAD_SYNTAX,
	JSON_TOO_DEEP
} JsonFault;

/* A place in some JSON.  After a fault, "next" is where that was found. */
typedef struct JsonCursor
{
	const char *next;
	const char *end;
	JsonFault fault;
	int depth;
	int count; /* of the elements or members that have been read */
} JsonCursor;

/* A value as it is written, with any quotes.  Its first byte tells its kind. */
typedef struct JsonValue
{
	View text;
	bool has_escapes; /* if it is a string */
} JsonValue;

static inline JsonCursor
json_cursor(View text)
{
	return (JsonCursor){.next = text.data, .end = text.data + text.len};
}

/* Return the bytes between a string's quotes. */
static inline View
json_string_body(JsonValue string)
{
	return (View){string.text.data + 1, string.text.len - 2};
}

/* Read one value, after any white space.  Returns false at a fault. */
extern bool json_read_value(JsonCursor *cursor, JsonValue *value);

/*
 * Read the next member of the object at which the cursor started.  Returns
 * false after the object's end, or at a fault.
 */
extern bool json_next_member(JsonCursor *cursor, JsonValue *key,
							 JsonValue *value);

/* The same for the elements of an array. */
extern bool json_next_element(JsonCursor *cursor, JsonValue *value);

/* Is there no fault, and only white space left?  If not, that is a fault. */
extern bool json_check_end(JsonCursor *cursor);

#endif
