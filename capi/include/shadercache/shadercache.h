/* libshadercache: a persistent shader program cache that many processes share.
 *
 * Generated from capi/src. To refresh it: UPDATE_HEADER=1 cargo test -p shadercache-capi --test header
 *
 * Conventions
 * - Arguments come in the order object, inputs, outputs. Outputs change only on SHADERCACHE_OK,
 *   unless a call says otherwise.
 * - A null pointer is SHADERCACHE_ERROR_NULL, unless it comes with a size of 0 or is called optional.
 *   Freeing null does nothing.
 * - Any thread may use a store or a keyer, and so may a forked child. Other objects may be read by
 *   many threads or changed by one.
 * - A callback must return: no longjmp, no exception.
 * - The library prints nothing unless a variable asks it to, and installs no signal handler.
 *
 * Later releases keep this ABI. They add calls, result codes, flags, and fields at the end of the
 * structs that are passed with their size. Zero such a struct before you fill it in.
 */

#ifndef SHADERCACHE_SHADERCACHE_H
#define SHADERCACHE_SHADERCACHE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/**
 * Start no thread. Call shadercache_upkeep when it suits.
 */
#define SHADERCACHE_OPEN_NO_THREAD 1

/**
 * Cache nothing.
 */
#define SHADERCACHE_OPEN_DISABLED 2

/**
 * For disk_cache.h: use its key space, and Mesa's variables where ours are unset.
 */
#define SHADERCACHE_OPEN_DISK_CACHE 4

/**
 * Make keys of 20 bytes with SHA-1, not of 32 with BLAKE3.
 */
#define SHADERCACHE_KEYER_SHA1 1

/**
 * How a call ended. A positive code is something that happens in normal use, and the caller carries
 * on without the cache. A negative one is a mistake in the call, or a bug here.
 */
enum shadercache_result
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    /**
     * Done, or a hit.
     */
    SHADERCACHE_OK = 0,
    /**
     * A miss: never stored, or evicted or removed since. Of a field: it has no value.
     */
    SHADERCACHE_ABSENT = 1,
    /**
     * A miss: the entry fails its checks, and the next put replaces it. Of a blob: it is malformed.
     */
    SHADERCACHE_DAMAGED = 2,
    /**
     * A miss: the entry was intact, but the driver refused it.
     */
    SHADERCACHE_REJECTED = 3,
    /**
     * The cache is off: see shadercache_off_reason.
     */
    SHADERCACHE_OFF = 4,
    /**
     * Another thread is compiling this now.
     */
    SHADERCACHE_COMPILING = 5,
    /**
     * Not stored: the queue of deferred puts is full, or other handles are writing to all the room.
     */
    SHADERCACHE_BUSY = 6,
    /**
     * Not stored: past a limit, or too large for the cap. Of an output: the buffer is too small.
     */
    SHADERCACHE_TOO_LARGE = 7,
    /**
     * Not stored: the disk is nearly full.
     */
    SHADERCACHE_DISK_FULL = 8,
    /**
     * Not stored: the system refused.
     */
    SHADERCACHE_IO = 9,
    /**
     * The compile or link failed.
     */
    SHADERCACHE_FAILED = 10,
    /**
     * The program's front end could not tell this field's value.
     */
    SHADERCACHE_UNKNOWN = 11,
    /**
     * A pointer is null.
     */
    SHADERCACHE_ERROR_NULL = -1,
    /**
     * An argument has no meaning in this release.
     */
    SHADERCACHE_ERROR_INVALID = -2,
    /**
     * A bug in the library.
     */
    SHADERCACHE_ERROR_INTERNAL = -3,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum shadercache_result shadercache_result;
#else
typedef int32_t shadercache_result;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

/**
 * Makes the keys of one driver. Keys of different drivers never meet.
 */
typedef struct shadercache_keyer shadercache_keyer;

/**
 * What goes into a link. Its fields are "state" (what the application set on the program object), "units"
 * (the declarations of each shader) and "limits" (the driver's; llvmpipe's to begin with).
 */
typedef struct shadercache_linker shadercache_linker;

/**
 * One `disk_cache` of a Mesa driver. Its calls take Mesa's own keys, of which they read the first 20 bytes.
 */
typedef struct shadercache_mesa shadercache_mesa;

/**
 * What keeps a value alive.
 */
typedef struct shadercache_owner shadercache_owner;

