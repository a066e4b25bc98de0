/* Loads the plugin on threads that end after it has been unloaded. */
#define _POSIX_C_SOURCE 200809L
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static int round_number;

static void *load_and_unload(void *path) {
    void *plugin = dlopen(path, RTLD_NOW);
    void (*use_cache)(int) = NULL;
    if (!plugin) {
        exit(2);
    }
    *(void **)&use_cache = dlsym(plugin, "use_cache");
    use_cache(round_number);
    if (dlclose(plugin) != 0 || dlopen(path, RTLD_NOW | RTLD_NOLOAD)) {
        exit(3);
    }
    return NULL;
}

int main(int argc, char **argv) {
    /* A deadlock with the loader must fail the test, not hang it. */
    alarm(120);
    for (; argc == 2 && round_number < 6; round_number++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, load_and_unload, argv[1]) || pthread_join(thread, NULL)) {
            return 2;
        }
    }
    /* A thread left behind wakes within a second, and a child runs the fork handlers. */
    sleep(2);
    return fork() < 0;
}
