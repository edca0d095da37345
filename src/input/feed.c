/*
 * feed.c
 *	  One open file, whose slices become chunks in any number of threads.
 */
#include "input/feed.h"

#include <stdlib.h>

#include "input/inlet.h"

/* Room before a slice, for the row that the previous one left unfinished. */
#define HEADROOM_BYTES ((size_t) 16 * 1024)

Feed *
feed_create(SourceInfo *source)
{
	Feed *feed = memory_alloc(1, sizeof(Feed));
	size_t wanted = source->options->chunk_bytes;

	feed->source = source;
	feed->slice_bytes = wanted > 0 ? wanted : FEED_SLICE_BYTES;
	pthread_mutex_init(&feed->lock, NULL);
	pthread_cond_init(&feed->turn_came, NULL);
	return feed;
}

void
feed_free(Feed *feed)
{
	if (feed->open.fetcher != NULL)
		feed->source->public.format->close(&feed->open);
	stream_close(feed->open.stream);
	archive_close(feed->open.walk);
	buffer_free(&feed->open.omissions);
	buffer_free(&feed->open.description);
	cutter_free(&feed->cutter);
	buffer_free(&feed->rest);
	pthread_mutex_destroy(&feed->lock);
	pthread_cond_destroy(&feed->turn_came);
	free(feed);
}

bool
feed_open(Feed *feed, const InputTools *tools, LoadError *err)
{
	if (!opening_read(feed->source, tools, &feed->abandoned, &feed->open, err))
		return false;
	if (open_file_is_plain(&feed->open))
		file_seek(feed->open.file, feed->open.stream->ntaken);

	/* The cutter notices only rows that reach past a slice. */
	if (feed->slice_bytes > feed->source->max_row_bytes)
		feed->slice_bytes = feed->source->max_row_bytes;
	feed->cutter = cutter_make(feed->source);
	return true;
}

/* Return where a slice of a plain file starts.  Slice 0 is at the first row. */
static uint64_t
slice_offset(const Feed *feed, uint64_t slice)
{
	return feed->open.stream->ntaken + slice * feed->slice_bytes;
}

bool
feed_is_last_slice(const Feed *feed, uint64_t slice)
{
	return slice_offset(feed, slice + 1) >=
		   (uint64_t) feed->open.file->status.st_size;
}

/*
 * Cut a slice, tell the chunk its first line and its share of the file, and
 * check what is left over.  It must be this slice's turn.  file_offset is how
 * far the file has been read.
 */
static FeedResult
cut_slice(Feed *feed, Chunk *chunk, const Slice *slice, uint64_t file_offset,
		  Cut *cut, LoadError *err)
{
	*cut = cutter_cut(&feed->cutter, slice);
	chunk->public.first_line = cut->first_line;
	chunk->public.file_bytes = file_offset - feed->ncounted;
	feed->ncounted = file_offset;

	if (!cutter_check(&feed->cutter, slice->is_last, err))
		return FEED_FAILED_AFTER;
	return slice->is_last || feed->cutter.ended ? FEED_LAST : FEED_MORE;
}

/* Wait until all the slices before this one have been cut. */
static void
await_turn(Feed *feed, uint64_t slice)
{
	pthread_mutex_lock(&feed->lock);
	while (feed->turn < slice)
		pthread_cond_wait(&feed->turn_came, &feed->lock);
	pthread_mutex_unlock(&feed->lock);
}

/* Let the thread that holds the next slice cut it. */
static void
pass_turn(Feed *feed)
{
	pthread_mutex_lock(&feed->lock);
	feed->turn++;
	pthread_mutex_unlock(&feed->lock);
	pthread_cond_broadcast(&feed->turn_came);
}

/*
 * Make a chunk from one slice of a plain file.
 *
 * Threads read and survey their slices side by side, and take turns only to cut
 * them.  The turn is passed on even after a failure, or later slices would wait
 * for ever.  The start of the first row, which lies in earlier slices, is then
 * read from the file again, so that nothing is copied during the turn.
 */