/**
 * A linked program: its metadata, binaries and log.
 */
typedef struct shadercache_program shadercache_program;

/**
 * A walk over an application's recipes. It keeps the store open.
 */
typedef struct shadercache_recipes shadercache_recipes;

/**
 * An open store.
 */
typedef struct shadercache_store shadercache_store;

/**
 * A growing blob. Integers are little-endian, and nothing is aligned unless you ask.
 *
 * After a write fails, every later call gives the same result, so checking the last is enough.
 */
typedef struct shadercache_writer shadercache_writer;

/**
 * How to open a store. Every field is optional: zero means the environment's setting, or the default.
 */
typedef struct shadercache_options {
    /**
     * SHADERCACHE_OPEN_ flags.
     */
    uint64_t flags;
    /**
     * The cap, if this handle is the one to create the store.
     */
    uint64_t initial_max_bytes;
    /**
     * The folder. On Windows, paths are in UTF-8.
     */
    const char *dir;
    /**
     * The application's label.
     */
    const char *app;
    /**
     * The driver's label, for people. It is no part of a key.
     */
    const char *driver;
    /**
     * Read-only packs, or folders of them, separated by colons, or on Windows by semicolons.
     */
    const char *packs;
} shadercache_options;

/**
 * What one handle has seen in this process.
 */
typedef struct shadercache_stats {
    /**
     * Lookups that gave a value which the driver did not reject.
     */
    uint64_t hits;
    /**
     * The sum of the next three.
     */
    uint64_t misses;
    /**
     * Misses because the key was not there.
     */
    uint64_t absent;
    /**
     * Misses because the entry was damaged.
     */
    uint64_t damaged;
    /**
     * Misses because the driver refused the entry.
     */
    uint64_t rejected;
    /**
     * Puts that took effect.
     */
    uint64_t puts;
    /**
     * Puts that were given up.
     */
    uint64_t dropped;
    /**
     * The compile time of all hits, where it is known.
     */
    uint64_t saved_micros;
} shadercache_stats;

/**
 * Bytes that stay valid and unchanged until shadercache_value_release, whatever is evicted or closed
 * meanwhile. They may lie in the store's map, whose disk space they then hold: release them soon.
 */
typedef struct shadercache_value {
    /**
     * The first byte, at a multiple of 8.
     */
    const void *data;
    /**
     * How many bytes there are.
     */
    size_t size;
    /**
     * The library's own.
     */
    struct shadercache_owner *owner;
} shadercache_value;

/**
 * The caller's compiler, for plain values.
 */
typedef struct shadercache_compiler {
    /**
     * Passed to both callbacks. Optional.
     */
    void *user;
    /**
     * Writes the value and returns true, or writes a log and returns false. Failures are never cached.
     */
    bool (*compile)(void *user, struct shadercache_writer *output);
    /**
     * Sees any value that this call did not compile. False has it compiled and replaced. Optional.
     */
    bool (*accept)(void *user, const void *data, size_t size);
} shadercache_compiler;

/**
 * Where a result came from.
 */
typedef struct shadercache_origin {
    /**
     * SHADERCACHE_OK for a hit, and SHADERCACHE_COMPILING for the result of another thread's compile.
     * Anything else is the reason why this call compiled.
     */
    shadercache_result lookup;
    /**
     * SHADERCACHE_OK, or why what this call compiled was not stored.
     */
    shadercache_result stored;
} shadercache_origin;

/**
 * A hash.
 */
typedef struct shadercache_key {
    /**
     * The hash, then zeros.
     */
    uint8_t bytes[32];
    /**
     * 32, or 20 for SHA-1.
     */
    size_t size;
} shadercache_key;

/**
 * Bytes that belong to the caller.
 */
typedef struct shadercache_span {
    /**
     * The first byte.
     */
    const void *data;
    /**
     * How many there are.
     */
    size_t size;
} shadercache_span;

/**
 * All that a driver's output depends on, besides the source and the state of one program.
 */
typedef struct shadercache_keyer_options {
    /**
     * SHADERCACHE_KEYER_ flags.
     */
    uint64_t flags;
    /**
     * Whatever switches change the driver's output.
     */
    uint64_t driver_flags;
    /**
     * The driver's build: see shadercache_code_identity. It may not be empty.
     */
    struct shadercache_span build;
    /**
     * The API, the compiler's options and the like, in any fixed form.
     */
    struct shadercache_span settings;
    /**
     * The GPU's name. Optional.
     */
    const char *gpu;
} shadercache_keyer_options;

