/*
 * attempt.h
 *	  Run something that may fail, without failing the transaction.
 */
#ifndef BULKFILL_ATTEMPT_H
#define BULKFILL_ATTEMPT_H

typedef void (*Attempt)(void *arg);

/*
 * Call the function in a subtransaction.  Returns NULL, or the error that it
 * raised, with all that it did rolled back.  The caller must raise an error
 * again if it is not the kind that was expected.
 */
extern ErrorData *attempt_run(Attempt attempt, void *arg);

/*
 * Did the error come from outside the thing attempted, such as from a cancel,
 * a lock conflict or a failure of the machine?
 */
extern bool attempt_was_interrupted(const ErrorData *error);

#endif
