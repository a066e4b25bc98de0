/* Plain values by key, and compiling on a miss. Generated; shadercache.h gives the conventions. */

#ifndef SHADERCACHE_VALUES_H
#define SHADERCACHE_VALUES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include "store.h"
#include "blob.h"

/**
 * What keeps a value alive.
 */
typedef struct shadercache_owner shadercache_owner;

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
 * The caller's compiler, for plain values.
 */
typedef struct shadercache_compiler {
    /**
     * Passed to both callbacks. Optional.
     */
    void *user;
    /**
     * Writes the value and returns true, or writes a log and returns false. Failures are never cached.
     */
    bool (*compile)(void *user, shadercache_writer *output);
    /**
     * Sees any value that this call did not compile. False has it compiled and replaced. Optional.
     */
    bool (*accept)(void *user, const void *data, size_t size);
} shadercache_compiler;

/**
 * Where a result came from.
 */
typedef struct shadercache_origin {
    /**
     * SHADERCACHE_OK for a hit, and SHADERCACHE_COMPILING for the result of another thread's compile.
     * Anything else is the reason why this call compiled.
     */
    shadercache_result lookup;
    /**
     * SHADERCACHE_OK, or why what this call compiled was not stored.
     */
    shadercache_result stored;
} shadercache_origin;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

/**
 * Gives a value back, and zeroes it. Releasing a zeroed value does nothing.
 */
void shadercache_value_release(struct shadercache_value *value);

/**
 * Stores a value in place of any other. Once this returns SHADERCACHE_OK, every process sees it and it
 * outlives this one, unless the store was opened with SHADERCACHE_OPEN_DEFERRING. It waits at most 3 ms
 * for another process, and never for upkeep.
 *
 * The key must cover all that the value depends on, the driver's build included: see shadercache_keyer_new.
 */
shadercache_result shadercache_put(const shadercache_store *store,
                                   const void *key,
                                   size_t key_size,
                                   const void *data,
                                   size_t size);

/**
 * A put for a render thread: it copies the value to a queue of 8 MiB, and waits for no lock, disk or
 * upkeep. This handle hits at once. A crash before the queue is written loses the value.
 */
shadercache_result shadercache_try_put(const shadercache_store *store,
                                       const void *key,
                                       size_t key_size,
                                       const void *data,
                                       size_t size);

/**
 * Copies a value into memory from malloc, which the caller frees. Any other result is the reason for a miss.
 */
shadercache_result shadercache_get(const shadercache_store *store,
                                   const void *key,
                                   size_t key_size,
                                   void **data,
                                   size_t *size);

/**
 * For bindings that call the library's shadercache_get directly: frees what that gave. C and C++ use free.
 */
void shadercache_free(void *data);

/**
 * As shadercache_get, but with no copy where the value lies uncompressed.
 */
shadercache_result shadercache_borrow(const shadercache_store *store,
                                      const void *key,
                                      size_t key_size,
                                      struct shadercache_value *value);

/**
 * A copy of a value, for a render thread. It gives SHADERCACHE_COMPILING while another thread's
 * shadercache_get_or_compile is at this key, and waits for no compile, writer or upkeep.
 */
shadercache_result shadercache_poll(const shadercache_store *store,
                                    const void *key,
                                    size_t key_size,
                                    struct shadercache_value *value);

/**
 * Removes a value, or gives SHADERCACHE_ABSENT. Packs are read-only, and keep theirs.
 */
shadercache_result shadercache_remove(const shadercache_store *store, const void *key, size_t key_size);

/**
 * Says that the driver refused the last hit on this key: it is removed, and counted as a miss.
 */
shadercache_result shadercache_reject(const shadercache_store *store, const void *key, size_t key_size);

/**
 * Remembers a key alone, apart from any value under it: that a shader compiles, say. Like a value, a
 * mark may be dropped or evicted.
 */
shadercache_result shadercache_mark(const shadercache_store *store, const void *key, size_t key_size);

/**
 * SHADERCACHE_OK if the key is marked, else SHADERCACHE_ABSENT.
 */
shadercache_result shadercache_find_mark(const shadercache_store *store, const void *key, size_t key_size);

/**
 * Gives the value under a key, or else compiles and stores it. Threads that ask one handle for the same
 * missing key share one compile. Trouble in the cache fails nothing, and shows only in `origin`, which is
 * optional.
 *
 * On SHADERCACHE_FAILED, `value` is the compiler's log, with a terminator after it. Release it too.
 */
shadercache_result shadercache_get_or_compile(const shadercache_store *store,
                                              const void *key,
                                              size_t key_size,
                                              const struct shadercache_compiler *compiler,
                                              struct shadercache_value *value,
                                              struct shadercache_origin *origin);

/**
 * The same for a variant that a driver builds at draw time, under a program's key and its own state.
 */
shadercache_result shadercache_get_or_compile_variant(const shadercache_store *store,
                                                      const shadercache_key *program,
                                                      const void *state,
                                                      size_t state_size,
                                                      const struct shadercache_compiler *compiler,
                                                      struct shadercache_value *value,
                                                      struct shadercache_origin *origin);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* SHADERCACHE_VALUES_H */


#if defined(_WIN32) && !defined(SHADERCACHE_WINDOWS_GET)
#define SHADERCACHE_WINDOWS_GET
#include <stdlib.h>
#include <string.h>
/* On Windows each C runtime has a heap of its own, so the memory for the caller to free is allocated here. */
static inline shadercache_result shadercache_get_on_own_heap(const struct shadercache_store *store, const void *key,
                                                             size_t key_size, void **data, size_t *size) {
    void *found = NULL;
    void *copy = NULL;
    size_t found_size = 0;
    shadercache_result result = shadercache_get(store, key, key_size, data ? &found : data, size ? &found_size : size);
    if (result != SHADERCACHE_OK || !data || !size) {
        return result;
    }
    copy = malloc(found_size ? found_size : 1);
    if (copy) {
        *data = memcpy(copy, found, found_size);
        *size = found_size;
    }
    shadercache_free(found);
    return copy ? SHADERCACHE_OK : SHADERCACHE_OFF;
}
#define shadercache_get shadercache_get_on_own_heap
#endif
