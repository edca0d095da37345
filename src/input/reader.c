/*
 * reader.c
 *	  Turn a load's files into batches of scanned rows.
 *
 * This only decides which thread takes which slice of which file.  No I/O and
 * no scanning happens under the lock.
 */
#include "input/reader.h"

#include <stdlib.h>

#include "input/chunk/doubts.h"
#include "input/chunk/stamps.h"
#include "input/columns/dates.h"
#include "input/columns/names.h"
#include "input/feed.h"
#include "input/inlet.h"

/*
 * In an unordered reader, a batch's position has its slice's number in this
 * many low bits, and its file's index above them.
 */
#define SLICE_BITS 40

/* A low estimate of how many times zstd and gzip shrink text. */
#define COMPRESSION_RATIO 4

struct Reader
{
	ReaderOptions options;
	InputTools tools;
	int64_t total_bytes;
	int64_t expected_bytes;
	FileFacts *facts; /* by operand, which is one of options.files */

	pthread_mutex_t lock; /* guards the rest, and part of each Feed */
	pthread_cond_t feed_available;
	VECTOR(SourceInfo *) sources; /* by index, as far as they are opened */
	VECTOR(Feed *) feeds;		  /* likewise; NULL once it is closed */
	size_t first_feed;			  /* those before it are exhausted */

	/* Where the next source is: in an unlisted archive, or else an operand. */
	Archive *walk;
	int next_operand;
	const Feed *gate; /* until it is done, no further source is opened */

	uint64_t next_position; /* of an ordered reader */
	uint64_t stop_position;
	Buffer last_description;
};

/* One thread's right to read one slice, after opening the file if must_open. */
typedef struct Claim
{
	Feed *feed;
	uint64_t slice;
	uint64_t position;
	bool must_open;
} Claim;

/*
 * Tell the user how a file is being read, unless the last such notice said the
 * same.  So a series of files that are written alike gets one line.
 */
static void
announce(Reader *reader, const Feed *feed)
{
	const Buffer *found = &feed->open.description;
	Buffer *last = &reader->last_description;
	Buffer message = {0};

	if (found->len == 0 ||
		(last->len > 0 && strcmp(last->data, found->data) == 0))
		return;
	last->len = 0;
	buffer_printf(last, "%s", found->data);
	buffer_printf(&message, "file \"%s\" is read as %s",
				  feed->source->public.name, found->data);
	reader->options.notice(feed->open.is_suspect, message.data);
	buffer_free(&message);
}

/* Is there a source that has not been opened?  There must be no gate. */
static bool
has_next_source(const Reader *reader)
{
	return reader->walk != NULL ||
		   reader->next_operand < reader->options.nfiles;
}

/*
 * Create the source and the feed of the next file, without opening it.  Unless
 * it is sure to be one file, which others need not wait for, it is the gate.
 */
static Feed *
add_feed(Reader *reader)
{
	int operand = reader->walk != NULL ? reader->next_operand - 1
									   : reader->next_operand++;
	const SourceInfo *first = reader->tools.first;
	SourceInfo *source =
		source_create(&reader->options, operand, (int) reader->sources.count);
	Feed *feed = feed_create(source);

	source->facts = reader->facts[operand];
	feed->open.walk = reader->walk;
	reader->walk = NULL;
	if (source->facts.size < 0 || source->facts.is_serial ||
		strcmp(reader->options.files[operand], "-") == 0 ||
		(first != NULL && first->public.format->fetch != NULL))
		reader->gate = feed;
	vector_push(&reader->sources, source);
	vector_push(&reader->feeds, feed);
	return feed;
}

/* Once a feed is open, settle whether it is the gate. */
static void
settle_gate(Reader *reader, const Feed *feed)
{
	bool is_gate = feed->open.walk != NULL || feed->source->facts.is_serial ||
				   feed->source->public.format->fetch != NULL;

	if (reader->gate == NULL || reader->gate == feed)
		reader->gate = is_gate ? feed : NULL;
}

/* Forget a feed that is to be freed.  If it is whole, its walk goes on. */
static void
retire_feed(Reader *reader, Feed *feed, bool is_whole)
{
	reader->feeds.items[feed->source->public.index] = NULL;
	if (reader->gate != feed)
		return;
	reader->gate = NULL;
	if (is_whole)
	{
		reader->walk = feed->open.walk;
		feed->open.walk = NULL;
	}
}

