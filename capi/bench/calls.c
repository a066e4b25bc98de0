/* Times the C calls on a small and a large input, and prints a Markdown table of medians.
 *
 *     cc -O2 capi/bench/calls.c $(pkg-config --cflags --libs shadercache) -o calls
 *     SHADERCACHE_DIR=$(mktemp -d) ./calls
 *
 * Small is 1 KiB or 10 uniforms, and large is 1 MiB or 2,000 uniforms.
 */
#define _POSIX_C_SOURCE 200809L
#include <shadercache/disk_cache.h>
#include <stdio.h>
#include <time.h>

enum { ROUNDS = 101 };

static const size_t BYTES[] = {1 << 10, 1 << 20};
static const size_t UNIFORMS[] = {10, 2000};

static shadercache_store *store;
static shadercache_keyer *keyer;
static struct disk_cache *mesa;
static shadercache_egl_set egl_set;
static shadercache_egl_get egl_get;
static shadercache_linker *linkers[2];
static shadercache_program *programs[2];
static shadercache_key key = {{0}, 32};
static uint8_t data[1 << 20];
static uint8_t buffer[1 << 20];
/* 0 for the small input, and 1 for the large. */
static int large;

#define KEY key.bytes, key.size
#define DATA data, BYTES[large]

static void require(bool done) {
    if (!done) {
        (void)fputs("a call failed\n", stderr);
        exit(1);
    }
}

static void ok(shadercache_result result) { require(result == SHADERCACHE_OK); }

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e6 + (double)time.tv_nsec / 1e3;
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Each round has a key and a value of its own, which every row shares. */
static void row(const char *name, void (*call)(void)) {
    printf("| %s |", name);
    for (large = 0; large < 2; large++) {
        double micros[ROUNDS];
        for (int round = 0; round < ROUNDS; round++) {
            key.bytes[0] = data[0] = (uint8_t)(round * 2 + large);
            double start = now();
            call();
            micros[round] = now() - start;
            ok(shadercache_wait_for_idle(store));
        }
        qsort(micros, ROUNDS, sizeof *micros, ascending);
        printf(micros[ROUNDS / 2] < 10 ? " %.1f |" : " %.0f |", micros[ROUNDS / 2]);
    }
    puts("");
}

static void open_and_close(void) {
    shadercache_options options = {0};
    shadercache_store *other = NULL;
    ok(shadercache_open(&options, sizeof options, &other));
    shadercache_close(other);
}

static void identity(void) {
    shadercache_key build;
    ok(shadercache_code_identity(BYTES, &build));
}

static void hash(void) {
    shadercache_span field = {DATA};
    shadercache_key result;
    ok(shadercache_keyer_hash(keyer, &field, 1, &result));
}

static void program_key(void) {
    shadercache_shader shader = {"vert", {{0}, 0}};
    shadercache_key result;
    ok(shadercache_keyer_shader(keyer, "vert", DATA, NULL, 0, &shader.key));
    ok(shadercache_keyer_program(keyer, &shader, 1, linkers[0], &result));
}

static void miss(void) {
    shadercache_value value;
    require(shadercache_borrow(store, key.bytes, 5, &value) == SHADERCACHE_ABSENT);
}

static void put(void) { ok(shadercache_put(store, KEY, DATA)); }
static void try_put(void) { ok(shadercache_try_put(store, key.bytes, 16, DATA)); }
static void mark(void) { ok(shadercache_mark(store, KEY)); }
static void find_mark(void) { ok(shadercache_find_mark(store, KEY)); }
static void remove_value(void) { ok(shadercache_remove(store, KEY)); }
static void add_recipe(void) { ok(shadercache_recipe_add(store, DATA)); }
static void save_pipelines(void) { ok(shadercache_pipelines_save(store, &large, sizeof large, DATA)); }
static void mesa_put(void) { disk_cache_put(mesa, key.bytes, DATA, NULL); }
static void blob_set(void) { egl_set(key.bytes, 32, data, (ptrdiff_t)BYTES[large]); }
static void blob_get(void) { require(egl_get(key.bytes, 32, buffer, sizeof buffer) > 0); }

static void get(void) {
    void *copy = NULL;
    size_t size = 0;
    ok(shadercache_get(store, KEY, &copy, &size));
    free(copy);
}

static void mesa_get(void) {
    void *copy = disk_cache_get(mesa, key.bytes, NULL);
    require(copy != NULL);
    free(copy);
}

#define LENDING(name, ...)                                                                                             \
    static void name(void) {                                                                                           \
        shadercache_value value;                                                                                       \
        ok(__VA_ARGS__);                                                                                               \
        shadercache_value_release(&value);                                                                             \
    }

static bool never(void *user, shadercache_writer *output) { return (void)user, (void)output, false; }
static const shadercache_compiler COMPILER = {NULL, never, NULL};

