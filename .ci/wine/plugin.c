/* A driver that its host loads and unloads. Its DllMain runs under the loader lock. */
#include "check.h"
#include <windows.h>

static shadercache_store *store;

static void open_put_and_close(const char *key) {
    shadercache_store *brief = open_store(0);
    OK(shadercache_try_put(brief, key, strlen(key), S("value")));
    shadercache_close(brief);
}

BOOL WINAPI DllMain(HINSTANCE module, DWORD reason, LPVOID is_exiting) {
    (void)module;
    (void)is_exiting;
    if (reason == DLL_PROCESS_ATTACH) {
        open_put_and_close("first");
    } else if (reason == DLL_PROCESS_DETACH) {
        shadercache_close(store);
        open_put_and_close("last");
    }
    return TRUE;
}

static DWORD WINAPI put_for_ever(LPVOID unused) {
    (void)unused;
    for (unsigned number = 0;; number++) {
        shadercache_put(store, &number, sizeof number, S("value"));
    }
    return 0;
}

/* Leaves the store's thread running, with a put deferred. */
__declspec(dllexport) void use_cache(char round, int keeps_putting) {
    shadercache_value value;
    if (!store) {
        store = open_store(0);
    }
    OK(shadercache_borrow(store, S("first"), &value));
    CHECK(holds(&value, "value"));
    if (keeps_putting) {
        CHECK(CreateThread(NULL, 0, put_for_ever, NULL, 0, NULL) != NULL);
        Sleep(50);
    }
    OK(shadercache_try_put(store, &round, 1, S("value")));
}

__declspec(dllexport) void expect(const char *key) {
    shadercache_store *reader = open_store(0);
    void *data = NULL;
    size_t size = 0;
    OK(shadercache_get(reader, key, strlen(key), &data, &size));
    CHECK(same(data, size, "value"));
    free(data);
    shadercache_close(reader);
}
