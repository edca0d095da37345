/*
 * fault.h
 *	  Named points at which a test build misbehaves on request.
 *
 * The setting bulkfill.fault is a comma-separated list of point:action.
 * Without BULKFILL_FAULTS, none of this is compiled.
 */
#ifndef BULKFILL_FAULT_H
#define BULKFILL_FAULT_H

#ifdef BULKFILL_FAULTS

/* Actions: error, terminate, kill (SIGKILL) and stop (SIGSTOP). */
extern void fault_point(const char *point);

/* Action omit: leave out a step, to show that the tests notice. */
extern bool fault_omits(const char *point);

/* Actions enospc and eio: the errno to pretend, or 0. */
extern int fault_errno(const char *point);

#else

#define fault_point(point) ((void) 0)
#define fault_omits(point) false
#define fault_errno(point) 0

#endif

#endif
