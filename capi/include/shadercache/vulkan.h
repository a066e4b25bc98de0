/* Vulkan pipelines through libshadercache: each is built from what is stored, or compiled and stored.
 *
 * The library does not link Vulkan's loader. It calls only what your vkGetInstanceProcAddr gives it.
 * These calls answer with a VkResult, as the Vulkan calls that they stand for do. Trouble with the store is never
 * an error. A null argument, or a bug in the library, is VK_ERROR_UNKNOWN.
 * Any number of threads may use one shadercache_vulkan at once.
 */

#ifndef SHADERCACHE_VULKAN_H
#define SHADERCACHE_VULKAN_H

#include <vulkan/vulkan_core.h>

#include "shadercache.h"

#ifdef __cplusplus
extern "C" {
#endif

/** Creates the pipelines of one device. It keeps the store open. */
typedef struct shadercache_vulkan shadercache_vulkan;

/** The GPU that a device is made on. */
typedef struct shadercache_vulkan_gpu {
    PFN_vkGetInstanceProcAddr get_instance_proc_addr;
    VkInstance instance;
    /** The apiVersion that the instance was created with. Below Vulkan 1.1, all pipelines share one blob. */
    uint32_t api_version;
    VkPhysicalDevice physical_device;
} shadercache_vulkan_gpu;

/** Each pipeline is stored as soon as it has been compiled. */
#define SHADERCACHE_VULKAN_PER_PIPELINE 0
/** The device lacks VK_KHR_pipeline_binary. One VkPipelineCache holds all, and shadercache_vulkan_save stores it. */
#define SHADERCACHE_VULKAN_ONE_BLOB 1
/** The pipelines are left to the driver's own cache. */
#define SHADERCACHE_VULKAN_DRIVER 2

/** What has happened on one device. Later releases may add fields at the end. */
typedef struct shadercache_vulkan_stats {
    /** One of the three values above. */
    uint64_t method;
    /** Pipelines that came from the store. Under SHADERCACHE_VULKAN_ONE_BLOB, the blob counts as one. */
    uint64_t hits;
    /** Pipelines that were compiled. */
    uint64_t misses;
} shadercache_vulkan_stats;

/**
 * Does what vkCreateDevice does. Where the driver has VK_KHR_pipeline_binary, it also enables that, and turns
 * the driver's own cache off. So create all of this device's pipelines through `cache`. `allocator` is optional.
 */
VkResult shadercache_vulkan_create_device(const shadercache_store *store, const shadercache_vulkan_gpu *gpu,
                                          const VkDeviceCreateInfo *info, const VkAllocationCallbacks *allocator,
                                          VkDevice *device, shadercache_vulkan **cache);

/** For a device that you have created yourself, from `info`. */
VkResult shadercache_vulkan_new(const shadercache_store *store, const shadercache_vulkan_gpu *gpu, VkDevice device,
                                const VkDeviceCreateInfo *info, shadercache_vulkan **cache);

/** As vkCreateGraphicsPipelines, for whole pipelines, libraries and links of libraries. */
VkResult shadercache_vulkan_create_graphics(const shadercache_vulkan *cache, uint32_t count,
                                            const VkGraphicsPipelineCreateInfo *infos,
                                            const VkAllocationCallbacks *allocator, VkPipeline *pipelines);

/** As vkCreateComputePipelines. */
VkResult shadercache_vulkan_create_compute(const shadercache_vulkan *cache, uint32_t count,
                                           const VkComputePipelineCreateInfo *infos,
                                           const VkAllocationCallbacks *allocator, VkPipeline *pipelines);

/** As vkCreateRayTracingPipelinesKHR, with no deferred operation. */
VkResult shadercache_vulkan_create_ray_tracing(const shadercache_vulkan *cache, uint32_t count,
                                               const VkRayTracingPipelineCreateInfoKHR *infos,
                                               const VkAllocationCallbacks *allocator, VkPipeline *pipelines);

/** Fills in the statistics. */
shadercache_result shadercache_vulkan_get_stats(const shadercache_vulkan *cache, shadercache_vulkan_stats *stats,
                                                size_t stats_size);

/**
 * Under SHADERCACHE_VULKAN_ONE_BLOB, merges the new pipelines with those that other instances have saved, and stores
 * them. Otherwise there is nothing to do.
 */
shadercache_result shadercache_vulkan_save(const shadercache_vulkan *cache);

/** Saves, and frees the cache. Call it before vkDestroyDevice. The pipelines stay valid. */
void shadercache_vulkan_free(shadercache_vulkan *cache);

#ifdef __cplusplus
}
#endif

#endif