/**
 * A part of a program, valid until the program is edited or freed. It needs no freeing.
 *
 * Each call takes a path from that part: the field names of the program's JSON and the positions of list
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

/**
 * A part of a program or of a linker, for writing. It needs no freeing. Paths are as for shadercache_view,
 * and writing through one creates the optional values on the way.
 *
 * A draft is valid until a list that it lies in grows, a part above it is set or cleared, or its owner is
 * passed to any call.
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
 * A place where the preprocessor looked for an #include.
 */
typedef struct shadercache_include {
    /**
     * The place, named so that it is the same wherever the tree is checked out.
     */
    struct shadercache_span name;
    /**
     * The text found there, or its hash.
     */
    struct shadercache_span contents;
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
    struct shadercache_key key;
} shadercache_shader;

/**
 * Reads what a shadercache_writer wrote, and allocates nothing. To start, zero it and set `blob`.
 *
 * A malformed value gives SHADERCACHE_DAMAGED, and so does every read after it. So a caller may zero its
 * outputs, read them all, and check only shadercache_read_end.
 */
typedef struct shadercache_reader {
    /**
     * What is read.
     */
    struct shadercache_span blob;
    /**
     * How many bytes have been read; after a failure, the offset of the value at fault.
     */
    size_t position;
    /**
     * Whether a read has failed.
     */
    bool failed;
} shadercache_reader;

/**
 * Any function.
 */
typedef void (*shadercache_function)(void);

/**
 * The type of eglGetProcAddress.
 */
typedef shadercache_function (*shadercache_egl_loader)(const char *name);

/**
 * EGLSetBlobFuncANDROID.
 */
typedef void (*shadercache_egl_set)(const void *key, ptrdiff_t key_size, const void *value, ptrdiff_t value_size);

/**
 * EGLGetBlobFuncANDROID.
 */
typedef ptrdiff_t (*shadercache_egl_get)(const void *key, ptrdiff_t key_size, void *value, ptrdiff_t value_size);

#define INVALID SHADERCACHE_ERROR_INVALID

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

/**
 * A few words for a result code. Never null.
 */
const char *shadercache_result_text(int32_t result);

/**
 * The library's release, such as "0.1.0".
 */
const char *shadercache_version(void);

/**
 * Opens a store. One that cannot be used still opens, and misses. Nothing is created until the first put.
 */
shadercache_result shadercache_open(const struct shadercache_options *options,
                                    size_t options_size,
                                    struct shadercache_store **store);

/**
 * Writes deferred puts, records use, and frees the handle. Values and programs that came from it
 * stay valid. A handle left open is finished in the same way by exit().
 */
void shadercache_close(struct shadercache_store *store);

/**
 * Why the cache is off, in words that last as long as the handle. Null if it is on.
 */
const char *shadercache_off_reason(const struct shadercache_store *store);

/**
 * Fills in the statistics.
 */
shadercache_result shadercache_get_stats(const struct shadercache_store *store,
                                         struct shadercache_stats *stats,
                                         size_t stats_size);

/**
 * Does what the thread would: writes deferred puts, records use, and takes one bounded step of upkeep.
 * `more` is set to whether another step is pending.
 */
shadercache_result shadercache_upkeep(const struct shadercache_store *store, bool *more);

/**
 * Finishes deferred puts and pending upkeep.
 */
shadercache_result shadercache_wait_for_idle(const struct shadercache_store *store);

/**
 * Writes deferred puts, and waits for nothing else.
 */
shadercache_result shadercache_flush(const struct shadercache_store *store);

/**
 * Stores a value in place of any other. Once this returns SHADERCACHE_OK, every process sees it and it
 * outlives this one. It waits at most 3 ms for another process, and never for upkeep.
 *
 * The key must cover all that the value depends on, the driver's build included: see shadercache_keyer_new.
 */
shadercache_result shadercache_put(const struct shadercache_store *store,
                                   const void *key,
                                   size_t key_size,
                                   const void *data,
                                   size_t size);

/**
 * A put for a render thread: it copies the value to a queue of 8 MiB, and waits for no lock, disk or
 * upkeep. This handle hits at once. A crash before the queue is written loses the value.
 */