/*
 * Check that every file can be read, so that a wrong name fails before any
 * loading, and add up their sizes.  The total is -1 if one has no size.
 */
static bool
probe_files(Reader *reader, LoadError *err)
{
	for (int i = 0; i < reader->options.nfiles; i++)
	{
		int64_t size;

		reader->facts[i].size = -1;
		if (reader->options.program == NULL &&
			!members_probe(reader->options.members, reader->options.files[i],
						   &reader->facts[i], err))
			return false;
		size = reader->facts[i].size;
		reader->total_bytes = size < 0 || reader->total_bytes < 0
								  ? -1
								  : reader->total_bytes + size;
	}
	return true;
}

/*
 * Estimate the size of the input once decompressed, or return -1.  It is exact
 * for a single file that was read to its end while it was being opened.
 */
static int64_t
estimate_bytes(const Reader *reader, const OpenFile *first)
{
	if (first->walk != NULL)
		return -1;
	if (first->expected_bytes > 0)
		return first->expected_bytes * reader->options.nfiles;
	if (reader->options.nfiles == 1 && first->stream->at_end)
		return (int64_t) stream_view(first->stream).len;
	if (reader->total_bytes > 0 && first->compressed)
		return reader->total_bytes * COMPRESSION_RATIO;
	return reader->total_bytes;
}

/*
 * Open the file that stands for the others.  That is the first; but where all
 * must give the same columns, it is the first that has rows.
 */
static bool
open_first(Reader *reader, LoadError *err)
{
	Feed *feed;

	for (;;)
	{
		if (!feed_open(feed = add_feed(reader), &reader->tools, err))
			return false;
		settle_gate(reader, feed);
		if (reader->options.stamping.count == 0 || feed->open.has_rows ||
			(feed->open.walk == NULL && !has_next_source(reader)))
			break;
		if (feed->open.walk != NULL &&
			!inlet_finish(feed->source, &feed->open, err))
			return false;
		feed->exhausted = true;
		if (feed->open.walk == NULL && !has_next_source(reader))
		{
			reader->gate = NULL;
			break;
		}
		retire_feed(reader, feed, true);
		feed_free(feed);
	}

	if (feed->open.walk != NULL)
		reader->total_bytes = -1;
	reader->tools.first = feed->source;
	announce(reader, feed);
	reader->expected_bytes = estimate_bytes(reader, &feed->open);
	return true;
}

/* Drop a notice, which the user gets from another reading. */
static void
drop_notice(bool warning, const char *message)
{
	(void) warning, (void) message;
}

Reader *
reader_create(const ReaderOptions *options, LoadError *err)
{
	Reader *reader = memory_alloc(1, sizeof(Reader));

	reader->options = *options;
	if (options->finds_columns)
		reader->options.notice = drop_notice;
	options = &reader->options;
	reader->tools =
		(InputTools){names_create(options),
					 doubts_create(),
					 recoder_create(options, options->input_encoding),
					 recoder_create(options, "UTF8"),
					 recoder_create(options, options->database_encoding),
					 NULL};
	reader->facts = memory_alloc(options->nfiles, sizeof(FileFacts));
	reader->stop_position = UINT64_MAX;
	pthread_mutex_init(&reader->lock, NULL);
	pthread_cond_init(&reader->feed_available, NULL);

	if (probe_files(reader, err) && open_first(reader, err))
		return reader;
	reader_free(reader);
	return NULL;
}

Reader *
reader_create_again(const Reader *reader)
{
	ReaderOptions options = reader->options;
	LoadError ignored;

	for (int i = 0; i < options.nfiles; i++)
		if (strcmp(options.files[i], "-") == 0)
			return NULL;
	options.ordered = true;
	options.notice = drop_notice;
	return reader->total_bytes < 0 ? NULL : reader_create(&options, &ignored);
}

void
reader_free(Reader *reader)
{
	if (reader == NULL)
		return;
	for (size_t i = 0; i < reader->feeds.count; i++)
	{
		if (reader->feeds.items[i] != NULL)
			feed_free(reader->feeds.items[i]);
		source_free(reader->sources.items[i]);
	}
	archive_close(reader->walk);
	names_free(reader->tools.names);
	doubts_free(reader->tools.doubts);
	recoder_free(reader->tools.given);
	recoder_free(reader->tools.utf8);
	recoder_free(reader->tools.database);
	buffer_free(&reader->last_description);
	pthread_mutex_destroy(&reader->lock);
	pthread_cond_destroy(&reader->feed_available);
	vector_free(&reader->sources);
	vector_free(&reader->feeds);
	free(reader->facts);
	free(reader);
}

