/*
 * checksum.c
 *	  The server's page checksum, compiled for the CPU at hand.
 *
 * Servers are built for any x86-64, which cannot multiply vectors of 32-bit
 * words.  The code is the server's own, from the header that it provides for
 * other programs.
 */
#include "postgres.h"

#include "walgen/checksum.h"

#include "access/xlog.h"
#include "storage/bufpage.h"

#include "base/cpu.h"

#if defined(__x86_64__)

#define pg_checksum_page checksum_compute
static inline uint16 checksum_compute(char *page, BlockNumber blkno);
#include "storage/checksum_impl.h"

/*
 * Set a page's checksum with the server's pg_checksum_page(), inlined here so
 * that the compiler may use AVX2 for it.
 */
AVX2 __attribute__((flatten)) static void
set_with_avx2(char *page, BlockNumber blkno)
{
	((PageHeader) page)->pd_checksum = checksum_compute(page, blkno);
}

#endif

void
checksum_set(char *page, BlockNumber blkno)
{
#if defined(__x86_64__)
	if (DataChecksumsEnabled() && cpu_has_avx2())
	{
		set_with_avx2(page, blkno);
		return;
	}
#endif
	PageSetChecksumInplace(page, blkno);
}
