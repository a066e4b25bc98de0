/* The calls that Mesa's backend makes. With an argument, it only puts. */
#include "check.h"

static const uint8_t KEY[32] = "0123456789abcdefghij and the end";
/* More than the queue holds. */
static char large[9 << 20];

static shadercache_mesa *open_cache(void) {
    shadercache_mesa *cache = NULL;
    OK(shadercache_mesa_open("gpu", "build", NULL, &cache));
    return cache;
}

static size_t size_of(const shadercache_mesa *cache, const uint8_t *key) {
    void *data = NULL;
    size_t size = 0;
    shadercache_mesa_get(cache, key, &data, &size);
    free(data);
    return size;
}

static void values_of_any_size_reach_another_handle(const shadercache_mesa *cache) {
    shadercache_mesa *other = open_cache();
    CHECK(size_of(cache, KEY) == 5);
    OK(shadercache_mesa_flush(cache));
    CHECK(size_of(other, (const uint8_t *)"0123456789abcdefghij") == 5);
    OK(shadercache_mesa_put(cache, KEY, large, sizeof large));
    CHECK(size_of(cache, KEY) == sizeof large && size_of(other, KEY) == sizeof large);
    OK(shadercache_mesa_remove(other, KEY));
    GIVES(shadercache_mesa_remove(cache, KEY), ABSENT);
    shadercache_mesa_close(other);
}

static void a_displaced_mark_is_back_at_the_next_launch(void) {
    const uint8_t *rival = (const uint8_t *)"01 and then another one";
    shadercache_mesa *cache = open_cache();
    GIVES(shadercache_mesa_find_mark(cache, KEY), ABSENT);
    OK(shadercache_mesa_mark(cache, KEY));
    OK(shadercache_mesa_find_mark(cache, KEY));
    OK(shadercache_mesa_mark(cache, rival));
    GIVES(shadercache_mesa_find_mark(cache, KEY), ABSENT);
    shadercache_mesa_close(cache);

    cache = open_cache();
    OK(shadercache_mesa_find_mark(cache, KEY));
    OK(shadercache_mesa_find_mark(cache, rival));
    shadercache_mesa_close(cache);
}

int main(int argc, char **argv) {
    shadercache_mesa *cache = open_cache();
    (void)argv;
    OK(shadercache_mesa_put(cache, KEY, S("first")));
    if (argc == 1) {
        values_of_any_size_reach_another_handle(cache);
        a_displaced_mark_is_back_at_the_next_launch();
    }
    CHECK(shadercache_mesa_is_in_use());
    shadercache_mesa_close(cache);
    CHECK(!shadercache_mesa_is_in_use());
    return 0;
}
