/*
 * start.c
 *	  Ask the extension whether a load can be direct, and have it start one.
 *
 * This is the only part of the client in which the protocols differ.
 */
#include "loader/protocol/start.h"

#include "base/ascii.h"
#include "loader/display/progress.h"
#include "loader/run/transaction.h"
#include "loader/run/appname.h"
#include "loader/run/tablelock.h"
#include "loader/run/workers.h"

/* The columns of an answer.  Each has the first two. */
enum
{
	ANSWER_REASON,
	ANSWER_HINT,
	ANSWER_DESCRIPTION,

	/* In protocol 1, these stand in place of the description. */
	ANSWER_TOKEN = ANSWER_DESCRIPTION,
	ANSWER_RELID,
	ANSWER_NEW_STORAGE,
	ANSWER_FROZEN,
	ANSWER_WAL_MODE
};

#define MAX_CALL_PARAMS 3
#define PROTOCOL_VIOLATION "08P01"

/* A statement that calls the extension, and the memory of its parameters. */
typedef struct Call
{
	Buffer sql;
	int nparams;
	Param params[MAX_CALL_PARAMS];
	Buffer texts[2];
} Call;

static void
free_call(Call *call)
{
	buffer_free(&call->sql);
	buffer_free(&call->texts[0]);
	buffer_free(&call->texts[1]);
}

/*
 * Append a list of attnums to a request: the columns that the input may give,
 * or with !given those that it may leave to their defaults.  A shard has
 * neither.
 */
static void
put_attnums(const TableLoad *load, bool given, Buffer *out)
{
	int ncolumns = load->role.node == NULL ? load->table->ncolumns : 0;
	int count = 0;

	for (int i = 0; i < ncolumns; i++)
		count += input_may_have_column(load->reader, load->table, i, given);
	message_put_word(out, count);
	for (int i = 0; i < ncolumns; i++)
		if (input_may_have_column(load->reader, load->table, i, given))
			message_put_word(out, i + 1);
}

/* Append the fields of SECTION_SHARING. */
static void
put_sharing(const TableLoad *load, Buffer *out)
{
	int64_t bytes = reader_expected_bytes(load->reader);
	Label label = appname_label(load);

	message_put_word(out, (int32_t) load->options.locking);
	message_put_word(out, bytes < 0					 ? -1
						  : bytes / 1024 < INT32_MAX ? (int32_t) (bytes / 1024)
													 : INT32_MAX);
	message_put_string(out, label.text, strlen(label.text) + 1);
	message_put_word(out, !options_insist_on_direct(&load->options));
}

/* Append the fields of SECTION_SHARDS. */
static void
put_shards(const ShardRole *role, Buffer *out)
{
	message_put_word(out, role->forwards);
	message_put_word(out, role->nsiblings);
	for (int i = 0; i < role->nsiblings; i++)
		message_put_string(out, role->siblings[i],
						   strlen(role->siblings[i]) + 1);
}

/* Append the fields of SECTION_WORK. */
static void
put_work(const TableLoad *load, Buffer *out)
{
	const char *compression = load->options.wal_compression;

	if (compression == NULL)
		compression = "";
	message_put_word(out, workers_count(load));
	message_put_string(out, compression, strlen(compression) + 1);
}

/*
 * Build a call of bulkfill.assess or bulkfill.start, which take the same
 * request: the input's columns and the load's options, in sections.
 */
