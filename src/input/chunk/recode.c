/*
 * recode.c
 *	  Convert text to the database's encoding, or verify it, as COPY would.
 *
 * Other libraries' tables differ from the server's in places, so all conversion
 * is the server's.  For a single-byte encoding it is asked once for each byte.
 */
#include "input/chunk/recode.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/utf8.h"
#include "input/lex/kernel.h"

/* How a recoder does its work: here, by a table of bytes, or on the server. */
typedef enum Way
{
	WAY_ANY_BYTE, /* only NUL is invalid */
	WAY_UTF8,
	WAY_BYTE_TABLE,
	WAY_SERVER
} Way;

/* What one byte of a single-byte encoding is converted to. */
typedef struct Character
{
	_Atomic uint8_t len; /* 0 until it is known to be valid */
	char bytes[4];
} Character;

struct Recoder
{
	const ReaderOptions *options;
	const char *encoding;
	Way way;
	bool converts;

	pthread_mutex_t table_lock; /* for filling it in */
	Character table[256];
};

/* Does the name start with one of the prefixes?  Their list ends in NULL. */
static bool
starts_with_any(const char *name, const char *const *prefixes)
{
	for (; *prefixes != NULL; prefixes++)
		if (strncmp(name, *prefixes, strlen(*prefixes)) == 0)
			return true;
	return false;
}

bool
encoding_is_single_byte(const char *encoding)
{
	static const char *const prefixes[] = {"LATIN", "WIN",		 "ISO_8859",
										   "KOI8",	"SQL_ASCII", NULL};

	return starts_with_any(encoding, prefixes);
}

Recoder *
recoder_create(const ReaderOptions *options, const char *encoding)
{
	Recoder *recoder = memory_alloc(1, sizeof(Recoder));
	const char *database = options->database_encoding;

	/* SQL_ASCII on either side turns conversion off, but not verification. */
	if (strcmp(encoding, "SQL_ASCII") == 0)
		encoding = database;
	recoder->options = options;
	recoder->encoding = encoding;
	recoder->converts =
		strcmp(encoding, database) != 0 && strcmp(database, "SQL_ASCII") != 0;

	if (encoding_is_single_byte(encoding))
		recoder->way = recoder->converts ? WAY_BYTE_TABLE : WAY_ANY_BYTE;
	else if (strcmp(encoding, "UTF8") == 0 && !recoder->converts)
		recoder->way = WAY_UTF8;
	else
		recoder->way = WAY_SERVER;

	pthread_mutex_init(&recoder->table_lock, NULL);
	for (int c = 1; c < 0x80; c++)
	{
		recoder->table[c].bytes[0] = (char) c;
		recoder->table[c].len = 1;
	}
	return recoder;
}

void
recoder_free(Recoder *recoder)
{
	pthread_mutex_destroy(&recoder->table_lock);
	free(recoder);
}

bool
recoder_converts(const Recoder *recoder)
{
	return recoder->converts;
}

LeadBytes
recoder_leads(const Recoder *recoder)
{
	static const char *const shift_jis[] = {"SJIS", "SHIFT_JIS", NULL};
	static const char *const others[] = {"BIG5", "GB", "UHC", "JOHAB", NULL};

	if (!recoder->converts)
		return LEADS_NONE;
	if (starts_with_any(recoder->encoding, shift_jis))
		return LEADS_SHIFT_JIS;
	return starts_with_any(recoder->encoding, others) ? LEADS_HIGH : LEADS_NONE;
}

/*
 * Report the invalid character that the bytes start with, in the words of the
 * server's report_invalid_encoding().  As many bytes are shown as the first
 * would call for in UTF-8.
 */
