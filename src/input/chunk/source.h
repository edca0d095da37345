/*
 * source.h
 *	  All that the input modules know of one file; a Source is its public part.
 */
#ifndef BULKFILL_SOURCE_H
#define BULKFILL_SOURCE_H

#include <pthread.h>
#include <stdatomic.h>

#include "input/chunk/format.h"
#include "input/chunk/recode.h"

/* What one date column has shown so far; see dates.c. */
typedef struct DateEvidence
{
	int field;
	bool order_shown;
	uint64_t doubtful_line; /* the first; 0 if there is none */
	Excerpt doubtful_value;
} DateEvidence;

/* What is known of whether tab-separated input is CSV or COPY text. */
typedef enum TabEvidence
{
	EVIDENCE_NOT_NEEDED, /* the options say, or the delimiter is another */
	EVIDENCE_NONE,
	EVIDENCE_CSV_HABIT, /* a name or a header that CSV is likelier to have */
	EVIDENCE_OF_CSV,
	EVIDENCE_OF_TEXT
} TabEvidence;

/* What a file's first row would be, were it a header. */
typedef enum HeaderLook
{
	LOOKS_LIKE_DATA,
	LOOKS_LIKE_HEADER,
	LOOKS_LIKE_REORDERED_HEADER
} HeaderLook;

/* What a file's start shows.  It chooses hints, and never decides a value. */
typedef struct Clues
{
	bool starts_with_quote;
	bool first_line_has_quote;
	bool has_quoted_fields;
	bool has_quoted_null_words;
	HeaderLook first_row;

	/* What would give the rows the right number of fields, if they lack it. */
	char better_delimiter;
	bool has_trailing_delimiter;
	int ntitle_lines;
	bool counts_agree;
} Clues;

typedef struct Doubts Doubts;
typedef struct Names Names;

/*
 * The input modules' record of one file.  Once its rows are being read, only
 * the evidence on dates changes.
 */
struct SourceInfo
{
	Source public;
	const ReaderOptions *options;
	int operand; /* among options->files, of which a pipe may hold many sources
				  */
	FileFacts facts; /* of that */
	bool is_in_walk; /* through an archive that is not listed */
	Syntax syntax;
	Syntax row_syntax; /* for finding row ends: --single-line ignores quotes */
	bool detected;	   /* no --format was given */
	bool is_wary;	   /* of its values, which need not be as COPY has them */
	TabEvidence tab_evidence;
	Clues clues;
	size_t max_row_bytes;

	/* All of a load's files share these. */
	Doubts *doubts;
	const Names *names;
	Recoder *from_utf8;
	const SourceInfo *first; /* NULL in the one that stands for them all */

	uint64_t nlines_dropped; /* above its header, or above its rows */
	uint64_t first_line;	 /* of its rows */
	Buffer header_row;		 /* as written; empty unless repeats are refused */
	bool reordered; /* its header has chosen other columns than its positions */

	bool takes_whole_lines; /* of JSON, each as one value */
	bool json_may_be_text;	/* nothing rules out that it is COPY text */
	PathList labels;		/* by field, with --create; see labels.h */

	/* The values of --set, by their columns' order, and the bytes of those. */
	FieldVector constants;
	Buffer constant_bytes;

	/* What the format keeps of the file, and how to free that. */
	void *details;
	void (*free_details)(void *details);

	Recoder *recoder;
	Recoder *verifier; /* for bytes that escapes have made */

	pthread_mutex_t dates_lock;
	int ndates;
	DateEvidence *dates;
	atomic_bool date_order_shown; /* the session's, by any column */
};

/*
 * Make the record for options->files[operand], with its fields mapped by
 * position; and free it. source_free accepts NULL.
 */
extern SourceInfo *source_create(const ReaderOptions *options, int operand,
								 int index);
extern void source_free(SourceInfo *source);

/*
 * Set the number of fields in a row, and the column that each is for, or -1
 * for a field that is ignored.  The array is copied.
 */
extern void source_map_fields(SourceInfo *source, const int *columns,
							  int nfields);

/*
 * Map the fields without regard to any header: as --columns lists them, or
 * else one to each column that can be loaded, in the table's order.  With
 * --create there are none until the first row has been seen.
 */
extern void source_map_by_position(SourceInfo *source);

/* The column that a field is for, or NULL if it is ignored. */
static inline const InputColumn *
source_field_column(const SourceInfo *source, int field)
{
	int column = source->public.column_of_field[field];

	return column >= 0 ? &source->options->columns[column] : NULL;
}

/* Count the earlier fields that have the same label as this one. */
extern int source_count_namesakes(const SourceInfo *source, int field);

/* Is it read as CSV, although nothing has shown that it is not COPY text? */
static inline bool
source_may_be_text(const SourceInfo *source)
{
	return source->tab_evidence == EVIDENCE_NONE ||
		   source->tab_evidence == EVIDENCE_CSV_HABIT;
}

/* Say that an error is in this file; line may be 0.  Returns false. */
extern bool source_place_error(const SourceInfo *source, uint64_t line,
							   LoadError *err);

/* Warn of a likely accident, in a message that names the file. */
extern void source_warn(const SourceInfo *source, const char *what);

#endif