static Call
make_call(const TableLoad *load, const char *function, bool stores)
{
	const LoadOptions *options = &load->options;
	Call call = {.nparams = 2, .params = {TEXT_PARAM(load->table->name)}};
	Buffer *request = &call.texts[0];
	Buffer *fields = &call.texts[1];

	put_attnums(load, true, fields);
	put_attnums(load, false, fields);
	sections_put(request, SECTION_ATTNUMS, fields);

	message_put_word(fields, options->truncate);
	message_put_word(fields, !options->no_freeze);
	message_put_word(fields, options->wal == CHOICE_OFF);
	message_put_word(fields, options->skip_logical_decoding);
	message_put_word(fields, !stores);
	sections_put(request, SECTION_FLAGS, fields);

	if (load->role.forwards || load->role.node != NULL)
	{
		put_shards(&load->role, fields);
		sections_put(request, SECTION_SHARDS, fields);
	}
	if (load->run->extension.can_share)
	{
		put_sharing(load, fields);
		sections_put(request, SECTION_SHARING, fields);
		put_work(load, fields);
		sections_put(request, SECTION_WORK, fields);
	}

	call.params[1] = BINARY_PARAM(request->data, request->len);
	buffer_printf(&call.sql, "SELECT * FROM bulkfill.%s($1, $2)", function);
	return call;
}

static const char *
sql_bool(bool value)
{
	return value ? "true" : "false";
}

/*
 * Build a call of bulkfill.begin, which stands for bulkfill.start in protocol
 * 1, and takes each option as an argument.
 */
static Call
make_positional_call(const TableLoad *load, bool stores)
{
	const LoadOptions *options = &load->options;
	Call call = {.nparams = 3, .params = {TEXT_PARAM(load->table->name)}};

	input_list_attnums(load->reader, load->table, true, &call.texts[0]);
	input_list_attnums(load->reader, load->table, false, &call.texts[1]);
	call.params[1] = TEXT_PARAM(call.texts[0].data);
	call.params[2] = TEXT_PARAM(call.texts[1].data);
	buffer_printf(
		&call.sql,
		"SELECT reason, hint, token, relid, new_storage, frozen, wal_mode "
		"FROM bulkfill.begin(%d, %d, %d, %s, $1, $2, $3, %s, %s, '%s', %s, %s)",
		PROTOCOL_POSITIONAL, PAGE_BYTES, MAX_ALIGN,
		sql_bool(PROTOCOL_BIG_ENDIAN), sql_bool(options->truncate),
		sql_bool(!options->no_freeze),
		options->wal == CHOICE_OFF ? "off" : "auto",
		sql_bool(options->skip_logical_decoding), sql_bool(!stores));
	return call;
}

/*
 * Turn the extension's answer into a verdict.  If it gives a reason to decline,
 * that goes in err.  The answer is NULL if the call has failed, and err is then
 * already set.
 */
static Verdict
read_verdict(const PGresult *answer, LoadError *err)
{
	progress_set_phase(PHASE_START);
	if (answer == NULL)
		return METHOD_FAILS;
	if (PQgetisnull(answer, 0, ANSWER_REASON))
		return METHOD_SERVES;
	error_set(err, "%s", PQgetvalue(answer, 0, ANSWER_REASON));
	error_hint(err, "%s", PQgetvalue(answer, 0, ANSWER_HINT));
	return METHOD_DECLINES;
}

/* Decline because the extension knows nothing of SECTION_SHARDS. */
static Verdict
decline_as_too_old(LoadError *err)
{
	error_set(err, "the extension is too old to load shards");
	error_hint(
		err,
		"Install this version of it, update it, and grant its new functions.");
	return METHOD_DECLINES;
}

/*
 * Protocol 1 cannot ask without waiting, so it leaves all to start_load.  So
 * does a compound run, which has its locks already.
 */
