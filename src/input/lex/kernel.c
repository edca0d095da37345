/*
 * kernel.c
 *	  The lexer, compiled for each kind of CPU, and the choice among them.
 *
 * Each kernel supplies only a Matcher, which compares 64 bytes with one
 * character.  DEFINE_KERNEL compiles lexer.h around it.
 */
#include "input/lex/kernel.h"

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__) && defined(__AARCH64EL__)
#define HAVE_NEON
#include <arm_neon.h>
#endif

#include "input/lex/lexer.h"

/*
 * Define NAME_kernel, whose functions are the lexer's with match_NAME inlined.
 */
/* NOLINTBEGIN(bugprone-macro-parentheses): attributes take none */
#define DEFINE_KERNEL(name, attributes) \
	attributes static RowEnds name##_find_row_ends( \
		const Syntax *syntax, Lexer *lexer, const char *data, size_t len, \
		bool first_only) \
	{ \
		return lexer_find_row_ends(match_##name, syntax, lexer, data, len, \
								   first_only); \
	} \
	attributes static Census name##_take_census(const Syntax *syntax, \
												const char *data, size_t len) \
	{ \
		return lexer_take_census(match_##name, *syntax, data, len); \
	} \
	attributes static void name##_index_chunk( \
		const Syntax *syntax, const char *data, size_t len, \
		bool empty_is_null, ChunkIndex *index) \
	{ \
		lexer_index_chunk(match_##name, syntax, data, len, empty_is_null, \
						  index); \
	} \
	attributes static bool name##_is_ascii(const char *data, size_t len) \
	{ \
		return lexer_is_ascii(data, len); \
	} \
	static const Kernel name##_kernel = {#name, name##_find_row_ends, \
										 name##_take_census, \
										 name##_index_chunk, name##_is_ascii}
/* NOLINTEND(bugprone-macro-parentheses) */

/* Match a stripe one byte at a time, which any CPU can do. */
static inline uint64_t
match_scalar(const char *stripe, char c)
{
	uint64_t bits = 0;

	for (int i = 0; i < STRIPE_BYTES; i++)
		bits |= (uint64_t) (stripe[i] == c) << i;
	return bits;
}

DEFINE_KERNEL(scalar, );

#if defined(__x86_64__)

/* Match a stripe 16 bytes at a time.  Every x86-64 has SSE2. */
static inline uint64_t
match_sse2(const char *stripe, char c)
{
	uint64_t bits = 0;

#pragma GCC unroll 4
	for (int i = 0; i < STRIPE_BYTES; i += 16)
		bits |= (uint64_t) _mm_movemask_epi8(_mm_cmpeq_epi8(
					_mm_loadu_si128((const __m128i *) (stripe + i)),
					_mm_set1_epi8(c)))
				<< i;
	return bits;
}

DEFINE_KERNEL(sse2, );

/* Match a stripe in two halves of 32 bytes. */
AVX2 static inline uint64_t
match_avx2(const char *stripe, char c)
{
	const __m256i *halves = (const __m256i *) stripe;
	__m256i wanted = _mm256_set1_epi8(c);
	uint32_t low = (uint32_t) _mm256_movemask_epi8(
		_mm256_cmpeq_epi8(_mm256_loadu_si256(halves), wanted));
	uint32_t high = (uint32_t) _mm256_movemask_epi8(
		_mm256_cmpeq_epi8(_mm256_loadu_si256(halves + 1), wanted));

	return (uint64_t) high << 32 | low;
}

DEFINE_KERNEL(avx2, AVX2);

const Kernel *const *
kernel_list(void)
{
	static const Kernel *const kernels[] = {&avx2_kernel, &sse2_kernel,
											&scalar_kernel, NULL};
	return cpu_has_avx2() ? kernels : kernels + 1;
}

#elif defined(HAVE_NEON)

/*
 * Match a stripe 16 bytes at a time on ARM.  NEON has no movemask, so each
 * matching lane is given its own bit, and neighbours are added up.
 */
static inline uint64_t
match_neon(const char *stripe, char c)
{
	const uint8x16_t weights = {1, 2, 4, 8, 16, 32, 64, 128,
								1, 2, 4, 8, 16, 32, 64, 128};
	uint8x16_t parts[4];
	uint8x16_t sum;

#pragma GCC unroll 4
	for (int i = 0; i < 4; i++)
		parts[i] =
			vandq_u8(vceqq_u8(vld1q_u8((const uint8_t *) stripe + 16 * i),
							  vdupq_n_u8((uint8_t) c)),
					 weights);
	sum =
		vpaddq_u8(vpaddq_u8(parts[0], parts[1]), vpaddq_u8(parts[2], parts[3]));
	return vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(sum, sum)), 0);
}

DEFINE_KERNEL(neon, );

const Kernel *const *
kernel_list(void)
{
	static const Kernel *const kernels[] = {&neon_kernel, &scalar_kernel, NULL};

	return kernels;
}

#else

const Kernel *const *
kernel_list(void)
{
	static const Kernel *const kernels[] = {&scalar_kernel, NULL};

	return kernels;
}

#endif

static const Kernel *chosen_kernel = NULL;

const Kernel *
kernel_get(void)
{
	return chosen_kernel != NULL ? chosen_kernel : kernel_list()[0];
}

void
kernel_choose(const Kernel *kernel)
{
	chosen_kernel = kernel;
}
