/* Mesa's disk_cache calls, over libshadercache, for code outside Mesa that was written against them. Mesa itself
 * has these names already, and takes the patch in integrations/mesa instead.
 *
 * Define CACHE_KEY_SIZE as 20 before including this for SHA-1 keys, as in Mesa before 26.0.
 *
 * Unlike Mesa's:
 * - a put replaces a value, and is stored when it returns;
 * - a key given to disk_cache_put_key is never displaced by another with the same first bytes;
 * - every call accepts a null cache.
 *
 * MESA_SHADER_CACHE_DIR, _MAX_SIZE and _DISABLE, or their older MESA_GLSL_CACHE_ names, apply where
 * SHADERCACHE_DIR, _MAX_SIZE and _DISABLE are unset. The store is then the folder `shadercache`, beside Mesa's own.
 * With MESA_SHADER_CACHE_SHOW_STATS, disk_cache_destroy prints the hits and misses.
 */
#ifndef SHADERCACHE_DISK_CACHE_H
#define SHADERCACHE_DISK_CACHE_H

#include <stdlib.h>
#include <string.h>

#include "shadercache.h"

#ifndef CACHE_KEY_SIZE
#define CACHE_KEY_SIZE 32
#endif
#if CACHE_KEY_SIZE != 32 && CACHE_KEY_SIZE != 20
#error "CACHE_KEY_SIZE is 32 or 20"
#endif

#define CACHE_ITEM_TYPE_UNKNOWN 0x0
#define CACHE_ITEM_TYPE_GLSL 0x1

typedef uint8_t cache_key[CACHE_KEY_SIZE];

/* Accepted, and not stored: no call reads it back. */
struct cache_item_metadata {
    uint32_t type;
    cache_key *keys;
    uint32_t num_keys;
};

/* A key as it is stored. As in Mesa, a driver gets no other driver's value even under the same key. */
struct shadercache_disk_key {
    cache_key key;
    uint8_t driver[8];
};

struct disk_cache {
    /* For the calls of shadercache.h, such as shadercache_get_stats. */
    shadercache_store *store;
    /* What disk_cache_create was told, which every computed key covers. It lies after this struct. */
    shadercache_span identity;
    uint8_t driver[8];
};

static inline struct shadercache_disk_key shadercache_disk_key_of(const struct disk_cache *cache, const uint8_t *key) {
    struct shadercache_disk_key stored;
    memcpy(stored.key, key, sizeof stored.key);
    memcpy(stored.driver, cache->driver, sizeof stored.driver);
    return stored;
}

static inline void disk_cache_destroy(struct disk_cache *cache) {
    if (cache) {
        shadercache_close(cache->store);
        free(cache);
    }
}

static inline char *shadercache_disk_append(char *end, const void *data, size_t size, size_t max_size) {
    size = size < max_size ? size : max_size;
    return (char *)memcpy(end, data, size) + size;
}

/* A cache that is off or has no usable folder still opens, and computes keys. */
static inline struct disk_cache *disk_cache_create(const char *gpu_name, const char *driver_id, uint64_t driver_flags) {
    const uint8_t pointer_size = sizeof(void *);
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    struct disk_cache *cache;
    shadercache_options options;
    char label[128], *end;
    size_t gpu_size, id_size, size, i;

    if (!gpu_name || !driver_id) {
        return NULL;
    }
    gpu_size = strlen(gpu_name) + 1;
    id_size = strlen(driver_id) + 1;
    size = gpu_size + id_size + sizeof driver_flags + sizeof pointer_size;
    cache = (struct disk_cache *)malloc(sizeof *cache + size);
    if (!cache) {
        return NULL;
    }
    cache->identity.data = cache + 1;
    cache->identity.size = size;
    end = shadercache_disk_append((char *)(cache + 1), gpu_name, gpu_size, SIZE_MAX);
    end = shadercache_disk_append(end, driver_id, id_size, SIZE_MAX);
    end = shadercache_disk_append(end, &driver_flags, sizeof driver_flags, SIZE_MAX);
    shadercache_disk_append(end, &pointer_size, sizeof pointer_size, SIZE_MAX);

    /* FNV-1a. A first call into BLAKE3 would take as long as opening the store. */
    for (i = 0; i < size; i++) {
        hash = (hash ^ ((const uint8_t *)cache->identity.data)[i]) * UINT64_C(0x100000001b3);
    }
    memcpy(cache->driver, &hash, sizeof cache->driver);

    end = shadercache_disk_append(label, gpu_name, gpu_size - 1, 100);
    *end++ = ' ';
    *shadercache_disk_append(end, driver_id, id_size - 1, 12) = 0;
    memset(&options, 0, sizeof options);
    options.flags = SHADERCACHE_OPEN_DISK_CACHE;
    options.driver = label;
    if (shadercache_open(&options, sizeof options, &cache->store) != SHADERCACHE_OK) {
        free(cache);
        return NULL;
    }
    return cache;
}