shadercache_result shadercache_try_put(const struct shadercache_store *store,
                                       const void *key,
                                       size_t key_size,
                                       const void *data,
                                       size_t size);

/**
 * Copies a value into memory from malloc, which the caller frees. Any other result is the reason for a miss.
 */
shadercache_result shadercache_get(const struct shadercache_store *store,
                                   const void *key,
                                   size_t key_size,
                                   void **data,
                                   size_t *size);

/**
 * For bindings that call the library's shadercache_get directly: frees what that gave. C and C++ use free.
 */
void shadercache_free(void *data);

/**
 * As shadercache_get, but with no copy where the value lies uncompressed.
 */
shadercache_result shadercache_borrow(const struct shadercache_store *store,
                                      const void *key,
                                      size_t key_size,
                                      struct shadercache_value *value);

/**
 * A copy of a value, for a render thread. It gives SHADERCACHE_COMPILING while another thread's
 * shadercache_get_or_compile is at this key, and waits for no compile, writer or upkeep.
 */
shadercache_result shadercache_poll(const struct shadercache_store *store,
                                    const void *key,
                                    size_t key_size,
                                    struct shadercache_value *value);

/**
 * Removes a value, or gives SHADERCACHE_ABSENT. Packs are read-only, and keep theirs.
 */
shadercache_result shadercache_remove(const struct shadercache_store *store, const void *key, size_t key_size);

/**
 * Says that the driver refused the last hit on this key: it is removed, and counted as a miss.
 */
shadercache_result shadercache_reject(const struct shadercache_store *store, const void *key, size_t key_size);

/**
 * Remembers a key alone, apart from any value under it: that a shader compiles, say. Like a value, a
 * mark may be dropped or evicted.
 */
shadercache_result shadercache_mark(const struct shadercache_store *store, const void *key, size_t key_size);

/**
 * SHADERCACHE_OK if the key is marked, else SHADERCACHE_ABSENT.
 */
shadercache_result shadercache_find_mark(const struct shadercache_store *store, const void *key, size_t key_size);

/**
 * Gives the value under a key, or else compiles and stores it. Threads that ask one handle for the same
 * missing key share one compile. Trouble in the cache fails nothing, and shows only in `origin`, which is
 * optional.
 *
 * On SHADERCACHE_FAILED, `value` is the compiler's log, with a terminator after it. Release it too.
 */
shadercache_result shadercache_get_or_compile(const struct shadercache_store *store,
                                              const void *key,
                                              size_t key_size,
                                              const struct shadercache_compiler *compiler,
                                              struct shadercache_value *value,
                                              struct shadercache_origin *origin);

/**
 * The same for a variant that a driver builds at draw time, under a program's key and its own state.
 */
shadercache_result shadercache_get_or_compile_variant(const struct shadercache_store *store,
                                                      const struct shadercache_key *program,
                                                      const void *state,
                                                      size_t state_size,
                                                      const struct shadercache_compiler *compiler,
                                                      struct shadercache_value *value,
                                                      struct shadercache_origin *origin);

/**
 * The identity of the loaded library or executable that contains `address`: a hash of its ELF build id
 * or, lacking one, of its contents. Pass the address of a static object in your driver.
 * SHADERCACHE_ABSENT if nothing is loaded there.
 */
shadercache_result shadercache_code_identity(const void *address, struct shadercache_key *identity);

/**
 * Hashes the options, once.
 */
shadercache_result shadercache_keyer_new(const struct shadercache_keyer_options *options,
                                         size_t options_size,
                                         struct shadercache_keyer **keyer);

/**
 * Frees a keyer.
 */
void shadercache_keyer_free(struct shadercache_keyer *keyer);

/**
 * The key of a list of fields, such as a source and the state that it is compiled under. Lengths are
 * hashed too, so no two lists give the same bytes.
 */
shadercache_result shadercache_keyer_hash(const struct shadercache_keyer *keyer,
                                          const struct shadercache_span *fields,
                                          size_t count,
                                          struct shadercache_key *key);

/**
 * As shadercache_keyer_hash, but tied to no driver. `flags` are SHADERCACHE_KEYER_ flags.
 */
shadercache_result shadercache_hash(uint64_t flags,
                                    const struct shadercache_span *fields,
                                    size_t count,
                                    struct shadercache_key *key);

