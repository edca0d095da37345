/*
 * defaults.c
 *	  bulkfill.defaults: evaluate column defaults in the load's transaction.
 */
#include "postgres.h"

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

#include "helper/exprs.h"
#include "helper/load.h"
#include "helper/message.h"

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

/* A dry run must move no sequence, so each stands still at its start. */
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

static ExprState *
prepare_default(Load *load, Relation rel, int attnum)
{
	Node *expr = exprs_column_default(rel, attnum);

	/* The client asks for those that aren't volatile first, and by themselves.
	 */
	load->may_read &= !contain_volatile_functions(expr);
	if (expr == NULL)
		return ExecInitExpr((Expr *) makeNullConst(INT4OID, -1, InvalidOid),
							NULL);
	if (load->dry_run)
		expr = pin_sequences(expr, NULL);
	return ExecInitExpr(expression_planner((Expr *) expr), NULL);
}

static void
evaluate_defaults(StringInfo in, StringInfo out, void *arg)
{
	Load *load = arg;
	Relation rel = table_open(load->relid, NoLock);
	TupleDesc desc = RelationGetDescr(rel);
	ExprState **states = palloc0(sizeof(ExprState *) * desc->natts);
	ExprContext *econtext = CreateStandaloneExprContext();

	while (in->cursor < in->len)
	{
		int32 attnum = message_get_word(in);
		Form_pg_attribute att;
		Datum datum;
		bool isnull;

		/* Other defaults have not been vetted. */
		if (attnum < 1 || attnum > desc->natts ||
			!bms_is_member(attnum, load->defaulted))
			ereport(
				ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("the load was begun without the default of column %d",
					   attnum));
		if (states[attnum - 1] == NULL)
			states[attnum - 1] = prepare_default(load, rel, attnum);

		att = TupleDescAttr(desc, attnum - 1);
		datum =
			ExecEvalExprSwitchContext(states[attnum - 1], econtext, &isnull);
		message_put_datum(out, datum, isnull, att->attlen, att->attbyval);
		ResetExprContext(econtext);
		CHECK_FOR_INTERRUPTS();
	}
	FreeExprContext(econtext, true);
	table_close(rel, NoLock);
}

PG_FUNCTION_INFO_V1(bulkfill_defaults);

Datum
bulkfill_defaults(PG_FUNCTION_ARGS)
{
	Load *load = load_get();
	bytea *answers;

	load->may_read = true;
	answers = message_answer(PG_GETARG_BYTEA_PP(0), PG_GETARG_BOOL(1),
							 evaluate_defaults, load);
	load->may_read = false;
	PG_RETURN_BYTEA_P(answers);
}
