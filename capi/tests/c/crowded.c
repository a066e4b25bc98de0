/* A host with other Rust code, and with a zstd and a BLAKE3 of its own that the library must not call. */
#include "check.h"

bool neighbour_catches_a_panic(void);

#define HOSTS_OWN(name) \
    void name(void);    \
    void name(void) { abort(); }

HOSTS_OWN(ZSTD_createCCtx)
HOSTS_OWN(ZSTD_createDCtx)
HOSTS_OWN(ZSTD_trace_compress_begin)
HOSTS_OWN(blake3_compress_in_place_avx512)
HOSTS_OWN(blake3_compress_in_place_sse2)
HOSTS_OWN(blake3_compress_in_place_sse41)
HOSTS_OWN(blake3_hash_many_avx2)
HOSTS_OWN(blake3_hash_many_avx512)

int main(void) {
    static char source[1 << 16];
    shadercache_span field = {source, sizeof source};
    shadercache_store *store = open_store(0);
    shadercache_key key;
    shadercache_value value;

    OK(shadercache_hash(0, &field, 1, &key));
    OK(shadercache_put(store, key.bytes, key.size, source, sizeof source));
    OK(shadercache_wait_for_idle(store));
    OK(shadercache_borrow(store, key.bytes, key.size, &value));
    CHECK(value.size == sizeof source && neighbour_catches_a_panic());
    shadercache_value_release(&value);
    shadercache_close(store);
    return 0;
}
