/*
 * request.c
 *	  Read what a client asks of a load.
 */
#include "postgres.h"

#include "helper/begin/request.h"

#include "utils/builtins.h"

#include "helper/core/message.h"

Bitmapset *
request_add_attnum(Bitmapset *attnums, int32 attnum)
{
	if (attnum < 1 || attnum > PG_INT16_MAX)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("column numbers must be positive"));
	return bms_add_member(attnums, attnum);
}

/* Read a list of attnums, its length first, into a set. */
static Bitmapset *
read_attnums(StringInfo fields)
{
	Bitmapset *attnums = NULL;

	for (int32 count = message_get_word(fields); count > 0; count--)
		attnums = request_add_attnum(attnums, message_get_word(fields));
	return attnums;
}

/* Copy the fields of SECTION_SHARING into the request. */
static void
read_sharing(LoadRequest *request, StringInfo fields)
{
	int32 locking = message_get_word(fields);

	if (locking < LOCKING_AUTO || locking > LOCKING_EXCLUSIVE)
		ereport(ERROR, errcode(ERRCODE_PROTOCOL_VIOLATION),
				errmsg("the request has the unknown lock mode %d", locking));
	request->can_share = true;
	request->locking = locking;
	request->expected_kb = message_get_word(fields);
	request->label = message_get_name(fields);
	request->may_use_copy = message_get_word(fields) != 0;
}

/* Copy the fields of SECTION_WORK into the request. */
static void
read_work(LoadRequest *request, StringInfo fields)
{
	request->nworkers = message_get_word(fields);
	request->wal_compression = message_get_name(fields);
	if (request->nworkers < 1)
		ereport(ERROR, errcode(ERRCODE_PROTOCOL_VIOLATION),
				errmsg("the request has no workers"));
}

/* Copy the fields of SECTION_SHARDS into the request. */
static void
read_shards(LoadRequest *request, StringInfo fields)
{
	request->forwards = message_get_word(fields) != 0;
	for (int32 count = message_get_word(fields); count > 0; count--)
		request->sibling_names =
			lappend(request->sibling_names, pstrdup(message_get_name(fields)));
	if (request->forwards && request->sibling_names != NIL)
		ereport(ERROR, errcode(ERRCODE_PROTOCOL_VIOLATION),
				errmsg("a load with siblings cannot forward rows"));
}

/*
 * Copy one section's fields into the request.  An unknown section is an error,
 * unless its tag marks it as optional.
 */
static void
read_section(LoadRequest *request, int32 tag, StringInfo fields)
{
	switch (tag)
	{
		case SECTION_ATTNUMS:
			request->given = read_attnums(fields);
			request->defaulted = read_attnums(fields);
			break;
		case SECTION_FLAGS:
			request->truncate = message_get_word(fields) != 0;
			request->freeze = message_get_word(fields) != 0;
			request->wal_off = message_get_word(fields) != 0;
			request->skip_logical_decoding = message_get_word(fields) != 0;
			request->dry_run = message_get_word(fields) != 0;
			break;
		case SECTION_SHARDS:
			read_shards(request, fields);
			break;
		case SECTION_SHARING:
			read_sharing(request, fields);
			break;
		case SECTION_WORK:
			read_work(request, fields);
			break;
		default:
			if (tag < SECTION_FIRST_OPTIONAL)
				ereport(
					ERROR, errcode(ERRCODE_PROTOCOL_VIOLATION),
					errmsg("the request has a section with the unknown tag %d",
						   tag));
	}
}

LoadRequest
request_make(const text *table_name)
{
	return (LoadRequest){.table_name = text_to_cstring(table_name),
						 .locking = LOCKING_EXCLUSIVE,
						 .expected_kb = -1,
						 .label = "",
						 .wal_compression = ""};
}

LoadRequest
request_read(const text *table_name, const bytea *sections)
{
	LoadRequest request = request_make(table_name);
	StringInfoData in = message_open(sections);

	while (in.cursor < in.len)
	{
		StringInfoData fields;
		int32 tag = message_get_section(&in, &fields);

		read_section(&request, tag, &fields);
	}
	return request;
}
