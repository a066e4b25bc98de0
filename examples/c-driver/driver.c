/* A toy GL driver that caches its linked programs. It is both C99 and C++.
 *
 *     cc driver.c $(pkg-config --cflags --libs shadercache) -o driver
 *     ./driver && ./driver
 *
 * The first run compiles. The second restores the code and the metadata, and prints the same program.
 */
#include <inttypes.h>
#include <shadercache/shadercache.h>
#include <stdio.h>
#include <string.h>

static const char VERTEX[] = "#version 450\n"
                             "layout(location = 0) in vec4 position;\n"
                             "layout(location = 4) uniform mat4 transform;\n"
                             "void main() { gl_Position = transform * position; }\n";
static const char FRAGMENT[] = "#version 450\n"
                               "layout(binding = 2) uniform sampler2D layers[2];\n"
                               "layout(location = 0) out vec4 colour;\n"
                               "void main() { colour = texture(layers[0], vec2(0)) + texture(layers[1], vec2(0)); }\n";

static shadercache_draft declare(const shadercache_draft *unit, const char *list, const char *type, const char *name) {
    shadercache_draft variable;
    shadercache_draft_append(unit, list, &variable);
    shadercache_draft_text(&variable, "type", type);
    shadercache_draft_text(&variable, "name", name);
    return variable;
}

static shadercache_draft add_unit(const shadercache_draft *linker, const char *stage) {
    shadercache_draft unit;
    shadercache_draft_append(linker, "units", &unit);
    shadercache_draft_text(&unit, "stage", stage);
    shadercache_draft_number(&unit, "version", 450);
    return unit;
}

/* What a real front end would learn by parsing. A mistake in any of these calls fails the link. */
static void declare_shaders(shadercache_linker *linker) {
    shadercache_draft root;
    shadercache_linker_edit(linker, &root);

    shadercache_draft unit = add_unit(&root, "vert");
    shadercache_draft variable = declare(&unit, "inputs", "vec4", "position");
    shadercache_draft_number(&variable, "location.explicit", 0);
    variable = declare(&unit, "uniforms", "mat4", "transform");
    shadercache_draft_number(&variable, "location.explicit", 4);
    declare(&unit, "outputs", "vec4", "gl_Position");

    unit = add_unit(&root, "frag");
    variable = declare(&unit, "uniforms", "sampler2D[2]", "layers");
    shadercache_draft_number(&variable, "binding", 2);
    variable = declare(&unit, "outputs", "vec4", "colour");
    shadercache_draft_number(&variable, "location.explicit", 0);
}

/* Called on a miss. */
static bool compile(void *user, shadercache_program *program) {
    shadercache_linker *linker = (shadercache_linker *)user;
    declare_shaders(linker);
    if (shadercache_link(linker, program) != SHADERCACHE_OK) {
        return false;
    }

    /* What only this driver understands goes in a section of its own. */
    shadercache_writer *section = NULL;
    shadercache_span blob;
    shadercache_writer_new(&section);
    shadercache_write_u32(section, 24);
    shadercache_write_bytes(section, "wave64", sizeof "wave64");
    bool written = shadercache_writer_blob(section, &blob) == SHADERCACHE_OK;
    if (written) {
        shadercache_draft root;
        shadercache_program_edit(program, &root);
        shadercache_draft_bytes(&root, "driver_section", blob.data, blob.size);
        shadercache_draft_bytes(&root, "stages.0.binary", "vertex code", 11);
        shadercache_draft_bytes(&root, "stages.1.binary", "fragment code", 13);
    }
    shadercache_writer_free(section);
    return written;
}

static bool print_program(const shadercache_program *program) {
    shadercache_view root;
    shadercache_view item;
    if (shadercache_program_view(program, &root) != SHADERCACHE_OK) {
        return false;
    }
    for (size_t i = 0; shadercache_view_item(&root, "uniforms", i, &item) == SHADERCACHE_OK; i++) {
        char name[256] = "";
        char type[64] = "";
        uint64_t location = 0;
        shadercache_view_text(&item, "name", name, sizeof name);
        shadercache_view_text(&item, "type", type, sizeof type);
        shadercache_view_number(&item, "location", &location);
        printf("uniform %s %s at %" PRIu64 "\n", type, name, location);
    }
    for (size_t i = 0; shadercache_view_item(&root, "stages", i, &item) == SHADERCACHE_OK; i++) {
        shadercache_span code = {NULL, 0};
        size_t samplers = 0;
        shadercache_view_bytes(&item, "binary", &code);
        shadercache_view_count(&item, "samplers", &samplers);
        printf("%.*s with %zu samplers\n", (int)code.size, (const char *)code.data, samplers);
    }

    shadercache_reader section = {{NULL, 0}, 0, false};
    shadercache_span mode = {NULL, 0};
    uint32_t registers = 0;
    shadercache_view_bytes(&root, "driver_section", &section.blob);
    shadercache_read_u32(&section, &registers);
    shadercache_read_bytes(&section, &mode);
    if (shadercache_read_end(&section) != SHADERCACHE_OK) {
        return false;
    }
    printf("%" PRIu32 " registers, %s\n", registers, (const char *)mode.data);
    return true;
}

/* The key covers this build of the driver, the GPU, the sources and the program object's state. */
static bool make_key(const shadercache_linker *linker, shadercache_key *key) {
    shadercache_key build;
    shadercache_keyer_options options;
    shadercache_keyer *keyer = NULL;
    shadercache_shader shaders[2] = {{"vert", {{0}, 0}}, {"frag", {{0}, 0}}};
    if (shadercache_code_identity(VERTEX, &build) != SHADERCACHE_OK) {
        return false;
    }
    memset(&options, 0, sizeof options);
    options.build.data = build.bytes;
    options.build.size = build.size;
    options.gpu = "Toy 1000";
    shadercache_keyer_new(&options, sizeof options, &keyer);
    shadercache_keyer_shader(keyer, "vert", VERTEX, strlen(VERTEX), NULL, 0, &shaders[0].key);
    shadercache_keyer_shader(keyer, "frag", FRAGMENT, strlen(FRAGMENT), NULL, 0, &shaders[1].key);
    bool made = shadercache_keyer_program(keyer, shaders, 2, linker, key) == SHADERCACHE_OK;
    shadercache_keyer_free(keyer);
    return made;
}

int main(void) {
    shadercache_options options;
    shadercache_store *store = NULL;
    memset(&options, 0, sizeof options);
    options.driver = "toy driver 1.0";
    shadercache_open(&options, sizeof options, &store);

    shadercache_linker *linker = NULL;
    shadercache_linker_new(&linker);
    shadercache_program_compiler compiler = {linker, compile, NULL};
    shadercache_program *program = NULL;
    shadercache_origin origin;
    shadercache_key key;

    bool done = make_key(linker, &key) &&
                shadercache_program_get_or_compile(store, &key, &compiler, &program, &origin) == SHADERCACHE_OK;
    if (!done) {
        printf("failed: %s\n", shadercache_program_error(program));
    } else if (origin.lookup == SHADERCACHE_OK) {
        puts("hit");
    } else {
        printf("compiled (%s)\n", shadercache_result_text(origin.lookup));
    }
    done = done && print_program(program);

    shadercache_program_free(program);
    shadercache_linker_free(linker);
    shadercache_close(store);
    return done ? 0 : 1;
}
