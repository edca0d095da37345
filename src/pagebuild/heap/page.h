/*
 * page.h
 *	  Pack finished tuples into heap pages.
 *
 * The caller owns the page, which must be aligned.  Unused bytes of a sealed
 * page are zero, so equal input gives equal pages.
 */
#ifndef BULKFILL_PAGE_H
#define BULKFILL_PAGE_H

#include "pagebuild/heap/tuple.h"

/*
 * The longest tuple that fits a page, and the longest left untoasted: the
 * server's MaxHeapTupleSize and TOAST_TUPLE_THRESHOLD.
 */
#define PAGE_MAX_TUPLE_BYTES 8160
#define TOAST_THRESHOLD_BYTES 2032

/* The server's PageHeaderData.  It sets the fields before lower itself. */
typedef struct HeapPageHeader
{
	uint32_t lsn[2];
	uint16_t checksum;
	uint16_t flags;
	uint16_t lower; /* the free space lies between lower and upper */
	uint16_t upper;
	uint16_t special;
	uint16_t size_and_version;
	uint32_t prune_xid;
} HeapPageHeader;

/*
 * The server's ItemIdData, which locates a tuple in its page.  It is made of
 * bit fields so that the compiler lays it out as it does the server's.
 */
typedef struct LinePointer
{
	unsigned offset : 15, state : 2, len : 15;
} LinePointer;

#define LINE_POINTER_NORMAL 1

/* The server's MaxHeapTuplesPerPage. */
#define PAGE_MAX_TUPLES 291

/*
 * A page with this much free space takes a tuple whatever the fillfactor, as
 * in the server's RelationGetBufferForTuple().
 */
#define PAGE_NEARLY_EMPTY_BYTES \
	(PAGE_MAX_TUPLE_BYTES - PAGE_MAX_TUPLES / 8 * sizeof(LinePointer))

/*
 * Start an empty page, as the server's PageInit() does, but leave the free
 * space for page_seal to zero.  A page's state is all in its header, so it may
 * be moved.
 */
extern void page_init(char *page);

/*
 * Copy a tuple into a page, in pieces of which the last may overlap the one
 * before.  For a plain memcpy, compilers choose an instruction that is slow to
 * start.
 */
static inline void
page_copy_tuple(char *to, const char *from, size_t len)
{
	const size_t piece = 16; /* less than any tuple */

	for (size_t done = 0; done + piece < len; done += piece)
		memcpy(to + done, from + done, piece);
	memcpy(to + len - piece, from + len - piece, piece);
}

/*
 * Add a tuple if it fits where COPY would put it, leaving reserve bytes free
 * for the table's fillfactor; otherwise return false.  An empty page takes any
 * tuple of up to PAGE_MAX_TUPLE_BYTES.  The result must agree with the
 * server's PageAddItemExtended().
 */
static inline bool
page_add(char *page, Tuple tuple, size_t reserve)
{
	HeapPageHeader *header = (HeapPageHeader *) page;
	size_t lower = header->lower;
	size_t upper = header->upper;
	size_t len = ALIGN_UP(tuple.len, MAX_ALIGN);
	size_t room = upper - lower;
	LinePointer pointer;

	if (room < sizeof(pointer) + len + reserve &&
		(room < sizeof(pointer) + len ||
		 room < sizeof(pointer) + PAGE_NEARLY_EMPTY_BYTES))
		return false;

	upper -= len;
	pointer = (LinePointer){.offset = (unsigned) upper,
							.state = LINE_POINTER_NORMAL,
							.len = (unsigned) tuple.len};
	header->lower = (uint16_t) (lower + sizeof(pointer));
	header->upper = (uint16_t) upper;
	memcpy(page + lower, &pointer, sizeof(pointer));
	page_copy_tuple(page + upper, tuple.data, len);
	return true;
}

/* Zero the free space, before the page is sent. */
extern void page_seal(char *page);

/* Return how many tuples have been added to the page. */
extern int page_count_tuples(const char *page);

/* Return the page's tuple number index, from 0.  It points into the page. */
extern Tuple page_get_tuple(const char *page, int index);

#endif
