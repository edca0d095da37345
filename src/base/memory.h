/*
 * memory.h
 *	  Allocation and growable byte buffers for the client.
 *
 * Running out of memory ends the process with status 1.  That is safe in any
 * thread: the server rolls back the transaction of a client that has gone.
 */
#ifndef BULKFILL_MEMORY_H
#define BULKFILL_MEMORY_H

#include <stddef.h>
#include <string.h>

#define RETURNS_MEMORY __attribute__((returns_nonnull, warn_unused_result))

/* Report a lack of memory and exit, as when a library's allocation fails. */
extern _Noreturn void memory_exhausted(void);

/* A zeroed array of count elements; release it with free(). */
extern void *memory_alloc(size_t count, size_t size) RETURNS_MEMORY;

/* Resize an array (or NULL).  New elements are not zeroed. */
extern void *memory_resize(void *array, size_t count,
						   size_t size) RETURNS_MEMORY;

extern char *memory_strdup(const char *string) RETURNS_MEMORY;

/* Make a string of len bytes. */
extern char *memory_strndup(const char *bytes, size_t len) RETURNS_MEMORY;

/*
 * This many bytes past a buffer's capacity are allocated too, so that vector
 * code may read and write whole words at the end of its contents.
 */
#define BUFFER_SLACK 128

/* An emptied buffer keeps its memory up to this size. */
#define BUFFER_KEEP_BYTES ((size_t) 16 * 1024 * 1024)

/* Resize an array by half or more, to hold "needed" items and BUFFER_SLACK. */
extern void *memory_grow(void *items, size_t *capacity, size_t needed,
						 size_t item_bytes) RETURNS_MEMORY;

/* Copying this fixed length is quicker than copying fewer bytes exactly. */
#define SHORT_RUN_BYTES 32

/*
 * Copy len bytes, and return the end of the copy.  A short run is copied as
 * SHORT_RUN_BYTES bytes, so both places must have that much room.
 */
static inline char *
memory_copy_run(char *to, const char *from, size_t len)
{
	if (len <= SHORT_RUN_BYTES)
		memmove(to, from, SHORT_RUN_BYTES);
	else
		memcpy(to, from, len);
	return to + len;
}

/* A zeroed Buffer is empty and ready for use. */
typedef struct Buffer
{
	char *data;
	size_t len;
	size_t capacity;
} Buffer;

/* Enlarge a buffer so that more_bytes fit; buffer_reserve's slow path. */
extern void buffer_grow(Buffer *buffer, size_t more_bytes);

/* Release a buffer's memory, leaving it empty and ready for use. */
extern void buffer_free(Buffer *buffer);

/* Empty a buffer, and give back its memory if a long row has swollen it. */
extern void buffer_recycle(Buffer *buffer);

/* Append formatted text.  A NUL follows it, which len does not count. */
extern void buffer_printf(Buffer *buffer, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* Append two hexadecimal digits for each of len bytes. */
extern void buffer_append_hex(Buffer *buffer, const char *bytes, size_t len);

/* Make room for more_bytes, and return where they go.  len is unchanged. */
static inline char *
buffer_reserve(Buffer *buffer, size_t more_bytes)
{
	if (buffer->data == NULL || more_bytes > buffer->capacity - buffer->len)
		buffer_grow(buffer, more_bytes);
	return buffer->data + buffer->len;
}

static inline void
buffer_append(Buffer *buffer, const void *bytes, size_t len)
{
	if (len == 0)
		return;
	memcpy(buffer_reserve(buffer, len), bytes, len);
	buffer->len += len;
}

static inline void
buffer_append_byte(Buffer *buffer, char byte)
{
	*buffer_reserve(buffer, 1) = byte;
	buffer->len++;
}

#define lengthof_array(array) (sizeof(array) / sizeof((array)[0]))

#endif
