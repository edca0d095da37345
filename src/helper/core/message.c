/*
 * message.c
 *	  Read and write the words, strings and values that protocol.h describes.
 */
#include "postgres.h"

#include "helper/core/message.h"

#include <zstd.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "access/tupmacs.h"
#include "mb/pg_wchar.h"
#include "utils/memutils.h"

#include "helper/core/attempt.h"
#include "helper/core/stamp.h"
#include "walgen/compat.h"

/*
 * Make room for len more bytes.  For a few, the server's call costs too much.
 */
static inline char *
extend(StringInfo out, size_t len)
{
	if (len >= (size_t) (out->maxlen - out->len))
		enlargeStringInfo(out, (int) Min(len, MaxAllocSize));
	out->len += (int) len;
	return out->data + out->len - len;
}

void
message_put_word(StringInfo out, int32 word)
{
	memcpy(extend(out, sizeof(word)), &word, sizeof(word));
}

void
message_put_string(StringInfo out, const char *bytes, size_t len)
{
	char *place = extend(out, sizeof(int32) + len);

	memcpy(place, &(int32){(int32) len}, sizeof(int32));
	memcpy(place + sizeof(int32), bytes, len);
}

void
message_put_name(StringInfo out, const char *name)
{
	message_put_string(out, name, strlen(name) + 1);
}

void
message_put_datum(StringInfo out, Datum datum, bool isnull, int typlen,
				  bool byval)
{
	if (isnull)
		message_put_word(out, WIRE_NULL);
	else if (byval)
	{
		Datum stored;

		store_att_byval(&stored, datum, typlen);
		message_put_string(out, (const char *) &stored, typlen);
	}
	else if (typlen > 0)
		message_put_string(out, DatumGetPointer(datum), typlen);
	else if (typlen == -1)
	{
		struct varlena *plain = PG_DETOAST_DATUM(datum);

		message_put_string(out, (const char *) plain, VARSIZE(plain));
	}
	else
		elog(ERROR, "cannot store a value of length %d", typlen);
}

StringInfoData
message_open(const bytea *bytes)
{
	return (StringInfoData){.data = (char *) VARDATA_ANY(bytes),
							.len = (int) VARSIZE_ANY_EXHDR(bytes)};
}

StringInfoData
message_decompress(const bytea *frame, const char *what)
{
	char *data = palloc(RANGE_MAX_BYTES);
	size_t len = ZSTD_decompress(data, RANGE_MAX_BYTES, VARDATA_ANY(frame),
								 VARSIZE_ANY_EXHDR(frame));

	if (ZSTD_isError(len))
		ereport(ERROR, errcode(ERRCODE_INVALID_BINARY_REPRESENTATION),
				errmsg("malformed %s", what),
				errdetail("Decompression failed: %s.", ZSTD_getErrorName(len)));
	return (StringInfoData){.data = data, .len = (int) len};
}

/*
 * Each call's message and argument are allocated anew.  glibc would return
 * them to the kernel every time, and faulting them back in costs more than all
 * our other work.
 */
void
message_keep_freed_memory(void)
{
#ifdef __GLIBC__
	static bool done = false;

	if (!done)
	{
		mallopt(M_MMAP_THRESHOLD, 4 * RANGE_MAX_BYTES);
		mallopt(M_TRIM_THRESHOLD, 16 * RANGE_MAX_BYTES);
	}
	done = true;
#endif
}

int32
message_get_word(StringInfo in)
{
	int32 word;

	memcpy(&word, pq_getmsgbytes(in, sizeof(word)), sizeof(word));
	return word;
}

const char *
message_get_string(StringInfo in, int32 *len)
{
	*len = message_get_word(in);
	return *len == WIRE_NULL ? NULL : pq_getmsgbytes(in, *len);
}

const char *
message_get_name(StringInfo in)
{
	int32 len;
	const char *name = message_get_string(in, &len);

	if (len <= 0 || name[len - 1] != '\0')
		ereport(ERROR, errcode(ERRCODE_PROTOCOL_VIOLATION),
				errmsg("invalid string in message"));
	return name;
}

HeapTuple
message_get_tuple(StringInfo in, int natts)
{
	int32 len;
	const char *bytes = message_get_string(in, &len);
	const char *problem = "A tuple is null.";
	HeapTuple tuple = MemoryContextAllocHuge(CurrentMemoryContext,
											 HEAPTUPLESIZE + Max(len, 0));

	*tuple = (HeapTupleData){
		.t_len = len,
		.t_data = (HeapTupleHeader) ((char *) tuple + HEAPTUPLESIZE)};
	if (bytes != NULL)
		problem =
			stamp_check_tuple(memcpy(tuple->t_data, bytes, len), len, natts);
	if (problem != NULL)
		ereport(ERROR, errcode(ERRCODE_PROTOCOL_VIOLATION),
				errmsg("malformed tuple"), errdetail("%s", problem));
	return tuple;
}

