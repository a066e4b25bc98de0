/* Pipeline caches, and what to rebuild after a driver update. Generated; shadercache.h gives the conventions. */

#ifndef SHADERCACHE_RECIPES_H
#define SHADERCACHE_RECIPES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include "values.h"

/**
 * A walk over an application's recipes. It keeps the store open.
 */
typedef struct shadercache_recipes shadercache_recipes;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

/**
 * The pipeline cache that this application last saved for a device. `device` is whatever the blob
 * depends on: in Vulkan, the vendor and device ids, the driver version and pipelineCacheUUID.
 */
shadercache_result shadercache_pipelines_load(const shadercache_store *store,
                                              const void *device,
                                              size_t device_size,
                                              shadercache_value *blob);

/**
 * Replaces that pipeline cache. Saving an unchanged one writes nothing.
 */
shadercache_result shadercache_pipelines_save(const shadercache_store *store,
                                              const void *device,
                                              size_t device_size,
                                              const void *blob,
                                              size_t size);

/**
 * Keeps a recipe: a few bytes, in the application's own format, that say how to build a program again
 * after a driver update. Recipes are tied to no driver, and evicted last. Adding one twice keeps one.
 */
shadercache_result shadercache_recipe_add(const shadercache_store *store, const void *recipe, size_t size);

/**
 * The same, deferred as by shadercache_try_put.
 */
shadercache_result shadercache_recipe_try_add(const shadercache_store *store, const void *recipe, size_t size);

/**
 * Forgets a recipe, or gives SHADERCACHE_ABSENT.
 */
shadercache_result shadercache_recipe_remove(const shadercache_store *store, const void *recipe, size_t size);

/**
 * Starts a walk over this application's recipes, in no fixed order. It scans the index.
 */
shadercache_result shadercache_recipes_new(const shadercache_store *store, struct shadercache_recipes **recipes);

/**
 * The next recipe, or SHADERCACHE_ABSENT after the last.
 */
shadercache_result shadercache_recipes_next(struct shadercache_recipes *recipes, shadercache_value *recipe);

/**
 * Ends a walk.
 */
void shadercache_recipes_free(struct shadercache_recipes *recipes);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* SHADERCACHE_RECIPES_H */