static FeedResult
take_plain(Feed *feed, uint64_t slice, Chunk *chunk, LoadError *err)
{
	const InputFile *file = feed->open.file;
	uint64_t offset = slice_offset(feed, slice);
	bool is_last = feed_is_last_slice(feed, slice);
	size_t len = is_last ? (size_t) ((uint64_t) file->status.st_size - offset)
						 : feed->slice_bytes;
	bool was_read = file_read_at(
		file, offset, chunk_reset(chunk, feed->source, HEADROOM_BYTES, len),
		len, err);
	FeedResult result = FEED_LAST;
	Cut cut = {0};
	Slice surveyed = cutter_survey(feed->source, chunk_data(chunk),
								   was_read ? len : 0, is_last);

	await_turn(feed, slice);
	if (!feed->failed && !feed->cutter.ended)
		result = was_read ? cut_slice(feed, chunk, &surveyed, offset + len,
									  &cut, err)
						  : FEED_FAILED;
	feed->failed |= result >= FEED_FAILED;
	pass_turn(feed);

	chunk->len = cut.slice_bytes;
	if (!file_read_at(file, offset - cut.earlier_bytes,
					  chunk_prepend(chunk, cut.earlier_bytes),
					  cut.earlier_bytes, err))
		return FEED_FAILED;
	return result;
}

/*
 * Make a chunk from the next slice of a pipe or a filtered stream, which the
 * caller has to itself.  A stream cannot be read again, so the bytes after the
 * cut are kept in feed->rest, to start the next chunk.
 */
static FeedResult
take_streamed(Feed *feed, Chunk *chunk, LoadError *err)
{
	Stream *stream = feed->open.stream;
	char *data =
		chunk_reset(chunk, feed->source, HEADROOM_BYTES, feed->slice_bytes);
	ssize_t len = stream_read(stream, data, feed->slice_bytes, err);
	Buffer *rest = &feed->rest;
	FeedResult result;
	Slice slice;
	Cut cut;

	if (len == STREAM_FAILED)
		return FEED_FAILED;
	chunk->len = (size_t) len;
	slice = cutter_survey(feed->source, data, chunk->len,
						  stream->at_end && stream_view(stream).len == 0);
	result = cut_slice(feed, chunk, &slice, feed->open.file->nread, &cut, err);

	if (cut.earlier_bytes > 0)
	{
		memcpy(chunk_prepend(chunk, rest->len), rest->data, rest->len);
		buffer_recycle(rest);
	}
	chunk->len = cut.earlier_bytes + cut.slice_bytes;
	buffer_append(rest, chunk_data(chunk) + chunk->len,
				  (size_t) len - cut.slice_bytes);
	return result;
}

/* Make a chunk of the next rows that the format's library gives. */
static FeedResult
take_fetched(Feed *feed, Chunk *chunk, LoadError *err)
{
	bool is_last = false;

	chunk_reset(chunk, feed->source, 0, 0);
	if (!feed->source->public.format->fetch(&feed->open, chunk, &is_last, err))
		return FEED_FAILED;
	return is_last ? FEED_LAST : FEED_MORE;
}

FeedResult
feed_take(Feed *feed, uint64_t slice, Chunk *chunk, LoadError *err)
{
	FeedResult result =
		open_file_is_plain(&feed->open) ? take_plain(feed, slice, chunk, err)
		: feed->open.fetcher != NULL	? take_fetched(feed, chunk, err)
										: take_streamed(feed, chunk, err);

	if (result == FEED_FAILED)
		source_place_error(feed->source, 0, err);
	else if (result == FEED_LAST && !open_file_is_plain(&feed->open) &&
			 !inlet_finish(feed->source, &feed->open, err))
		return FEED_FAILED;
	return result;
}
