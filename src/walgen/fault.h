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

/*
 * Fail here if the setting asks for it.  The actions are error, terminate,
 * kill (SIGKILL), stop (SIGSTOP), and dawdle, which only widens a race.
 */
extern void fault_point(const char *point);

/* Should this step be left out (action omit), to show that tests notice? */
extern bool fault_omits(const char *point);

/* Return the errno to pretend (actions enospc and eio), or 0. */
extern int fault_errno(const char *point);

#else

#define fault_point(point) ((void) 0)
#define fault_omits(point) false
#define fault_errno(point) 0

#endif

#endif
