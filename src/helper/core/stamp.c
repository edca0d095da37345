/*
 * stamp.c
 *	  Check the structure of a client's page, and make it the server's.
 *
 * The checks keep the server's page and tuple-header code inside the page.
 * They do not look into the values, which only their types could judge.
 */
#include "postgres.h"

#include "helper/core/stamp.h"

#define CLIENT_INFOMASK (HEAP_HASNULL | HEAP_HASVARWIDTH | HEAP_HASEXTERNAL)

/* Count a page's line pointers, as PageGetMaxOffsetNumber() does. */
static inline int
count_tuples(const PageHeaderData *header)
{
	return (int) ((header->pd_lower - SizeOfPageHeaderData) /
				  sizeof(ItemIdData));
}

const char *
stamp_check_tuple(const HeapTupleHeaderData *tuple, size_t len, int natts)
{
	size_t hoff = SizeofHeapTupleHeader;

	if (len < MAXALIGN(SizeofHeapTupleHeader))
		return "A tuple is shorter than its header.";
	if (tuple->t_infomask2 != natts)
		return "A tuple has the wrong number of attributes.";
	if (tuple->t_infomask & HEAP_HASNULL)
		hoff += BITMAPLEN(natts);
	if (tuple->t_hoff != MAXALIGN(hoff) || tuple->t_hoff > len)
		return "A tuple's header has the wrong length.";
	return NULL;
}

/* Is this the well-formed header of a heap page with at least one tuple? */
static bool
header_is_valid(const PageHeaderData *header)
{
	return header->pd_pagesize_version == (BLCKSZ | PG_PAGE_LAYOUT_VERSION) &&
		   header->pd_special == BLCKSZ && header->pd_upper <= BLCKSZ &&
		   header->pd_lower <= header->pd_upper &&
		   header->pd_lower > SizeOfPageHeaderData &&
		   header->pd_lower % sizeof(ItemIdData) == 0 &&
		   (size_t) count_tuples(header) <= MaxHeapTuplesPerPage;
}

const char *
stamp_check_page(const char *page, int natts)
{
	const PageHeaderData *header = (const PageHeaderData *) page;
	size_t end = BLCKSZ;

	if (!header_is_valid(header))
		return "The page header is invalid.";

	/* Each tuple must lie just below the one before, so none overlap. */
	for (int i = 0; i < count_tuples(header); i++)
	{
		ItemIdData item = header->pd_linp[i];
		const char *problem;

		if (item.lp_flags != LP_NORMAL || item.lp_off < header->pd_upper ||
			item.lp_off + MAXALIGN(item.lp_len) != end)
			return "A line pointer is invalid.";
		end = item.lp_off;
		problem = stamp_check_tuple((const HeapTupleHeaderData *) (page + end),
									item.lp_len, natts);
		if (problem != NULL)
			return problem;
	}
	return end == header->pd_upper ? NULL : "The page has unaccounted space.";
}

int
stamp_page(char *page, BlockNumber blkno, const Stamp *stamp)
{
	PageHeader header = (PageHeader) page;
	int ntuples = count_tuples(header);
	uint16 visibility =
		HEAP_XMAX_INVALID | (stamp->frozen ? HEAP_XMIN_FROZEN : 0);

	memset(&header->pd_lsn, 0, sizeof(header->pd_lsn));
	header->pd_checksum = 0;
	header->pd_flags = stamp->frozen ? PD_ALL_VISIBLE : 0;
	header->pd_prune_xid = InvalidTransactionId;

	for (int i = 0; i < ntuples; i++)
	{
		HeapTupleHeader tuple =
			(HeapTupleHeader) (page + header->pd_linp[i].lp_off);

		tuple->t_choice.t_heap.t_xmin = stamp->xid;
		tuple->t_choice.t_heap.t_xmax = InvalidTransactionId;
		tuple->t_choice.t_heap.t_field3.t_cid = stamp->cid;
		ItemPointerSet(&tuple->t_ctid, blkno, i + FirstOffsetNumber);
		tuple->t_infomask = (tuple->t_infomask & CLIENT_INFOMASK) | visibility;
	}
	return ntuples;
}