/**
 * Gives a value back, and zeroes it. Releasing a zeroed value does nothing.
 */
void shadercache_value_release(struct shadercache_value *value);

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
 * As shadercache_get_or_compile, for a linked program.
 *
 * On SHADERCACHE_FAILED, `program` is empty, and shadercache_program_error is the log. Free it too.
 */
shadercache_result shadercache_program_get_or_compile(const struct shadercache_store *store,
                                                      const struct shadercache_key *key,
                                                      const struct shadercache_program_compiler *compiler,
                                                      struct shadercache_program **program,
                                                      struct shadercache_origin *origin);

/**
 * The program under a key, decoded and checked. Its binaries may lie in the store's map, as a
 * shadercache_value does.
 */
shadercache_result shadercache_program_get(const struct shadercache_store *store,
                                           const struct shadercache_key *key,
                                           struct shadercache_program **program);

/**
 * As shadercache_poll, for a linked program.
 */
shadercache_result shadercache_program_poll(const struct shadercache_store *store,
                                            const struct shadercache_key *key,
                                            struct shadercache_program **program);

/**
 * Stores a program. Each later hit counts `compile_micros` as time saved. If its tables contradict each
 * other, the result is SHADERCACHE_ERROR_INVALID, and shadercache_program_error says how.
 */
shadercache_result shadercache_program_put(const struct shadercache_store *store,
                                           const struct shadercache_key *key,
                                           struct shadercache_program *program,
                                           uint64_t compile_micros);

/**
 * The same, deferred as by shadercache_try_put.
 */
shadercache_result shadercache_program_try_put(const struct shadercache_store *store,
                                               const struct shadercache_key *key,
                                               struct shadercache_program *program);

/**
 * Says that the driver refused a program's binary: it is removed, and its hit counted as a miss.
 */
shadercache_result shadercache_program_reject(const struct shadercache_store *store, const struct shadercache_key *key);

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
shadercache_result shadercache_keyer_shader(const struct shadercache_keyer *keyer,
                                            const char *stage,
                                            const void *source,
                                            size_t source_size,
                                            const struct shadercache_include *includes,
                                            size_t include_count,
                                            struct shadercache_key *key);

/**
 * The key of a program: its shaders, and the "state" of a linker, whose units can wait for a miss.
 */
shadercache_result shadercache_keyer_program(const struct shadercache_keyer *keyer,
                                             const struct shadercache_shader *shaders,
                                             size_t shader_count,
                                             const struct shadercache_linker *linker,
                                             struct shadercache_key *key);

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
                                          struct shadercache_span *bytes);

/**
 * Copies text and a terminator, or gives SHADERCACHE_TOO_LARGE: a name, a log or a word; a set as its
 * words; a type as GLSL spells it; a choice, such as a resource or a layout, as the name of its one field.
 */
shadercache_result shadercache_view_text(const struct shadercache_view *view,
                                         const char *path,
                                         char *buffer,
                                         size_t capacity);

/**
 * One byte.
 */
shadercache_result shadercache_read_u8(struct shadercache_reader *reader, uint8_t *value);

/**
 * Two bytes.
 */
shadercache_result shadercache_read_u16(struct shadercache_reader *reader, uint16_t *value);

/**
 * Four bytes.
 */
shadercache_result shadercache_read_u32(struct shadercache_reader *reader, uint32_t *value);

/**
 * Eight bytes.
 */
shadercache_result shadercache_read_u64(struct shadercache_reader *reader, uint64_t *value);

/**
 * A varint.
 */
shadercache_result shadercache_read_varint(struct shadercache_reader *reader, uint64_t *value);

/**
 * A varint that counts items of at least `item_size` bytes. One that the rest of the blob could not hold
 * is refused, so it is safe to allocate for them.
 */
shadercache_result shadercache_read_count(struct shadercache_reader *reader, size_t item_size, size_t *count);

/**
 * The next `size` bytes, where they lie.
 */
shadercache_result shadercache_read_raw(struct shadercache_reader *reader, size_t size, struct shadercache_span *bytes);

/**
 * A length, then that many bytes, where they lie.
 */
shadercache_result shadercache_read_bytes(struct shadercache_reader *reader, struct shadercache_span *bytes);

/**
 * Skips zeros up to a multiple of `alignment` from the start of the blob.
 */
shadercache_result shadercache_read_padding(struct shadercache_reader *reader, size_t alignment);

