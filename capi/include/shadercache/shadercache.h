/* libshadercache: a persistent shader program cache that many processes share.
 *
 * Generated from capi/src. To refresh it: UPDATE_HEADER=1 cargo test -p shadercache-capi --test header
 *
 * Conventions
 * - Arguments come in the order object, inputs, outputs. Outputs change only on SHADERCACHE_OK,
 *   unless a call says otherwise.
 * - A null pointer is SHADERCACHE_ERROR_NULL, unless it comes with a size of 0 or is called optional.
 *   Freeing null does nothing.
 * - Any thread may use a store or a keyer, and so may a forked child. Other objects may be read by
 *   many threads or changed by one.
 * - A callback must return: no longjmp, no exception.
 * - The library prints nothing unless SHADERCACHE_LOG is set, and installs no signal handler.
 *
 * Later releases keep this ABI. They add calls, result codes, flags, and fields at the end of the
 * structs that are passed with their size. Zero such a struct before you fill it in.
 */

#ifndef SHADERCACHE_SHADERCACHE_H
#define SHADERCACHE_SHADERCACHE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/**
 * Make keys of 20 bytes with SHA-1, not of 32 with BLAKE3.
 */
#define SHADERCACHE_KEYER_SHA1 1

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
 * How a call ended. A positive code is something that happens in normal use, and the caller carries
 * on without the cache. A negative one is a mistake in the call, or a bug here.
 */
enum shadercache_result
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    /**
     * Done, or a hit.
     */
    SHADERCACHE_OK = 0,
    /**
     * A miss: never stored, or evicted or removed since. Of a field: it has no value.
     */
    SHADERCACHE_ABSENT = 1,
    /**
     * A miss: the entry fails its checks, and the next put replaces it. Of a blob: it is malformed.
     */
    SHADERCACHE_DAMAGED = 2,
    /**
     * A miss: the entry was intact, but the driver refused it.
     */
    SHADERCACHE_REJECTED = 3,
    /**
     * The cache is off: see shadercache_off_reason.
     */
    SHADERCACHE_OFF = 4,
    /**
     * Another thread is compiling this now.
     */
    SHADERCACHE_COMPILING = 5,
    /**
     * Not stored: another process kept the store locked, or the queue of deferred puts is full.
     */
    SHADERCACHE_BUSY = 6,
    /**
     * Not stored: past a limit, or too large for the cap. Of an output: the buffer is too small.
     */
    SHADERCACHE_TOO_LARGE = 7,
    /**
     * Not stored: the disk is nearly full.
     */
    SHADERCACHE_DISK_FULL = 8,
    /**
     * Not stored: the system refused.
     */
    SHADERCACHE_IO = 9,
    /**
     * The compile or link failed.
     */
    SHADERCACHE_FAILED = 10,
    /**
     * The program's front end could not tell this field's value.
     */
    SHADERCACHE_UNKNOWN = 11,
    /**
     * A pointer is null.
     */
    SHADERCACHE_ERROR_NULL = -1,
    /**
     * An argument has no meaning in this release.
     */
    SHADERCACHE_ERROR_INVALID = -2,
    /**
     * A bug in the library.
     */
    SHADERCACHE_ERROR_INTERNAL = -3,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum shadercache_result shadercache_result;
#else
typedef int32_t shadercache_result;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

/**
 * Makes the keys of one driver. Keys of different drivers never meet.
 */
typedef struct shadercache_keyer shadercache_keyer;

/**
 * What keeps a value alive.
 */
typedef struct shadercache_owner shadercache_owner;

/**
 * An open store.
 */
typedef struct shadercache_store shadercache_store;

/**
 * Bytes that stay valid and unchanged until shadercache_value_release, whatever is evicted or closed
 * meanwhile. They may lie in the store's map, whose disk space they then hold: release them soon.
 */
typedef struct shadercache_value {
    /**
     * The first byte, at a multiple of 8.
     */
    const void *data;
    /**
     * How many bytes there are.
     */
    size_t size;
    /**
     * The library's own.
     */
    struct shadercache_owner *owner;
} shadercache_value;

/**
 * A hash.
 */
typedef struct shadercache_key {
    /**
     * The hash, then zeros.
     */
    uint8_t bytes[32];
    /**
     * 32, or 20 for SHA-1.
     */
    size_t size;
} shadercache_key;

/**
 * Bytes that belong to the caller.
 */
typedef struct shadercache_span {
    /**
     * The first byte.
     */
    const void *data;
    /**
     * How many there are.
     */
    size_t size;
} shadercache_span;

/**
 * All that a driver's output depends on, besides the source and the state of one program.
 */
