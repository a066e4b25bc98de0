/* The blob-cache callbacks, under a stand-in for a driver. */
#include "check.h"

#define KEY S("0123456789abcdefghij")

static int display;
static const char *extensions = "EGL_KHR_image EGL_ANDROID_blob_cache";
static const char *version;
static shadercache_egl_set set;
static shadercache_egl_get get;
static char large[70000];
static char buffer[70000];

static void *current_display(void) { return &display; }
static int32_t get_error(void) { return 0x3000; }
static const char *gl_string(uint32_t name) { return name == 0x1F02 ? version : "gpu"; }

static const char *query_string(void *of, int32_t name) {
    CHECK(of == &display && name == 0x3055);
    return extensions;
}

static void set_callbacks(void *of, shadercache_egl_set new_set, shadercache_egl_get new_get) {
    CHECK(of == &display);
    set = new_set;
    get = new_get;
}

static shadercache_function load(const char *name) {
    const struct {
        const char *name;
        shadercache_function function;
    } functions[] = {
        {"eglGetCurrentDisplay", (shadercache_function)current_display},
        {"eglGetError", (shadercache_function)get_error},
        {"eglQueryString", (shadercache_function)query_string},
        {"eglSetBlobCacheFuncsANDROID", (shadercache_function)set_callbacks},
        {"glGetString", (shadercache_function)gl_string},
    };
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
        if (strcmp(name, functions[i].name) == 0) {
            return functions[i].function;
        }
    }
    return NULL;
}

static void install(const shadercache_store *store, const char *driver) {
    version = driver;
    OK(shadercache_egl_install(store, &display, load));
}

static void follows_the_extension(const shadercache_store *store) {
    OK(shadercache_egl_callbacks(store, S("build 1"), &set, &get));
    CHECK(get(KEY, NULL, 0) == 0);
    set(KEY, S("older"));
    set(KEY, S("newest"));
    buffer[0] = '?';
    CHECK(get(KEY, NULL, 0) == 6 && get(KEY, buffer, 5) == 6 && buffer[0] == '?');
    CHECK(get(KEY, buffer, 6) == 6 && same(buffer, 6, "newest"));
    set(KEY, S("four"));
    CHECK(get(KEY, buffer, 4) == 4 && same(buffer, 4, "four"));
    set(NULL, 4, NULL, -1);
    CHECK(get(NULL, 4, buffer, 4) == 0 && get(buffer, -1, buffer, 4) == 0);

    set(KEY, large, sizeof large);
    CHECK(get(KEY, buffer, sizeof buffer) == sizeof large);
    shadercache_egl_get first = get;
    OK(shadercache_egl_callbacks(store, S("build 2"), &set, &get));
    CHECK(get(KEY, NULL, 0) == 0 && first(KEY, NULL, 0) == sizeof large);
    CHECK(first(KEY, buffer, 65536) == 0);
    for (int i = 0; i < 20; i++) {
        OK(shadercache_egl_callbacks(store, S("build 1"), &set, &get));
        CHECK(get == first);
    }
}

static void serves_mesa(const shadercache_store *store) {
    install(store, "4.6 (Core Profile) Mesa 26.2.3");
    uint64_t misses = stats_of(store).misses;
    CHECK(get(KEY, buffer, 4) == 0 && stats_of(store).misses == misses);
    set(KEY, S("0123"));
    CHECK(get(KEY, buffer, 4) == 4 && same(buffer, 4, "0123") && get(KEY, buffer, 65536) == 0);
    set(KEY, large, 65536);
    install(store, "OpenGL ES 3.2 Mesa 26.2.3");
    CHECK(get(KEY, buffer, 65536) == 65536);

    /* This one would take the newer one's frame for its own bare value. */
    install(store, "4.6 (Core Profile) Mesa 22.3.6");
    CHECK(get(KEY, buffer, 65536) == 0);
}

static void stands_aside_after_a_value_that_mesa_cannot_take_back(const shadercache_store *store) {
    install(store, "4.6 (Core Profile) Mesa 26.2.4");
    set(S("a large shader's key"), large, 65537);
    CHECK(get(S("a large shader's key"), buffer, sizeof buffer) == 0);
    GIVES(shadercache_egl_install(store, &display, load), OFF);
}

int main(void) {
    shadercache_store *store = open_store(0);
    follows_the_extension(store);
    serves_mesa(store);
    stands_aside_after_a_value_that_mesa_cannot_take_back(store);
    GIVES(shadercache_egl_install(store, buffer, load), ERROR_INVALID);
    extensions = "EGL_ANDROID_blob_cache_2";
    GIVES(shadercache_egl_install(store, &display, load), ABSENT);

    shadercache_close(store);
    set(KEY, S("after the close"));
    CHECK(get(KEY, NULL, 0) == 15);
    return 0;
}