/**
 * Checks that no read has failed, and that nothing is left.
 */
shadercache_result shadercache_read_end(struct shadercache_reader *reader);

/**
 * An empty blob.
 */
shadercache_result shadercache_writer_new(struct shadercache_writer **writer);

/**
 * Frees a writer.
 */
void shadercache_writer_free(struct shadercache_writer *writer);

/**
 * The blob so far, valid until the next write.
 */
shadercache_result shadercache_writer_blob(const struct shadercache_writer *writer, struct shadercache_span *blob);

/**
 * One byte.
 */
shadercache_result shadercache_write_u8(struct shadercache_writer *writer, uint8_t value);

/**
 * Two bytes.
 */
shadercache_result shadercache_write_u16(struct shadercache_writer *writer, uint16_t value);

/**
 * Four bytes.
 */
shadercache_result shadercache_write_u32(struct shadercache_writer *writer, uint32_t value);

/**
 * Eight bytes.
 */
shadercache_result shadercache_write_u64(struct shadercache_writer *writer, uint64_t value);

/**
 * One to ten bytes, seven bits to each.
 */
shadercache_result shadercache_write_varint(struct shadercache_writer *writer, uint64_t value);

/**
 * Bytes with no length.
 */
shadercache_result shadercache_write_raw(struct shadercache_writer *writer, const void *data, size_t size);

/**
 * A length, then the bytes. For a string that can be used where it lies, include its terminator.
 */
shadercache_result shadercache_write_bytes(struct shadercache_writer *writer, const void *data, size_t size);

/**
 * Zeros up to a multiple of `alignment` from the start of the blob.
 */
shadercache_result shadercache_write_padding(struct shadercache_writer *writer, size_t alignment);

/**
 * Writes `size` zeros, and gives their offset for shadercache_writer_overwrite.
 */
shadercache_result shadercache_writer_reserve(struct shadercache_writer *writer, size_t size, size_t *offset);

/**
 * Replaces bytes already written or reserved.
 */
shadercache_result shadercache_writer_overwrite(struct shadercache_writer *writer,
                                                size_t offset,
                                                const void *data,
                                                size_t size);

/**
 * Has an EGL driver cache in the store, which then stays open until the process exits. Call it after the
 * first eglMakeCurrent on the display, and again if the display is terminated and initialized.
 *
 * SHADERCACHE_ABSENT: the display lacks EGL_ANDROID_blob_cache. SHADERCACHE_REJECTED: it has callbacks
 * already. SHADERCACHE_ERROR_INVALID: none of the display's contexts is current.
 *
 * SHADERCACHE_OFF: the driver is left with its own cache, because the store is off or the callbacks would be
 * slower. They would if an earlier launch of this application had a value over Mesa's limit of 64 KiB, or needed
 * most of the store's cap; if the store cannot be written; if Steam has precompiled shaders for it; or if Mesa
 * has the shadercache backend.
 */
shadercache_result shadercache_egl_install(const struct shadercache_store *store,
                                           void *display,
                                           shadercache_egl_loader get_proc_address);

/**
 * The callbacks alone, for a host that calls eglSetBlobCacheFuncsANDROID itself. `identity` stands for the
 * driver's build, and is a part of every key. They stay valid, and the store open, until the process
 * exits. SHADERCACHE_BUSY if eight other drivers or stores have callbacks in this process.
 *
 * `get` answers 0 if a value does not fit a buffer of exactly 64 KiB: that is Mesa, which would take the
 * real size for success.
 */
shadercache_result shadercache_egl_callbacks(const struct shadercache_store *store,
                                             const void *identity,
                                             size_t identity_size,
                                             shadercache_egl_set *set,
                                             shadercache_egl_get *get);

/**
 * Opens the store that Mesa's variables, or ours, describe. The names are those given to disk_cache_create.
 * `default_max_size` is optional, and is Mesa's build option of that meaning.
 *
 * SHADERCACHE_OFF: the store is disabled or cannot be used, and Mesa should use a backend of its own.
 */
shadercache_result shadercache_mesa_open(const char *gpu_name,
                                         const char *driver_id,
                                         const char *default_max_size,
                                         struct shadercache_mesa **cache);

/**
 * Writes queued values and frees the handle. A handle left open is finished in the same way by exit().
 */
void shadercache_mesa_close(struct shadercache_mesa *cache);

