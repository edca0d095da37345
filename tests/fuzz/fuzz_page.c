/*
 * fuzz_page.c
 *	  The extension's check of a page.  The input lists changes to a good one.
 */
#include "postgres.h"

#include "helper/core/stamp.h"
#include "pagebuild/heap/page.h"

#define NATTS 9

extern int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void
fill_page(char *page, size_t tuple_len)
{
	static uint64_t bytes[64];
	TupleHeader *header = (TupleHeader *) bytes;

	header->natts = NATTS;
	header->hoff = (uint8_t) tuple_header_size(NATTS, false);
	page_init(page);
	while (page_add(page,
					(Tuple){(const char *) bytes, header->hoff + tuple_len}, 0))
		continue;
	page_seal(page);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *page = memory_alloc(BLCKSZ, 1);

	fill_page(page, size > 0 ? data[0] : 0);
	if (stamp_check_page(page, NATTS) != NULL)
		abort();
	for (size_t i = 1; i + 3 <= size; i += 3)
		page[(data[i] << 8 | data[i + 1]) % BLCKSZ] = (char) data[i + 2];

	/* Stamping must stay within the page, and leave it as valid as it was. */
	if (stamp_check_page(page, NATTS) == NULL &&
		(stamp_page(page, 7, &(Stamp){100, 0, true}) < 1 ||
		 stamp_check_page(page, NATTS) != NULL))
		abort();
	free(page);
	return 0;
}
