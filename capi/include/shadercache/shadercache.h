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
 * - The library installs no signal handler and no panic hook. It prints nothing, unless a variable asks it to or it
 *   meets a bug of its own.
 *
 * Later releases keep this ABI. They add calls, result codes, flags, and fields at the end of the
 * structs that are passed with their size. Zero such a struct before you fill it in.
 */

#ifndef SHADERCACHE_SHADERCACHE_H
#define SHADERCACHE_SHADERCACHE_H

#include "result.h"  /* The result of every call. */
#include "store.h"   /* Opening and closing a store. */
#include "keys.h"    /* Making keys. */
#include "blob.h"    /* Writing and reading a driver's own bytes. */
#include "values.h"  /* Plain values by key, and compiling on a miss. */
#include "program.h" /* Linked programs and their metadata. */
#include "recipes.h" /* Pipeline caches, and what to rebuild after a driver update. */
#include "egl.h"     /* EGL's blob-cache callbacks. */
#include "mesa.h"    /* The backend of Mesa's disk cache. */

#endif
