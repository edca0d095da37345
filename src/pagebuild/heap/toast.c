/*
 * toast.c
 *	  Shorten a wide tuple by compressing values and moving them out of line.
 *
 * The choices are the server's, in the server's order.  They are all made
 * before the first chunk goes to the sink, so a row that cannot be stored
 * leaves nothing in the TOAST table.  A Toaster belongs to one thread.
 */
#include "pagebuild/heap/toast.h"

#include <lz4.h>
#include <stdlib.h>

#include "pagebuild/heap/page.h"
#include "pagebuild/heap/pglz.h"
#include "pagebuild/heap/varlena.h"

/*
 * A compressed value has a second header word: its raw size, under two bits
 * that name the method.  A pointer has the same bits over the stored size.
 */
#define COMPRESSED_HEADER_BYTES 8
#define METHOD_SHIFT 30
#define METHOD_MASK (3U << METHOD_SHIFT)
#define METHOD_PGLZ 0U
#define METHOD_LZ4 1U

/* A value this short stays as it is: a pointer would take as much room. */
#define NEVER_TOAST_BYTES ALIGN_UP(VARLENA_EXTERNAL_BYTES, MAX_ALIGN)

/* A row of a TOAST table is a value's id, a sequence number and a bytea. */
#define CHUNK_NATTS 3
#define CHUNK_HOFF ALIGN_UP(TUPLE_HEADER_BYTES, MAX_ALIGN)
#define CHUNK_DATA_OFFSET \
	(CHUNK_HOFF + 2 * sizeof(uint32_t) + VARLENA_HEADER_BYTES)
#define CHUNK_MAX_BYTES (TOAST_THRESHOLD_BYTES - CHUNK_DATA_OFFSET)

/* The server's varatt_external. */
typedef struct ToastPointer
{
	uint32_t raw_size; /* as a plain datum, with its header */
	uint32_t stored_size_and_method;
	uint32_t value_id;
	uint32_t toast_relid;
} ToastPointer;

/* How far a column has come.  It only ever moves down this list. */
typedef enum Stage
{
	STAGE_FRESH,
	STAGE_TRIED, /* compressed, or not to be */
	STAGE_MOVED,
	STAGE_FIXED /* never had a part in this */
} Stage;

/* What has been decided for one column of the row at hand. */
typedef struct ToastColumn
{
	Stage stage;

	/* At STAGE_MOVED: what goes out of line, and what takes its place. */
	Value moved;
	char pointer[VARLENA_EXTERNAL_BYTES];
} ToastColumn;

struct Toaster
{
	/* The row at hand. */
	const ToastTable *table;
	bool changed;
	Value values[TUPLE_MAX_ATTS];
	ToastColumn columns[TUPLE_MAX_ATTS];

	Buffer compressed; /* never grows during a row: values point into it */
	Buffer chunk;
	Buffer result;
};

Toaster *
toaster_create(void)
{
	return memory_alloc(1, sizeof(Toaster));
}

void
toaster_free(Toaster *toaster)
{
	if (toaster == NULL)
		return;
	buffer_free(&toaster->compressed);
	buffer_free(&toaster->chunk);
	buffer_free(&toaster->result);
	free(toaster);
}

/*
 * Take a tuple apart, and mark the columns that may be toasted: varlenas that
 * are neither null nor STORAGE PLAIN.  Compare the server's
 * toast_tuple_init().
 */
static void
start_row(Toaster *toaster, const ToastTable *table, Tuple tuple)
{
	const Layout *layout = table->layout;

	toaster->table = table;
	toaster->changed = false;
	tuple_deform(layout, tuple, toaster->values);
	for (int i = 0; i < layout->natts; i++)
	{
		bool fixed = layout->atts[i].len > 0 ||
					 layout->atts[i].storage == 'p' ||
					 toaster->values[i].len == VALUE_NULL;

		toaster->columns[i].stage = fixed ? STAGE_FIXED : STAGE_FRESH;
	}

	/*
	 * Reserve room for all compressed values now, since the buffer must not
	 * move.  Values that are kept have shrunk; only the one on trial may grow.
	 */
	toaster->compressed.len = 0;
	(void) buffer_reserve(&toaster->compressed,
						  COMPRESSED_HEADER_BYTES +
							  (size_t) LZ4_COMPRESSBOUND(tuple.len));
}

