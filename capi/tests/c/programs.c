/* Building, storing and reading a linked program. */
#include "check.h"

static uint64_t number(const shadercache_view *view, const char *path) {
    uint64_t value = 0;
    gives_at(shadercache_view_number(view, path, &value), SHADERCACHE_OK, path, __LINE__);
    return value;
}

static bool says(const shadercache_view *view, const char *path, const char *wanted) {
    char text[64];
    gives_at(shadercache_view_text(view, path, text, sizeof text), SHADERCACHE_OK, path, __LINE__);
    return strcmp(text, wanted) == 0;
}

static shadercache_draft add(const shadercache_draft *parent, const char *list, const char *type, const char *name) {
    shadercache_draft item;
    OK(shadercache_draft_append(parent, list, &item));
    OK(shadercache_draft_text(&item, "name", name));
    gives_at(shadercache_draft_text(&item, "type", type), SHADERCACHE_OK, type, __LINE__);
    return item;
}

/* A vertex shader with a block, an initializer and an output that the API captures. */
static shadercache_linker *new_linker(void) {
    shadercache_linker *linker = NULL;
    shadercache_draft root;
    shadercache_draft unit;
    shadercache_draft item;
    shadercache_draft body;
    OK(shadercache_linker_new(&linker));
    OK(shadercache_linker_edit(linker, &root));
    OK(shadercache_draft_number(&root, "state.separable", true));
    OK(shadercache_draft_number(&root, "state.bindings.attribute_locations.position", 3));
    OK(shadercache_draft_append(&root, "state.xfb_varyings", &item));
    OK(shadercache_draft_text(&item, "", "speed"));

    OK(shadercache_draft_append(&root, "units", &unit));
    OK(shadercache_draft_number(&unit, "version", 450));
    OK(shadercache_draft_number(&unit, "usage.writes_memory", true));
    item = add(&unit, "outputs", "vec3", "speed");
    OK(shadercache_draft_number(&item, "location.assigned", 1));
    item = add(&unit, "uniforms", "float", "gravity");
    OK(shadercache_draft_append(&item, "initializer", &item));
    OK(shadercache_draft_number(&item, "", 0x411ce80a));

    OK(shadercache_draft_append(&unit, "blocks", &item));
    OK(shadercache_draft_text(&item, "kind", "storage"));
    OK(shadercache_draft_text(&item, "memory", "readonly restrict"));
    OK(shadercache_draft_number(&item, "binding", 5));
    OK(shadercache_draft_part(&item, "type.struct", &body));
    OK(shadercache_draft_text(&body, "name", "Forces"));
    OK(shadercache_draft_number(&body, "block", true));
    item = add(&body, "members", "vec4[3]", "wind");
    OK(shadercache_draft_number(&item, "offset", 16));
    OK(shadercache_draft_number(&item, "type.array.stride", 16));
    return linker;
}

static void check_program(const shadercache_program *program) {
    shadercache_view root;
    shadercache_view part;
    shadercache_span bytes;
    uint64_t value = 0;
    char small[7];
    size_t count = 0;

    OK(shadercache_program_view(program, &root));
    OK(shadercache_view_count(&root, "uniforms", &count));
    CHECK(count == 2 && says(&root, "uniforms.0.name", "gravity") && number(&root, "uniforms.0.type") == 0x1406);
    CHECK(number(&root, "uniforms.0.default_value.0") == 0x411ce80a && number(&root, "locations.0.uniform") == 0);
    OK(shadercache_view_item(&root, "uniforms", 1, &part));
    CHECK(number(&part, "offset") == 16 && number(&part, "array_elements") == 3 && says(&part, "block", "storage"));
    CHECK(says(&part, "stages", "vert") && number(&part, "stages") == 1 && number(&part, "block.storage") == 0);
    CHECK(number(&root, "storage_blocks.0.size") == 64 && number(&root, "storage_blocks.0.binding") == 5);
    CHECK(says(&root, "storage_blocks.0.declaration.members.0.type", "vec4[3]"));
    CHECK(number(&root, "xfb.buffers.0.stride_dwords") == 3 && says(&root, "xfb.varyings.0.name", "speed"));
    CHECK(says(&root, "bindings.attribute_locations.0", "position"));
    CHECK(number(&root, "bindings.attribute_locations.position") == 3);
    CHECK(number(&root, "stages.0.info.usage.writes_memory") && number(&root, "binary.format") == 7);
    OK(shadercache_view_bytes(&root, "binary.data", &bytes));
    CHECK(same(bytes.data, bytes.size, "code") && says(&root, "info_log", "a warning"));

    GIVES(shadercache_view_number(&part, "location", &value), ABSENT);
    GIVES(shadercache_view_number(&part, "block.uniform", &value), ABSENT);
    GIVES(shadercache_view_item(&root, "uniforms", 2, &part), ABSENT);
    GIVES(shadercache_view_part(&root, "stages.0.info.usage.discard", &part), UNKNOWN);
    GIVES(shadercache_view_number(&root, "uniforms.0.nmae", &value), ERROR_INVALID);
    GIVES(shadercache_view_number(&root, "uniforms.0.name", &value), ERROR_INVALID);
    GIVES(shadercache_view_text(&root, "uniforms.0.name", small, sizeof small), TOO_LARGE);
}

