/*
 * json.c
 *	  Print the objects of --json to standard output.
 */
#include "loader/cli/json.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/utf8.h"
#include "loader/reject/rejects.h"

/*
 * Print text as a JSON string.  A byte that is not UTF-8 is escaped as the code
 * point of the same number, so that the output is always valid.
 */
static void
print_string(const char *text)
{
	size_t len = strlen(text);

	putchar('"');
	for (size_t i = 0; i < len;)
	{
		size_t step = utf8_char_length(text + i, len - i);

		if (step == 0 || (uint8_t) text[i] < ' ' || text[i] == '"' ||
			text[i] == '\\')
			printf("\\u%04x", (uint8_t) text[i]);
		else
			printf("%.*s", (int) step, text + i);
		i += step > 0 ? step : 1;
	}
	putchar('"');
}

/* Print the prefix and then "key": text, with null for NULL or empty text. */
static void
print_member(const char *prefix, const char *key, const char *text)
{
	printf("%s\"%s\": ", prefix, key);
	if (text != NULL && text[0] != '\0')
		print_string(text);
	else
		printf("null");
}

void
json_print_error(const LoadError *err)
{
	print_member("{\"error\": {", "sqlstate", err->sqlstate);
	print_member(", ", "message", err->message);
	print_member(", ", "detail", err->detail);
	print_member(", ", "hint", err->hint);
	print_member(", ", "file", err->file);
	if (err->file != NULL && err->line > 0)
		printf(", \"line\": %llu", (unsigned long long) err->line);
	else
		printf(", \"line\": null");
	print_member(", ", "column", err->column);
	printf("}}\n");
}

void
json_print_ddl(const char *ddl)
{
	print_member("{\"dry_run\": true, ", "ddl", ddl);
	printf("}\n");
}

static void
print_count(const char *key, uint64_t count)
{
	printf(", \"%s\": %" PRIu64, key, count);
}

static void
print_flag(const char *key, bool flag)
{
	printf(", \"%s\": %s", key, flag ? "true" : "false");
}

/*
 * Print the member that lists why rows of a table, or with NULL of any, were
 * rejected.
 */
static void
print_causes(const Tally *tally, const Table *table)
{
	const char *opening = "{";

	printf(", \"causes\": [");
	for (size_t i = 0; i < tally->causes.count; i++)
	{
		const Cause *cause = &tally->causes.items[i];

		if (table != NULL && cause->table != table)
			continue;
		print_member(opening, "table", cause->table->name);
		print_member(", ", "column", cause->first.column);
		print_count("rows", cause->count);
		print_member(", ", "sqlstate", cause->first.sqlstate);
		print_member(", ", "message", cause->first.message);
		print_member(", ", "file", cause->first.file);
		print_count("line", cause->first.line);
		printf("}");
		opening = ", {";
	}
	printf("]");
}

/* Print a summary's members: those of one table, or with NULL those of all. */
static void
print_members(const Run *run, const Table *table, const Summary *summary)
{
	const LoadOptions *options = run->options;

	printf("\"rows\": %" PRIu64, summary->rows);
	print_count("rejected", summary->rejected);
	print_count("bytes", summary->bytes);
	printf(", \"seconds\": %.3f, \"jobs\": %d", summary->seconds,
		   summary->nworkers);
	print_member(", ", "method", summary->method);
	print_member(", ", "reason", summary->reason);
	print_member(", ", "wal", summary->wal);
	print_flag("frozen", summary->frozen);
	print_member(", ", "table", table != NULL ? table->name : NULL);
	print_member(", ", "lock",
				 summary->exclusive || options->truncate ||
						 options->locking == LOCKING_EXCLUSIVE
					 ? "exclusive"
					 : "shared");
	print_flag("dry_run", options->dry_run);
	print_flag("verified", options->verify && !options->dry_run);
	if (options_merge(options))
	{
		print_count("inserted", summary->inserted);
		print_count("updated", summary->updated);
		print_count("unchanged", summary->unchanged);
		print_count("skipped", summary->skipped);
		print_count("deleted", summary->deleted);
	}
	print_causes(rejects_tally(run->rejects), table);
}

void
json_print_summary(const Summary *total, const TableLoad *loads, int nloads)
{
	const Run *run = loads[0].run;
	bool many = run->options->many_tables;

	printf("{");
	print_members(run, many ? NULL : loads[0].target, total);
	for (int i = 0; many && i < nloads; i++)
	{
		printf("%s{", i == 0 ? ", \"tables\": [" : ", ");
		print_members(run, loads[i].target, &loads[i].summary);
		printf("}%s", i == nloads - 1 ? "]" : "");
	}
	printf("}\n");
}

void
json_print_recovery(const Table *table, const Recovery *recovery)
{
	print_member("{", "table", table->name);
	print_count("committed", (uint64_t) recovery->ncommitted);
	print_count("rolled_back", (uint64_t) recovery->nrolled_back);
	printf("}\n");
}
