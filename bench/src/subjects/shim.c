/* Gives the inline functions of disk_cache.h addresses, so that they are called as Mesa's are. */
#include <shadercache/disk_cache.h>

typedef void (*call)(void);

const call shim_calls[] = {
    (call)disk_cache_create,        (call)disk_cache_put,     (call)disk_cache_get,
    (call)disk_cache_wait_for_idle, (call)disk_cache_destroy,
};

static void wait_for_upkeep(struct disk_cache *cache) {
    shadercache_wait_for_idle(cache->store);
}

const call shim_wait_for_upkeep = (call)wait_for_upkeep;
