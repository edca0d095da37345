/*
 * rows.c
 *	  The kinds of row that the generator makes.
 *
 * lineitem has the columns of TPC-H's table and about its ranges of values at
 * scale factor 1, but it is not TPC-H's data.
 */
#include <stdbool.h>
#include <time.h>

#include "random.h"
#include "rows.h"

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define PICK(rng, array) ((array)[random_below(rng, COUNT(array))])

#define SECONDS_PER_DAY 86400
#define DATE_BYTES 10

/* Days are counted from 1992-01-01. */
#define DAY_ZERO_SECONDS 694224000
#define LAST_ORDER_DAY 2405
#define TODAY 1263
#define FIRST_EVENT_DAY 11688
#define NDAYS 16384

/* Every 28 rows make seven orders, of one to seven lines. */
#define MAX_ORDER_LINES 7
#define GROUP_ROWS 28

/* Orders are of customers 1 to this. */
#define NCUSTOMERS 100000

/* Made once; rows take slices of them. */
static char prose[2 * ROWS_MAX_WIDTH];
static char dates[NDAYS][DATE_BYTES + 1];

static const char *const words[] = {
	"about",	"across",  "after",	  "again",	  "along",	 "barges",
	"before",	"behind",  "boxes",	  "briskly",  "bundles", "cargo",
	"cartons",	"clear",   "crates",  "customs",  "daily",	 "damaged",
	"depots",	"drift",   "early",	  "empty",	  "ferries", "fragile",
	"freight",	"gently",  "harbour", "heavy",	  "hold",	 "inland",
	"invoices", "late",	   "ledgers", "load",	  "loose",	 "near",
	"never",	"notes",   "often",	  "orders",	  "overdue", "pallets",
	"parcels",	"partial", "past",	  "promptly", "quays",	 "rarely",
	"receipts", "return",  "routes",  "sealed",	  "settle",	 "slowly",
	"spare",	"stack",   "the",	  "travel",	  "under",	 "urgent",
	"wagons",	"wait",	   "weekly",  "weigh"};

/* An unrelated stream for each seed and number. */
static Random
stream_for(uint64_t seed, uint64_t number)
{
	Random rng = {seed};

	rng.state = random_next(&rng) + number;
	rng.state = random_next(&rng);
	return rng;
}

void
rows_prepare(uint64_t seed)
{
	Random rng = {seed};
	char *end = prose;

	memset(prose, ' ', sizeof(prose));
	while (end < prose + sizeof(prose) - 16)
	{
		const char *word = PICK(&rng, words);
		uint64_t dice = random_below(&rng, 40);

		end = mempcpy(end, word, strlen(word));
		/* About one lineitem comment in ten gets a comma, and so quotes. */
		if (dice < 4)
			*end++ = dice == 0 ? ',' : '.';
		end++;
	}
	for (time_t day = 0; day < NDAYS; day++)
	{
		time_t seconds = DAY_ZERO_SECONDS + day * SECONDS_PER_DAY;

		strftime(dates[day], sizeof(dates[day]), "%Y-%m-%d", gmtime(&seconds));
	}
}

static void
string_field(Output *out, const char *string)
{
	output_string(out, string);
	output_end_field(out);
}

static void
integer_field(Output *out, uint64_t value)
{
	output_digits(out, value, 1);
	output_end_field(out);
}

static void
add_cents(Output *out, uint64_t cents)
{
	output_digits(out, cents / 100, 1);
	output_string(out, ".");
	output_digits(out, cents % 100, 2);
}

static void
cents_field(Output *out, uint64_t cents)
{
	add_cents(out, cents);
	output_end_field(out);
}

static void
prose_field(Output *out, Random *rng, size_t len)
{
	output_bytes(out, prose + random_below(rng, sizeof(prose) - len), len);
	output_end_field(out);
}

/* The order that a row belongs to, and the row's line in it; both from 0. */
static uint64_t
find_order(const RowRequest *row, uint64_t *line)
{
	uint64_t group = row->number / GROUP_ROWS;
	uint64_t order = group * MAX_ORDER_LINES;
	Random rng = stream_for(row->seed + 1, group);
	uint64_t nlines = 1 + random_below(&rng, MAX_ORDER_LINES);
	uint64_t stride = 1 + random_below(&rng, MAX_ORDER_LINES - 1);

	/* Seven is prime, so any stride comes to each size once. */
	for (*line = row->number % GROUP_ROWS; *line >= nlines; order++)
	{
		*line -= nlines;
		nlines = 1 + (nlines - 1 + stride) % MAX_ORDER_LINES;
	}
	return order;
}

