/*
 * defaults.c
 *	  bulkfill.defaults: evaluate column defaults in the load's transaction.
 */
#include "postgres.h"

#include "helper/evaluate/evaluate.h"

#include "access/table.h"
#include "catalog/pg_sequence.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parse_coerce.h"
#include "utils/fmgroids.h"
#include "utils/fmgrprotos.h"
#include "utils/syscache.h"

#include "helper/core/message.h"
#include "helper/evaluate/bulknextval.h"

/* For fewer values, nextval is quicker than locking its sequence. */
#define MIN_RUN_VALUES 16

/* A column's default, ready to be evaluated. */
typedef struct Default
{
	ExprState *state;
	Oid sequence; /* to draw from in bulk; InvalidOid after one try */
} Default;

/* Make an expression of the given type for a sequence's START value. */
static Node *
first_value(Oid sequence, Oid type)
{
	HeapTuple tuple = SearchSysCache1(SEQRELID, ObjectIdGetDatum(sequence));
	Const *value;

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for sequence %u", sequence);
	value = makeConst(
		INT8OID, -1, InvalidOid, sizeof(int64),
		Int64GetDatum(((Form_pg_sequence) GETSTRUCT(tuple))->seqstart), false,
		FLOAT8PASSBYVAL);
	ReleaseSysCache(tuple);
	return coerce_to_target_type(NULL, (Node *) value, INT8OID, type, -1,
								 COERCION_ASSIGNMENT, COERCE_IMPLICIT_CAST, -1);
}

/*
 * Copy an expression, with each sequence's START value in place of its nextval
 * and currval.  A dry run uses this, as it must move no sequence.
 */
static Node *
pin_sequences(Node *node, void *context)
{
	if (node == NULL)
		return NULL;
	if (IsA(node, NextValueExpr))
		return first_value(((NextValueExpr *) node)->seqid,
						   ((NextValueExpr *) node)->typeId);
	if (IsA(node, FuncExpr) && (((FuncExpr *) node)->funcid == F_NEXTVAL ||
								((FuncExpr *) node)->funcid == F_CURRVAL))
	{
		Node *sequence =
			eval_const_expressions(NULL, linitial(((FuncExpr *) node)->args));

		if (!IsA(sequence, Const) || ((Const *) sequence)->constisnull)
			return (Node *) makeNullConst(INT8OID, -1, InvalidOid);
		return first_value(DatumGetObjectId(((Const *) sequence)->constvalue),
						   INT8OID);
	}
	return expression_tree_mutator(node, pin_sequences, context);
}

/* Make a column's planned default executable.  Without one, it gives null. */
static Default
prepare_default(const Load *load, int attnum)
{
	Node *expr = load->defaults[attnum - 1];

	if (expr == NULL)
		expr = (Node *) makeNullConst(INT4OID, -1, InvalidOid);
	if (load->dry_run)
		expr = pin_sequences(expr, NULL);
	return (Default){ExecInitExpr((Expr *) expr, NULL),
					 bulknextval_find_sequence(expr)};
}

/* Count the next requests that are for this column too, consuming none. */
static int
count_repeats(StringInfoData in, int32 attnum)
{
	int count = 0;

	while (in.cursor < in.len && message_get_word(&in) == attnum)
		count++;
	return count;
}

/*
 * Answer up to nrepeats further requests with the values that follow "first"
 * in the locked sequence, and unlock it.  Any that are left stay unread.
 */
static void
answer_repeats(StringInfo in, StringInfo out, Oid sequence, Datum first,
			   int width, int nrepeats)
{
	int64 value = width == sizeof(int16)   ? DatumGetInt16(first)
				  : width == sizeof(int32) ? DatumGetInt32(first)
										   : DatumGetInt64(first);
	ValueRun run = bulknextval_take(sequence, value, width, nrepeats);

	for (int i = 0; i < run.count; i++)
	{
		value += run.increment;
		(void) message_get_word(in);
		if (width == sizeof(int64))
			message_put_string(out, (const char *) &value, sizeof(value));
		else
			message_put_datum(out, Int32GetDatum((int32) value), false, width,
							  true);
	}
}

/*
 * Evaluate a column's default for one request.  If this is the column's first,
 * and enough requests for its sequence follow, answer those too in one draw.
 */
static void
answer_request(StringInfo in, StringInfo out, Default *column,
			   const FormData_pg_attribute *att, ExprContext *econtext)
{
	Oid sequence = column->sequence;
	int nrepeats = OidIsValid(sequence) ? count_repeats(*in, att->attnum) : 0;
	bool locked = nrepeats >= MIN_RUN_VALUES && bulknextval_try_lock(sequence);
	bool isnull;
	Datum datum = ExecEvalExprSwitchContext(column->state, econtext, &isnull);

	message_put_datum(out, datum, isnull, att->attlen, att->attbyval);
	if (locked)
		answer_repeats(in, out, sequence, datum, att->attlen, nrepeats);
	column->sequence = InvalidOid;
	ResetExprContext(econtext);
}

/* Answer each attnum with its default; this is an Answerer for a Load. */
static void
evaluate_defaults(StringInfo in, StringInfo out, void *arg)
{
	const Load *load = arg;
	Relation rel = table_open(load->relid, NoLock);
	TupleDesc desc = RelationGetDescr(rel);
	Default *columns = palloc0(sizeof(Default) * desc->natts);
	ExprContext *econtext = CreateStandaloneExprContext();

	while (in->cursor < in->len)
	{
		int32 attnum = message_get_word(in);

		/* Other defaults have not been vetted. */
		if (attnum < 1 || attnum > desc->natts ||
			!bms_is_member(attnum, load->defaulted))
			ereport(
				ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("the load was begun without the default of column %d",
					   attnum));
		if (columns[attnum - 1].state == NULL)
			columns[attnum - 1] = prepare_default(load, attnum);
		answer_request(in, out, &columns[attnum - 1],
					   TupleDescAttr(desc, attnum - 1), econtext);
		CHECK_FOR_INTERRUPTS();
	}
	FreeExprContext(econtext, true);
	table_close(rel, NoLock);
}

bytea *
defaults_evaluate(Load *load, const bytea *attnums, bool keep_going)
{
	return message_answer(attnums, keep_going, evaluate_defaults, load);
}
