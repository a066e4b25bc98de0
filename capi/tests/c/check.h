/* Assertions for the tests that are written in C. */
#ifndef CHECK_H
#define CHECK_H

#include <shadercache/shadercache.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static inline void check_at(bool holds, const char *what, int line) {
    if (!holds) {
        printf("line %d: not true: %s\n", line, what);
        exit(1);
    }
}

static inline void gives_at(shadercache_result result, shadercache_result wanted, const char *what, int line) {
    if (result != wanted) {
        printf("line %d: %s: %s\n", line, what, shadercache_result_text(result));
        exit(1);
    }
}

#define CHECK(condition) check_at(condition, #condition, __LINE__)
#define GIVES(call, wanted) gives_at(call, SHADERCACHE_##wanted, #call, __LINE__)
#define OK(call) gives_at(call, SHADERCACHE_OK, #call, __LINE__)
/* A string literal as two arguments. */
#define S(text) (text), (sizeof(text) - 1)

static inline bool same(const void *data, size_t size, const char *text) {
    return size == strlen(text) && memcmp(data, text, size) == 0;
}

/* Checks a value, and releases it. */
static inline bool holds(shadercache_value *value, const char *text) {
    bool equal = same(value->data, value->size, text) && (uintptr_t)value->data % 8 == 0;
    shadercache_value_release(value);
    return equal;
}

static inline shadercache_store *open_store(uint64_t flags) {
    shadercache_options options = {0};
    shadercache_store *store = NULL;
    options.flags = flags;
    options.driver = "test driver";
    OK(shadercache_open(&options, sizeof options, &store));
    return store;
}

static inline shadercache_stats stats_of(const shadercache_store *store) {
    shadercache_stats stats;
    OK(shadercache_get_stats(store, &stats, sizeof stats));
    return stats;
}

#endif