static ConvertResult
report_invalid(const Recoder *recoder, const char *bytes, size_t len,
			   LoadError *err)
{
	uint8_t lead = (uint8_t) bytes[0];
	size_t nshown =
		lead < 0xC0 || lead >= 0xF8 ? 1 : 2 + (lead >= 0xE0) + (lead >= 0xF0);
	Buffer shown = {0};

	for (size_t i = 0; i < nshown && i < len; i++)
		buffer_printf(&shown, " 0x%02x", (uint8_t) bytes[i]);
	error_set(err, "invalid byte sequence for encoding \"%s\":%s",
			  recoder->encoding, shown.data);
	error_sqlstate(err, SQLSTATE_INVALID_BYTES);
	buffer_free(&shown);
	return CONVERT_INVALID;
}

/*
 * Have the server convert or verify the bytes.  If out is NULL, only its
 * verdict is wanted.
 */
static ConvertResult
ask_server(const Recoder *recoder, const char *bytes, size_t len, Buffer *out,
		   LoadError *err)
{
	const ReaderOptions *options = recoder->options;
	Buffer unwanted = {0};
	ConvertResult result =
		options->convert(options->server, recoder->encoding, bytes, len,
						 out != NULL ? out : &unwanted, err);

	buffer_free(&unwanted);
	return result;
}

/*
 * Ask the server what one byte is converted to, and enter that in the table.
 * Other threads read the table without the lock, so an entry's length is set
 * last.  An invalid byte is not entered, and is asked about each time.
 */
static ConvertResult
learn_byte(Recoder *recoder, char byte, LoadError *err)
{
	Character *character = &recoder->table[(uint8_t) byte];
	Buffer converted = {0};
	ConvertResult result = ask_server(recoder, &byte, 1, &converted, err);

	pthread_mutex_lock(&recoder->table_lock);
	if (result == CONVERT_OK && character->len == 0)
	{
		if (converted.len == 0 || converted.len > sizeof(character->bytes))
			abort();
		memcpy(character->bytes, converted.data, converted.len);
		character->len = (uint8_t) converted.len;
	}
	pthread_mutex_unlock(&recoder->table_lock);
	buffer_free(&converted);
	return result;
}

/*
 * Convert single-byte text through the table, learning each byte when it is
 * first met.  On failure, out keeps its length.
 */
static ConvertResult
convert_by_table(Recoder *recoder, const char *bytes, size_t len, Buffer *out,
				 LoadError *err)
{
	char *next = buffer_reserve(out, len * sizeof(recoder->table[0].bytes));

	for (size_t i = 0; i < len; i++)
	{
		Character *character = &recoder->table[(uint8_t) bytes[i]];
		ConvertResult result = character->len > 0
								   ? CONVERT_OK
								   : learn_byte(recoder, bytes[i], err);

		if (result != CONVERT_OK)
			return result;
		memcpy(next, character->bytes, sizeof(character->bytes));
		next += character->len;
	}
	out->len = (size_t) (next - out->data);
	return CONVERT_OK;
}

ConvertResult
recoder_run(Recoder *recoder, const char *bytes, size_t len, Buffer *out,
			LoadError *err)
{
	size_t valid = recoder->way == WAY_UTF8 ? utf8_valid_length(bytes, len)
											: strnlen(bytes, len);

	if (valid < len)
		return report_invalid(recoder, bytes + valid, len - valid, err);
	if (recoder->way == WAY_BYTE_TABLE)
		return convert_by_table(recoder, bytes, len, out, err);
	if (recoder->way == WAY_SERVER && !kernel_get()->is_ascii(bytes, len))
		return ask_server(recoder, bytes, len, out, err);
	if (out != NULL)
		buffer_append(out, bytes, len);
	return CONVERT_OK;
}

void
recoder_blank_out(const Recoder *recoder, const char *bytes, size_t len,
				  Buffer *out)
{
	LeadBytes leads = recoder_leads(recoder);
	bool trail = false;

	for (size_t i = 0; i < len; i++)
	{
		bool line_end = bytes[i] == '\n' || bytes[i] == '\r';
		bool keep = (int8_t) bytes[i] > 0 && (!trail || line_end);

		buffer_append_byte(out, keep ? bytes[i] : '?');
		trail = !trail && is_lead_byte(leads, bytes[i]);
	}
}
