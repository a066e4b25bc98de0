/* Linked programs and their metadata. Generated; shadercache.h gives the conventions. */

#ifndef SHADERCACHE_PROGRAM_H
#define SHADERCACHE_PROGRAM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include "values.h"

/**
 * What goes into a link. Its fields are "state" (what the application set on the program object), "units"
 * (the declarations of each shader) and "limits" (the driver's; llvmpipe's to begin with).
 */
typedef struct shadercache_linker shadercache_linker;

/**
 * A linked program: its metadata, binaries and log.
 */
typedef struct shadercache_program shadercache_program;

/**
 * The caller's compiler, for linked programs.
 */
typedef struct shadercache_program_compiler {
    /**
     * Passed to both callbacks. Optional.
     */
    void *user;
    /**
     * Fills an empty program and returns true. To fail, it sets the "info_log" and returns false.
     */
    bool (*compile)(void *user, struct shadercache_program *program);
    /**
     * Sees any program that this call did not compile, until it returns. False has the program compiled
     * and replaced. Optional.
     */
    bool (*accept)(void *user, const struct shadercache_program *program);
} shadercache_program_compiler;

/**
 * A part of a program or of a linker, its owner, for writing. It needs no freeing. Paths are as for
 * shadercache_view, and writing through one creates the optional values on the way.
 *
 * A draft stands for a path from its owner, and is valid for as long as the owner is. If the item that it names
 * is gone, because its list was cleared, a call gives SHADERCACHE_ERROR_INVALID. One variable may be both the
 * input and the output of a call.
 *
 * The owner remembers the first call that fails, and then refuses to be linked, hashed or stored. A call
 * that fails to give a draft zeroes it, and writing to that is harmless. So only the last call needs checking.
 */
typedef struct shadercache_draft {
    /**
     * The library's own.
     */
    void *internal[3];
} shadercache_draft;

/**
 * A place where the preprocessor looked for an #include.
 */
typedef struct shadercache_include {
    /**
     * The place, named so that it is the same wherever the tree is checked out.
     */
    shadercache_span name;
    /**
     * The text found there, or its hash.
     */
    shadercache_span contents;
    /**
     * False if there was no file. One that appears there later would shadow another.
     */
    bool found;
} shadercache_include;

/**
 * A shader of a program.
 */
typedef struct shadercache_shader {
    /**
     * Its stage, as a file extension: "vert", "frag", "comp" and so on.
     */
    const char *stage;
    /**
     * From shadercache_keyer_shader.
     */
    shadercache_key key;
} shadercache_shader;

/**
 * A part of a program, valid until the program is edited or freed. It needs no freeing.
 *
 * Each call takes a path from that part: field names, which docs/fields.md lists, and the positions of list
 * items, with dots between them, as in "stages.0.info.layout.workgroup.size.2". The empty path is the part
 * itself. SHADERCACHE_ABSENT means that there is no such value here, SHADERCACHE_UNKNOWN that the front end
 * could not tell, and SHADERCACHE_ERROR_INVALID that there is no such field, or that it is of another kind.
 */
typedef struct shadercache_view {
    /**
     * The library's own.
     */
    const void *internal[2];
} shadercache_view;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

/**
 * As shadercache_get_or_compile, for a linked program.
 *
 * On SHADERCACHE_FAILED, `program` is empty, and shadercache_program_error is the log. Free it too.
 */
shadercache_result shadercache_program_get_or_compile(const shadercache_store *store,
                                                      const shadercache_key *key,
                                                      const struct shadercache_program_compiler *compiler,
                                                      struct shadercache_program **program,
                                                      shadercache_origin *origin);

/**
 * The program under a key, decoded and checked. Its binaries may lie in the store's map, as a
 * shadercache_value does.
 */
shadercache_result shadercache_program_get(const shadercache_store *store,
                                           const shadercache_key *key,
                                           struct shadercache_program **program);

/**
 * As shadercache_poll, for a linked program.
 */
shadercache_result shadercache_program_poll(const shadercache_store *store,
                                            const shadercache_key *key,
                                            struct shadercache_program **program);

/**
 * Stores a program. Each later hit counts `compile_micros` as time saved. If its tables contradict each
 * other, the result is SHADERCACHE_ERROR_INVALID, and shadercache_program_error says how.
 */
shadercache_result shadercache_program_put(const shadercache_store *store,
                                           const shadercache_key *key,
                                           struct shadercache_program *program,
                                           uint64_t compile_micros);

/**
 * The same, deferred as by shadercache_try_put.
 */
shadercache_result shadercache_program_try_put(const shadercache_store *store,
                                               const shadercache_key *key,
                                               struct shadercache_program *program);

/**
 * Says that the driver refused a program's binary: it is removed, and its hit counted as a miss.
 */
shadercache_result shadercache_program_reject(const shadercache_store *store, const shadercache_key *key);

/**
 * The part at a path.
 */
