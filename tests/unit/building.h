/*
 * building.h
 *	  Encode one field, with an encoder and with the row builder.
 */
#ifndef BULKFILL_BUILDING_H
#define BULKFILL_BUILDING_H

#include "pagebuild/row.h"

typedef struct TestType
{
	ColumnType type;
	Attribute storage;
} TestType;

/* Each native type, with several modifiers. */
extern const TestType test_types[];
extern const int ntest_types;

/*
 * The field has only FIELD_SLACK around it, so that ASan sees a longer reach.
 */
extern bool building_encode(const ColumnType *type, bool binary,
							const char *bytes, size_t len, Buffer *datum);

/*
 * Does the row builder store just what the encoder gives, or else ask the
 * server?
 */
extern bool building_agrees(const TestType *type, bool binary,
							const char *bytes, size_t len);

#endif
