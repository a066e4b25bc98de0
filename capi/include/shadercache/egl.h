/* EGL's blob-cache callbacks. Generated; shadercache.h gives the conventions. */

#ifndef SHADERCACHE_EGL_H
#define SHADERCACHE_EGL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include "store.h"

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

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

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
shadercache_result shadercache_egl_install(const shadercache_store *store,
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
shadercache_result shadercache_egl_callbacks(const shadercache_store *store,
                                             const void *identity,
                                             size_t identity_size,
                                             shadercache_egl_set *set,
                                             shadercache_egl_get *get);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* SHADERCACHE_EGL_H */
