/* The result of every call. Generated; shadercache.h gives the conventions. */

#ifndef SHADERCACHE_RESULT_H
#define SHADERCACHE_RESULT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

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

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* SHADERCACHE_RESULT_H */
