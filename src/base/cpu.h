/*
 * cpu.h
 *	  Code for a later x86-64 than the build assumes, chosen at run time.
 */
#ifndef BULKFILL_CPU_H
#define BULKFILL_CPU_H

#include <stdbool.h>

/*
 * Force inlining, so that a function is compiled for the instruction set of
 * each function that calls it.
 */
#define INLINE static inline __attribute__((always_inline))

#if defined(__x86_64__)

#define AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))

/* May functions marked AVX2 be called? */
static inline bool
cpu_has_avx2(void)
{
	return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
		   __builtin_cpu_supports("bmi2");
}

#endif

#endif