/**
 * Queues a copy of the value, which this handle then hits at once. If the queue is full, it writes the value.
 */
shadercache_result shadercache_mesa_put(const struct shadercache_mesa *cache,
                                        const uint8_t *key,
                                        const void *data,
                                        size_t size);

/**
 * Copies a value into memory from malloc, which the caller frees. Any other result is the reason for a miss.
 */
shadercache_result shadercache_mesa_get(const struct shadercache_mesa *cache,
                                        const uint8_t *key,
                                        void **data,
                                        size_t *size);

/**
 * Removes a value, or gives SHADERCACHE_ABSENT.
 */
shadercache_result shadercache_mesa_remove(const struct shadercache_mesa *cache, const uint8_t *key);

/**
 * Remembers a key alone, for disk_cache_put_key.
 */
shadercache_result shadercache_mesa_mark(const struct shadercache_mesa *cache, const uint8_t *key);

/**
 * SHADERCACHE_OK if the key is marked, else SHADERCACHE_ABSENT.
 */
shadercache_result shadercache_mesa_find_mark(const struct shadercache_mesa *cache, const uint8_t *key);

/**
 * Writes queued values, and waits for nothing else.
 */
shadercache_result shadercache_mesa_flush(const struct shadercache_mesa *cache);

/**
 * Whether any handle is open. A driver that has one needs no EGL callbacks, and is slower with them.
 */
bool shadercache_mesa_is_in_use(void);

/**
 * The pipeline cache that this application last saved for a device. `device` is whatever the blob
 * depends on: in Vulkan, the vendor and device ids, the driver version and pipelineCacheUUID.
 */
shadercache_result shadercache_pipelines_load(const struct shadercache_store *store,
                                              const void *device,
                                              size_t device_size,
                                              struct shadercache_value *blob);

/**
 * Replaces that pipeline cache. Saving an unchanged one writes nothing.
 */
shadercache_result shadercache_pipelines_save(const struct shadercache_store *store,
                                              const void *device,
                                              size_t device_size,
                                              const void *blob,
                                              size_t size);

/**
 * Keeps a recipe: a few bytes, in the application's own format, that say how to build a program again
 * after a driver update. Recipes are tied to no driver, and evicted last. Adding one twice keeps one.
 */
shadercache_result shadercache_recipe_add(const struct shadercache_store *store, const void *recipe, size_t size);

/**
 * The same, deferred as by shadercache_try_put.
 */
shadercache_result shadercache_recipe_try_add(const struct shadercache_store *store, const void *recipe, size_t size);

/**
 * Forgets a recipe, or gives SHADERCACHE_ABSENT.
 */
shadercache_result shadercache_recipe_remove(const struct shadercache_store *store, const void *recipe, size_t size);

/**
 * Starts a walk over this application's recipes, in no fixed order. It scans the index.
 */
shadercache_result shadercache_recipes_new(const struct shadercache_store *store, struct shadercache_recipes **recipes);

/**
 * The next recipe, or SHADERCACHE_ABSENT after the last.
 */
shadercache_result shadercache_recipes_next(struct shadercache_recipes *recipes, struct shadercache_value *recipe);

/**
 * Ends a walk.
 */
void shadercache_recipes_free(struct shadercache_recipes *recipes);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* SHADERCACHE_SHADERCACHE_H */


#if defined(_WIN32) && !defined(SHADERCACHE_WINDOWS_GET)
#define SHADERCACHE_WINDOWS_GET
#include <stdlib.h>
#include <string.h>
/* On Windows each C runtime has a heap of its own, so the memory for the caller to free is allocated here. */
static inline shadercache_result shadercache_get_on_own_heap(const struct shadercache_store *store, const void *key,
                                                             size_t key_size, void **data, size_t *size) {
    void *found = NULL;
    void *copy = NULL;
    size_t found_size = 0;
    shadercache_result result = shadercache_get(store, key, key_size, data ? &found : data, size ? &found_size : size);
    if (result != SHADERCACHE_OK || !data || !size) {
        return result;
    }
    copy = malloc(found_size ? found_size : 1);
    if (copy) {
        *data = memcpy(copy, found, found_size);
        *size = found_size;
    }
    shadercache_free(found);
    return copy ? SHADERCACHE_OK : SHADERCACHE_OFF;
}
#define shadercache_get shadercache_get_on_own_heap
#endif
