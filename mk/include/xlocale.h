/*
 * xlocale.h
 *	  A stand-in, searched last, for a header that glibc 2.26 dropped.
 *
 * Servers built against an older C library, as conda-forge's are, include it
 * from their own headers.
 */
#include <locale.h>