LENDING(borrow, shadercache_borrow(store, KEY, &value))
LENDING(poll, shadercache_poll(store, KEY, &value))
LENDING(get_or_compile, shadercache_get_or_compile(store, KEY, &COMPILER, &value, NULL))
LENDING(load_pipelines, shadercache_pipelines_load(store, &large, sizeof large, &value))

static void write_blob(void) {
    shadercache_writer *writer = NULL;
    ok(shadercache_writer_new(&writer));
    for (uint32_t word = 0; word < BYTES[large] / 4; word++) {
        ok(shadercache_write_u32(writer, word));
    }
    shadercache_writer_free(writer);
}

static void read_blob(void) {
    shadercache_reader reader = {{DATA}, 0, false};
    for (uint32_t word = 0; reader.position < reader.blob.size;) {
        ok(shadercache_read_u32(&reader, &word));
    }
}

static void declare(void) {
    shadercache_draft unit;
    shadercache_linker_free(linkers[large]);
    ok(shadercache_linker_new(&linkers[large]));
    shadercache_linker_edit(linkers[large], &unit);
    shadercache_draft_number(&unit, "state.separable", true);
    shadercache_draft_append(&unit, "units", &unit);
    shadercache_draft_number(&unit, "version", 450);
    for (size_t i = 0; i < UNIFORMS[large]; i++) {
        shadercache_draft uniform;
        char name[32];
        (void)snprintf(name, sizeof name, "uniform_%zu", i);
        shadercache_draft_append(&unit, "uniforms", &uniform);
        shadercache_draft_text(&uniform, "name", name);
        ok(shadercache_draft_text(&uniform, "type", i % 2 ? "vec4" : "int"));
    }
}

static void link_program(void) { ok(shadercache_link(linkers[large], programs[large])); }
static void put_program(void) { ok(shadercache_program_put(store, &key, programs[large], 0)); }

static void get_program(void) {
    shadercache_program *program = NULL;
    ok(shadercache_program_get(store, &key, &program));
    shadercache_program_free(program);
}

static void read_program(void) {
    shadercache_view root;
    shadercache_view uniform;
    ok(shadercache_program_view(programs[large], &root));
    for (size_t i = 0; i < UNIFORMS[large]; i++) {
        shadercache_span name;
        uint64_t number = 0;
        ok(shadercache_view_item(&root, "uniforms", i, &uniform));
        ok(shadercache_view_bytes(&uniform, "name", &name));
        ok(shadercache_view_number(&uniform, "type", &number));
        ok(shadercache_view_number(&uniform, "location", &number));
    }
}

int main(void) {
    shadercache_options options = {.initial_max_bytes = (uint64_t)16 << 30};
    shadercache_keyer_options driver = {.build = {"build", 5}};
    uint32_t noise = 1;
    for (size_t i = 0; i < sizeof data; i++) {
        noise = noise * 1664525 + 1013904223;
        data[i] = (uint8_t)(noise >> 28);
    }
    ok(shadercache_open(&options, sizeof options, &store));
    ok(shadercache_keyer_new(&driver, sizeof driver, &keyer));
    ok(shadercache_egl_callbacks(store, "build", 5, &egl_set, &egl_get));
    ok(shadercache_program_new(&programs[0]));
    ok(shadercache_program_new(&programs[1]));
    mesa = disk_cache_create("gpu", "build", 0);

    puts("| Call | Small, µs | Large, µs |\n|---|---|---|");
    row("`put`", put);
    row("`try_put`", try_put);
    row("`get`", get);
    row("`borrow`", borrow);
    row("`poll`", poll);
    row("`get_or_compile`, a hit", get_or_compile);
    row("`borrow`, a miss", miss);
    row("`mark`", mark);
    row("`find_mark`", find_mark);
    row("`remove`", remove_value);
    row("`disk_cache_put`", mesa_put);
    row("`disk_cache_get`", mesa_get);
    row("EGL `set`", blob_set);
    row("EGL `get`", blob_get);
    row("`recipe_add`", add_recipe);
    row("`pipelines_save`", save_pipelines);
    row("`pipelines_load`", load_pipelines);
    row("`write_u32`, until full", write_blob);
    row("`read_u32`, to the end", read_blob);
    row("`draft_*`, declaring the uniforms", declare);
    row("`link`", link_program);
    row("`program_put`", put_program);
    row("`program_get`", get_program);
    row("`view_*`, three fields of each uniform", read_program);
    row("`keyer_hash`", hash);
    row("`keyer_shader` and `keyer_program`", program_key);
    row("`code_identity`", identity);
    row("`open` and `close`", open_and_close);
    disk_cache_destroy(mesa);
    return 0;
}
