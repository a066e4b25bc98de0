/* Plain values, keys, recipes and pipeline caches. */
#define _POSIX_C_SOURCE 200809L
#include "check.h"
#include <pthread.h>
#include <semaphore.h>

static void puts_and_gets(shadercache_store *store) {
    shadercache_value held;
    shadercache_value value;
    void *copy = NULL;
    size_t size = 7;

    GIVES(shadercache_get(store, S("key"), &copy, &size), ABSENT);
    CHECK(copy == NULL && size == 7);
    OK(shadercache_put(store, S("key"), S("first")));
    OK(shadercache_borrow(store, S("key"), &held));
    OK(shadercache_put(store, S("key"), S("second")));
    OK(shadercache_get(store, S("key"), &copy, &size));
    CHECK(same(copy, size, "second") && holds(&held, "first") && held.data == NULL);
    free(copy);
    shadercache_value_release(&held);

    GIVES(shadercache_find_mark(store, S("key")), ABSENT);
    OK(shadercache_mark(store, S("key")));
    OK(shadercache_remove(store, S("key")));
    GIVES(shadercache_remove(store, S("key")), ABSENT);
    OK(shadercache_find_mark(store, S("key")));

    OK(shadercache_put(store, S("empty"), NULL, 0));
    OK(shadercache_borrow(store, S("empty"), &value));
    CHECK(holds(&value, ""));
    OK(shadercache_reject(store, S("empty")));
    GIVES(shadercache_poll(store, S("empty"), &value), ABSENT);

    shadercache_stats stats = stats_of(store);
    CHECK(stats.hits == 2 && stats.absent == 2 && stats.rejected == 1 && stats.misses == 3 && stats.puts == 3);
    CHECK(shadercache_off_reason(store) == NULL);
}

static void defers_puts_until_upkeep(void) {
    shadercache_store *writer = open_store(SHADERCACHE_OPEN_NO_THREAD | SHADERCACHE_OPEN_DEFERRING);
    shadercache_store *other = open_store(0);
    shadercache_value value;
    bool more = true;

    OK(shadercache_try_put(writer, S("later"), S("queued")));
    OK(shadercache_poll(writer, S("later"), &value));
    CHECK(holds(&value, "queued"));
    OK(shadercache_put(writer, S("plain"), S("queued")));
    GIVES(shadercache_borrow(other, S("later"), &value), ABSENT);
    GIVES(shadercache_borrow(other, S("plain"), &value), ABSENT);
    while (more) {
        OK(shadercache_upkeep(writer, &more));
    }
    OK(shadercache_borrow(other, S("plain"), &value));
    CHECK(holds(&value, "queued"));
    OK(shadercache_borrow(other, S("later"), &value));
    shadercache_close(writer);
    shadercache_close(other);
    CHECK(holds(&value, "queued"));
}

typedef struct {
    const char *output;
    bool succeeds;
    int runs;
} fake_compiler;

static bool compile(void *user, shadercache_writer *output) {
    fake_compiler *fake = user;
    fake->runs++;
    shadercache_write_raw(output, fake->output, fake->output ? strlen(fake->output) : 1);
    return fake->succeeds;
}

static bool accept_new(void *user, const void *data, size_t size) {
    (void)user;
    return same(data, size, "new");
}

