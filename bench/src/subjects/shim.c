/* Gives the inline functions of disk_cache.h addresses, so that they are called as Mesa's are. */
#include <shadercache/disk_cache.h>

typedef void (*call)(void);

const call shim_calls[] = {
    (call)disk_cache_create,        (call)disk_cache_put,     (call)disk_cache_get,
    (call)disk_cache_wait_for_idle, (call)disk_cache_destroy,
};
