/*
 * lexer.h
 *	  Find rows and fields, 64 bytes at a time, from masks with a bit per byte.
 *
 * Only kernel.c includes this.  Each kernel inlines it with its own Matcher,
 * which is all that differs among them.
 *
 * A "stripe" is 64 bytes of input, and a mask describes one stripe: bit 0
 * stands for its first byte.  The examples draw bit 0 on the left, under its
 * byte, so "<< 1" moves a bit one byte to the right.
 *
 * The rows found must agree with the server's CopyReadLineText(), and the
 * fields with CopyReadAttributesCSV() and CopyReadAttributesText().  There are
 * no globals that change, so any thread may run this code.
 */
#ifndef BULKFILL_LEXER_H
#define BULKFILL_LEXER_H

#include "base/cpu.h"
#include "base/field.h"
#include "input/lex/lexed.h"

/* Which of a stripe's bytes equal c?  Bit 0 is the first. */
typedef uint64_t (*Matcher)(const char *stripe, char c);

/* Up to 64 bytes of input.  Only the last stripe of a stretch is short. */
typedef struct Stripe
{
	const char *bytes;
	uint64_t valid; /* the bytes that are part of the input */
	uint64_t last;	/* the last of those */
} Stripe;

/* Return the stripe at offset, which must be less than len. */
INLINE Stripe
stripe_at(const char *data, size_t offset, size_t len)
{
	size_t n = len - offset < STRIPE_BYTES ? len - offset : STRIPE_BYTES;

	return (Stripe){data + offset, UINT64_MAX >> (STRIPE_BYTES - n),
					UINT64_C(1) << (n - 1)};
}

/* Keep only the lowest bit that is set: the first byte that a mask marks. */
INLINE uint64_t
lowest_bit(uint64_t bits)
{
	return bits & -bits;
}

/*
 * Return a mask of all bits up to and including the lowest that is set, or of
 * all 64 if none is.
 */
INLINE uint64_t
through_lowest(uint64_t bits)
{
	return bits ^ (bits - 1);
}

INLINE uint32_t
count_bits(uint64_t bits)
{
	return (uint32_t) __builtin_popcountll(bits);
}

/*
 * Return the bytes that directly follow a lead, such as a backslash.
 *
 * A byte that follows a lead cannot be a lead itself: of two backslashes, the
 * second escapes nothing.  *pending carries a lead in the stripe's last byte
 * over to the next stripe.
 */
INLINE uint64_t
find_followers(uint64_t leads, Stripe stripe, bool *pending)
{
	uint64_t followers = *pending;

	*pending = false;
	for (leads &= ~followers; leads != 0;)
	{
		uint64_t bit = lowest_bit(leads);

		followers |= bit << 1;
		leads &= ~(bit | bit << 1);
		*pending = bit == stripe.last;
	}
	return followers & stripe.valid;
}

/*
 * Return the second bytes of two-byte characters.  In encodings like Shift JIS
 * they can look like a backslash, and must not be taken for one.
 */
INLINE uint64_t
find_trail_bytes(LeadBytes kind, Lexer *lexer, Stripe stripe)
{
	uint64_t leads = 0;

	for (int i = 0; i < STRIPE_BYTES; i++)
		leads |= (uint64_t) is_lead_byte(kind, stripe.bytes[i]) << i;
	return find_followers(leads & stripe.valid, stripe, &lexer->trail);
}

/*
 * Return the quotes that really open or close a quoted stretch, for CSV whose
 * escape differs from its quote.
 *
 * An escape acts only within quotes, so the meaning of each depends on all
 * before it, and they must be visited one by one.
 */
