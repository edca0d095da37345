/*
 * similar.h
 *	  Suggest the name that was probably meant.
 */
#ifndef BULKFILL_SIMILAR_H
#define BULKFILL_SIMILAR_H

/*
 * The candidate nearest to name, or NULL if none is near.  ASCII case is
 * ignored, NULL candidates are skipped, and the first of equals wins.
 */
extern const char *similar_name(const char *name, const char *const *candidates,
								int ncandidates);

#endif
