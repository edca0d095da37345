/*
 * screen.c
 *	  bulkfill.screen_rows and bulkfill.draw_defaults: act on the briefing.
 *
 * These run in any writer, side by side.  Screening only ever accepts a row.
 * One that it does not accept goes to bulkfill.check_rows in the leader, so
 * every refusal, and its wording, is the executor's.  The client tests NOT NULL
 * itself.
 */
#include "postgres.h"

#include "helper/evaluate/evaluate.h"

#include "utils/expandeddatum.h"

#include "helper/begin/briefing.h"
#include "helper/core/memo.h"
#include "helper/core/message.h"
#include "helper/evaluate/router.h"

/* A load's briefing, as a writer keeps it. */
typedef struct Briefing
{
	List *lists; /* see briefing.h */
	TupleDesc desc;
	bool screens;
	Router *router; /* NULL unless the table is partitioned */
	int nrouters;
} Briefing;

/* A rule set, ready to be evaluated. */
typedef struct Rules
{
	bool is_ready;
	List *generated;
	ExprState *checks;
} Rules;

/* The state of one call.  It starts afresh after an error. */
typedef struct Screening
{
	const Briefing *briefing;
	ExprContext *econtext;
	ExprState *checks;
	List **keys;
	Rules *rules;
	StringInfoData answer;
} Screening;

/* Read the load's briefing; a MemoMaker. */
static void *
read_briefing(SharedLoad *shared)
{
	void *annex = shared_get_annex(shared, ANNEX_BRIEFING);
	Briefing *briefing = palloc0(sizeof(Briefing));

	if (annex == NULL)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("the load was begun without work for its writers"));
	briefing->lists = briefing_read(annex, &briefing->desc);
	briefing->screens = boolVal(list_nth(briefing->lists, BRIEFING_SCREENS));
	if (briefing->screens)
		briefing->router = router_create(
			list_nth(briefing->lists, BRIEFING_ROUTES), &briefing->nrouters);
	return briefing;
}

/* Return a leaf's rules, which are made ready when they are first needed. */
static const Rules *
get_rules(Screening *screening, int leaf)
{
	const List *lists = screening->briefing->lists;
	int number = list_nth_int(list_nth(lists, BRIEFING_LEAF_RULES), leaf);
	Rules *rules = &screening->rules[number];

	if (!rules->is_ready)
	{
		const List *set = list_nth(list_nth(lists, BRIEFING_RULE_SETS), number);
		MemoryContext old =
			MemoryContextSwitchTo(screening->econtext->ecxt_per_query_memory);

		*rules = (Rules){true,
						 ExecInitExprList(list_nth(set, RULES_GENERATED), NULL),
						 ExecInitCheck(list_nth(set, RULES_CHECKS), NULL)};
		MemoryContextSwitchTo(old);
	}
	return rules;
}

/* Put the generated columns' values in the slot, and add them to the answer. */
static void
generate(Screening *screening, const Rules *rules, TupleTableSlot *slot)
{
	const List *attnums =
		list_nth(screening->briefing->lists, BRIEFING_GENERATED);

	slot_getallattrs(slot);
	for (int i = 0; i < list_length(attnums); i++)
	{
		int column = list_nth_int(attnums, i) - 1;
		Form_pg_attribute att =
			TupleDescAttr(slot->tts_tupleDescriptor, column);
		bool isnull;
		Datum value = ExecEvalExpr(list_nth(rules->generated, i),
								   screening->econtext, &isnull);

		slot->tts_values[column] =
			MakeExpandedObjectReadOnly(value, isnull, att->attlen);
		slot->tts_isnull[column] = isnull;
		message_put_datum(&screening->answer, value, isnull, att->attlen,
						  att->attbyval);
	}
}

/*
 * Is the slot's tuple certain to be good?  If so, this writes its answer.  It
 * is for this leaf, unless there is a router.
 */