void
rows_lineitem(Output *out, const RowRequest *row)
{
	static const char *const returned[] = {"A", "R"};
	static const char *const instructions[] = {
		"COLLECT COD", "DELIVER IN PERSON", "NONE", "TAKE BACK RETURN"};
	static const char *const modes[] = {"AIR",	   "FOB",  "MAIL", "RAIL",
										"REG AIR", "SHIP", "TRUCK"};
	uint64_t line;
	uint64_t order = find_order(row, &line);
	Random order_rng = stream_for(row->seed + 2, order);
	Random rng = stream_for(row->seed, row->number);
	int64_t ordered = random_between(&order_rng, 0, LAST_ORDER_DAY);
	int64_t shipped = ordered + random_between(&rng, 1, 121);
	int64_t received = shipped + random_between(&rng, 1, 30);
	uint64_t quantity = random_between(&rng, 1, 50);

	/* Keys are sparse: eight of every 32 are used. */
	integer_field(out, order / 8 * 32 + order % 8 + 1);
	integer_field(out, random_between(&rng, 1, 200000));
	integer_field(out, random_between(&rng, 1, 10000));
	integer_field(out, line + 1);
	integer_field(out, quantity);
	cents_field(out, quantity * random_between(&rng, 90000, 209900));
	cents_field(out, random_between(&rng, 0, 10));
	cents_field(out, random_between(&rng, 0, 8));
	string_field(out, received > TODAY ? "N" : PICK(&rng, returned));
	string_field(out, shipped > TODAY ? "O" : "F");
	string_field(out, dates[shipped]);
	string_field(out, dates[ordered + random_between(&rng, 30, 90)]);
	string_field(out, dates[received]);
	string_field(out, PICK(&rng, instructions));
	string_field(out, PICK(&rng, modes));
	prose_field(out, &rng, random_between(&rng, 10, 43));
}

/* Add HH:MM:SS. */
static void
add_clock(Output *out, uint64_t hours, uint64_t seconds)
{
	output_digits(out, hours, 2);
	output_string(out, ":");
	output_digits(out, seconds / 60 % 60, 2);
	output_string(out, ":");
	output_digits(out, seconds % 60, 2);
}

static void
timestamp_field(Output *out, uint64_t microseconds)
{
	uint64_t seconds = microseconds / 1000000;

	output_string(out,
				  dates[(FIRST_EVENT_DAY + seconds / SECONDS_PER_DAY) % NDAYS]);
	output_string(out, " ");
	add_clock(out, seconds / 3600 % 24, seconds);
	output_string(out, ".");
	output_digits(out, microseconds % 1000000, 6);
	string_field(out, "+00");
}

static void
uuid_field(Output *out, Random *rng)
{
	char uuid[] = "xxxxxxxx-xxxx-4xxx-axxx-xxxxxxxxxxxx";

	for (char *digit = uuid; *digit != '\0'; digit++)
	{
		if (*digit == 'x')
			*digit = "0123456789abcdef"[random_below(rng, 16)];
	}
	string_field(out, uuid);
}

static void
payload_field(Output *out, Random *rng)
{
	static const char *const actions[] = {"view", "click", "search",
										  "purchase"};
	static const char *const flags[] = {"true", "false", "null"};

	output_string(out, "{\"action\": \"");
	output_string(out, PICK(rng, actions));
	output_string(out, "\", \"item\": ");
	output_digits(out, random_below(rng, 1000000), 1);
	output_string(out, ", \"price\": ");
	add_cents(out, random_below(rng, 50000));
	output_string(out, ", \"client\": {\"mobile\": ");
	output_string(out, PICK(rng, flags));
	output_string(out, "}, \"tags\": [");
	for (uint64_t left = random_below(rng, 4); left > 0; left--)
	{
		output_string(out, "\"");
		output_string(out, PICK(rng, words));
		output_string(out, left > 1 ? "\", " : "\"");
	}
	string_field(out, "]}");
}

/* Twenty a second, in order of time.  The table supplies the key. */
void
rows_events(Output *out, const RowRequest *row)
{
	Random rng = stream_for(row->seed, row->number);

	timestamp_field(out, row->number * 50000 + random_below(&rng, 50000));
	uuid_field(out, &rng);
	payload_field(out, &rng);
}

/* A hundred sensors, each read every five seconds. */
void
rows_readings(Output *out, const RowRequest *row)
{
	Random rng = stream_for(row->seed, row->number);

	integer_field(out, 1 + row->number);
	integer_field(out, 1 + row->number % 100);
	timestamp_field(out, row->number * 50000 + random_below(&rng, 50000));
	cents_field(out, random_below(&rng, 100000));
}

/*
 * Orders come one a second.  Their references are all different, and in no
 * order: multiplying by an odd number permutes the numbers of 40 bits.
 */
