/*
 * order.c
 *	  Compare the entries of one B-tree, without opening it.
 *
 * A prefix is each column's bits in turn: one for whether it is null, if it can
 * be, and then its value's.  No column's bits start with those of another
 * value, so the next column may follow at once.
 */
#include "postgres.h"

#include "helper/btree/order.h"

#include "port/pg_bswap.h"
#include "utils/fmgroids.h"
#include "utils/sortsupport.h"
#include "utils/uuid.h"

#include "walgen/fault.h"

#define PREFIX_BITS 127
#define SIGN_BIT (UINT64CONST(1) << 63)

/* How a column's values become bits. */
typedef enum Coding
{
	CODING_NONE, /* they do not; the prefix ends here */
	CODING_SIGNED,
	CODING_UNSIGNED,
	CODING_UUID,
	CODING_TEXT,		/* bytewise, and ended by a zero byte */
	CODING_ABBREVIATED, /* by sort support; the prefix ends after it */
	CODING_NUMERIC		/* the same, but signed and in reverse */
} Coding;

typedef struct OrderColumn
{
	KeyColumn key;
	Coding coding;
	int nbits; /* of an integer */
	SortSupportData support;
	SortSupportData abbreviation;
	FmgrInfo own; /* the operator class's comparison function */
} OrderColumn;

struct Order
{
	TupleDesc desc;
	int nkeys;
	OrderColumn columns[FLEXIBLE_ARRAY_MEMBER];
};

/* A prefix that is being put together. */
typedef struct Prefix
{
	uint64 high;
	uint64 low;
	int nbits; /* more than PREFIX_BITS once something is left out */
} Prefix;

/*
 * Set up sort support for a column, as PrepareSortSupportFromIndexRel() does.
 */
static void
prepare_support(SortSupport support, const KeyColumn *key, bool abbreviate)
{
	*support = (SortSupportData){.ssup_cxt = CurrentMemoryContext,
								 .ssup_collation = key->collation,
								 .ssup_reverse = key->descending,
								 .ssup_nulls_first = key->nulls_first,
								 .abbreviate = abbreviate};
	if (OidIsValid(key->support_function))
		OidFunctionCall1(key->support_function, PointerGetDatum(support));
	if (support->comparator == NULL)
		PrepareSortSupportComparisonShim(key->order_function, support);
}

/* Choose a column's Coding, from the function that orders it. */
static Coding
choose_coding(OrderColumn *column)
{
	switch (column->key.order_function)
	{
		case F_BTINT2CMP:
		case F_BTINT4CMP:
		case F_DATE_CMP:
			return CODING_SIGNED;
		case F_BTINT8CMP:
		case F_TIME_CMP:
		case F_TIMESTAMP_CMP:
		case F_TIMESTAMPTZ_CMP:
			return FLOAT8PASSBYVAL ? CODING_SIGNED : CODING_NONE;
		case F_BTBOOLCMP:
		case F_BTOIDCMP:
			return CODING_UNSIGNED;
		case F_UUID_CMP:
			return CODING_UUID;
		case F_BTTEXT_PATTERN_CMP:
			return CODING_TEXT;
		case F_BTTEXTCMP:
			if (compat_collation_is_bytewise(column->key.collation))
				return CODING_TEXT;
			break;
		default:
			break;
	}
	prepare_support(&column->abbreviation, &column->key, FLOAT8PASSBYVAL);
	if (column->abbreviation.abbrev_converter == NULL)
		return CODING_NONE;
	if (column->key.order_function == F_NUMERIC_CMP)
		return CODING_NUMERIC;
	return column->abbreviation.comparator == ssup_datum_unsigned_cmp
			   ? CODING_ABBREVIATED
			   : CODING_NONE;
}

Order *
order_create(Forest *forest, const Tree *tree)
{
	Order *order =
		palloc0(offsetof(Order, columns) + tree->nkeys * sizeof(OrderColumn));

	order->desc = tree_read_desc(forest, tree->index_desc, tree->natts);
	order->nkeys = tree->nkeys;
	for (int i = 0; i < tree->nkeys; i++)
	{
		OrderColumn *column = &order->columns[i];

		column->key = tree->keys[i];
		column->coding = choose_coding(column);
		if (column->coding == CODING_SIGNED && fault_omits("sign"))
			column->coding = CODING_UNSIGNED;
		column->nbits = BITS_PER_BYTE * TupleDescAttr(order->desc, i)->attlen;
		prepare_support(&column->support, &column->key, false);
		fmgr_info(column->key.order_function, &column->own);
	}
	return order;
}

TupleDesc
order_desc(const Order *order)
{
	return order->desc;
}

/* Add a word's first 1 to 64 bits to a prefix, inverted if "flip" is set. */
static inline void
put_bits(Prefix *prefix, uint64 word, int nbits, bool flip)
{
	word = (flip ? ~word : word) & ~(PG_UINT64_MAX >> 1 >> (nbits - 1));
	if (prefix->nbits < 64)
	{
		prefix->high |= word >> prefix->nbits;
		prefix->low |= word << 1 << (63 - prefix->nbits);
	}
	else if (prefix->nbits < 128)
		prefix->low |= word >> (prefix->nbits - 64);
	prefix->nbits += nbits;
}