shadercache_result shadercache_draft_part(const struct shadercache_draft *draft,
                                          const char *path,
                                          struct shadercache_draft *part);

/**
 * Adds an item, with every field at its default, to the end of a list.
 */
shadercache_result shadercache_draft_append(const struct shadercache_draft *draft,
                                            const char *path,
                                            struct shadercache_draft *item);

/**
 * Sets anything that shadercache_view_number reads.
 */
shadercache_result shadercache_draft_number(const struct shadercache_draft *draft, const char *path, uint64_t value);

/**
 * Sets a name, a log, a word, a set of words, or a basic type or an array of one: "sampler2D[4]".
 */
shadercache_result shadercache_draft_text(const struct shadercache_draft *draft, const char *path, const char *text);

/**
 * Sets a binary, a driver section or a key to a copy of these bytes.
 */
shadercache_result shadercache_draft_bytes(const struct shadercache_draft *draft,
                                           const char *path,
                                           const void *data,
                                           size_t size);

/**
 * Makes a value absent, empty or zero. One that was unknown is then known to be so.
 */
shadercache_result shadercache_draft_clear(const struct shadercache_draft *draft, const char *path);

/**
 * The key of one shader: its stage, its source, and each place searched for an include, in order.
 */
shadercache_result shadercache_keyer_shader(const shadercache_keyer *keyer,
                                            const char *stage,
                                            const void *source,
                                            size_t source_size,
                                            const struct shadercache_include *includes,
                                            size_t include_count,
                                            shadercache_key *key);

/**
 * The key of a program: its shaders, and the "state" of a linker, whose units can wait for a miss.
 */
shadercache_result shadercache_keyer_program(const shadercache_keyer *keyer,
                                             const struct shadercache_shader *shaders,
                                             size_t shader_count,
                                             const struct shadercache_linker *linker,
                                             shadercache_key *key);

/**
 * A linker with no state and no units.
 */
shadercache_result shadercache_linker_new(struct shadercache_linker **linker);

/**
 * Frees a linker.
 */
void shadercache_linker_free(struct shadercache_linker *linker);

/**
 * The whole linker, for writing.
 */
shadercache_result shadercache_linker_edit(struct shadercache_linker *linker, struct shadercache_draft *draft);

/**
 * Applies the link rules, and replaces `program` with the result: uniforms, remap tables, blocks,
 * transform feedback, stage info and the resource list. The caller then adds the binaries.
 *
 * SHADERCACHE_FAILED if a rule is broken. After any failure, shadercache_program_error says why.
 */
shadercache_result shadercache_link(const struct shadercache_linker *linker, struct shadercache_program *program);

/**
 * An empty program, for shadercache_link to fill, or a driver that has its own linker.
 */
shadercache_result shadercache_program_new(struct shadercache_program **program);

/**
 * Frees a program.
 */
void shadercache_program_free(struct shadercache_program *program);

/**
 * The whole program, for reading.
 */
shadercache_result shadercache_program_view(const struct shadercache_program *program, struct shadercache_view *view);

/**
 * The whole program, for writing: its binaries, driver sections and log, or any of its tables.
 */
shadercache_result shadercache_program_edit(struct shadercache_program *program, struct shadercache_draft *draft);

/**
 * The first thing that went wrong in compiling, linking, editing or checking the program, in words that
 * last until it is linked again or freed. Null if nothing did. A program with an error is never stored.
 */
const char *shadercache_program_error(const struct shadercache_program *program);

/**
 * The part at a path.
 */
shadercache_result shadercache_view_part(const struct shadercache_view *view,
                                         const char *path,
                                         struct shadercache_view *part);

/**
 * The length of a list. A map is a list of its names, and each name is a field of it.
 */
shadercache_result shadercache_view_count(const struct shadercache_view *view, const char *path, size_t *count);

/**
 * An item of a list, or SHADERCACHE_ABSENT past its end.
 */
shadercache_result shadercache_view_item(const struct shadercache_view *view,
                                         const char *path,
                                         size_t index,
                                         struct shadercache_view *item);

/**
 * An integer, a flag or a position in another list; a type as GL's enumerator; a word as its position
 * among the words of its kind (for the first eight stages, Mesa's number); a set as a bit for each word.
 */
shadercache_result shadercache_view_number(const struct shadercache_view *view, const char *path, uint64_t *value);

/**
 * A binary, a driver section, a name, a log or a word, where it lies. Text has no terminator.
 */
shadercache_result shadercache_view_bytes(const struct shadercache_view *view,
                                          const char *path,
                                          shadercache_span *bytes);

/**
 * Copies text and a terminator, or gives SHADERCACHE_TOO_LARGE: a name, a log or a word; a set as its
 * words; a type as GLSL spells it; a choice, such as a resource or a layout, as the name of its one field.
 */
shadercache_result shadercache_view_text(const struct shadercache_view *view,
                                         const char *path,
                                         char *buffer,
                                         size_t capacity);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* SHADERCACHE_PROGRAM_H */