static bool compile(void *linker, shadercache_program *program) {
    shadercache_draft root;
    bool linked = shadercache_link(linker, program) == SHADERCACHE_OK;
    OK(shadercache_program_edit(program, &root));
    OK(shadercache_draft_text(&root, "info_log", linked ? "a warning" : "link: "));
    OK(shadercache_draft_number(&root, "binary.format", 7));
    OK(shadercache_draft_bytes(&root, "binary.data", S("code")));
    return linked;
}

static bool refuse(void *linker, const shadercache_program *program) {
    (void)linker;
    check_program(program);
    return false;
}

static void round_trips(shadercache_store *store) {
    shadercache_program_compiler compiler = {new_linker(), compile, NULL};
    const shadercache_result lookups[] = {SHADERCACHE_ABSENT, SHADERCACHE_OK, SHADERCACHE_REJECTED};
    shadercache_key key = {{1}, 32};
    shadercache_key other = {{2}, 20};
    shadercache_program *program = NULL;
    shadercache_origin origin;

    for (int round = 0; round < 3; round++) {
        compiler.accept = round == 2 ? refuse : NULL;
        OK(shadercache_program_get_or_compile(store, &key, &compiler, &program, &origin));
        CHECK(origin.lookup == lookups[round] && shadercache_program_error(program) == NULL);
        check_program(program);
        shadercache_program_free(program);
    }
    OK(shadercache_program_get(store, &key, &program));
    GIVES(shadercache_program_poll(store, &other, &program), ABSENT);
    OK(shadercache_program_try_put(store, &other, program));
    OK(shadercache_program_reject(store, &key));
    GIVES(shadercache_program_get(store, &key, &program), ABSENT);
    OK(shadercache_program_put(store, &key, program, 1000));
    shadercache_program_free(program);
    OK(shadercache_program_poll(store, &other, &program));
    check_program(program);
    shadercache_program_free(program);
    shadercache_linker_free(compiler.user);
}

static void explains_and_stores_no_failure(shadercache_store *store) {
    shadercache_program_compiler compiler = {new_linker(), compile, NULL};
    shadercache_key key = {{3}, 32};
    shadercache_program *program = NULL;
    shadercache_draft root;
    shadercache_draft lost;

    OK(shadercache_linker_edit(compiler.user, &root));
    OK(shadercache_draft_number(&root, "limits.stages.0.storage_blocks", 0));
    GIVES(shadercache_program_get_or_compile(store, &key, &compiler, &program, NULL), FAILED);
    CHECK(strncmp(shadercache_program_error(program), S("link: ")) == 0);
    CHECK(strstr(shadercache_program_error(program), "storage block") != NULL);
    GIVES(shadercache_program_put(store, &key, program, 0), FAILED);

    OK(shadercache_linker_edit(compiler.user, &root));
    GIVES(shadercache_draft_append(&root, "units.0.unifroms", &lost), ERROR_INVALID);
    GIVES(shadercache_draft_text(&lost, "name", "unseen"), ERROR_NULL);
    GIVES(shadercache_link(compiler.user, program), ERROR_INVALID);
    CHECK(strstr(shadercache_program_error(program), "unifroms") != NULL);
    shadercache_linker_free(compiler.user);

    compiler.user = new_linker();
    OK(shadercache_link(compiler.user, program));
    OK(shadercache_program_edit(program, &root));
    OK(shadercache_draft_number(&root, "locations.0.uniform", 99));
    GIVES(shadercache_program_put(store, &key, program, 0), ERROR_INVALID);
    CHECK(shadercache_program_error(program) != NULL);
    GIVES(shadercache_program_get(store, &key, &program), ABSENT);
    shadercache_program_free(program);
    shadercache_linker_free(compiler.user);
}

