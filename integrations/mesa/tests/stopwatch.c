/* Linked into a driver with --wrap, this times its calls to Mesa's cache, whichever backend is behind them.
 * It prints the totals when the driver is unloaded.
 */
#define _GNU_SOURCE
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <time.h>

static atomic_llong lookup_nanos, put_nanos, hits, misses;

static long long now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

#define TIMED(total, call)          \
    do {                            \
        long long start = now();    \
        call;                       \
        (total) += now() - start;   \
    } while (0)

void *__real_disk_cache_get(void *cache, const uint8_t *key, size_t *size);
bool __real_disk_cache_has_key(void *cache, const uint8_t *key);
void __real_disk_cache_put(void *cache, const uint8_t *key, const void *data, size_t size, void *metadata);
void __real_disk_cache_put_key(void *cache, const uint8_t *key);

void *__wrap_disk_cache_get(void *cache, const uint8_t *key, size_t *size) {
    void *value;
    TIMED(lookup_nanos, value = __real_disk_cache_get(cache, key, size));
    ++*(value ? &hits : &misses);
    return value;
}

bool __wrap_disk_cache_has_key(void *cache, const uint8_t *key) {
    bool found;
    TIMED(lookup_nanos, found = __real_disk_cache_has_key(cache, key));
    return found;
}

void __wrap_disk_cache_put(void *cache, const uint8_t *key, const void *data, size_t size, void *metadata) {
    TIMED(put_nanos, __real_disk_cache_put(cache, key, data, size, metadata));
}

void __wrap_disk_cache_put_key(void *cache, const uint8_t *key) {
    TIMED(put_nanos, __real_disk_cache_put_key(cache, key));
}

/* getrusage would count what the parent held before this program replaced it. */
static long peak_resident_kib(void) {
    FILE *status = fopen("/proc/self/status", "r");
    char line[256];
    long peak = 0;
    if (status) {
        while (fgets(line, sizeof line, status) && sscanf(line, "VmHWM: %ld", &peak) != 1) {
        }
        fclose(status);
    }
    return peak;
}

__attribute__((destructor)) static void report(void) {
    if (hits + misses > 0) {
        printf("lookup_nanos %lld\nput_nanos %lld\nhits %lld\nmisses %lld\n", (long long)lookup_nanos,
               (long long)put_nanos, (long long)hits, (long long)misses);
        printf("resident_kib %ld\n", peak_resident_kib());
    }
}