static void compiles_once(shadercache_store *store) {
    fake_compiler fake = {"0:1: error", false, 0};
    shadercache_compiler compiler = {&fake, compile, NULL};
    shadercache_key program = {{1}, 32};
    shadercache_origin origin;
    shadercache_value value;

    GIVES(shadercache_get_or_compile(store, S("code"), &compiler, &value, &origin), FAILED);
    CHECK(strcmp(value.data, "0:1: error") == 0 && holds(&value, "0:1: error"));
    fake = (fake_compiler){NULL, true, 0};
    GIVES(shadercache_get_or_compile(store, S("code"), &compiler, &value, &origin), FAILED);
    shadercache_value_release(&value);

    fake = (fake_compiler){"old", true, 0};
    OK(shadercache_get_or_compile(store, S("code"), &compiler, &value, &origin));
    CHECK(holds(&value, "old") && origin.lookup == SHADERCACHE_ABSENT && origin.stored == SHADERCACHE_OK);
    OK(shadercache_get_or_compile(store, S("code"), &compiler, &value, &origin));
    CHECK(holds(&value, "old") && origin.lookup == SHADERCACHE_OK && fake.runs == 1);

    fake.output = "new";
    compiler.accept = accept_new;
    OK(shadercache_get_or_compile(store, S("code"), &compiler, &value, &origin));
    CHECK(holds(&value, "new") && origin.lookup == SHADERCACHE_REJECTED);
    for (int round = 0; round < 2; round++) {
        OK(shadercache_get_or_compile_variant(store, &program, S("blend"), &compiler, &value, NULL));
        CHECK(holds(&value, "new"));
        OK(shadercache_get_or_compile_variant(store, &program, S("opaque"), &compiler, &value, NULL));
        CHECK(holds(&value, "new") && fake.runs == 4);
    }
}

static sem_t started, may_finish;

static bool compile_slowly(void *user, shadercache_writer *output) {
    (void)user;
    sem_post(&started);
    sem_wait(&may_finish);
    return shadercache_write_raw(output, S("slow")) == SHADERCACHE_OK;
}

static void *background(void *store) {
    shadercache_compiler compiler = {NULL, compile_slowly, NULL};
    shadercache_value value;
    OK(shadercache_get_or_compile(store, S("frame"), &compiler, &value, NULL));
    shadercache_value_release(&value);
    return NULL;
}

static void polls_without_waiting(shadercache_store *store) {
    shadercache_value value;
    pthread_t thread;
    sem_init(&started, 0, 0);
    sem_init(&may_finish, 0, 0);
    GIVES(shadercache_poll(store, S("frame"), &value), ABSENT);
    CHECK(pthread_create(&thread, NULL, background, store) == 0);
    sem_wait(&started);
    GIVES(shadercache_poll(store, S("frame"), &value), COMPILING);
    sem_post(&may_finish);
    pthread_join(thread, NULL);
    OK(shadercache_poll(store, S("frame"), &value));
    CHECK(holds(&value, "slow"));
}

static void compiles_with_the_cache_off(void) {
    shadercache_store *store = open_store(SHADERCACHE_OPEN_DISABLED);
    fake_compiler fake = {"code", true, 0};
    shadercache_compiler compiler = {&fake, compile, NULL};
    shadercache_origin origin;
    shadercache_value value;
    CHECK(strstr(shadercache_off_reason(store), "disabled") != NULL);
    GIVES(shadercache_put(store, S("key"), S("value")), OFF);
    OK(shadercache_get_or_compile(store, S("code"), &compiler, &value, &origin));
    CHECK(holds(&value, "code") && origin.lookup == SHADERCACHE_OFF && origin.stored == SHADERCACHE_OFF);
    shadercache_close(store);
}

static void keeps_recipes_and_pipelines(shadercache_store *store) {
    shadercache_recipes *recipes = NULL;
    shadercache_value value;
    OK(shadercache_recipe_add(store, S("water")));
    OK(shadercache_recipe_try_add(store, S("grass")));
    OK(shadercache_recipe_add(store, S("grass")));
    OK(shadercache_recipe_remove(store, S("water")));
    GIVES(shadercache_recipe_remove(store, S("water")), ABSENT);
    OK(shadercache_wait_for_idle(store));
    OK(shadercache_recipes_new(store, &recipes));
    OK(shadercache_recipes_next(recipes, &value));
    CHECK(holds(&value, "grass"));
    GIVES(shadercache_recipes_next(recipes, &value), ABSENT);
    shadercache_recipes_free(recipes);

    OK(shadercache_pipelines_save(store, S("gpu 0"), S("pipelines")));
    uint64_t puts = stats_of(store).puts;
    OK(shadercache_pipelines_save(store, S("gpu 0"), S("pipelines")));
    CHECK(stats_of(store).puts == puts);
    GIVES(shadercache_pipelines_load(store, S("gpu 1"), &value), ABSENT);
    OK(shadercache_pipelines_load(store, S("gpu 0"), &value));
    CHECK(holds(&value, "pipelines"));
}