INLINE uint64_t
drop_escaped_quotes(uint64_t quotes, uint64_t escapes, Lexer *lexer,
					Stripe stripe)
{
	uint64_t todo = (quotes | escapes) & ~(uint64_t) lexer->escaped;
	uint64_t kept = 0;
	bool inside = lexer->in_quotes;

	lexer->escaped = false;
	while (todo != 0)
	{
		uint64_t bit = lowest_bit(todo);

		todo &= ~bit;
		if (quotes & bit)
		{
			kept |= bit;
			inside = !inside;
		}
		else if (inside)
		{
			todo &= ~(bit << 1);
			lexer->escaped = bit == stripe.last;
		}
	}
	return kept;
}

/*
 * Return the bytes within quotes, counting each opening quote but not the
 * closing one, and update lexer->in_quotes.
 *
 * A byte is within quotes if an odd number of them stand at or before it, which
 * is a running XOR of the mask.  A doubled quote needs no special care, as it
 * closes and at once reopens.
 */
INLINE uint64_t
find_quoted(uint64_t quotes, Lexer *lexer)
{
	if (quotes != 0)
		for (int shift = 1; shift < STRIPE_BYTES; shift *= 2)
			quotes ^= quotes << shift;
	quotes ^= -(uint64_t) lexer->in_quotes;
	lexer->in_quotes = quotes >> (STRIPE_BYTES - 1);
	return quotes;
}

/*
 * Return the bytes that are data even if they look like a delimiter or a line
 * end: in CSV those within quotes, and in text those after a backslash.
 *
 * Only bytes in "usable" may quote or escape.  *marks is set to the quotes and
 * escapes among them.
 */
INLINE uint64_t
find_hidden(Matcher match, const Syntax *syntax, Lexer *lexer, Stripe stripe,
			uint64_t usable, uint64_t *marks)
{
	uint64_t quotes;

	if (syntax->text_escapes)
	{
		*marks = match(stripe.bytes, '\\') & usable;
		return find_followers(*marks, stripe, &lexer->escaped);
	}
	*marks = 0;
	if (syntax->quote == '\0')
		return 0;

	*marks = quotes = match(stripe.bytes, syntax->quote) & usable;
	if (syntax->escape != syntax->quote)
	{
		uint64_t escapes = match(stripe.bytes, syntax->escape) & usable;

		*marks |= escapes;
		quotes = drop_escaped_quotes(quotes, escapes, lexer, stripe);
	}
	return find_quoted(quotes, lexer);
}

/*
 * Return the second byte of each row, which is where the period of an
 * end-of-data marker would be.  lexer->row_bytes tells how far into a row the
 * stripe starts, and is updated for the next stripe.
 */
INLINE uint64_t
find_second_bytes(uint64_t row_ends, Lexer *lexer, Stripe stripe)
{
	uint64_t seconds = row_ends << 2 | 2U >> lexer->row_bytes;
	uint32_t count = lexer->row_bytes + count_bits(stripe.valid);

	if (row_ends != 0)
		count = (uint32_t) (__builtin_clzll(row_ends) -
							__builtin_clzll(stripe.last));
	lexer->row_bytes = (uint8_t) (count < 2 ? count : 2);
	return seconds;
}

/*
 * Find where the last whole row in data ends, so that the input can be cut
 * there, and count the lines before and after that place.
 *
 * *shared_lexer holds the state that earlier bytes left, and receives the state
 * for the bytes that follow.  Fields are of no interest here.  Take these 15
 * bytes of CSV, in which $ stands for a line feed:
 *
 *   offset    0 1 2 3 4 5 6 7 8 9 0 1 2 3 4
 *   input     a , " x $ y " $ b , c $ " d $
 *   lines     . . . . 1 . . 1 . . . 1 . . 1   every line_char
 *   marks     . . 1 . . . 1 . . . . . 1 . .   the quotes
 *   hidden    . . 1 1 1 1 . . . . . . 1 1 1   their running XOR
 *   ends      . . . . . . . 1 . . . 1 . . .   lines & ~hidden
 *   through   1 1 1 1 1 1 1 1 1 1 1 1 . . .   up to the last end
 *
 * The loop works out "ends" for each stripe, and remembers in "last" the latest
 * stripe that has any.  After the loop, "through" is made for that stripe
 * alone.  It has 12 bits, so the result's end is 12.  Three bits of "lines" lie
 * within it and one beyond, so nlines is 3 and nlines_after is 1.  The lexer is
 * left with in_quotes set.
 *
 * The search stops early at the first row end within the mask "final".  With
 * first_only, that mask is all ones, and the example gives an end of 8 and an
 * nlines of 2.  In text, it also covers all from the period of an end-of-data
 * marker on, so the marker's row is the last one found.  After an early stop
 * the lexer is zeroed, as at a row's start, and nlines_after is 0.
 */
