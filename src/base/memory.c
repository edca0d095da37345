/*
 * memory.c
 *	  Allocation and growable byte buffers for the client.
 */
#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/ascii.h"

void
memory_exhausted(void)
{
	(void) fputs("pg_bulkfill: error: out of memory\n", stderr);
	_Exit(EXIT_FAILURE);
}

/* Pass on the result of an allocation, or end the process if it failed. */
static void *
allocated(void *memory)
{
	if (memory == NULL)
		memory_exhausted();
	return memory;
}

void *
memory_alloc(size_t count, size_t size)
{
	return allocated(calloc(count > 0 ? count : 1, size > 0 ? size : 1));
}

void *
memory_resize(void *array, size_t count, size_t size)
{
	size_t bytes;

	if (__builtin_mul_overflow(count, size, &bytes))
		memory_exhausted();
	return allocated(realloc(array, bytes > 0 ? bytes : 1));
}

char *
memory_strndup(const char *bytes, size_t len)
{
	char *string = memory_alloc(len + 1, 1);

	return len > 0 ? memcpy(string, bytes, len) : string;
}

char *
memory_strdup(const char *string)
{
	return allocated(strdup(string));
}

void *
memory_grow(void *items, size_t *capacity, size_t needed, size_t item_bytes)
{
	*capacity += *capacity / 2;
	if (*capacity < needed)
		*capacity = needed;
	return memory_resize(
		items, *capacity + (BUFFER_SLACK + item_bytes - 1) / item_bytes,
		item_bytes);
}

void
buffer_grow(Buffer *buffer, size_t more_bytes)
{
	buffer->data = memory_grow(buffer->data, &buffer->capacity,
							   buffer->len + more_bytes, 1);
}

void
buffer_free(Buffer *buffer)
{
	free(buffer->data);
	*buffer = (Buffer){0};
}

void
buffer_recycle(Buffer *buffer)
{
	if (buffer->capacity > BUFFER_KEEP_BYTES)
		buffer_free(buffer);
	buffer->len = 0;
}

void
buffer_append_hex(Buffer *buffer, const char *bytes, size_t len)
{
	write_hex(buffer_reserve(buffer, 2 * len), bytes, len);
	buffer->len += 2 * len;
}

void
buffer_printf(Buffer *buffer, const char *format, ...)
{
	va_list args;
	int len;

	va_start(args, format);
	len = vsnprintf(NULL, 0, format, args);
	va_end(args);
	if (len < 0)
		return;

	va_start(args, format);
	(void) vsnprintf(buffer_reserve(buffer, (size_t) len + 1), (size_t) len + 1,
					 format, args);
	va_end(args);
	buffer->len += (size_t) len;
}
