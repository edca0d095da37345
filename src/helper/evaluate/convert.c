/*
 * convert.c
 *	  bulkfill.convert: fields to datums, by the very calls that COPY makes.
 */
#include "postgres.h"

#include "helper/evaluate/evaluate.h"

#include "catalog/pg_type.h"
#include "fmgr.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "helper/core/message.h"

/* How to turn a field into a datum of one type. */
typedef struct Conversion
{
	Oid function;
	Oid ioparam;
	int32 typmod;
	bool binary;
	int16 typlen;
	bool byval;
} Conversion;

/*
 * Convert a text field, after checking its encoding.  As in NextCopyFrom(),
 * the input function is called for a null too, since a domain may refuse it.
 */
static Datum
call_input(const Conversion *conversion, FmgrInfo *function, const char *field,
		   int32 len)
{
	char *string = NULL;

	if (field != NULL)
	{
		pg_verifymbstr(field, len, false);
		string = pnstrdup(field, len);
	}
	return InputFunctionCall(function, string, conversion->ioparam,
							 conversion->typmod);
}

/*
 * Convert a binary field, which the receive function must consume whole.  This
 * must agree with CopyReadBinaryAttribute().
 */
static Datum
call_receive(const Conversion *conversion, FmgrInfo *function,
			 const char *field, int32 len)
{
	StringInfoData buffer;
	Datum datum;

	initStringInfo(&buffer);
	if (field != NULL)
		appendBinaryStringInfo(&buffer, field, len);
	datum = ReceiveFunctionCall(function, field != NULL ? &buffer : NULL,
								conversion->ioparam, conversion->typmod);
	if (buffer.cursor != buffer.len)
		ereport(ERROR, errcode(ERRCODE_INVALID_BINARY_REPRESENTATION),
				errmsg("incorrect binary data format"));
	return datum;
}

/* Answer each field with its datum; this is an Answerer for a Conversion. */
static void
convert_fields(StringInfo in, StringInfo out, void *arg)
{
	const Conversion *conversion = arg;
	MemoryContext per_field = AllocSetContextCreate(
		CurrentMemoryContext, "pg_bulkfill field", ALLOCSET_DEFAULT_SIZES);
	FmgrInfo function;

	fmgr_info(conversion->function, &function);
	MemoryContextSwitchTo(per_field);
	while (in->cursor < in->len)
	{
		int32 len;
		const char *field = message_get_string(in, &len);
		Datum datum = conversion->binary
						  ? call_receive(conversion, &function, field, len)
						  : call_input(conversion, &function, field, len);

		message_put_datum(out, datum, field == NULL, conversion->typlen,
						  conversion->byval);
		MemoryContextReset(per_field);
		CHECK_FOR_INTERRUPTS();
	}
}

bytea *
convert_values(Oid type, int32 typmod, bool binary, const bytea *fields,
			   bool keep_going)
{
	Conversion conversion = {.typmod = typmod, .binary = binary};
	char kind = get_typtype(type);

	if (kind == '\0' || kind == TYPTYPE_PSEUDO)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("%u is not a type that a column can have", type));
	if (conversion.binary)
		getTypeBinaryInputInfo(type, &conversion.function, &conversion.ioparam);
	else
		getTypeInputInfo(type, &conversion.function, &conversion.ioparam);
	get_typlenbyval(type, &conversion.typlen, &conversion.byval);

	return message_answer(fields, keep_going, convert_fields, &conversion);
}
