/*
 * page.h
 *	  Pack finished tuples into heap pages.
 *
 * The caller owns the page, which must be aligned.  Unused bytes of a sealed
 * page are zero, so equal input gives equal pages.
 */
#ifndef BULKFILL_PAGE_H
#define BULKFILL_PAGE_H

#include "pagebuild/tuple.h"

/* The longest tuple that fits a page, and the longest left untoasted. */
#define PAGE_MAX_TUPLE_BYTES 8160
#define TOAST_THRESHOLD_BYTES 2032

/* Start an empty page.  Its state is all in its header, so it may be moved. */
extern void page_init(char *page);

/*
 * Add a tuple if it fits where COPY would put it, leaving reserve bytes free
 * for the table's fillfactor.  An empty page takes any tuple.
 */
extern bool page_add(char *page, Tuple tuple, size_t reserve);

/* Zero the free space, before the page is sent. */
extern void page_seal(char *page);

extern int page_count_tuples(const char *page);

/* The page's tuple number index, from 0. */
extern Tuple page_get_tuple(const char *page, int index);

#endif
