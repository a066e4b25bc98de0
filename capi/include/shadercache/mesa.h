/* The backend of Mesa's disk cache. Generated; shadercache.h gives the conventions. */

#ifndef SHADERCACHE_MESA_H
#define SHADERCACHE_MESA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include "values.h"

/**
 * One `disk_cache` of a Mesa driver. Its calls take Mesa's own keys, of which they read the first 20 bytes.
 */
typedef struct shadercache_mesa shadercache_mesa;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

/**
 * Opens the store that Mesa's variables, or ours, describe. The names are those given to disk_cache_create.
 * `default_max_size` is optional, and is Mesa's build option of that meaning.
 *
 * SHADERCACHE_OFF: the store is disabled or cannot be used, and Mesa should use a backend of its own.
 */
shadercache_result shadercache_mesa_open(const char *gpu_name,
                                         const char *driver_id,
                                         const char *default_max_size,
                                         struct shadercache_mesa **cache);

/**
 * Writes queued values and frees the handle. A handle left open is finished in the same way by exit().
 */
void shadercache_mesa_close(struct shadercache_mesa *cache);

/**
 * Queues a copy of the value, which this handle then hits at once. If the queue is full, it writes the value.
 */
shadercache_result shadercache_mesa_put(const struct shadercache_mesa *cache,
                                        const uint8_t *key,
                                        const void *data,
                                        size_t size);

/**
 * Copies a value into memory from malloc, which the caller frees. Any other result is the reason for a miss.
 */
shadercache_result shadercache_mesa_get(const struct shadercache_mesa *cache,
                                        const uint8_t *key,
                                        void **data,
                                        size_t *size);

/**
 * Removes a value, or gives SHADERCACHE_ABSENT.
 */
shadercache_result shadercache_mesa_remove(const struct shadercache_mesa *cache, const uint8_t *key);

/**
 * Remembers a key alone, for disk_cache_put_key.
 */
shadercache_result shadercache_mesa_mark(const struct shadercache_mesa *cache, const uint8_t *key);

/**
 * SHADERCACHE_OK if the key is marked, else SHADERCACHE_ABSENT.
 */
shadercache_result shadercache_mesa_find_mark(const struct shadercache_mesa *cache, const uint8_t *key);

/**
 * Writes queued values, and waits for nothing else.
 */
shadercache_result shadercache_mesa_flush(const struct shadercache_mesa *cache);

/**
 * Whether any handle is open. A driver that has one needs no EGL callbacks, and is slower with them.
 */
bool shadercache_mesa_is_in_use(void);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* SHADERCACHE_MESA_H */