int
message_begin_section(StringInfo out, SectionTag tag)
{
	message_put_word(out, (int32) tag);
	message_put_word(out, 0);
	return out->len;
}

void
message_end_section(StringInfo out, int place)
{
	int32 len = out->len - place;

	memcpy(out->data + place - sizeof(len), &len, sizeof(len));
}

int32
message_get_section(StringInfo in, StringInfo fields)
{
	int32 tag = message_get_word(in);
	int32 len = message_get_word(in);

	*fields =
		(StringInfoData){.data = (char *) pq_getmsgbytes(in, len), .len = len};
	return tag;
}

/*
 * Might the row's data have caused this error?  If so, it becomes that row's
 * answer, and the client decides whether the row may be skipped.  Errors that
 * would strike any other row too end the call.
 */
static bool
may_blame_data(const ErrorData *error)
{
	switch (ERRCODE_TO_CATEGORY(error->sqlerrcode))
	{
		case ERRCODE_CONNECTION_EXCEPTION:
			/* Receive functions say this of a value that is too short. */
			return error->funcname != NULL &&
				   strncmp(error->funcname, "pq_", 3) == 0;
		case ERRCODE_INVALID_TRANSACTION_STATE:
		case ERRCODE_INSUFFICIENT_RESOURCES:
		case ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE:
			return false;
		default:
			return !attempt_was_interrupted(error) &&
				   error->sqlerrcode != ERRCODE_INSUFFICIENT_PRIVILEGE &&
				   error->sqlerrcode !=
					   ERRCODE_SEQUENCE_GENERATOR_LIMIT_EXCEEDED;
	}
}

/* Each part of an error is cut to this, as it may quote a huge value. */
#define ERROR_PART_BYTES 1000

/* Write an error in place of a value; protocol.h gives the layout. */
static void
put_error(StringInfo out, const ErrorData *error)
{
	const char *parts[] = {unpack_sql_state(error->sqlerrcode), error->message,
						   error->detail, error->hint, error->context};
	StringInfoData text;

	initStringInfo(&text);
	for (size_t i = 0; i < lengthof(parts); i++)
	{
		const char *part = parts[i] != NULL ? parts[i] : "";

		appendBinaryStringInfo(
			&text, part,
			pg_mbcliplen(part, (int) strlen(part), ERROR_PART_BYTES));
		appendStringInfoChar(&text, '\0');
	}
	message_put_word(out, WIRE_ERROR);
	message_put_string(out, text.data, text.len);
}

/* An answerer and its arguments, packed for attempt_run. */
typedef struct Answering
{
	Answerer answerer;
	StringInfo in;
	StringInfo out;
	void *arg;
} Answering;

/* Call the answerer of an Answering; this is the Attempt that may fail. */
static void
call_answerer(void *arg)
{
	const Answering *answering = arg;

	answering->answerer(answering->in, answering->out, answering->arg);
}

/*
 * Run the answerer on the remaining requests, in one subtransaction.  Returns
 * false if it stopped at an error, which is then written as that request's
 * answer.  An error that no request can be blamed for is raised again.
 */
static bool
answer_until_error(StringInfo in, StringInfo out, Answerer answerer, void *arg)
{
	int start = in->cursor;
	ErrorData *error =
		attempt_run(call_answerer, &(Answering){answerer, in, out, arg});

	if (error == NULL)
		return true;
	if (in->cursor == start || !may_blame_data(error))
		ReThrowError(error);
	put_error(out, error);
	return false;
}

bytea *
message_answer(const bytea *requests, bool keep_going, Answerer answerer,
			   void *arg)
{
	StringInfoData in = message_open(requests);
	StringInfoData out;
	MemoryContext per_attempt = AllocSetContextCreate(
		CurrentMemoryContext, "pg_bulkfill answers", ALLOCSET_DEFAULT_SIZES);
	MemoryContext old;

	pq_begintypsend(&out);
	old = MemoryContextSwitchTo(per_attempt);
	while (!answer_until_error(&in, &out, answerer, arg) && keep_going)
		MemoryContextReset(per_attempt);
	MemoryContextSwitchTo(old);
	MemoryContextDelete(per_attempt);
	return pq_endtypsend(&out);
}

void
message_inform(const char *sqlstate, const char *text)
{
	ereport(INFO,
			errcode(MAKE_SQLSTATE(sqlstate[0], sqlstate[1], sqlstate[2],
								  sqlstate[3], sqlstate[4])),
			errmsg_internal("%s", text));
}

HeapTuple
message_get_routed_tuple(StringInfo in, int natts, int nleaves, int *leaf)
{
	HeapTuple tuple;

	*leaf = message_get_word(in);
	tuple = message_get_tuple(in, natts);
	if (*leaf < 0 || *leaf >= nleaves)
		ereport(ERROR, errcode(ERRCODE_PROTOCOL_VIOLATION),
				errmsg("the load has no leaf %d", *leaf));
	return tuple;
}
