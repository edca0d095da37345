/*
 * inputsetup.h
 *	  Set up the reader, with what it needs to know of the session.
 */
#ifndef BULKFILL_INPUTSETUP_H
#define BULKFILL_INPUTSETUP_H

#include "loader/target/table.h"

typedef struct Input Input;

/* The server's name for --encoding's value, UTF16LE or UTF16BE; or NULL. */
extern const char *input_find_encoding(const char *name);

extern Input *input_open(const Options *options, Connection *leader,
						 const Table *table, LoadError *err);
extern Reader *input_reader(const Input *input);
extern void input_close(Input *input);

#endif
