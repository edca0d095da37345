/*
 * spell.h
 *	  Write Parquet's values as text, or as JSON.
 */
#ifndef BULKFILL_SPELL_H
#define BULKFILL_SPELL_H

#include "input/format/parquet/shape.h"

/* What a value is wanted for. */
typedef struct Purpose
{
	ValueType type;	  /* of its column, or of that array's elements */
	bool drops_nanos; /* --as=COLUMN=microseconds */
} Purpose;

/* Why a value cannot arrive exactly. */
typedef enum Loss
{
	LOSS_NONE,
	LOSS_NANOS,
	LOSS_TIME, /* of day, in a date */
	LOSS_RANGE
} Loss;

/* Cut a moment as its purpose allows, and return what would still be lost. */
extern Loss purpose_fit_moment(Purpose purpose, Moment *moment);

/*
 * Append a value that is not null, in UTF-8, as an input function takes it. One
 * that is nested is written as JSON.
 */
extern Loss spell_text(const Values *values, uint64_t row, Purpose purpose,
					   Buffer *out);

/* Append any value as the server's to_jsonb() would make JSON of it. */
extern Loss spell_json(const Values *values, uint64_t row, Purpose purpose,
					   Buffer *out);

/*
 * The same for a column of JSON, which takes a string as the JSON that it
 * holds.
 */
extern Loss spell_for_json(const Values *values, uint64_t row, Purpose purpose,
						   Buffer *out);

/* Append text as a JSON string. */
extern void spell_json_string(View text, Buffer *out);

/* Append a string as the JSON that it holds.  False if it is no such string. */
extern bool spell_embedded(const Values *values, uint64_t row, Buffer *out);

#endif
