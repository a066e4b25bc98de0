/* A driver that its host loads and unloads. It leaves its store open every other time. */
#include "check.h"

/* The loader holds its lock here, so the store's thread must never need it. */
__attribute__((destructor)) static void on_unloading(void) {
    shadercache_store *store = open_store(0);
    OK(shadercache_try_put(store, S("last"), S("value")));
    shadercache_close(store);
}

void use_cache(int round) {
    shadercache_store *store = open_store(0);
    shadercache_value value;
    int before = round - 1;
    OK(shadercache_try_put(store, &round, sizeof round, S("value")));
    if (round % 2 == 1) {
        OK(shadercache_borrow(store, &before, sizeof before, &value));
        CHECK(holds(&value, "value"));
    } else {
        shadercache_close(store);
    }
}
