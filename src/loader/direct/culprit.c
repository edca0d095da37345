/*
 * culprit.c
 *	  Find the line of a row that the server refused only after the last.
 *
 * The extension gives a hash of each of the row's values, and says on which of
 * them the fault depends.  If the input gives all of those, any row that has
 * the same is as guilty, and we name the one that COPY would.  Otherwise, or
 * if some rows were skipped, only a row that alone agrees in all its fields is
 * named.
 */
#include "loader/direct/culprit.h"

#include <stdlib.h>

#include "input/columns/locate.h"
#include "loader/direct/evaluate.h"
#include "loader/display/progress.h"
#include "loader/server/interrupt.h"
#include "pagebuild/heap/varlena.h"
#include "pagebuild/route/hash.h"

/* A column in which rows are compared with the culprit. */
typedef struct Clue
{
	int column;
	bool is_involved;
	uint64_t hash;
} Clue;

typedef struct Search
{
	const Plan *plan;
	Evaluator *evaluator;
	Buffer encoded;
	VECTOR(Clue) clues;
	bool by_key;	 /* the clues are all the involved columns, and no others */
	bool in_pair;	 /* the fault is to have another row's key */
	bool lacks_clue; /* to an involved column */
	int nfound;
	LoadError found[2]; /* the error, with the places of the first matches */
	bool met_default;	/* some row has left a clue's column to its default */
	bool failed;
} Search;

/* Read the extension's message.  Returns false if it is malformed. */
static bool
read_clues(Search *search, Testimony testimony)
{
	int ncolumns = testimony.columns != NULL ? testimony.ncolumns
											 : search->plan->layout.natts;
	char *next;

	search->in_pair = strtol(testimony.text, &next, 10) == 2;
	while (*next == ' ')
	{
		Clue clue = {.column = (int) strtol(next + 1, &next, 10) - 1};

		clue.is_involved =
			strtol(next, &next, 10) != 0 || testimony.involves_all;
		clue.hash = strtoull(next, &next, 10);
		if (clue.column < 0 || clue.column >= ncolumns)
			return false;
		if (testimony.columns != NULL)
			clue.column = testimony.columns[clue.column];
		if (clue.column >= 0)
			vector_push(&search->clues, clue);
		search->lacks_clue |= clue.column < 0 && clue.is_involved;
	}
	return *next == '\0';
}

/* Keep the clues to search by.  Returns false if no search could be certain. */
static bool
choose_clues(Search *search, const TableLoad *load)
{
	const Source *source = reader_first_source(load->reader);
	Clue *clues = search->clues.items;
	size_t count = 0;

	search->by_key = load->summary.rejected == 0 && !search->lacks_clue;
	for (size_t i = 0; i < search->clues.count; i++)
		search->by_key &= !clues[i].is_involved ||
						  source->field_of_column[clues[i].column] >= 0;
	for (size_t i = 0; i < search->clues.count; i++)
		if (search->by_key ? clues[i].is_involved
						   : source->field_of_column[clues[i].column] >= 0)
			clues[count++] = clues[i];
	search->clues.count = count;
	return count > 0 &&
		   (search->by_key || !reader_columns_may_vary(load->reader));
}

/* Return the datum of a field that has text, or an error. */
static Value
convert_field(Search *search, const RowBatch *batch, uint32_t row, int column,
			  Field field)
{
	const Encoder *encoder =
		search->plan->encoders[batch->source->format->values][column];
	const Supply *supply = &evaluator_supplies(search->evaluator)[column];
	LoadError ignored;

	buffer_recycle(&search->encoded);
	if (encoder != NULL && encoder_encode(encoder, batch->data + field.offset,
										  (size_t) field.len, &search->encoded))
		return (Value){search->encoded.data, (int32_t) search->encoded.len};
	if (supply->converted == NULL)
		search->failed |=
			!evaluator_convert(search->evaluator, batch, column, row, &ignored);
	if (search->failed || supply->converted == NULL)
		return (Value){NULL, VALUE_ERROR};
	return supply->converted[row];
}

