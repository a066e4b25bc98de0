/* The device of game.c. With ENGINE defined, it and its pipelines come from shadercache/vulkan.h. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan.h>

#ifdef ENGINE
#include <shadercache/vulkan.h>
#endif

#define CHECK(condition) ((condition) ? (void)0 : (printf("line %d: %s\n", __LINE__, #condition), exit(1)))
#define OK(call) CHECK((call) == VK_SUCCESS)
#define TYPE(name) .sType = VK_STRUCTURE_TYPE_##name
#define FIND(name) ((PFN_##name)vkGetDeviceProcAddr(device, #name))

static char **words;
static VkInstance instance;
static VkDevice device;
static VkPipelineCache cache;

static bool has(const char *word) {
    for (char **each = words; *each; each++) {
        if (!strcmp(*each, word)) return true;
    }
    return false;
}

#ifdef ENGINE
static shadercache_vulkan *engine;
#define CREATE_GRAPHICS(count, infos, out) shadercache_vulkan_create_graphics(engine, count, infos, NULL, out)
#define CREATE_COMPUTE(count, infos, out) shadercache_vulkan_create_compute(engine, count, infos, NULL, out)
#define CREATE_RAYS(deferred, info, out) shadercache_vulkan_create_ray_tracing(engine, 1, info, NULL, out)
#else
#define CREATE_GRAPHICS(count, infos, out) vkCreateGraphicsPipelines(device, cache, count, infos, NULL, out)
#define CREATE_COMPUTE(count, infos, out) vkCreateComputePipelines(device, cache, count, infos, NULL, out)
#define CREATE_RAYS(deferred, info, out) FIND(vkCreateRayTracingPipelinesKHR)(device, deferred, cache, 1, info, NULL, out)
#endif

/* In read-only memory, and with pipelineCreationCacheControl off. */
static const VkPhysicalDeviceVulkan13Features VULKAN_1_3 = {TYPE(PHYSICAL_DEVICE_VULKAN_1_3_FEATURES)};

static void open_device(void) {
    VkApplicationInfo application = {TYPE(APPLICATION_INFO), .apiVersion = has("1.0") ? 0 : VK_API_VERSION_1_3};
    VkInstanceCreateInfo instance_info = {TYPE(INSTANCE_CREATE_INFO), .pApplicationInfo = has("1.0") ? NULL : &application};
    VkPhysicalDevice gpu;
    uint32_t gpus = 1, count = 0;
    OK(vkCreateInstance(&instance_info, NULL, &instance));
    CHECK(vkEnumeratePhysicalDevices(instance, &gpus, &gpu) >= 0 && gpus == 1);

    const char *extensions[16];
    void *features = has("1.3") ? (void *)&VULKAN_1_3 : NULL;
#define WANT(word, extension, type, name, feature)                                  \
    type feature##_on = {TYPE(PHYSICAL_DEVICE_##name), features, .feature = VK_TRUE}; \
    if (has(word)) extensions[count++] = extension, features = &feature##_on
    WANT("control", "VK_EXT_pipeline_creation_cache_control", VkPhysicalDevicePipelineCreationCacheControlFeatures,
         PIPELINE_CREATION_CACHE_CONTROL_FEATURES, pipelineCreationCacheControl);
    WANT("identifiers", "VK_EXT_shader_module_identifier", VkPhysicalDeviceShaderModuleIdentifierFeaturesEXT,
         SHADER_MODULE_IDENTIFIER_FEATURES_EXT, shaderModuleIdentifier);
    WANT("libraries", "VK_EXT_graphics_pipeline_library", VkPhysicalDeviceGraphicsPipelineLibraryFeaturesEXT,
         GRAPHICS_PIPELINE_LIBRARY_FEATURES_EXT, graphicsPipelineLibrary);
    WANT("rays", "VK_KHR_ray_tracing_pipeline", VkPhysicalDeviceRayTracingPipelineFeaturesKHR,
         RAY_TRACING_PIPELINE_FEATURES_KHR, rayTracingPipeline);
    WANT("rays", "VK_KHR_acceleration_structure", VkPhysicalDeviceAccelerationStructureFeaturesKHR,
         ACCELERATION_STRUCTURE_FEATURES_KHR, accelerationStructure);
    WANT("binaries", "VK_KHR_pipeline_binary", VkPhysicalDevicePipelineBinaryFeaturesKHR, PIPELINE_BINARY_FEATURES_KHR,
         pipelineBinaries);
    if (has("rays")) extensions[count++] = "VK_KHR_deferred_host_operations";
    if (has("rays") || has("libraries")) extensions[count++] = "VK_KHR_pipeline_library";
    if (has("feedback")) extensions[count++] = "VK_EXT_pipeline_creation_feedback";
    if (has("flags2") || has("binaries") || has("libraries")) {
        extensions[count++] = "VK_KHR_maintenance5";
        extensions[count++] = "VK_KHR_dynamic_rendering";
    }

    float priority = 1;
    VkDeviceQueueCreateInfo queue = {TYPE(DEVICE_QUEUE_CREATE_INFO), .queueCount = 1, .pQueuePriorities = &priority};
    VkDeviceCreateInfo info = {TYPE(DEVICE_CREATE_INFO), features, .queueCreateInfoCount = 1, .pQueueCreateInfos = &queue,
                               .enabledExtensionCount = count, .ppEnabledExtensionNames = extensions};
#ifdef ENGINE
    shadercache_options options = {0};
    shadercache_store *store;
    shadercache_vulkan_gpu on = {vkGetInstanceProcAddr, instance, application.apiVersion, gpu};
    CHECK(shadercache_open(&options, sizeof options, &store) == SHADERCACHE_OK);
    CHECK(shadercache_vulkan_create_device(store, NULL, &info, NULL, &device, &engine) == VK_ERROR_UNKNOWN);
    if (has("own-device")) {
        OK(vkCreateDevice(gpu, &info, NULL, &device));
        OK(shadercache_vulkan_new(store, &on, device, &info, &engine));
    } else {
        OK(shadercache_vulkan_create_device(store, &on, &info, NULL, &device, &engine));
    }
    shadercache_close(store);
#else
    OK(vkCreateDevice(gpu, &info, NULL, &device));
    CHECK(has("binaries") == (FIND(vkGetPipelineKeyKHR) != NULL));
#endif
}

static void close_device(void) {
#ifdef ENGINE
    shadercache_vulkan_stats stats;
    CHECK(shadercache_vulkan_get_stats(engine, &stats, sizeof stats) == SHADERCACHE_OK);
    printf("method %d, hits %d, misses %d\n", (int)stats.method, (int)stats.hits, (int)stats.misses);
    fflush(stdout);
    if (has("wait")) getchar();
    CHECK(shadercache_vulkan_save(engine) == SHADERCACHE_OK);
    shadercache_vulkan_free(engine);
#endif
    vkDestroyDevice(device, NULL);
    vkDestroyInstance(instance, NULL);
}