const Source *
reader_first_source(const Reader *reader)
{
	return &reader->tools.first->public;
}

const Source *
reader_get_source(const Reader *reader, int index)
{
	return &reader->sources.items[index]->public;
}

int
reader_find_source(const Reader *reader, const char *name)
{
	size_t index = 0;

	while (index < reader->sources.count - 1 &&
		   reader->sources.items[index]->public.name != name)
		index++;
	return (int) index;
}

bool
reader_columns_may_vary(const Reader *reader)
{
	const ReaderOptions *options = &reader->options;

	const SourceInfo *first = reader->tools.first;

	return (options->nfiles > 1 || first->is_in_walk) &&
		   options->listed == NULL && options->stamping.count == 0 &&
		   (options->dialect.format == FORMAT_DETECT
				? options->dialect.header != HEADER_NONE ||
					  first->public.format->names_columns
				: first->public.format->names_columns || options->creates ||
					  (options->dialect.header != HEADER_NONE &&
					   options->dialect.ignore_extra_columns));
}

bool
reader_has_pipe(const Reader *reader)
{
	const ReaderOptions *options = &reader->options;
	bool found = false;

	for (int i = 0; i < options->nfiles; i++)
		found |= reader->facts[i].size < 0 ||
				 (options->tapes != NULL && options->tapes[i].pipe != NULL);
	return found;
}

int64_t
reader_total_bytes(const Reader *reader)
{
	return reader->total_bytes;
}

int64_t
reader_expected_bytes(const Reader *reader)
{
	return reader->expected_bytes;
}

void
reader_set_ordered(Reader *reader, bool ordered)
{
	reader->options.ordered = ordered;
}

/* Return the position that a slice of file "index" would get if claimed now. */
static uint64_t
position_of(const Reader *reader, size_t index, uint64_t slice)
{
	return reader->options.ordered ? reader->next_position
								   : (uint64_t) index << SLICE_BITS | slice;
}

/*
 * Claim a feed's next slice, under the lock.  Unless it is a plain file that is
 * already open, the feed becomes busy, which keeps other threads out.
 */
static void
claim_from(Reader *reader, Feed *feed, Claim *claim)
{
	claim->feed = feed;
	claim->slice = feed->next_slice++;
	claim->position =
		position_of(reader, (size_t) feed->source->public.index, claim->slice);
	reader->next_position++;
	feed->nclaims++;

	if (!claim->must_open && open_file_is_plain(&feed->open))
		feed->exhausted = feed_is_last_slice(feed, claim->slice);
	else
	{
		feed->busy = true;
		feed->busy_position = claim->position;
	}
}

/*
 * Claim the earliest slice that is free, if there is one, under the lock.
 *
 * An unordered reader passes over a busy feed and goes on to the next file; an
 * ordered one must not.  *wait is set if a slice may yet come free.
 */
static bool
try_claim(Reader *reader, Claim *claim, bool *wait)
{
	*wait = false;
	claim->must_open = false;
	for (size_t i = reader->first_feed; i < reader->feeds.count; i++)
	{
		Feed *feed = reader->feeds.items[i];

		if (feed == NULL || feed->exhausted)
		{
			reader->first_feed += i == reader->first_feed;
			continue;
		}
		if (position_of(reader, i, feed->next_slice) >= reader->stop_position)
			return false;
		if (!feed->busy)
		{
			claim_from(reader, feed, claim);
			return true;
		}
		*wait = true;
		if (reader->options.ordered)
			return false;
	}

	if (position_of(reader, reader->feeds.count, 0) >= reader->stop_position)
		return false;
	*wait |= reader->gate != NULL;
	if (reader->gate != NULL || !has_next_source(reader))
		return false;
	claim->must_open = true;
	claim_from(reader, add_feed(reader), claim);
	return true;
}

/* Claim a slice, waiting for one if need be.  Returns false if none is left. */
static bool
claim_slice(Reader *reader, Claim *claim)
{
	bool claimed;
	bool wait;

	pthread_mutex_lock(&reader->lock);
	while (!(claimed = try_claim(reader, claim, &wait)) && wait)
		pthread_cond_wait(&reader->feed_available, &reader->lock);
	pthread_mutex_unlock(&reader->lock);
	return claimed;
}