void
rows_orders(Output *out, const RowRequest *row)
{
	static const char *const statuses[] = {"new",	  "paid",	 "paid",
										   "shipped", "shipped", "cancelled"};
	Random rng = stream_for(row->seed, row->number);

	integer_field(out, 1 + row->number);
	integer_field(out, random_between(&rng, 1, NCUSTOMERS));
	string_field(out, PICK(&rng, statuses));
	cents_field(out, random_between(&rng, 100, 250000));
	timestamp_field(out, row->number * 1000000 + random_below(&rng, 1000000));
	output_string(out, "ORD-");
	output_digits(
		out, row->number * UINT64_C(0x9E3779B97F) % (UINT64_C(1) << 40), 13);
	output_end_field(out);
	prose_field(out, &rng, random_between(&rng, 10, 60));
}

/* Add so many random bytes in hexadecimal. */
static void
add_hex(Output *out, Random *rng, int nbytes)
{
	for (int i = 0; i < 2 * nbytes; i++)
		output_bytes(out, &"0123456789abcdef"[random_below(rng, 16)], 1);
}

/* One address in five is IPv6. */
static void
address_field(Output *out, Random *rng)
{
	bool is_v6 = random_below(rng, 5) == 0;

	output_string(out, is_v6 ? "2001:db8:" : "10");
	for (int i = 0; i < 3; i++)
	{
		output_string(out, is_v6 ? ":" : ".");
		if (is_v6)
			add_hex(out, rng, 2);
		else
			output_digits(out, random_below(rng, 256), 1);
	}
	output_end_field(out);
}

void
rows_flows(Output *out, const RowRequest *row)
{
	Random rng = stream_for(row->seed, row->number);

	timestamp_field(out, row->number * 500 + random_below(&rng, 500));
	address_field(out, &rng);
	address_field(out, &rng);
	for (int i = 0; i < 6; i++)
	{
		output_string(out, i > 0 ? ":" : "");
		add_hex(out, &rng, 1);
	}
	output_end_field(out);
	integer_field(out, random_between(&rng, 1024, 65535));
	integer_field(out, random_between(&rng, 1, 1023));
	integer_field(out, random_between(&rng, 1, 1000));
	integer_field(out, random_between(&rng, 40, 1500000));
	add_clock(out, 0, random_below(&rng, 600));
	output_string(out, ".");
	output_digits(out, random_below(&rng, 1000), 3);
	output_end_field(out);
}

/* A time such as 01/19/2024 05:00:00 PM. */
static void
american_time_field(Output *out, uint64_t seconds)
{
	const char *date =
		dates[(FIRST_EVENT_DAY + seconds / SECONDS_PER_DAY) % NDAYS];
	uint64_t hour = seconds / 3600 % 24;

	output_bytes(out, date + 5, 2);
	output_string(out, "/");
	output_bytes(out, date + 8, 2);
	output_string(out, "/");
	output_bytes(out, date, 4);
	output_string(out, " ");
	add_clock(out, (hour + 11) % 12 + 1, seconds);
	string_field(out, hour < 12 ? " AM" : " PM");
}

/* A latitude and a longitude, of 15 digits each. */
static void
place_fields(Output *out, Random *rng)
{
	for (int i = 0; i < 2; i++)
	{
		output_string(out, i == 0 ? "41." : "-87.");
		output_digits(out, random_below(rng, UINT64_C(10000000000000)), 13);
		output_end_field(out);
	}
}

void
rows_trips(Output *out, const RowRequest *row)
{
	Random rng = stream_for(row->seed, row->number);
	uint64_t start = row->number * 5 + random_below(&rng, 5);

	integer_field(out, 1 + row->number);
	american_time_field(out, start);
	american_time_field(out, start + random_between(&rng, 60, 3600));
	place_fields(out, &rng);
	place_fields(out, &rng);
	cents_field(out, random_between(&rng, 10, 3000));
	cents_field(out, random_between(&rng, 325, 9000));
	string_field(out, random_below(&rng, 3) == 0 ? "Cash" : "Credit Card");
}

void
rows_numbers(Output *out, const RowRequest *row)
{
	Random rng = stream_for(row->seed, row->number);

	integer_field(out, random_between(&rng, 1, 10000));
}

void
rows_text(Output *out, const RowRequest *row)
{
	Random rng = stream_for(row->seed, row->number);

	prose_field(out, &rng, row->width);
}

/* A key, and characters that neither pglz nor lz4 can shrink. */
void
rows_noise(Output *out, const RowRequest *row)
{
	static const char alphabet[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	Random rng = stream_for(row->seed, row->number);
	char piece[10];

	integer_field(out, row->number + 1);
	for (size_t done = 0; done < row->width; done += sizeof(piece))
	{
		uint64_t bits = random_next(&rng);
		size_t left = row->width - done;

		for (size_t i = 0; i < sizeof(piece); i++, bits >>= 6)
			piece[i] = alphabet[bits & 63];
		output_bytes(out, piece, left < sizeof(piece) ? left : sizeof(piece));
	}
	output_end_field(out);
}
