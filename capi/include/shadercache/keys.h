/* Making keys. Generated; shadercache.h gives the conventions. */

#ifndef SHADERCACHE_KEYS_H
#define SHADERCACHE_KEYS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include "result.h"

/**
 * Make keys of 20 bytes with SHA-1, not of 32 with BLAKE3.
 */
#define SHADERCACHE_KEYER_SHA1 1

/**
 * Makes the keys of one driver. Keys of different drivers never meet.
 */
typedef struct shadercache_keyer shadercache_keyer;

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

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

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

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* SHADERCACHE_KEYS_H */