typedef struct shadercache_keyer_options {
    /**
     * SHADERCACHE_KEYER_ flags.
     */
    uint64_t flags;
    /**
     * Whatever switches change the driver's output.
     */
    uint64_t driver_flags;
    /**
     * The driver's build: see shadercache_code_identity. It may not be empty.
     */
    struct shadercache_span build;
    /**
     * The API, the compiler's options and the like, in any fixed form.
     */
    struct shadercache_span settings;
    /**
     * The GPU's name. Optional.
     */
    const char *gpu;
} shadercache_keyer_options;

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
     * The folder.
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
     * Read-only packs, or folders of them, separated by colons.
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
 * Stores a value in place of any other. Once this returns SHADERCACHE_OK, every process sees it and it
 * outlives this one. It waits at most 20 ms for another process.
 *
 * The key must cover all that the value depends on, the driver's build included: see shadercache_keyer_new.
 */
shadercache_result shadercache_put(const struct shadercache_store *store,
                                   const void *key,
                                   size_t key_size,
                                   const void *data,
                                   size_t size);

/**
 * A put for a render thread: it copies the value to a queue of 8 MiB, and waits for no lock, disk or
 * upkeep. This handle hits at once. A crash before the queue is written loses the value.
 */
shadercache_result shadercache_try_put(const struct shadercache_store *store,
                                       const void *key,
                                       size_t key_size,
                                       const void *data,
                                       size_t size);

/**
 * Copies a value into memory from malloc, which the caller frees. Any other result is the reason for a miss.
 */
shadercache_result shadercache_get(const struct shadercache_store *store,
                                   const void *key,
                                   size_t key_size,
                                   void **data,
                                   size_t *size);

/**
 * As shadercache_get, but with no copy where the value lies uncompressed.
 */
shadercache_result shadercache_borrow(const struct shadercache_store *store,
                                      const void *key,
                                      size_t key_size,
                                      struct shadercache_value *value);

/**
 * As shadercache_borrow, for a render thread. It gives SHADERCACHE_COMPILING while another thread's
 * shadercache_get_or_compile is at this key, and waits for no compile, writer or upkeep.
 */
shadercache_result shadercache_poll(const struct shadercache_store *store,
                                    const void *key,
                                    size_t key_size,
                                    struct shadercache_value *value);

/**
 * Removes a value, or gives SHADERCACHE_ABSENT. Packs are read-only, and keep theirs.
 */
shadercache_result shadercache_remove(const struct shadercache_store *store, const void *key, size_t key_size);

/**
 * Says that the driver refused the last hit on this key: it is removed, and counted as a miss.
 */
shadercache_result shadercache_reject(const struct shadercache_store *store, const void *key, size_t key_size);

/**
 * Remembers a key alone, apart from any value under it: that a shader compiles, say. Like a value, a
 * mark may be dropped or evicted.
 */
shadercache_result shadercache_mark(const struct shadercache_store *store, const void *key, size_t key_size);

/**
 * SHADERCACHE_OK if the key is marked, else SHADERCACHE_ABSENT.
 */
shadercache_result shadercache_find_mark(const struct shadercache_store *store, const void *key, size_t key_size);

/**
 * The identity of the loaded library or executable that contains `address`: a hash of its ELF build id
 * or, lacking one, of its contents. Pass the address of a static object in your driver.
 * SHADERCACHE_ABSENT if nothing is loaded there.
 */
shadercache_result shadercache_code_identity(const void *address, struct shadercache_key *identity);

/**
 * Hashes the options, once.
 */
shadercache_result shadercache_keyer_new(const struct shadercache_keyer_options *options,
                                         size_t options_size,
                                         struct shadercache_keyer **keyer);

/**
 * Frees a keyer.
 */
void shadercache_keyer_free(struct shadercache_keyer *keyer);

/**
 * The key of a list of fields, such as a source and the state that it is compiled under. Lengths are
 * hashed too, so no two lists give the same bytes.
 */
shadercache_result shadercache_keyer_hash(const struct shadercache_keyer *keyer,
                                          const struct shadercache_span *fields,
                                          size_t count,
                                          struct shadercache_key *key);

/**
 * A few words for a result code. Never null.
 */
const char *shadercache_result_text(int32_t result);

/**
 * The library's release, such as "0.1.0".
 */
const char *shadercache_version(void);

/**
 * Opens a store. One that cannot be used still opens, and misses. Nothing is created until the first put.
 */
shadercache_result shadercache_open(const struct shadercache_options *options,
                                    size_t options_size,
                                    struct shadercache_store **store);

/**
 * Writes deferred puts, records use, gives pending upkeep about 250 ms, and frees the handle. Values
 * and programs that came from it stay valid. A handle left open is finished in the same way by exit().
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
 * Gives a value back, and zeroes it. Releasing a zeroed value does nothing.
 */
void shadercache_value_release(struct shadercache_value *value);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* SHADERCACHE_SHADERCACHE_H */
