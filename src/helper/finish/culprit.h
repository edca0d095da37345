/*
 * culprit.h
 *	  Tell the client which row has failed a load that was being finished.
 *
 * Rows do not bear their lines.  The client gets enough of the row to look for
 * it in the input.
 */
#ifndef BULKFILL_CULPRIT_H
#define BULKFILL_CULPRIT_H

#include "helper/core/load.h"

/* The row that is being worked on, and so is to blame for an error. */
typedef struct Suspect
{
	Oid relid; /* InvalidOid if there is none */
	ItemPointerData tid;
	Oid rebuilt_index; /* in place of a row, while the server builds that */
} Suspect;

extern Suspect culprit_suspect;

/* Suspect a row, until culprit_acquit. */
static inline void
culprit_watch(Oid relid, const ItemPointerData *tid)
{
	culprit_suspect = (Suspect){relid, *tid, InvalidOid};
}

static inline void
culprit_acquit(void)
{
	culprit_suspect = (Suspect){.relid = InvalidOid};
}

/* Is this an error that a row's values can cause? */
extern bool culprit_may_explain(const ErrorData *error);

/*
 * Describe the suspect, if it is a row of a leaf, as CULPRIT_SQLSTATE in
 * protocol.h says.  The error's subtransaction must have been rolled back.
 */
extern void culprit_report(const Load *load, const ErrorData *error);

#endif
