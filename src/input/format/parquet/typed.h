/*
 * typed.h
 *	  Write Parquet's values in the binary form of their columns' types.
 */
#ifndef BULKFILL_TYPED_H
#define BULKFILL_TYPED_H

#include "input/format/parquet/spell.h"

/*
 * Append one value, which is not null, as the type's receive function takes it.
 */
typedef Loss (*TypedWriter)(const Values *values, uint64_t row, Purpose purpose,
							Buffer *out);

/*
 * Return the writer for a shape's values in a column of this type; or NULL if
 * only the type's input function can say what they become.
 */
extern TypedWriter typed_find_writer(const Shape *shape, ValueType type);

#endif