INLINE RowEnds
lexer_find_row_ends(Matcher match, const Syntax *shared_syntax,
					Lexer *shared_lexer, const char *data, size_t len,
					bool first_only)
{
	/* Copies, which the compiler can keep in registers. */
	const Syntax syntax = *shared_syntax;
	Lexer lexer = *shared_lexer;
	uint64_t nlines = 0;
	struct
	{
		size_t offset;
		uint64_t ends, lines, nlines;
	} last = {0};
	bool at_marker = false;
	uint64_t through;

	for (size_t offset = 0; offset < len; offset += STRIPE_BYTES)
	{
		Stripe stripe = stripe_at(data, offset, len);
		uint64_t lines = match(stripe.bytes, syntax.line_char) & stripe.valid;
		uint64_t usable = stripe.valid;
		uint64_t final = first_only || lexer.saw_marker ? UINT64_MAX : 0;
		uint64_t marks;
		uint64_t hidden;
		uint64_t ends;
		bool found;

		if (syntax.leads != LEADS_NONE)
			usable &= ~find_trail_bytes(syntax.leads, &lexer, stripe);
		hidden = find_hidden(match, &syntax, &lexer, stripe, usable, &marks);
		ends = lines & ~hidden;

		if (syntax.text_escapes && !first_only)
		{
			uint64_t markers = hidden &
							   find_second_bytes(ends, &lexer, stripe) &
							   match(stripe.bytes, '.');

			lexer.saw_marker |= markers != 0;
			final |= -lowest_bit(markers);
		}
		if ((ends & final) != 0)
		{
			last.offset = offset;
			last.ends = lowest_bit(ends & final);
			last.lines = lines;
			last.nlines = nlines;
			at_marker = lexer.saw_marker;
			lexer = (Lexer){0};
			break;
		}

		/*
		 * Remember this stripe if a row ends in it.  That is unpredictable, so
		 * it is written to need no branch.
		 */
		found = ends != 0;
		last.offset = found ? offset : last.offset;
		last.lines = found ? lines : last.lines;
		last.nlines = found ? nlines : last.nlines;
		last.ends = found ? ends : last.ends;
		nlines += count_bits(lines);
	}
	*shared_lexer = lexer;

	if (last.ends == 0)
		return (RowEnds){.nlines_after = nlines};
	through = UINT64_MAX >> __builtin_clzll(last.ends);
	last.nlines += count_bits(last.lines & through);
	return (RowEnds){last.offset + count_bits(through), last.nlines,
					 nlines > last.nlines ? nlines - last.nlines : 0,
					 at_marker};
}

/*
 * Count the lines in data, and tell whether its quotes are odd in number,
 * without knowing the lexer's state at its start.  The census is marked
 * irregular if an escape or a marker might make it misleading; see survey.c.
 */
INLINE Census
lexer_take_census(Matcher match, const Syntax syntax, const char *data,
				  size_t len)
{
	uint64_t nlines = 0;
	uint64_t quotes = 0;
	uint64_t hazards = 0;

	for (size_t offset = 0; offset < len; offset += STRIPE_BYTES)
	{
		Stripe stripe = stripe_at(data, offset, len);

		nlines +=
			count_bits(match(stripe.bytes, syntax.line_char) & stripe.valid);
		if (syntax.text_escapes)
			hazards |= match(stripe.bytes, '\\') &
					   match(stripe.bytes + 1, '.') & stripe.valid;
		else if (syntax.quote != '\0')
		{
			quotes ^= match(stripe.bytes, syntax.quote) & stripe.valid;
			if (syntax.escape != syntax.quote)
				hazards |= match(stripe.bytes, syntax.escape) & stripe.valid;
		}
	}
	return (Census){nlines, count_bits(quotes) % 2 != 0, hazards != 0};
}

