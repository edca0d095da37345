/*
 * field.h
 *	  One field of a scanned row.
 */
#ifndef BULKFILL_FIELD_H
#define BULKFILL_FIELD_H

#include <stdint.h>

/* Lengths that stand for something other than bytes. */
#define FIELD_NULL (-1)
#define FIELD_DEFAULT (-2)

/*
 * The field's bytes start offset bytes into its batch's data.  They are not
 * NUL-terminated, but FIELD_SLACK bytes before and after them may be read.
 *
 * A CSV or text field is what COPY would hand to the type's input function:
 * unquoted, unescaped, and valid in the database's encoding.  A binary field is
 * as the file has it, unchecked.
 */
typedef struct Field
{
	uint32_t offset;
	int32_t len;
} Field;

#define FIELD_SLACK 64

/* Which of a type's functions would read a field's bytes. */
typedef enum ValueForm
{
	FORM_TEXT,	 /* its input function */
	FORM_BINARY, /* its receive function */
	NUM_VALUE_FORMS
} ValueForm;

#endif