/* Has a row the culprit's value in one column? */
static bool
fits_clue(Search *search, const RowBatch *batch, uint32_t row, const Clue *clue)
{
	int number = batch->source->field_of_column[clue->column];
	Field field = number >= 0 ? batch->fields[batch->rows[row].fields + number]
							  : (Field){0, FIELD_DEFAULT};
	int header = search->plan->layout.atts[clue->column].len < 0
					 ? VARLENA_HEADER_BYTES
					 : 0;
	Value value;

	search->met_default |= field.len == FIELD_DEFAULT;
	if (field.len < 0)
		return field.len == FIELD_NULL && clue->hash == 0;
	value = convert_field(search, batch, row, clue->column, field);
	return value.len >= header &&
		   hash_key_bytes(value.data + header, (size_t) (value.len - header)) ==
			   clue->hash;
}

/* Has the search found all that it needs, or failed? */
static bool
is_over(const Search *search)
{
	return search->failed ||
		   search->nfound == (search->by_key && !search->in_pair ? 1 : 2);
}

/* Note the rows of a batch that fit all the clues. */
static void
search_batch(Search *search, const RowBatch *batch)
{
	evaluator_start_batch(search->evaluator);
	for (uint32_t row = 0; row < batch->nrows && !is_over(search); row++)
	{
		bool fits = batch->rows[row].fields != ROW_BAD;

		for (size_t i = 0; fits && i < search->clues.count; i++)
			fits = fits_clue(search, batch, row, &search->clues.items[i]);
		if (fits)
			(void) batch_locate_error(batch, row, -1,
									  &search->found[search->nfound++]);
	}
}

/* Read the input until the search is over. */
static void
search_input(Search *search, Reader *reader)
{
	RowBatch *batch = batch_create();
	ReadResult result = READ_END;
	LoadError ignored;

	progress_set_phase(PHASE_SEARCH);
	while (!is_over(search) &&
		   (result = reader_next(reader, batch, &ignored)) == READ_BATCH)
	{
		search_batch(search, batch);
		search->failed |= !interrupt_check(&ignored);
	}
	search->failed |= result == READ_ERROR;
	batch_free(batch);
}

/*
 * Is the last row that was found sure to be guilty?  If the search needed to
 * see all the rows to know that, it must have seen all their values.
 */
static bool
is_certain(const Search *search)
{
	if (search->by_key && search->nfound == 1 + search->in_pair)
		return true;
	return search->nfound == 1 && !search->failed && !search->met_default;
}

/* Give the error the place that the search has found, if that is certain. */
static void
conclude(const Search *search, LoadError *err)
{
	const LoadError *first = &search->found[0];

	if (!is_certain(search))
		return;
	*err = search->found[search->nfound - 1];
	if (search->by_key && search->clues.count == 1)
		error_column(
			err, search->plan->table->input_columns[search->clues.items->column]
					 .name);
	if (search->nfound > 1)
		error_hint(err, "The same key is in file \"%s\", %s %llu.", first->file,
				   first->line_is_row ? "row" : "line",
				   (unsigned long long) first->line);
}

void
culprit_locate(const TableLoad *load, const Plan *plan, Testimony testimony,
			   LoadError *err)
{
	Connection *leader = load->run->leader;
	Search search = {.plan = plan, .found = {*err, *err}};
	Reader *reader;

	if (testimony.text != NULL && read_clues(&search, testimony) &&
		choose_clues(&search, load) &&
		(reader = reader_create_again(load->reader)) != NULL)
	{
		search.evaluator = evaluator_create(
			plan,
			(Servers){.own = leader, .leader = leader, .keep_going = true});
		search_input(&search, reader);
		conclude(&search, err);
		evaluator_free(search.evaluator);
		reader_free(reader);
	}
	buffer_free(&search.encoded);
	vector_free(&search.clues);
}
