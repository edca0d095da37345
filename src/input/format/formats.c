/*
 * formats.c
 *	  All the formats that can be read.
 */
#include "input/format/formats.h"

#include "input/format/binary.h"
#include "input/format/delimited/delimited.h"
#include "input/format/jsonl/jsonl.h"
#include "input/format/parquet/parquet.h"

/* The switch has no default, so that the compiler notices a missing format. */
const Format *
formats_get(FormatId id)
{
	switch (id)
	{
		case FORMAT_CSV:
			return &csv_format;
		case FORMAT_TEXT:
			return &text_format;
		case FORMAT_BINARY:
			return &binary_format;
		case FORMAT_JSONL:
			return &jsonl_format;
		case FORMAT_PARQUET:
			return &parquet_format;
		case FORMAT_DETECT:
		case NUM_FORMATS:
			break;
	}
	return NULL;
}