/*
 * Open the file of a claim, and announce it.  A plain file then stops being
 * busy, so that other threads may read its later slices.
 */
static bool
open_claimed(Reader *reader, const Claim *claim, LoadError *err)
{
	Feed *feed = claim->feed;

	if (!feed_open(feed, &reader->tools, err))
		return false;
	pthread_mutex_lock(&reader->lock);
	announce(reader, feed);
	settle_gate(reader, feed);
	if (open_file_is_plain(&feed->open))
	{
		feed->busy = false;
		feed->exhausted = feed_is_last_slice(feed, 0);
	}
	pthread_cond_broadcast(&reader->feed_available);
	pthread_mutex_unlock(&reader->lock);
	return true;
}

/*
 * Give up a claim, and wake threads that wait for its feed.  Returns whether
 * the caller was the last to need the feed, and so must free it.
 */
static bool
release_claim(Reader *reader, const Claim *claim, FeedResult result)
{
	Feed *feed = claim->feed;
	bool was_last;

	pthread_mutex_lock(&reader->lock);
	feed->exhausted |= result != FEED_MORE;
	if (feed->exhausted)
		pthread_cond_broadcast(&reader->feed_available);
	else if (feed->busy)
		pthread_cond_signal(&reader->feed_available);
	feed->busy = false;
	was_last = --feed->nclaims == 0 && feed->exhausted;
	if (was_last)
		retire_feed(reader, feed, result == FEED_LAST);
	pthread_mutex_unlock(&reader->lock);
	return was_last;
}

/*
 * Report an error that lies after the chunk's rows as one more bad row, which
 * cannot be excused.  That way, errors in the rows before it come first.
 */
static void
add_failed_row(Chunk *chunk, LoadError *err)
{
	Row *row = vector_reserve(&chunk->rows, 1);

	*row = (Row){.line = (uint32_t) (err->line - chunk->public.first_line)};
	chunk->rows.count++;
	chunk_reject(chunk, row, false, err);
}

ReadResult
reader_next(Reader *reader, RowBatch *batch, LoadError *err)
{
	Chunk *chunk = (Chunk *) batch;
	FeedResult result = FEED_FAILED;
	LoadError after;
	Claim claim;

	if (!claim_slice(reader, &claim))
		return READ_END;
	batch->position = claim.position;
	if (!claim.must_open || open_claimed(reader, &claim, &after))
		result = feed_take(claim.feed, claim.slice, chunk, &after);

	if (release_claim(reader, &claim, result))
	{
		if (result < FEED_FAILED && open_file_is_plain(&claim.feed->open) &&
			!file_check_unchanged(claim.feed->open.file, &after))
		{
			result = FEED_FAILED;
			source_place_error(claim.feed->source, 0, &after);
		}
		feed_free(claim.feed);
	}
	if (result == FEED_FAILED)
	{
		*err = after;
		return READ_ERROR;
	}

	if (!batch->source->format->scan(chunk, err))
		return READ_ERROR;
	stamps_add(chunk);
	if (result == FEED_FAILED_AFTER)
		add_failed_row(chunk, &after);
	chunk_publish(chunk);
	return READ_BATCH;
}

void
reader_stop_at(Reader *reader, uint64_t position)
{
	pthread_mutex_lock(&reader->lock);
	if (position < reader->stop_position)
		reader->stop_position = position;
	for (size_t i = reader->first_feed; i < reader->feeds.count; i++)
	{
		Feed *feed = reader->feeds.items[i];

		if (feed != NULL && feed->busy && feed->busy_position >= position)
			feed->abandoned = true;
	}
	pthread_cond_broadcast(&reader->feed_available);
	pthread_mutex_unlock(&reader->lock);
}

void
reader_report_doubts(const Reader *reader)
{
	doubts_report(reader->tools.doubts, reader->sources.items,
				  (int) reader->sources.count);
}

bool
reader_finish(Reader *reader, LoadError *err)
{
	/*
	 * Fail if the reader was stopped, or part of the input would pass for all.
	 */
	if (reader->stop_position != UINT64_MAX)
		return error_set(err, "interrupted");
	for (size_t i = 0; i < reader->sources.count; i++)
		if (!dates_check(reader->sources.items[i], err))
			return false;
	return true;
}
