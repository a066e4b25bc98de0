/* A host that forks, and whose processes both exit with the store open and a put deferred. */
#define _POSIX_C_SOURCE 200809L
#include "check.h"
#include <sys/wait.h>
#include <unistd.h>

int main(void) {
    static shadercache_store *store;
    shadercache_value value;
    int status = 0;
    store = open_store(SHADERCACHE_OPEN_NO_THREAD);
    OK(shadercache_put(store, S("key"), S("value")));
    pid_t child = fork();
    OK(shadercache_borrow(store, S("key"), &value));
    CHECK(holds(&value, "value"));
    OK(shadercache_try_put(store, child ? "p" : "c", 1, S("deferred")));
    CHECK(child == 0 || (waitpid(child, &status, 0) == child && status == 0));
    return 0;
}
