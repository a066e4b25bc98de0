/* Mesa's calls. With the argument "put" or "hit" or "miss", it does only that. */
#include "check.h"
#include <shadercache/disk_cache.h>

static bool has(struct disk_cache *cache, const uint8_t *key, const char *text) {
    size_t size = 99;
    void *data = disk_cache_get(cache, key, &size);
    bool right = text ? data && same(data, size, text) : !data && size == 0;
    free(data);
    return right;
}

static void keeps_the_contract(struct disk_cache *cache, const uint8_t *key) {
    struct cache_item_metadata metadata = {CACHE_ITEM_TYPE_GLSL, NULL, 0};
    char *owned = malloc(3);

    CHECK(has(cache, key, NULL));
    disk_cache_put(cache, key, S("first"), NULL);
    CHECK(has(cache, key, "first") && !disk_cache_has_key(cache, key));
    memset(owned, 'x', 3);
    disk_cache_put_nocopy(cache, key, owned, 3, &metadata);
    disk_cache_put_key(cache, key);
    disk_cache_wait_for_idle(cache);
    CHECK(has(cache, key, "xxx") && disk_cache_has_key(cache, key));
    free(disk_cache_get(cache, key, NULL));
    disk_cache_put(cache, key, NULL, 0, NULL);
    CHECK(has(cache, key, ""));
    disk_cache_remove(cache, key);
    CHECK(has(cache, key, NULL) && disk_cache_has_key(cache, key));

    disk_cache_put(NULL, key, S("nowhere"), NULL);
    CHECK(has(NULL, key, NULL) && !disk_cache_has_key(NULL, key));
    disk_cache_destroy(NULL);
}

static void keeps_drivers_apart(struct disk_cache *cache, const uint8_t *key) {
    struct disk_cache *others[] = {
        disk_cache_create("other gpu", "build", 0),
        disk_cache_create("gpu", "other build", 0),
        disk_cache_create("gpu", "build", 1),
    };
    shadercache_store *plain = open_store(0);
    struct shadercache_disk_key stored = shadercache_disk_key_of(cache, key);
    shadercache_value value;

    disk_cache_put(cache, key, S("mine"), NULL);
    for (int i = 0; i < 3; i++) {
        cache_key theirs;
        disk_cache_compute_key(others[i], S("source"), theirs);
        CHECK(memcmp(key, theirs, sizeof theirs) != 0 && has(others[i], key, NULL));
        disk_cache_put(others[i], key, S("theirs"), NULL);
        disk_cache_destroy(others[i]);
    }
    CHECK(has(cache, key, "mine"));
    GIVES(shadercache_borrow(plain, &stored, sizeof stored, &value), ABSENT);
    shadercache_close(plain);
}

int main(int argc, char **argv) {
    struct disk_cache *cache = disk_cache_create("gpu", "build", 0);
    cache_key key;
    disk_cache_compute_key(cache, S("source"), key);
    if (argc == 1) {
        keeps_the_contract(cache, key);
        keeps_drivers_apart(cache, key);
    } else if (strcmp(argv[1], "put") == 0) {
        disk_cache_put(cache, key, S("kept"), NULL);
    } else {
        CHECK(has(cache, key, strcmp(argv[1], "hit") == 0 ? "kept" : NULL));
    }
    disk_cache_destroy(cache);
    return 0;
}