static void drafts_last_as_long_as_their_owner(void) {
    shadercache_program *program = NULL;
    shadercache_linker *linker = new_linker();
    shadercache_draft root;
    shadercache_draft first;
    shadercache_draft deep;
    shadercache_view view;
    shadercache_result result = SHADERCACHE_OK;

    OK(shadercache_program_new(&program));
    OK(shadercache_program_edit(program, &root));
    first = add(&root, "uniforms", "float", "first");
    for (int i = 0; i < 100; i++) {
        add(&root, "uniforms", "float", "moves the list");
    }
    OK(shadercache_draft_text(&first, "name", "still first"));
    OK(shadercache_program_view(program, &view));
    OK(shadercache_view_item(&view, "uniforms", 0, &view));
    CHECK(says(&view, "name", "still first"));

    OK(shadercache_link(linker, program));
    OK(shadercache_draft_text(&first, "name", "linked"));
    OK(shadercache_program_view(program, &view));
    CHECK(says(&view, "uniforms.0.name", "linked"));

    OK(shadercache_draft_clear(&root, "uniforms"));
    GIVES(shadercache_draft_text(&first, "name", "gone"), ERROR_INVALID);
    CHECK(strstr(shadercache_program_error(program), "`uniforms.0.name`") != NULL);

    deep = add(&root, "uniforms", "float", "deep");
    OK(shadercache_draft_part(&deep, "type", &deep));
    for (int level = 0; level < 1000 && result == SHADERCACHE_OK; level++) {
        result = shadercache_draft_part(&deep, "array.element", &deep);
        CHECK(level > 64 || result == SHADERCACHE_OK);
    }
    GIVES(result, ERROR_INVALID);
    shadercache_program_free(program);
    shadercache_linker_free(linker);
}

static void spells_types(void) {
    static const char *const GOOD[] = {"uint", "float16_t", "u64vec3", "dmat2x4", "mat3", "bool[2][]", "sampler",
                                       "samplerCubeArrayShadow", "usampler2DMSArray", "iimageBuffer", "texture3D",
                                       "subpassInputMS", "atomic_uint", "accelerationStructureEXT"};
    static const char *const BAD[] = {"", "vec", "vec44", "mat9", "Vec4", "vec4[", "vec4[-1]", "vec4[1]x", "mat\xc3\xa9"};
    shadercache_program *program = NULL;
    shadercache_draft root;
    shadercache_view view;

    OK(shadercache_program_new(&program));
    OK(shadercache_program_edit(program, &root));
    for (size_t i = 0; i < sizeof BAD / sizeof *BAD; i++) {
        shadercache_draft item = add(&root, "outputs", "int", "x");
        gives_at(shadercache_draft_text(&item, "type", BAD[i]), SHADERCACHE_ERROR_INVALID, BAD[i], __LINE__);
    }
    for (size_t i = 0; i < sizeof GOOD / sizeof *GOOD; i++) {
        add(&root, "inputs", GOOD[i], GOOD[i]);
    }
    add(&root, "uniforms", "mat4x4", "square");
    OK(shadercache_draft_clear(&root, "uniforms.0.format"));
    OK(shadercache_program_view(program, &view));
    for (size_t i = 0; i < sizeof GOOD / sizeof *GOOD; i++) {
        shadercache_view item;
        OK(shadercache_view_item(&view, "inputs", i, &item));
        CHECK(says(&item, "type", GOOD[i]));
    }
    CHECK(says(&view, "uniforms.0.type", "mat4"));
    GIVES(shadercache_view_part(&view, "uniforms.0.format", &view), ABSENT);
    shadercache_program_free(program);
}

static shadercache_key key_of(const char *stage, const shadercache_include *include, bool separable) {
    shadercache_keyer_options options = {.build = {S("build")}};
    shadercache_shader shader = {stage, {{0}, 0}};
    shadercache_linker *linker = new_linker();
    shadercache_keyer *keyer = NULL;
    shadercache_draft root;
    shadercache_key key;
    OK(shadercache_keyer_new(&options, sizeof options, &keyer));
    OK(shadercache_linker_edit(linker, &root));
    OK(shadercache_draft_number(&root, "state.separable", separable));
    OK(shadercache_keyer_shader(keyer, stage, S("source"), include, include != NULL, &shader.key));
    OK(shadercache_keyer_program(keyer, &shader, 1, linker, &key));
    GIVES(shadercache_keyer_shader(keyer, "vertex", S("source"), NULL, 0, &key), ERROR_INVALID);
    shadercache_linker_free(linker);
    shadercache_keyer_free(keyer);
    return key;
}

static void keys_cover_stage_includes_and_state(void) {
    shadercache_include missing = {{S("a.h")}, {NULL, 0}, false};
    shadercache_include empty = {{S("a.h")}, {NULL, 0}, true};
    shadercache_key keys[] = {key_of("vert", NULL, true), key_of("frag", NULL, true), key_of("vert", NULL, false),
                              key_of("vert", &missing, true), key_of("vert", &empty, true), key_of("vert", NULL, true)};
    for (int i = 1; i < 6; i++) {
        for (int j = 0; j < i; j++) {
            CHECK((memcmp(keys[i].bytes, keys[j].bytes, 32) == 0) == (i == 5 && j == 0));
        }
    }
}

int main(void) {
    shadercache_store *store = open_store(0);
    round_trips(store);
    explains_and_stores_no_failure(store);
    drafts_last_as_long_as_their_owner();
    spells_types();
    keys_cover_stage_includes_and_state();
    shadercache_close(store);
    return 0;
}