typedef uint16_t EightShorts __attribute__((vector_size(16)));

/*
 * These macros build set_bits, which lists for each value of a byte the
 * positions of its set bits, followed by rubbish.  For 0x12, the list starts
 * with 1 and 4.
 */
#define BELOW(byte, bit) ((byte) & ((2 << (bit)) - 1))
#define NOT_YET(byte, bit, n) (__builtin_popcount(BELOW(byte, bit)) <= (n))
#define NTH_BIT(b, n) \
	(NOT_YET(b, 0, n) + NOT_YET(b, 1, n) + NOT_YET(b, 2, n) + \
	 NOT_YET(b, 3, n) + NOT_YET(b, 4, n) + NOT_YET(b, 5, n) + \
	 NOT_YET(b, 6, n))
#define BITS_1(b) \
	{ \
		NTH_BIT(b, 0), NTH_BIT(b, 1), NTH_BIT(b, 2), NTH_BIT(b, 3), \
			NTH_BIT(b, 4), NTH_BIT(b, 5), NTH_BIT(b, 6), NTH_BIT(b, 7) \
	}
#define BITS_4(b) BITS_1(b), BITS_1((b) + 1), BITS_1((b) + 2), BITS_1((b) + 3)
#define BITS_16(b) BITS_4(b), BITS_4((b) + 4), BITS_4((b) + 8), BITS_4((b) + 12)
#define BITS_64(b) \
	BITS_16(b), BITS_16((b) + 16), BITS_16((b) + 32), BITS_16((b) + 48)

static const EightShorts set_bits[256] = {BITS_64(0), BITS_64(64), BITS_64(128),
										  BITS_64(192)};

/*
 * Turn a mask into a list: write offset plus the position of each set bit to
 * out.  Up to eight entries of rubbish may be written after them.
 *
 * It looks up eight bits at a time, because a loop over the set bits would
 * spend most of its time on mispredicting their number.
 */
INLINE void
write_offsets(uint16_t *out, uint64_t bits, uint16_t offset)
{
	EightShorts base = (EightShorts){0} + offset;

#pragma GCC unroll 8
	for (int i = 0; i < STRIPE_BYTES; i += 8)
	{
		uint8_t byte = (uint8_t) (bits >> i);
		EightShorts offsets = set_bits[byte] + base;

		memcpy(out, &offsets, sizeof(offsets));
		out += count_bits(byte);
		base += 8;
	}
}

/* The compiler vectorises a loop of this fixed length. */
#define FIELDS_AT_ONCE 16

/*
 * Write the count fields that lie between neighbouring entries of ends, which
 * are offsets within the slab.  A length below null_len, which can only be 0,
 * becomes FIELD_NULL.
 *
 * The count is rounded up to a multiple of FIELDS_AT_ONCE, so both arrays need
 * room for that, and the extra fields are rubbish.
 */
INLINE void
write_fields(Field *restrict out, const uint16_t *restrict ends, uint32_t count,
			 uint32_t slab, uint32_t null_len)
{
	for (uint32_t done = 0; done < count;
		 done += FIELDS_AT_ONCE, ends += FIELDS_AT_ONCE, out += FIELDS_AT_ONCE)
		for (int i = 0; i < FIELDS_AT_ONCE; i++)
		{
			uint32_t len = (uint32_t) (ends[i + 1] - ends[i] - 1);

			out[i].offset = slab + ends[i] + 1;
			out[i].len = (int32_t) (len - (len < null_len));
		}
}