/*
 * Choose the column to shorten next: the longest that has not reached the
 * stage, among those with STORAGE MAIN or among the others.  Returns -1 if
 * there is none, or if the row's data already fit in limit bytes.  The choice
 * must agree with the server's toast_tuple_find_biggest_attribute().
 */
static int
next_column(const Toaster *toaster, size_t limit, Stage stage,
			bool main_storage)
{
	const Layout *layout = toaster->table->layout;
	int32_t longest = NEVER_TOAST_BYTES;
	int column = -1;

	for (int i = 0; i < layout->natts; i++)
	{
		if (toaster->columns[i].stage < stage &&
			(layout->atts[i].storage == 'm') == main_storage &&
			toaster->values[i].len > longest)
		{
			longest = toaster->values[i].len;
			column = i;
		}
	}
	if (column < 0 || tuple_data_size(layout, toaster->values) <= limit)
		return -1;
	return column;
}

/*
 * Compress a column's value, if its storage allows that and it saves enough.
 * The test of what is enough must agree with the server's
 * toast_compress_datum().
 */
static void
try_compression(Toaster *toaster, int column)
{
	const Attribute *att = &toaster->table->layout->atts[column];
	Value *value = &toaster->values[column];
	const char *raw = value->data + varlena_header_size(value->data);
	int32_t raw_bytes = value->len - (int32_t) (raw - value->data);
	char *datum = toaster->compressed.data + toaster->compressed.len;
	char *body = datum + COMPRESSED_HEADER_BYTES;
	uint32_t method = att->compression == 'l' ? METHOD_LZ4 : METHOD_PGLZ;
	uint32_t size_and_method = (uint32_t) raw_bytes | method << METHOD_SHIFT;
	int32_t len;

	toaster->columns[column].stage = STAGE_TRIED;
	if (att->storage == 'e')
		return;

	if (method == METHOD_LZ4)
		len = LZ4_compress_default(raw, body, raw_bytes,
								   LZ4_compressBound(raw_bytes));
	else
		len = (int32_t) pglz_pack(raw, (size_t) raw_bytes, body);

	/* Padding for the longer header could undo a saving of two bytes. */
	if (len <= 0 || len + COMPRESSED_HEADER_BYTES >= raw_bytes - 2)
		return;

	len += COMPRESSED_HEADER_BYTES;
	varlena_set_compressed_size(datum, (size_t) len);
	memcpy(datum + VARLENA_HEADER_BYTES, &size_and_method, sizeof(uint32_t));
	*value = (Value){datum, len};
	toaster->compressed.len += (size_t) len;
	toaster->changed = true;
}

/* Put a pointer in the value's place.  store_value fills it in. */
static void
move_out(Toaster *toaster, int column)
{
	ToastColumn *state = &toaster->columns[column];

	state->stage = STAGE_MOVED;
	state->moved = toaster->values[column];
	varlena_set_external(state->pointer);
	toaster->values[column] = (Value){state->pointer, VARLENA_EXTERNAL_BYTES};
	toaster->changed = true;
}

/*
 * Decide which values to compress and which to move out of line, in the four
 * passes of the server's heap_toast_insert_or_update().  Each pass stops as
 * soon as the row is short enough.
 */
static void
choose_forms(Toaster *toaster, size_t hoff)
{
	size_t target = toaster->table->target_bytes;
	bool may_move = toaster->table->toast_relid != 0;
	int column;

	/* The server's subtraction wraps round if the header alone is too long. */
	size_t limit = target >= hoff ? target - hoff : SIZE_MAX;

	/* A value that is too long by itself goes before others are compressed. */
	while ((column = next_column(toaster, limit, STAGE_TRIED, false)) >= 0)
	{
		try_compression(toaster, column);
		if (may_move && (size_t) toaster->values[column].len > limit)
			move_out(toaster, column);
	}
	while (may_move &&
		   (column = next_column(toaster, limit, STAGE_MOVED, false)) >= 0)
		move_out(toaster, column);

	/*
	 * Columns with STORAGE MAIN come last, and move out of line only if the
	 * row would otherwise fit no page.
	 */
	while ((column = next_column(toaster, limit, STAGE_TRIED, true)) >= 0)
		try_compression(toaster, column);
	limit = PAGE_MAX_TUPLE_BYTES - hoff;
	while (may_move &&
		   (column = next_column(toaster, limit, STAGE_MOVED, true)) >= 0)
		move_out(toaster, column);
}