/* Add the first 1 to 16 of 16 bytes to a prefix. */
static inline void
put_bytes(Prefix *prefix, const void *bytes, int count, bool flip)
{
	uint64 words[2];

	memcpy(words, bytes, sizeof(words));
	put_bits(prefix, pg_ntoh64(words[0]), BITS_PER_BYTE * Min(count, 8), flip);
	if (count > 8)
		put_bits(prefix, pg_ntoh64(words[1]), BITS_PER_BYTE * (count - 8),
				 flip);
}

/* Add text, and the zero byte that ends it, as far as they fit. */
static void
put_text(Prefix *prefix, Datum datum, bool flip)
{
	text *plain = DatumGetTextPP(datum);
	char bytes[16] = {0};
	Size len = VARSIZE_ANY_EXHDR(plain);

	memcpy(bytes, VARDATA_ANY(plain), Min(len, sizeof(bytes)));
	put_bytes(prefix, bytes, len < sizeof(bytes) ? 1 + len : sizeof(bytes),
			  flip);
	if (PointerGetDatum(plain) != datum)
		pfree(plain);
}

/* Add a value that is not null. */
static inline void
put_value(Prefix *prefix, OrderColumn *column, Datum datum)
{
	bool flip = column->key.descending;
	SortSupport support = &column->abbreviation;

	switch (column->coding)
	{
		case CODING_SIGNED:
			put_bits(prefix, (uint64) datum << (64 - column->nbits) ^ SIGN_BIT,
					 column->nbits, flip);
			return;
		case CODING_UNSIGNED:
			put_bits(prefix, (uint64) datum << (64 - column->nbits),
					 column->nbits, flip);
			return;
		case CODING_UUID:
			put_bytes(prefix, DatumGetUUIDP(datum)->data, UUID_LEN, flip);
			return;
		case CODING_TEXT:
			put_text(prefix, datum, flip);
			return;
		case CODING_ABBREVIATED:
			put_bits(prefix, support->abbrev_converter(datum, support), 64,
					 flip);
			break;
		case CODING_NUMERIC:
			put_bits(prefix,
					 support->abbrev_converter(datum, support) ^ SIGN_BIT, 64,
					 !flip);
			break;
		case CODING_NONE:
			break;
	}
	prefix->nbits = PREFIX_BITS + 1;
}

Entry
order_make_entry(Order *order, IndexTuple tuple)
{
	Prefix prefix = {0};

	for (int i = 0; i < order->nkeys && prefix.nbits <= PREFIX_BITS; i++)
	{
		OrderColumn *column = &order->columns[i];
		bool isnull;
		Datum datum = index_getattr(tuple, i + 1, order->desc, &isnull);

		if (column->key.nullable)
			put_bits(&prefix, isnull ? SIGN_BIT : 0, 1,
					 column->key.nulls_first);
		if (!isnull)
			put_value(&prefix, column, datum);
	}
	return (Entry){prefix.high,
				   (prefix.low & ~PREFIX_IS_PARTIAL) |
					   (prefix.nbits > PREFIX_BITS),
				   tuple};
}

int
order_compare_columns(Order *order, IndexTuple a, IndexTuple b)
{
	int result = 0;

	for (int i = 0; i < order->nkeys && result == 0; i++)
	{
		bool a_null;
		bool b_null;
		Datum a_value = index_getattr(a, i + 1, order->desc, &a_null);
		Datum b_value = index_getattr(b, i + 1, order->desc, &b_null);

		result = ApplySortComparator(a_value, a_null, b_value, b_null,
									 &order->columns[i].support);
	}
	return result;
}

int
order_judge(Order *order, IndexTuple a, IndexTuple b, int *nequal)
{
	for (*nequal = 0; *nequal < order->nkeys; ++*nequal)
	{
		OrderColumn *column = &order->columns[*nequal];
		bool a_null;
		bool b_null;
		Datum a_value = index_getattr(a, *nequal + 1, order->desc, &a_null);
		Datum b_value = index_getattr(b, *nequal + 1, order->desc, &b_null);
		int32 result;

		if (a_null != b_null)
			return a_null == column->key.nulls_first ? -1 : 1;
		if (a_null)
			continue;
		result = DatumGetInt32(FunctionCall2Coll(
			&column->own, column->key.collation, a_value, b_value));
		if (result != 0)
			return (result < 0) != column->key.descending ? -1 : 1;
	}
	return 0;
}

bool
order_has_null(const Order *order, IndexTuple tuple)
{
	bool isnull = false;

	for (int i = 0; i < order->nkeys && !isnull; i++)
		(void) index_getattr(tuple, i + 1, order->desc, &isnull);
	return isnull;
}