/*
 * Fields are found one "slab" of stripes at a time.  A slab is small enough for
 * its offsets to fit in 16 bits, and for their list to stay in the cache.
 */
#define SLAB_BYTES ((size_t) 4 * 1024)

/* What the indexing of a chunk carries from one slab to the next. */
typedef struct Indexer
{
	Lexer lexer;
	RowTally total;
	uint32_t field_start;
	uint32_t null_len; /* fields shorter than this are null: 0 or 1 */
} Indexer;

/* Append the field that runs from state->field_start up to "end". */
INLINE void
close_field(Indexer *state, uint32_t end, FieldVector *fields)
{
	uint32_t len = end - state->field_start;
	Field field = {state->field_start,
				   (int32_t) (len - (len < state->null_len))};

	vector_push(fields, field);
}

/*
 * Append a field for each of ends, which are offsets within the slab.  The
 * first is handled apart, as it may have started in an earlier slab.
 */
INLINE void
close_fields(Indexer *state, const uint16_t *ends, uint32_t count,
			 uint32_t slab, FieldVector *fields)
{
	if (count == 0)
		return;
	close_field(state, slab + ends[0], fields);
	write_fields(vector_reserve(fields, count + FIELDS_AT_ONCE), ends,
				 count - 1, slab, state->null_len);
	fields->count += count - 1;
	state->field_start = slab + ends[count - 1] + 1;
}

/*
 * Add to the index the fields, row tallies and marks of one slab: the bytes of
 * data from offset "slab" up to "end".
 *
 * Take these 11 bytes of CSV, in which $ stands for a line feed:
 *
 *   offset    0 1 2 3 4 5 6 7 8 9 0
 *   input     a , " x , y " $ b , $
 *   marks     . . 1 . . . 1 . . . .   the quotes
 *   hidden    . . 1 1 1 1 . . . . .   what find_hidden returns
 *   bare      1 1 . . . . 1 1 1 1 1   the other valid bytes
 *   lines     . . . . . . . 1 . . 1   every line_char
 *   row_ends  . . . . . . . 1 . . 1   lines & bare
 *   ends      . 1 . . . . . 1 . 1 1   those, and the bare delimiters
 *
 * First, "marks" is stored in the index, to show later which rows need a closer
 * look.  It also gets the "strays", which are the bare bytes of the other kind
 * of line end (CR, here), unless ENDS_ANY makes row ends of them.
 *
 * Second, write_offsets adds "ends" to the list field_ends, as 1, 7, 9, 10.
 *
 * Third, each bit of row_ends gets a tally of the ends, marks and lines from
 * the chunk's start through that bit: {2, 2, 1} and {4, 2, 2}.  The difference
 * between neighbours describes one row: the second has two fields and no marks.
 *
 * Last, after all the slab's stripes, close_fields turns the list into pairs of
 * offset and length: {0, 1}, {2, 5}, {8, 1} and {10, 0}.  The second field
 * still has its quotes, and the last has the length FIELD_NULL instead if empty
 * fields are null.  Bytes after the last end are left for the next slab.
 */