static bool
accept_tuple(Screening *screening, TupleTableSlot *slot, int leaf)
{
	const Briefing *briefing = screening->briefing;
	ExprContext *econtext = screening->econtext;
	const Rules *rules;

	if (!ExecCheck(screening->checks, econtext) ||
		(briefing->router != NULL &&
		 (leaf = router_find_leaf(briefing->router, econtext,
								  screening->keys)) < 0))
		return false;
	slot->tts_tableOid =
		list_nth_oid(list_nth(briefing->lists, BRIEFING_LEAF_OIDS), leaf);
	rules = get_rules(screening, leaf);

	resetStringInfo(&screening->answer);
	message_put_word(&screening->answer, leaf);
	if (rules->generated != NIL)
		generate(screening, rules, slot);
	return ExecCheck(rules->checks, econtext);
}

/* Answer each tuple as protocol.h says; this is an Answerer for a Briefing. */
static void
screen_tuples(StringInfo in, StringInfo out, void *arg)
{
	const Briefing *briefing = arg;
	int nsets = list_length(list_nth(briefing->lists, BRIEFING_RULE_SETS));
	int nleaves = list_length(list_nth(briefing->lists, BRIEFING_LEAF_OIDS));
	bool has_siblings =
		boolVal(list_nth(briefing->lists, BRIEFING_HAS_SIBLINGS));
	TupleTableSlot *slot =
		MakeSingleTupleTableSlot(briefing->desc, &TTSOpsHeapTuple);
	Screening screening = {
		.briefing = briefing,
		.econtext = CreateStandaloneExprContext(),
		.checks =
			ExecInitCheck(list_nth(briefing->lists, BRIEFING_CHECKS), NULL),
		.keys = palloc0(briefing->nrouters * sizeof(List *)),
		.rules = palloc0(nsets * sizeof(Rules))};

	initStringInfo(&screening.answer);
	screening.econtext->ecxt_scantuple = slot;
	MemoryContextSwitchTo(screening.econtext->ecxt_per_tuple_memory);
	while (in->cursor < in->len)
	{
		int natts = briefing->desc->natts;
		int leaf = 0;

		ExecStoreHeapTuple(
			has_siblings ? message_get_routed_tuple(in, natts, nleaves, &leaf)
						 : message_get_tuple(in, natts),
			slot, false);
		if (accept_tuple(&screening, slot, leaf))
			message_put_string(out, screening.answer.data,
							   screening.answer.len);
		else
			message_put_word(out, WIRE_NULL);
		ResetExprContext(screening.econtext);
		CHECK_FOR_INTERRUPTS();
	}
}

bytea *
screen_rows(SharedLoad *shared, const bytea *tuples, bool keep_going)
{
	Briefing *briefing = memo_get(shared, MEMO_BRIEFING, read_briefing);

	if (!briefing->screens)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("only the leader can check this load's rows"));
	return message_answer(tuples, keep_going, screen_tuples, briefing);
}

/* Answer each attnum with its default; this is an Answerer for a Briefing. */
static void
draw_each(StringInfo in, StringInfo out, void *arg)
{
	const Briefing *briefing = arg;
	List *defaults =
		ExecInitExprList(list_nth(briefing->lists, BRIEFING_DEFAULTS), NULL);
	ExprContext *econtext = CreateStandaloneExprContext();

	MemoryContextSwitchTo(econtext->ecxt_per_tuple_memory);
	while (in->cursor < in->len)
	{
		int32 attnum = message_get_word(in);
		Form_pg_attribute att;
		Datum value;
		bool isnull;

		if (attnum < 1 || attnum > list_length(defaults) ||
			list_nth(defaults, attnum - 1) == NULL)
			ereport(
				ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("writers do not draw the default of column %d", attnum));
		att = TupleDescAttr(briefing->desc, attnum - 1);
		value = ExecEvalExpr(list_nth(defaults, attnum - 1), econtext, &isnull);
		message_put_datum(out, value, isnull, att->attlen, att->attbyval);
		ResetExprContext(econtext);
		CHECK_FOR_INTERRUPTS();
	}
}

bytea *
screen_draw_defaults(SharedLoad *shared, const bytea *attnums, bool keep_going)
{
	return message_answer(attnums, keep_going, draw_each,
						  memo_get(shared, MEMO_BRIEFING, read_briefing));
}
