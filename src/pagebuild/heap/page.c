/*
 * page.c
 *	  Pack finished tuples into heap pages.
 *
 * Pure: no I/O, locks or globals, so any thread may call it.
 */
#include "pagebuild/heap/page.h"

#include <assert.h>

#define PAGE_LAYOUT_VERSION 4

static_assert(sizeof(HeapPageHeader) == 24 && sizeof(LinePointer) == 4,
			  "the page's structures must be as wide as the server's");

/*
 * A page runs out of space before it runs out of line pointers, which is why
 * page_add need not count them.
 */
static_assert((PAGE_BYTES - sizeof(HeapPageHeader)) /
					  (ALIGN_UP(TUPLE_HEADER_BYTES, MAX_ALIGN) +
					   sizeof(LinePointer)) ==
				  PAGE_MAX_TUPLES,
			  "the shortest tuples must fill a page at the server's limit");

void
page_init(char *page)
{
	*(HeapPageHeader *) page = (HeapPageHeader){
		.lower = sizeof(HeapPageHeader),
		.upper = PAGE_BYTES,
		.special = PAGE_BYTES,
		.size_and_version = PAGE_BYTES | PAGE_LAYOUT_VERSION,
	};
}

void
page_seal(char *page)
{
	const HeapPageHeader *header = (const HeapPageHeader *) page;

	memset(page + header->lower, 0, (size_t) (header->upper - header->lower));
}

int
page_count_tuples(const char *page)
{
	const HeapPageHeader *header = (const HeapPageHeader *) page;

	return (int) ((header->lower - sizeof(HeapPageHeader)) /
				  sizeof(LinePointer));
}

Tuple
page_get_tuple(const char *page, int index)
{
	LinePointer pointer;

	memcpy(&pointer,
		   page + sizeof(HeapPageHeader) + (size_t) index * sizeof(pointer),
		   sizeof(pointer));
	return (Tuple){page + pointer.offset, pointer.len};
}
