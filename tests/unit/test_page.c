/*
 * test_page.c
 *	  Tuples in pages, and wide ones in TOAST chunks.
 */
#include <stdalign.h>

#include "pagebuild/heap/page.h"
#include "pagebuild/heap/toast.h"
#include "pagebuild/heap/varlena.h"
#include "unit.h"

static const Attribute atts[] = {{.len = 2, .align = 2, .storage = 'p'},
								 {.len = -1, .align = 4, .storage = 'e'}};
static const Layout layout = {2, atts};

static Tuple
make_tuple(Random *rng, size_t len, Buffer *text, Buffer *out)
{
	text->len = 0;
	varlena_set_size(buffer_reserve(text, VARLENA_HEADER_BYTES),
					 VARLENA_HEADER_BYTES + len);
	text->len = VARLENA_HEADER_BYTES;
	while (len-- > 0)
		buffer_append_byte(text, (char) random_next(rng));
	return tuple_form(
		&layout, (Value[]){{"id", 2}, {text->data, (int32_t) text->len}}, out);
}

START_TEST(pages_give_back_their_tuples_and_keep_their_reserve)
{
	alignas(MAX_ALIGN) char page[PAGE_BYTES];
	const HeapPageHeader *header = (const HeapPageHeader *) page;
	size_t reserve = (size_t) _i * 1000;
	Random rng = {(uint64_t) _i};
	Buffer text = {0};
	Buffer formed = {0};
	Tuple tuple;

	page_init(page);
	for (int count = 0;; count++)
	{
		tuple = make_tuple(&rng, random_below(&rng, 200), &text, &formed);
		if (!page_add(page, tuple, reserve))
			break;
		ck_assert_int_eq(page_count_tuples(page), count + 1);
		ck_assert_uint_eq(page_get_tuple(page, count).len, tuple.len);
		ck_assert_mem_eq(page_get_tuple(page, count).data, tuple.data,
						 tuple.len);
	}
	ck_assert_uint_ge(header->upper - header->lower, reserve);
	ck_assert_uint_lt(header->upper - header->lower, reserve + tuple.len + 12);
	buffer_free(&text);
	buffer_free(&formed);
}
END_TEST

static bool
give_id(void *arg, uint32_t *value_id)
{
	(void) arg;
	*value_id = 42;
	return true;
}

static bool
collect_chunk(void *arg, Tuple chunk)
{
	static const Attribute chunk_atts[] = {{.len = 4, .align = 4},
										   {.len = 4, .align = 4},
										   {.len = -1, .align = 4}};
	Value data = tuple_get_value(&(Layout){3, chunk_atts}, chunk, 2);

	ck_assert_uint_le(chunk.len, TOAST_THRESHOLD_BYTES);
	buffer_append(arg, data.data + VARLENA_HEADER_BYTES,
				  (size_t) data.len - VARLENA_HEADER_BYTES);
	return true;
}

START_TEST(chunks_add_up_to_the_value)
{
	const ToastTable table = {&layout, 1234, TOAST_THRESHOLD_BYTES};
	size_t len = 2 * 1996 - 2 + (size_t) _i;
	Toaster *toaster = toaster_create();
	Random rng = {(uint64_t) _i};
	Buffer text = {0};
	Buffer formed = {0};
	Buffer chunks = {0};
	Tuple tuple = make_tuple(&rng, len, &text, &formed);

	ck_assert(toaster_shorten(toaster, &table,
							  &(ToastSink){give_id, collect_chunk, &chunks},
							  &tuple) == TOAST_OK);
	ck_assert(varlena_is_external(tuple_get_value(&layout, tuple, 1).data));
	ck_assert_uint_eq(chunks.len, len);
	ck_assert_mem_eq(chunks.data, text.data + VARLENA_HEADER_BYTES, len);
	buffer_free(&text);
	buffer_free(&formed);
	buffer_free(&chunks);
	toaster_free(toaster);
}
END_TEST

Suite *
test_suite(void)
{
	Suite *suite = suite_create("page");
	TCase *tests = tcase_create("page");

	tcase_add_loop_test(
		tests, pages_give_back_their_tuples_and_keep_their_reserve, 0, 8);
	tcase_add_loop_test(tests, chunks_add_up_to_the_value, 0, 5);
	suite_add_tcase(suite, tests);
	return suite;
}