static shadercache_key key_of(shadercache_keyer_options options, const char *first, const char *second) {
    shadercache_span fields[] = {{first, strlen(first)}, {second, strlen(second)}};
    shadercache_keyer *keyer = NULL;
    shadercache_key key;
    OK(shadercache_keyer_new(&options, sizeof options, &keyer));
    OK(shadercache_keyer_hash(keyer, fields, 2, &key));
    shadercache_keyer_free(keyer);
    return key;
}

static void any_input_changes_a_key(void) {
    shadercache_key keys[] = {
        key_of((shadercache_keyer_options){.build = {S("1")}}, "ab", "c"),
        key_of((shadercache_keyer_options){.build = {S("1")}}, "a", "bc"),
        key_of((shadercache_keyer_options){.build = {S("2")}}, "ab", "c"),
        key_of((shadercache_keyer_options){.build = {S("1")}, .gpu = "\xfe"}, "ab", "c"),
        key_of((shadercache_keyer_options){.build = {S("1")}, .gpu = "\xff"}, "ab", "c"),
        key_of((shadercache_keyer_options){.build = {S("1")}, .driver_flags = 1}, "ab", "c"),
        key_of((shadercache_keyer_options){.build = {S("1")}, .settings = {S("-O2")}}, "ab", "c"),
        key_of((shadercache_keyer_options){.build = {S("1")}, .flags = SHADERCACHE_KEYER_SHA1}, "ab", "c"),
        {{0}, 0},
        {{0}, 0},
    };
    int on_the_stack = 0;
    OK(shadercache_code_identity(&started, &keys[8]));
    OK(shadercache_code_identity(shadercache_version(), &keys[9]));
    GIVES(shadercache_code_identity(&on_the_stack, &keys[9]), ABSENT);
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++) {
        CHECK(keys[i].size == (i == 7 ? 20 : 32));
        for (size_t j = 0; j < i; j++) {
            CHECK(memcmp(keys[i].bytes, keys[j].bytes, 32) != 0);
        }
    }
}

static void serves_a_newer_header(const shadercache_store *store) {
    struct {
        shadercache_options known;
        uint64_t newer;
    } options = {{0}, 0};
    struct {
        shadercache_stats known;
        uint64_t newer;
    } stats = {{0}, 9};
    shadercache_store *other = NULL;

    OK(shadercache_get_stats(store, &stats.known, sizeof stats));
    CHECK(stats.known.hits > 0 && stats.newer == 0);
    OK(shadercache_open(&options.known, sizeof options, &other));
    shadercache_close(other);
    GIVES(shadercache_open(&options.known, 8, &other), ERROR_INVALID);
    options.newer = 1;
    GIVES(shadercache_open(&options.known, sizeof options, &other), ERROR_INVALID);
    options.known.flags = 1U << 30;
    GIVES(shadercache_open(&options.known, sizeof options.known, &other), ERROR_INVALID);
    GIVES(shadercache_put(store, S("key"), NULL, 1), ERROR_NULL);
    GIVES(shadercache_put(store, S("key"), "x", SIZE_MAX), ERROR_INVALID);
}

int main(void) {
    shadercache_store *store = open_store(0);
    puts_and_gets(store);
    defers_puts_until_upkeep();
    compiles_once(store);
    polls_without_waiting(store);
    compiles_with_the_cache_off();
    keeps_recipes_and_pipelines(store);
    any_input_changes_a_key();
    serves_a_newer_header(store);
    shadercache_close(store);
    return 0;
}
