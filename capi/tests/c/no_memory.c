/* Memory runs out at each allocation in turn, in a new process each time, during every kind of put and get. */
#define _GNU_SOURCE
#include "check.h"
#include <errno.h>
#include <sys/wait.h>
#include <unistd.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *old, size_t size);
void *__libc_memalign(size_t alignment, size_t size);

/* How many more this thread may make. Below 0 there is no limit. */
static __thread long allowed = -1;
static __thread bool ran_out;

static bool may_allocate(void) {
    if (allowed == 0) {
        ran_out = true;
        errno = ENOMEM;
        return false;
    }
    allowed -= allowed > 0;
    return true;
}

void *malloc(size_t size) { return may_allocate() ? __libc_malloc(size) : NULL; }
void *calloc(size_t count, size_t size) { return may_allocate() ? __libc_calloc(count, size) : NULL; }
void *realloc(void *old, size_t size) { return may_allocate() ? __libc_realloc(old, size) : NULL; }

int posix_memalign(void **memory, size_t alignment, size_t size) {
    *memory = may_allocate() ? __libc_memalign(alignment, size) : NULL;
    return *memory ? 0 : ENOMEM;
}

#define SMALL 100
static char value[100000];
static char buffer[sizeof value];

static void check_and_free(shadercache_result result, void **data, const size_t *size, size_t put) {
    CHECK(result >= 0);
    if (result == SHADERCACHE_OK) {
        CHECK(*size == put && memcmp(*data, value, put) == 0);
        free(*data);
    }
}

/* Returns whether memory ran out. */
static bool put_and_get(long allocations) {
    shadercache_store *store = open_store(0);
    shadercache_mesa *mesa = NULL;
    shadercache_egl_set set = NULL;
    shadercache_egl_get get = NULL;
    uint8_t key[20] = {0};
    void *data = NULL;
    size_t size = 0;

    OK(shadercache_mesa_open("gpu", "build", NULL, &mesa));
    OK(shadercache_egl_callbacks(store, S("build"), &set, &get));
    memcpy(key, &allocations, sizeof allocations);
    allowed = allocations;

    CHECK(shadercache_mesa_put(mesa, key, value, sizeof value) >= 0);
    check_and_free(shadercache_mesa_get(mesa, key, &data, &size), &data, &size, sizeof value);
    CHECK(shadercache_mesa_mark(mesa, key) >= 0 && shadercache_mesa_find_mark(mesa, key) >= 0);
    CHECK(shadercache_put(store, key, sizeof key, value, sizeof value) >= 0);
    check_and_free(shadercache_get(store, key, sizeof key, &data, &size), &data, &size, sizeof value);
    CHECK(shadercache_put(store, key, 15, value, SMALL) >= 0);
    check_and_free(shadercache_get(store, key, 15, &data, &size), &data, &size, SMALL);
    CHECK(shadercache_try_put(store, key, 10, value, sizeof value) >= 0);
    set(key, sizeof key, value, sizeof value);
    CHECK(get(key, sizeof key, buffer, sizeof buffer) == 0 || memcmp(buffer, value, sizeof value) == 0);

    allowed = -1;
    OK(shadercache_put(store, key, sizeof key, S("memory is back")));
    return ran_out;
}

int main(void) {
    memset(value, 'v', sizeof value);
    for (long allocations = 0;; allocations++) {
        int status = 0;
        if (fork() == 0) {
            exit(put_and_get(allocations) ? 77 : 0);
        }
        CHECK(wait(&status) > 0 && WIFEXITED(status));
        if (WEXITSTATUS(status) != 77) {
            CHECK(WEXITSTATUS(status) == 0 && allocations > 0);
            return 0;
        }
    }
}
