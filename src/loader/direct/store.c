/*
 * store.c
 *	  Put a routed tuple in its leaf: its layout, NOT NULL and TOAST.
 */
#include "loader/direct/store.h"

#include <stdlib.h>

/*
 * How many TOAST value ids to ask for at once.  We start with few, since ids
 * that go unused still advance the server's counter.
 */
#define FIRST_ID_COUNT 16
#define MAX_ID_COUNT 2048

/*
 * Tuples go to the leader before they take more than this, unless one alone
 * does.
 */
#define MAX_WAITING_BYTES ((size_t) 512 * 1024)

/* What a ToastSink's functions need. */
typedef struct Toasting
{
	Store *store;
	int leaf;
	LoadError *err;
} Toasting;

Store
store_make(const Plan *plan, Sender *sender)
{
	Store store = {
		.plan = plan,
		.sender = sender,
		.inserts = sender_wants_rows(sender),
		.buffers = pagebuffers_make(plan->ntargets, sender_send, sender),
		.toaster = toaster_create(),
		.id_supplies = memory_alloc(plan->nleaves, sizeof(IdSupply))};

	for (int i = 0; i < plan->nleaves; i++)
		store.buffers.ranges[i].reserve_bytes = plan->leaves[i].reserve_bytes;
	return store;
}

void
store_free(Store *store)
{
	for (int i = 0; i < store->plan->nleaves; i++)
		vector_free(&store->id_supplies[i].ids);
	free(store->id_supplies);
	buffer_free(&store->waiting);
	vector_free(&store->waiting_rows);
	buffer_free(&store->sorted);
	buffer_free(&store->rearranged);
	toaster_free(store->toaster);
	pagebuffers_free(&store->buffers);
}

/*
 * Refill a leaf's supply of TOAST value ids.  Each request is for twice as many
 * as the last, up to MAX_ID_COUNT.
 */
static bool
draw_ids(Store *store, int leaf, LoadError *err)
{
	const Outlet *outlet = store->sender->outlet;
	IdSupply *supply = &store->id_supplies[leaf];
	int count = supply->count == 0 ? FIRST_ID_COUNT : 2 * supply->count;

	supply->count = count < MAX_ID_COUNT ? count : MAX_ID_COUNT;
	supply->ids.count = supply->nused = 0;
	return outlet->sink->draw_ids(outlet->leader,
								  store->plan->leaves[leaf].toast_target,
								  supply->count, &supply->ids, err);
}

/* ToastSink callback: give out the leaf's next id, drawing more if need be. */
static bool
next_value_id(void *arg, uint32_t *value_id)
{
	const Toasting *toasting = arg;
	IdSupply *supply = &toasting->store->id_supplies[toasting->leaf];

	if (supply->nused == supply->ids.count &&
		!draw_ids(toasting->store, toasting->leaf, toasting->err))
		return false;
	*value_id = supply->ids.items[supply->nused++];
	return true;
}

/* ToastSink callback: put a chunk on a page of the leaf's TOAST table. */
static bool
add_chunk(void *arg, Tuple chunk)
{
	const Toasting *toasting = arg;
	Store *store = toasting->store;

	return pagebuffers_add(&store->buffers,
						   store->plan->leaves[toasting->leaf].toast_target,
						   chunk, toasting->err);
}

/*
 * Shorten a long tuple by compressing values or moving them to the TOAST table,
 * and replace *tuple with the result.  For an inserted row, the moving is left
 * to the server.  One that still fits no page is refused in the words of the
 * server's RelationGetBufferForTuple().
 */
static StoreResult
shorten(Store *store, int leaf, Tuple *tuple, LoadError *err)
{
	Toasting toasting = {store, leaf, err};
	ToastSink sink = {next_value_id, add_chunk, &toasting};
	ToastResult result =
		toaster_shorten(store->toaster, &store->plan->leaves[leaf].toast,
						store->inserts ? NULL : &sink, tuple);

	if (result != TOAST_TOO_BIG)
		return result == TOAST_OK ? STORE_DONE : STORE_FAILED;
	error_set(err, "row is too big: size %zu, maximum size %d",
			  ALIGN_UP(tuple->len, MAX_ALIGN), PAGE_MAX_TUPLE_BYTES);
	error_sqlstate(err, SQLSTATE_LIMIT_EXCEEDED);
	return STORE_REFUSED;
}

/* Order WaitingRows by leaf, and within a leaf as they came; for qsort. */
static int
compare_waiting(const void *left, const void *right)
{
	const WaitingRow *a = left;
	const WaitingRow *b = right;

	if (a->leaf != b->leaf)
		return a->leaf < b->leaf ? -1 : 1;
	return a->start < b->start ? -1 : a->start > b->start;
}

/*
 * Return the waiting tuples with each leaf's together, so that it takes them in
 * one batch.
 */
static const Buffer *
sort_waiting(Store *store)
{
	WaitingRow *rows = store->waiting_rows.items;

	if (store->waiting_rows.count <= 1)
		return &store->waiting;
	qsort(rows, store->waiting_rows.count, sizeof(WaitingRow), compare_waiting);
	buffer_recycle(&store->sorted);
	for (size_t i = 0; i < store->waiting_rows.count; i++)
		buffer_append(&store->sorted, store->waiting.data + rows[i].start,
					  rows[i].len);
	return &store->sorted;
}

bool
store_send_waiting(Store *store, LoadError *err)
{
	bool ok = store->waiting.len == 0 ||
			  sender_insert(store->sender, sort_waiting(store), err);

	buffer_recycle(&store->waiting);
	store->waiting_rows.count = 0;
	return ok;
}

/*
 * Have a tuple wait for insertion.  If that sends others, and they use up the
 * load's allowance, this tuple is the last that is inserted.
 */
static bool
add_waiting(Store *store, int leaf, Tuple tuple, LoadError *err)
{
	size_t start;

	if (store->waiting.len + tuple.len > MAX_WAITING_BYTES)
	{
		if (!store_send_waiting(store, err))
			return false;
		store->inserts = sender_wants_rows(store->sender);
	}
	start = store->waiting.len;
	message_put_word(&store->waiting, leaf);
	message_put_string(&store->waiting, tuple.data, tuple.len);
	if (store->plan->nleaves > 1)
		vector_push(&store->waiting_rows,
					(WaitingRow){leaf, (uint32_t) start,
								 (uint32_t) (store->waiting.len - start)});
	return true;
}

StoreResult
store_special_tuple(Store *store, int number, Tuple tuple, int *column,
					LoadError *err)
{
	const Leaf *leaf = &store->plan->leaves[number];
	StoreResult result = STORE_DONE;

	if (leaf->rearranged)
	{
		buffer_recycle(&store->rearranged);
		tuple = tuple_rearrange(&store->plan->layout, &leaf->layout,
								leaf->root_column, tuple, &store->rearranged);
	}
	*column = tuple_find_forbidden_null(&leaf->layout, tuple);
	if (*column >= 0)
	{
		*column = leaf->root_column[*column];
		table_report_null(store->plan->table, leaf->name, *column, err);
		return STORE_REFUSED;
	}
	if (tuple.len > TOAST_THRESHOLD_BYTES)
		result = shorten(store, number, &tuple, err);
	if (result != STORE_DONE)
		return result;
	store->nrows++;
	return (store->inserts
				? add_waiting(store, number, tuple, err)
				: pagebuffers_add(&store->buffers, number, tuple, err))
			   ? STORE_DONE
			   : STORE_FAILED;
}