/*
 * Cut a value into rows of the TOAST table, and hand them to the sink.  They
 * must agree with those of the server's toast_save_datum().  Returns false if
 * the sink fails.
 */
static bool
store_chunks(Toaster *toaster, const ToastSink *sink, uint32_t value_id,
			 const char *bytes, size_t len)
{
	char *chunk = buffer_reserve(&toaster->chunk, TOAST_THRESHOLD_BYTES);
	TupleHeader *header = (TupleHeader *) chunk;
	char *data = chunk + CHUNK_DATA_OFFSET;
	uint32_t key[2] = {value_id, 0};

	memset(header, 0, CHUNK_HOFF);
	header->natts = CHUNK_NATTS;
	header->infomask = TUPLE_HAS_VARWIDTH;
	header->hoff = CHUNK_HOFF;

	for (size_t done = 0; done < len; done += CHUNK_MAX_BYTES, key[1]++)
	{
		size_t part =
			len - done < CHUNK_MAX_BYTES ? len - done : CHUNK_MAX_BYTES;

		/* The bytea has STORAGE PLAIN, so its header is never shortened. */
		memcpy(chunk + CHUNK_HOFF, key, sizeof(key));
		varlena_set_size(data - VARLENA_HEADER_BYTES,
						 VARLENA_HEADER_BYTES + part);
		memcpy(data, bytes + done, part);
		memset(data + part, 0, MAX_ALIGN);
		if (!sink->add_chunk(sink->arg,
							 (Tuple){chunk, CHUNK_DATA_OFFSET + part}))
			return false;
	}
	return true;
}

/* Send a value to the TOAST table, and complete the pointer to it. */
static bool
store_value(Toaster *toaster, const ToastSink *sink, ToastColumn *column)
{
	const char *datum = column->moved.data;
	const char *bytes = datum + varlena_header_size(datum);
	uint32_t len = (uint32_t) (column->moved.len - (bytes - datum));
	uint32_t size_and_method = len;
	ToastPointer pointer = {.toast_relid = toaster->table->toast_relid};

	/* A compressed value's second header word is stored with it. */
	if (varlena_is_compressed(datum))
		memcpy(&size_and_method, bytes, sizeof(size_and_method));
	pointer.raw_size = (size_and_method & ~METHOD_MASK) + VARLENA_HEADER_BYTES;
	pointer.stored_size_and_method = len | (size_and_method & METHOD_MASK);
	if (!sink->next_value_id(sink->arg, &pointer.value_id))
		return false;

	memcpy(column->pointer + VARLENA_EXTERNAL_BYTES - sizeof(pointer), &pointer,
		   sizeof(pointer));
	return store_chunks(toaster, sink, pointer.value_id, bytes, len);
}

ToastResult
toaster_shorten(Toaster *toaster, const ToastTable *table,
				const ToastSink *sink, Tuple *tuple)
{
	const Layout *layout = table->layout;
	size_t hoff = ((const TupleHeader *) tuple->data)->hoff;

	start_row(toaster, table, *tuple);
	choose_forms(toaster, hoff);
	if (toaster->changed)
		tuple->len = hoff + tuple_data_size(layout, toaster->values);
	if (tuple->len > PAGE_MAX_TUPLE_BYTES)
		return TOAST_TOO_BIG;
	if (!toaster->changed)
		return TOAST_OK;

	for (int i = 0; i < layout->natts; i++)
	{
		if (toaster->columns[i].stage != STAGE_MOVED)
			continue;
		if (sink == NULL)
			toaster->values[i] = toaster->columns[i].moved;
		else if (!store_value(toaster, sink, &toaster->columns[i]))
			return TOAST_SINK_FAILED;
	}
	*tuple = tuple_form(layout, toaster->values, &toaster->result);
	return TOAST_OK;
}
