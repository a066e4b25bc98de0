/* Writing and reading a driver's own bytes. Generated; shadercache.h gives the conventions. */

#ifndef SHADERCACHE_BLOB_H
#define SHADERCACHE_BLOB_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include "keys.h"

/**
 * A growing blob. Integers are little-endian, and nothing is aligned unless you ask.
 *
 * After a write fails, every later call gives the same result, so checking the last is enough.
 */
typedef struct shadercache_writer shadercache_writer;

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
    shadercache_span blob;
    /**
     * How many bytes have been read; after a failure, the offset of the value at fault.
     */
    size_t position;
    /**
     * Whether a read has failed.
     */
    bool failed;
} shadercache_reader;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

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
shadercache_result shadercache_writer_blob(const struct shadercache_writer *writer, shadercache_span *blob);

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
shadercache_result shadercache_read_raw(struct shadercache_reader *reader, size_t size, shadercache_span *bytes);

/**
 * A length, then that many bytes, where they lie.
 */
shadercache_result shadercache_read_bytes(struct shadercache_reader *reader, shadercache_span *bytes);

/**
 * Skips zeros up to a multiple of `alignment` from the start of the blob.
 */
shadercache_result shadercache_read_padding(struct shadercache_reader *reader, size_t alignment);

/**
 * Checks that no read has failed, and that nothing is left.
 */
shadercache_result shadercache_read_end(struct shadercache_reader *reader);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* SHADERCACHE_BLOB_H */
