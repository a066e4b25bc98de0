/* A host that cancels a thread which is using the store, and then exits from a signal handler. */
#define _POSIX_C_SOURCE 200809L
#include "check.h"

#include <pthread.h>
#include <signal.h>
#include <sys/time.h>
#include <unistd.h>

static shadercache_store *store;
static char value[20000];

static void *put_while_cancelled(void *unused) {
    pthread_cancel(pthread_self());
    OK(shadercache_put(store, S("cancelled"), value, sizeof value));
    pthread_testcancel();
    return unused;
}

static void quit(int signal_number) {
    (void)signal_number;
    exit(0);
}

int main(void) {
    const struct itimerval soon = {{0, 0}, {0, 20000}};
    struct sigaction action;
    pthread_t thread;
    void *result = NULL;
    unsigned key;

    /* A hang must fail the test. */
    alarm(60);
    store = open_store(0);
    CHECK(pthread_create(&thread, NULL, put_while_cancelled, NULL) == 0 && pthread_join(thread, &result) == 0);
    CHECK(result == PTHREAD_CANCELED && stats_of(store).puts == 1);

    memset(&action, 0, sizeof action);
    action.sa_handler = quit;
    CHECK(sigaction(SIGPROF, &action, NULL) == 0 && setitimer(ITIMER_PROF, &soon, NULL) == 0);
    for (key = 0;; key++) {
        OK(shadercache_put(store, &key, sizeof key, value, sizeof value));
    }
}
