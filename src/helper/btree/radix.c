/*
 * radix.c
 *	  Sort a B-tree's entries in memory.
 *
 * Each pass deals entries out by the first bits in which their prefixes differ.
 * It keeps the order of those that go together, so equal keys need no sorting.
 */
#include "postgres.h"

#include "helper/btree/radix.h"

#include "port/pg_bitutils.h"

#define MAX_DIGIT_BITS 10

/* So few are sorted by insertion. */
#define FEW_ENTRIES 24

/* The bits of a prefix by which one pass deals. */
typedef struct Digit
{
	bool in_high;
	int shift;
	uint64 mask;
} Digit;

static inline size_t
get_digit(const Entry *entry, Digit digit)
{
	return (digit.in_high ? entry->high : entry->low) >> digit.shift &
		   digit.mask;
}

/* Compare two Entries in an Order; for qsort_arg. */
static int
compare_entries(const void *a, const void *b, void *order)
{
	CHECK_FOR_INTERRUPTS();
	return order_precedes(order, a, b) ? -1 : a != b;
}

static void
sort_by_insertion(Order *order, Entry *entries, size_t count)
{
	for (size_t i = 1; i < count; i++)
	{
		Entry entry = entries[i];
		size_t place = i;

		for (; place > 0 &&
			   order_compare_keys(order, &entry, &entries[place - 1]) < 0;
			 place--)
			entries[place] = entries[place - 1];
		entries[place] = entry;
	}
}

/*
 * Choose the next digit, of a size that leaves a few entries for each value.
 * Returns false if all the prefixes are equal.
 */
static bool
choose_digit(const Entry *entries, size_t count, Digit *digit)
{
	int nbits = Min(pg_leftmost_one_pos64(count) - 1, MAX_DIGIT_BITS);
	uint64 high = 0;
	uint64 low = 0;

	for (size_t i = 1; i < count; i++)
	{
		high |= entries[i].high ^ entries[0].high;
		low |= entries[i].low ^ entries[0].low;
	}
	if (high == 0 && low == 0)
		return false;
	digit->in_high = high != 0;
	digit->shift =
		Max(pg_leftmost_one_pos64(high != 0 ? high : low) + 1 - nbits, 0);
	digit->mask = (UINT64CONST(1) << nbits) - 1;
	return true;
}

/* Put the entries in the order of a digit, and sort each value's further. */
static void
deal(Order *order, Entry *entries, Entry *spare, size_t count, Digit digit)
{
	uint32 places[1 << MAX_DIGIT_BITS];
	uint32 start = 0;

	memset(places, 0, (digit.mask + 1) * sizeof(uint32));
	for (size_t i = 0; i < count; i++)
		places[get_digit(&entries[i], digit)]++;
	for (size_t value = 0; value <= digit.mask; value++)
	{
		uint32 size = places[value];

		places[value] = start;
		start += size;
	}
	for (size_t i = 0; i < count; i++)
		spare[places[get_digit(&entries[i], digit)]++] = entries[i];
	memcpy(entries, spare, count * sizeof(Entry));

	/* Each place is now where its value's entries end. */
	start = 0;
	for (size_t value = 0; value <= digit.mask; start = places[value++])
		if (places[value] - start > 1)
			radix_sort(order, entries + start, spare, places[value] - start);
}

void
radix_sort(Order *order, Entry *entries, Entry *spare, size_t count)
{
	Digit digit;

	CHECK_FOR_INTERRUPTS();
	if (count <= FEW_ENTRIES)
		sort_by_insertion(order, entries, count);
	else if (choose_digit(entries, count, &digit))
		deal(order, entries, spare, count, digit);
	else if (entries[0].low & PREFIX_IS_PARTIAL)
		qsort_arg(entries, count, sizeof(Entry), compare_entries, order);
}
