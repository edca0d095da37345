/*
 * outputs.h
 *	  Return the OUT parameters of an SQL function.
 */
#ifndef BULKFILL_OUTPUTS_H
#define BULKFILL_OUTPUTS_H

#include "funcapi.h"
#include "utils/builtins.h"

#include "helper/rules/eligible.h"

#define MAX_OUTPUTS 8

/* A function's OUT parameters, by position.  Those not set are null. */
typedef struct Outputs
{
	Datum values[MAX_OUTPUTS];
	bool is_set[MAX_OUTPUTS];
} Outputs;

/* Give an output a value; outputs are numbered from zero. */
static inline void
outputs_set(Outputs *outputs, int number, Datum value)
{
	outputs->values[number] = value;
	outputs->is_set[number] = true;
}

/* Set an obstacle's reason, and as the next output its hint. */
static inline void
outputs_set_obstacle(Outputs *outputs, int number, const Obstacle *obstacle)
{
	outputs_set(outputs, number, CStringGetTextDatum(obstacle->reason));
	if (obstacle->hint != NULL)
		outputs_set(outputs, number + 1, CStringGetTextDatum(obstacle->hint));
}

/* Form the row that the function returns. */
static inline Datum
outputs_to_row(Outputs *outputs, FunctionCallInfo fcinfo)
{
	bool nulls[MAX_OUTPUTS];
	TupleDesc desc;

	if (get_call_result_type(fcinfo, NULL, &desc) != TYPEFUNC_COMPOSITE ||
		desc->natts > MAX_OUTPUTS)
		elog(ERROR, "return type must be a row type");
	for (int i = 0; i < MAX_OUTPUTS; i++)
		nulls[i] = !outputs->is_set[i];
	return HeapTupleGetDatum(
		heap_form_tuple(BlessTupleDesc(desc), outputs->values, nulls));
}

#endif
