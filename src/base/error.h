/*
 * error.h
 *	  Errors as values.
 *
 * A function that fails fills a LoadError and returns false; it neither prints
 * nor exits.  The main thread reports the error once.  A LoadError owns no
 * memory, so it can be copied and dropped freely.
 */
#ifndef BULKFILL_ERROR_H
#define BULKFILL_ERROR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/memory.h"

#define ERROR_TEXT_BYTES 1024
#define ERROR_NAME_BYTES 256

/* Text from the input, made fit to show in a message. */
typedef struct Excerpt
{
	char text[ERROR_NAME_BYTES];
} Excerpt;

/* The values are the program's exit statuses. */
typedef enum Outcome
{
	OUTCOME_COMMITTED = 0,
	OUTCOME_FAILED = 1,
	OUTCOME_USAGE = 2,
	OUTCOME_UNKNOWN = 3
} Outcome;

typedef struct LoadError
{
	Outcome outcome;
	char sqlstate[6]; /* the server's, or what COPY would give; or empty */
	char message[ERROR_TEXT_BYTES];
	char detail[ERROR_TEXT_BYTES];
	char hint[ERROR_TEXT_BYTES];

	/* Where in the input, if anywhere. */
	const char *file; /* NULL, or a name that lives as long as the process */
	uint64_t line;	  /* from 1; 0 if the error concerns the whole file */
	bool line_is_row; /* binary input has rows, not lines */
	char column[ERROR_NAME_BYTES];
	bool has_value;
	Excerpt value;
} LoadError;

/* What the server has said of an error, beyond what a LoadError holds. */
typedef struct ErrorOrigin
{
	bool nested;				  /* it has a context, such as a function's */
	char table[ERROR_NAME_BYTES]; /* these are empty unless it names them */
	char column[ERROR_NAME_BYTES];
	char constraint[ERROR_NAME_BYTES];
} ErrorOrigin;

/* The SQLSTATEs of errors that the client finds in COPY's place. */
#define SQLSTATE_OUT_OF_RANGE "22003"
#define SQLSTATE_INVALID_DATETIME "22007"
#define SQLSTATE_INVALID_TEXT "22P02"
#define SQLSTATE_INVALID_BYTES "22021"
#define SQLSTATE_BAD_COPY_FORMAT "22P04"
#define SQLSTATE_NOT_NULL "23502"
#define SQLSTATE_FOREIGN_KEY "23503"
#define SQLSTATE_UNIQUE "23505"
#define SQLSTATE_CHECK "23514"
#define SQLSTATE_EXCLUSION "23P01"
#define SQLSTATE_DEADLOCK "40P01"
#define SQLSTATE_UNDEFINED_TABLE "42P01"
#define SQLSTATE_LIMIT_EXCEEDED "54000"
#define SQLSTATE_WRONG_STATE "55000"
#define SQLSTATE_CANCELED "57014"

#define ERROR_FORMAT __attribute__((format(printf, 2, 3)))

/* Start a new error, with OUTCOME_FAILED.  Returns false, for convenience. */
extern bool error_set(LoadError *err, const char *format, ...) ERROR_FORMAT;

/* The same, for input that is not in the format; COPY would say so too. */
extern bool error_set_malformed(LoadError *err, const char *format,
								...) ERROR_FORMAT;

/* The same, with OUTCOME_USAGE. */
extern bool error_set_usage(LoadError *err, const char *format,
							...) ERROR_FORMAT;

/* error_set, with ": " and the text for errno added to the message. */
extern bool error_set_errno(LoadError *err, const char *format,
							...) ERROR_FORMAT;

/* Add another reason, and its hint unless err has that, to those in err. */
extern void error_join(LoadError *err, const LoadError *other);

/* These add to the error that error_set started. */
extern void error_detail(LoadError *err, const char *format, ...) ERROR_FORMAT;
extern void error_hint(LoadError *err, const char *format, ...) ERROR_FORMAT;
extern void error_sqlstate(LoadError *err, const char *sqlstate);
extern void error_column(LoadError *err, const char *name);
extern void error_value(LoadError *err, const char *bytes, size_t len);

/*
 * Copy len bytes into out as a string that is safe on a terminal: control
 * characters and bytes that are not UTF-8 become escapes, and what does not
 * fit in out_bytes is cut off and marked with "...".
 */
extern void error_escape(char *out, size_t out_bytes, const char *bytes,
						 size_t len);

/*
 * Append bytes in quotes, for a command that a message asks the user to run.
 * What error_escape would change is escaped as a shell reads it.
 */
extern void error_quote_for_shell(Buffer *out, const char *bytes, size_t len);

/*
 * Escape bytes as error_escape does, cut to a length that suits a message.  Use
 * it as an argument: error_excerpt(bytes, len).text.
 */
extern Excerpt error_excerpt(const char *bytes, size_t len);

#endif
