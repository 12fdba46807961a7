// Buffers, and the scratch memory that is freed after each record.

#include <stdalign.h>
#include <stdio.h>

#include "internal.h"

#define BLOCK_BYTES (64 * 1024)

typedef struct block {
    struct block *older;
    size_t used, size;
    alignas(max_align_t) char bytes[];
} block;

static block *newest;

void *rg__calloc(size_t count, size_t size) {
    if (count == 0) return NULL;
    void *memory = calloc(count, size);
    if (!memory) abort();
    return memory;
}

void rg__grow(buffer *out, size_t more) {
    if (more >= SIZE_MAX / 2 - out->len) abort();
    out->capacity = 2 * (out->len + more) + 1;
    out->ptr = realloc(out->ptr, out->capacity);
    if (!out->ptr) abort();
}

static char *take_scratch(size_t size) {
    if (size > SIZE_MAX / 2) abort();
    size = (size + alignof(max_align_t) - 1) & -alignof(max_align_t);
    if (!newest || newest->size - newest->used < size) {
        size_t room = size > BLOCK_BYTES ? size : BLOCK_BYTES;
        block *added = malloc(sizeof(block) + room);
        if (!added) abort();
        *added = (block){.older = newest, .size = room};
        newest = added;
    }
    newest->used += size;
    return newest->bytes + newest->used - size;
}

void *rg_alloc(size_t size) {
    return memset(take_scratch(size), 0, size);
}

void rg__free_scratch(void) {
    // One block of the usual size stays, so that most records allocate nothing.
    while (newest && (newest->older || newest->size > BLOCK_BYTES)) {
        block *older = newest->older;
        free(newest);
        newest = older;
    }
    if (newest) newest->used = 0;
}

void rg__keep_scratch(void) {
    newest = NULL;
}

char *rg__copy(const void *bytes, size_t len) {
    char *copy = take_scratch(len + 1);
    if (len > 0) memcpy(copy, bytes, len);
    copy[len] = '\0';
    return copy;
}

char *rg__vformat(const char *format, va_list arguments) {
    char start[256];
    va_list again;
    va_copy(again, arguments);
    int len = vsnprintf(start, sizeof start, format, again);
    va_end(again);
    if (len < 0) abort();
    if ((size_t)len < sizeof start) return rg__copy(start, len);
    char *text = take_scratch((size_t)len + 1);
    vsnprintf(text, (size_t)len + 1, format, arguments);
    return text;
}

const char *rg_format(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *text = rg__vformat(format, arguments);
    va_end(arguments);
    return text;
}