INLINE void
index_slab(Matcher match, const Syntax syntax, Indexer *state, const char *data,
		   size_t slab, size_t end, ChunkIndex *index)
{
	/* Copies, which the compiler can keep in registers. */
	Lexer lexer = state->lexer;
	RowTally total = state->total;
	uint64_t *all_marks = index->marks.items;
	RowTally *tally = vector_reserve(&index->tallies, (SLAB_BYTES + 1));
	uint16_t field_ends[SLAB_BYTES + FIELDS_AT_ONCE + 1];
	uint16_t *next_end = field_ends;

	for (size_t offset = slab; offset < end; offset += STRIPE_BYTES)
	{
		Stripe stripe = stripe_at(data, offset, end);
		uint64_t marks;
		uint64_t bare =
			stripe.valid &
			~find_hidden(match, &syntax, &lexer, stripe, stripe.valid, &marks);
		uint64_t lines = match(stripe.bytes, syntax.line_char) & stripe.valid;
		uint64_t strays =
			match(stripe.bytes, '\n' + '\r' - syntax.line_char) & bare;
		uint64_t row_ends =
			(lines & bare) | (syntax.line_ends == ENDS_ANY ? strays : 0);
		uint64_t ends =
			row_ends | (match(stripe.bytes, syntax.delimiter) & bare);

		if (syntax.mark_backslashes)
			marks |= match(stripe.bytes, '\\') & bare;
		marks = (marks | strays) & ~ends;
		all_marks[offset / STRIPE_BYTES] = marks;

		if (ends != 0)
		{
			write_offsets(next_end, ends, (uint16_t) (offset - slab));

			/* One tally is written in any case, to spare a branch. */
			do
			{
				uint64_t through = through_lowest(row_ends);

				*tally = (RowTally){total.nfields + count_bits(ends & through),
									total.nmarks + count_bits(marks & through),
									total.nlines + count_bits(lines & through)};
				tally += row_ends != 0;
				row_ends &= row_ends - 1;
			} while (row_ends != 0);
		}
		next_end += count_bits(ends);
		total.nfields += count_bits(ends);
		total.nmarks += count_bits(marks);
		total.nlines += count_bits(lines);
	}
	memset(next_end, 0, (FIELDS_AT_ONCE + 1) * sizeof(uint16_t));
	close_fields(state, field_ends, (uint32_t) (next_end - field_ends),
				 (uint32_t) slab, &index->fields);
	index->tallies.count = (size_t) (tally - index->tallies.items);
	state->lexer = lexer;
	state->total = total;
}

/*
 * Fill the index with the fields, row tallies and marks of a chunk, which must
 * start at a row's start.  A last row without a line end is indexed too.
 */
INLINE void
lexer_index_chunk(Matcher match, const Syntax *syntax, const char *data,
				  size_t len, bool empty_is_null, ChunkIndex *index)
{
	Indexer state = {.null_len = empty_is_null};
	uint32_t nfields_in_rows = 0;

	vector_recycle(&index->fields);
	vector_recycle(&index->tallies);
	vector_recycle(&index->marks);
	(void) vector_reserve(&index->marks, len / STRIPE_BYTES + 1);

	for (size_t offset = 0; offset < len; offset += SLAB_BYTES)
		index_slab(match, *syntax, &state, data, offset,
				   len - offset < SLAB_BYTES ? len : offset + SLAB_BYTES,
				   index);

	if (index->tallies.count > 0)
		nfields_in_rows =
			index->tallies.items[index->tallies.count - 1].nfields;
	index->in_quotes = state.lexer.in_quotes;
	index->last_row_open =
		state.field_start < len || nfields_in_rows < state.total.nfields;
	if (index->last_row_open)
	{
		close_field(&state, (uint32_t) len, &index->fields);
		state.total.nfields++;
		vector_push(&index->tallies, state.total);
	}
}

/*
 * Are all the bytes ASCII, and none of them NUL?  Such bytes are the positive
 * ones when taken as signed, so it is enough to track the least in each column
 * of the stripes.  The compiler vectorises the inner loop, whose length it
 * knows.
 */
INLINE bool
lexer_is_ascii(const char *data, size_t len)
{
	int8_t least[STRIPE_BYTES];
	size_t done = 0;
	bool ascii = true;

	memset(least, 1, sizeof(least));
	for (; len - done >= STRIPE_BYTES; done += STRIPE_BYTES)
		for (int i = 0; i < STRIPE_BYTES; i++)
			least[i] = (int8_t) data[done + i] < least[i]
						   ? (int8_t) data[done + i]
						   : least[i];
	for (int i = 0; i < STRIPE_BYTES; i++)
		ascii &= least[i] > 0;
	for (; done < len; done++)
		ascii &= (int8_t) data[done] > 0;
	return ascii;
}

#endif
