/*
 * jsonvalue.h
 *	  Write a well-formed JSON value as the server's input functions take it.
 */
#ifndef BULKFILL_JSONVALUE_H
#define BULKFILL_JSONVALUE_H

#include "input/chunk/source.h"
#include "input/lex/jsonlex.h"

/* Append a string's text, with its escapes in the database's encoding. */
extern ConvertResult jsonvalue_write_string(const SourceInfo *source,
											JsonValue string, Buffer *out,
											LoadError *err);

/*
 * Append an array as the literal of an SQL array with such elements.  Arrays
 * within it are further dimensions, unless the elements are JSON.
 */
extern ConvertResult jsonvalue_write_array(const SourceInfo *source,
										   JsonValue array, ValueType element,
										   Buffer *out, LoadError *err);

/*
 * Would jsonb keep all of it?  It keeps only the last of an object's equal
 * keys, and refuses some escapes and the largest numbers.
 */
extern bool jsonvalue_suits_jsonb(JsonValue value);

#endif
