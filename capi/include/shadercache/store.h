/* Opening and closing a store. Generated; shadercache.h gives the conventions. */

#ifndef SHADERCACHE_STORE_H
#define SHADERCACHE_STORE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include "result.h"

/**
 * Start no thread. Call shadercache_upkeep when it suits.
 */
#define SHADERCACHE_OPEN_NO_THREAD 1

/**
 * Cache nothing.
 */
#define SHADERCACHE_OPEN_DISABLED 2

/**
 * For disk_cache.h: use its key space, and Mesa's variables where ours are unset.
 */
#define SHADERCACHE_OPEN_DISK_CACHE 4

/**
 * Queue values and marks as shadercache_try_put does. One that does not fit in the queue is written at once.
 */
#define SHADERCACHE_OPEN_DEFERRING 8

/**
 * An open store.
 */
typedef struct shadercache_store shadercache_store;

/**
 * How to open a store. Every field is optional: zero means the environment's setting, or the default.
 */
typedef struct shadercache_options {
    /**
     * SHADERCACHE_OPEN_ flags.
     */
    uint64_t flags;
    /**
     * The cap, if this handle is the one to create the store.
     */
    uint64_t initial_max_bytes;
    /**
     * The folder. On Windows, paths are in UTF-8.
     */
    const char *dir;
    /**
     * The application's label.
     */
    const char *app;
    /**
     * The driver's label, for people. It is no part of a key.
     */
    const char *driver;
    /**
     * Read-only packs, or folders of them, separated by colons, or on Windows by semicolons.
     */
    const char *packs;
} shadercache_options;

/**
 * What one handle has seen in this process.
 */
typedef struct shadercache_stats {
    /**
     * Lookups that gave a value which the driver did not reject.
     */
    uint64_t hits;
    /**
     * The sum of the next three.
     */
    uint64_t misses;
    /**
     * Misses because the key was not there.
     */
    uint64_t absent;
    /**
     * Misses because the entry was damaged.
     */
    uint64_t damaged;
    /**
     * Misses because the driver refused the entry.
     */
    uint64_t rejected;
    /**
     * Puts that took effect.
     */
    uint64_t puts;
    /**
     * Puts that were given up.
     */
    uint64_t dropped;
    /**
     * The compile time of all hits, where it is known.
     */
    uint64_t saved_micros;
} shadercache_stats;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

/**
 * Opens a store. One that cannot be used still opens, and misses. Nothing is created until the first put.
 */
shadercache_result shadercache_open(const struct shadercache_options *options,
                                    size_t options_size,
                                    struct shadercache_store **store);

/**
 * Writes deferred puts, records use, and frees the handle. Values and programs that came from it
 * stay valid. A handle left open is finished in the same way by exit().
 */
void shadercache_close(struct shadercache_store *store);

/**
 * Why the cache is off, in words that last as long as the handle. Null if it is on.
 */
const char *shadercache_off_reason(const struct shadercache_store *store);

/**
 * Fills in the statistics.
 */
shadercache_result shadercache_get_stats(const struct shadercache_store *store,
                                         struct shadercache_stats *stats,
                                         size_t stats_size);

/**
 * Does what the thread would: writes deferred puts, records use, and takes one bounded step of upkeep.
 * `more` is set to whether another step is pending.
 */
shadercache_result shadercache_upkeep(const struct shadercache_store *store, bool *more);

/**
 * Finishes deferred puts and pending upkeep.
 */
shadercache_result shadercache_wait_for_idle(const struct shadercache_store *store);

/**
 * For an application that is being paused, and may be ended without another word, as on Android. Writes
 * deferred puts, records use, and lets go of its segments. Nothing needs to be resumed.
 */
shadercache_result shadercache_pause(const struct shadercache_store *store);

/**
 * Writes deferred puts, and waits for nothing else.
 */
shadercache_result shadercache_flush(const struct shadercache_store *store);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* SHADERCACHE_STORE_H */
