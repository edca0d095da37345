/*
 * help.c
 *	  --help and --version.
 */
#include "loader/cli/help.h"

#include <stdio.h>

#include "base/version.h"

/* clang-format off */
static const char help_text[] =
	"pg_bulkfill loads CSV, text or binary COPY files into a PostgreSQL table.\n"
	"\n"
	"Usage:\n"
	"  pg_bulkfill [OPTION]... TABLE [FILE]...\n"
	"\n"
	"With no FILE, or with -, it reads standard input. Files may be compressed with\n"
	"zstd or gzip. Without --format, it detects how each file is written.\n"
	"\n"
	"Input options:\n"
	"  -c, --columns=LIST           the file's columns, in order; - ignores a field\n"
	"  -F, --format=csv|text|binary read the input exactly as COPY does\n"
	"      --delimiter=CHAR         the field separator; \\t or tab names a tab\n"
	"      --quote=CHAR|none        CSV's quote\n"
	"      --escape=CHAR            CSV's escape\n"
	"      --null=STRING            what stands for a null; may be repeated\n"
	"      --default=STRING         what stands for the column's default\n"
	"      --force-null=LIST        in these columns, quoted null strings are nulls\n"
	"      --force-not-null=LIST    in these columns, null strings are data\n"
	"      --encoding=NAME          the input's encoding\n"
	"      --header[=match]         skip the first row, or check its names\n"
	"      --no-header              the first row is data\n"
	"      --ignore-extra-columns   ignore fields whose header names no column\n"
	"      --skip=N                 drop N lines at the top of each file\n"
	"      --trailing-delimiter     each row ends in a delimiter\n"
	"      --decimal-comma          numbers are written like 1,5\n"
	"      --datestyle=DMY|MDY|YMD  the order of day, month and year\n"
	"      --timezone=ZONE          the zone of times that name none\n"
	"      --max-row-size=SIZE      refuse longer rows (1GB; 256MB from a stream)\n"
	"\n"
	"TableLoad options:\n"
	"  -j, --jobs=N                 use at most N workers (default: one per CPU)\n"
	"      --truncate               replace the table's rows\n"
	"      --advance-sequences      move sequences past the values loaded\n"
	"      --max-errors=N|all       skip up to N bad rows\n"
	"      --reject-file=PATH       write the skipped rows there, as CSV\n"
	"      --verify                 compare with standard COPY before committing\n"
	"      --dry-run                check the input, and write nothing\n"
	"      --analyze                run ANALYZE afterwards\n"
	"      --lock-timeout=SECONDS   give up waiting for the table's lock\n"
	"      --method=METHOD          auto, direct, copy or parallel-copy\n"
	"      --no-freeze              do not write frozen rows\n"
	"      --wal=auto|on|off        off leaves the rows out of backups and standbys\n"
	"      --skip-logical-decoding  load directly although wal_level is logical\n"
	"      --compress[=auto|on|off] compress pages on their way to the server\n"
	"\n"
	"Output options:\n"
	"  -P, --progress               show progress (the default on a terminal)\n"
	"  -q, --quiet                  print only errors, warnings and the result\n"
	"  -v, --verbose                also give the time of each phase\n"
	"      --json                   print the result as a JSON object\n"
	"  -V, --version                output version information, then exit\n"
	"  -?, --help                   show this help, then exit\n"
	"\n"
	"Connection options:\n"
	"  -d, --dbname=DBNAME          database name, connection string or URI\n"
	"  -h, --host=HOSTNAME          database server host or socket directory\n"
	"  -p, --port=PORT              database server port\n"
	"  -U, --username=USERNAME      user name to connect as\n"
	"  -w, --no-password            never prompt for a password\n"
	"  -W, --password               force a password prompt\n"
	"\n"
	"Exit status: 0 committed, 1 failed and rolled back, 2 wrong usage,\n"
	"3 outcome unknown or partial.\n";
/* clang-format on */

void
help_print(void)
{
	fputs(help_text, stdout);
}

void
help_print_version(void)
{
	puts("pg_bulkfill " BULKFILL_VERSION);
}