static inline void disk_cache_wait_for_idle(struct disk_cache *cache) {
    if (cache) {
        shadercache_flush(cache->store);
    }
}

/* With a null cache or null data, the key is all zeros. */
static inline void disk_cache_compute_key(struct disk_cache *cache, const void *data, size_t size, uint8_t *key) {
    shadercache_key hash;
    memset(&hash, 0, sizeof hash);
    if (cache) {
        shadercache_span fields[2];
        fields[0] = cache->identity;
        fields[1].data = data;
        fields[1].size = size;
        shadercache_hash(CACHE_KEY_SIZE == 20 ? SHADERCACHE_KEYER_SHA1 : 0, fields, 2, &hash);
    }
    if (key) {
        memcpy(key, hash.bytes, CACHE_KEY_SIZE);
    }
}

static inline void disk_cache_put(struct disk_cache *cache, const uint8_t *key, const void *data, size_t size,
                                  struct cache_item_metadata *metadata) {
    (void)metadata;
    if (cache && key) {
        struct shadercache_disk_key stored = shadercache_disk_key_of(cache, key);
        shadercache_put(cache->store, &stored, sizeof stored, data, size);
    }
}

/* Frees `data`, which came from malloc. */
static inline void disk_cache_put_nocopy(struct disk_cache *cache, const uint8_t *key, void *data, size_t size,
                                         struct cache_item_metadata *metadata) {
    disk_cache_put(cache, key, data, size, metadata);
    free(data);
}

/* Memory for the caller to free, or null and a size of 0. `size` may be null. */
static inline void *disk_cache_get(struct disk_cache *cache, const uint8_t *key, size_t *size) {
    void *data = NULL;
    size_t found = 0;
    if (cache && key) {
        struct shadercache_disk_key stored = shadercache_disk_key_of(cache, key);
        shadercache_get(cache->store, &stored, sizeof stored, &data, &found);
    }
    if (size) {
        *size = found;
    }
    return data;
}

static inline void disk_cache_remove(struct disk_cache *cache, const uint8_t *key) {
    if (cache && key) {
        struct shadercache_disk_key stored = shadercache_disk_key_of(cache, key);
        shadercache_remove(cache->store, &stored, sizeof stored);
    }
}

static inline void disk_cache_put_key(struct disk_cache *cache, const uint8_t *key) {
    if (cache && key) {
        struct shadercache_disk_key stored = shadercache_disk_key_of(cache, key);
        shadercache_mark(cache->store, &stored, sizeof stored);
    }
}

static inline bool disk_cache_has_key(struct disk_cache *cache, const uint8_t *key) {
    if (cache && key) {
        struct shadercache_disk_key stored = shadercache_disk_key_of(cache, key);
        return shadercache_find_mark(cache->store, &stored, sizeof stored) == SHADERCACHE_OK;
    }
    return false;
}

#endif /* SHADERCACHE_DISK_CACHE_H */