Verdict
start_assess(const TableLoad *load, bool stores, LoadError *err)
{
	Run *run = load->run;
	Call call;
	PGresult *answer;
	Verdict verdict;

	if (load->options.locking == LOCKING_SHARED && !run->extension.can_share)
	{
		error_set(
			err,
			"--lock=shared needs the functions of the extension's version 1.2");
		error_hint(
			err,
			"Have a superuser update the extension, and grant its new functions.");
		return METHOD_DECLINES;
	}
	if (!run->extension.can_share &&
		(load->role.forwards || load->role.node != NULL))
		return decline_as_too_old(err);
	if (load->options.wal_compression != NULL && !run->extension.can_share)
		progress_notice(
			true,
			"--wal-compression is ignored, since it needs the extension's version 1.2");
	if (run->extension.protocol == PROTOCOL_POSITIONAL || run->is_compound)
		return METHOD_SERVES;
	call = make_call(load, "assess", stores);
	answer = transaction_query_ahead(run->transaction, call.sql.data,
									 call.nparams, call.params, err);
	verdict = read_verdict(answer, err);
	if (verdict == METHOD_FAILS &&
		strcmp(err->sqlstate, PROTOCOL_VIOLATION) == 0 &&
		(load->role.forwards || load->role.node != NULL))
		verdict = decline_as_too_old(err);
	PQclear(answer);
	free_call(&call);
	return verdict;
}

/* Return a column of a binary answer, as a Value that points into it. */
static Value
get_bytes(const PGresult *answer, int column)
{
	return (Value){PQgetvalue(answer, 0, column),
				   PQgetlength(answer, 0, column)};
}

/*
 * Fill in *started from the answer of bulkfill.start, leaving the description
 * at SECTION_ROOT.  There is no check here: if SECTION_LOAD is broken, so is
 * the rest, and making the plan reports it.
 */
static void
read_started(Started *started, bool can_share)
{
	Message *in;

	started->description =
		(Sections){.rest = message_within(
					   get_bytes(started->answers[0], ANSWER_DESCRIPTION)),
				   .tagged = true};
	in = sections_enter(&started->description, SECTION_LOAD);
	started->token = message_get_value(in);
	started->relid = (Oid) message_get_word(in);
	started->new_storage = message_get_word(in);
	started->frozen = message_get_word(in);
	started->wal_mode = message_get_name(in);
	if (!can_share)
		return;
	started->insert_pages = message_get_word(in);
	started->why = message_get_name(in);
	started->claims_later = message_get_word(in);
}

/*
 * Fill in *started under protocol 1, where the facts are columns of
 * bulkfill.begin's answer, and the description takes a second call.
 */
static bool
read_started_positionally(Connection *leader, Started *started, LoadError *err)
{
	const PGresult *begun = started->answers[0];

	started->token = get_bytes(begun, ANSWER_TOKEN);
	started->relid = load_be32(PQgetvalue(begun, 0, ANSWER_RELID));
	started->new_storage = *PQgetvalue(begun, 0, ANSWER_NEW_STORAGE);
	started->frozen = *PQgetvalue(begun, 0, ANSWER_FROZEN);
	started->wal_mode = PQgetvalue(begun, 0, ANSWER_WAL_MODE);

	started->answers[1] = connection_query_binary(
		leader, "SELECT bulkfill.describe()", 0, NULL, err);
	if (started->answers[1] == NULL)
		return false;
	started->description =
		(Sections){.rest = message_open(started->answers[1])};
	return true;
}

Verdict
start_load(const TableLoad *load, bool stores, Started *started, LoadError *err)
{
	Run *run = load->run;
	bool positional = run->extension.protocol == PROTOCOL_POSITIONAL;
	Call call = positional ? make_positional_call(load, stores)
						   : make_call(load, "start", stores);
	Verdict verdict;

	if (tablelock_begin(load, err))
		started->answers[0] = connection_query_binary(
			run->leader, call.sql.data, call.nparams, call.params, err);
	free_call(&call);
	verdict = read_verdict(started->answers[0], err);
	if (verdict == METHOD_SERVES && !positional)
		read_started(started, run->extension.can_share);
	else if (verdict == METHOD_SERVES &&
			 !read_started_positionally(run->leader, started, err))
		return METHOD_FAILS;
	return verdict;
}

void
start_free(Started *started)
{
	PQclear(started->answers[0]);
	PQclear(started->answers[1]);
}
