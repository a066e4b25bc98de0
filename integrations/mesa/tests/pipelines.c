/* usage: pipelines FIRST COUNT THREADS
 *
 * Creates COUNT variants of one Vulkan compute pipeline. Prints how many, and when the work ended on the
 * monotonic clock.
 */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <vulkan/vulkan.h>

#include "pipelines.spv.h"

#define MAX_THREADS 64

static VkDevice device;
static VkShaderModule module;
static VkPipelineLayout layout;
static atomic_uint next_variant, built;
static unsigned end_variant;

static void require(VkResult result, const char *what) {
    if (result < VK_SUCCESS) {
        fprintf(stderr, "%s failed: %d\n", what, result);
        exit(1);
    }
}

static void *create_pipelines(void *unused) {
    for (uint32_t variant; (variant = next_variant++) < end_variant; built++) {
        VkSpecializationMapEntry constant = {.size = sizeof variant};
        VkSpecializationInfo constants = {1, &constant, sizeof variant, &variant};
        VkComputePipelineCreateInfo info = {
            .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
            .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                      .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                      .module = module,
                      .pName = "main",
                      .pSpecializationInfo = &constants},
            .layout = layout,
        };
        VkPipeline pipeline;
        require(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline), "a pipeline");
        vkDestroyPipeline(device, pipeline, NULL);
    }
    return unused;
}

/* The driver fills a buffer this large with a built-in shader, which RADV keeps in a cache of its own. */
static void use_a_built_in_shader(void) {
    VkBufferCreateInfo buffer_info = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                      .size = 1 << 20,
                                      .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    VkMemoryAllocateInfo memory_info = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, .allocationSize = 1 << 20};
    VkCommandPoolCreateInfo pool_info = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO};
    VkCommandBufferAllocateInfo commands_info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                                 .commandBufferCount = 1};
    VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    VkBuffer buffer;
    VkDeviceMemory memory;
    VkCommandBuffer commands;

    require(vkCreateBuffer(device, &buffer_info, NULL, &buffer), "a buffer");
    require(vkAllocateMemory(device, &memory_info, NULL, &memory), "its memory");
    require(vkBindBufferMemory(device, buffer, memory, 0), "binding it");
    require(vkCreateCommandPool(device, &pool_info, NULL, &commands_info.commandPool), "a command pool");
    require(vkAllocateCommandBuffers(device, &commands_info, &commands), "a command buffer");
    require(vkBeginCommandBuffer(commands, &begin), "recording");
    vkCmdFillBuffer(commands, buffer, 0, VK_WHOLE_SIZE, 1);
    vkDestroyCommandPool(device, commands_info.commandPool, NULL);
    vkDestroyBuffer(device, buffer, NULL);
    vkFreeMemory(device, memory, NULL);
}

static void create_device(VkPhysicalDevice gpu) {
    float priority = 1;
    VkDeviceQueueCreateInfo queue = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1, .pQueuePriorities = &priority};
    VkDeviceCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, .queueCreateInfoCount = 1, .pQueueCreateInfos = &queue};
    require(vkCreateDevice(gpu, &info, NULL, &device), "the device");
}

int main(int argc, char **argv) {
    VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_1};
    VkInstanceCreateInfo instance_info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                          .pApplicationInfo = &application};
    VkShaderModuleCreateInfo module_info = {
        .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, .codeSize = sizeof SPIRV, .pCode = SPIRV};
    VkDescriptorSetLayoutBinding binding = {0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT, NULL};
    VkDescriptorSetLayoutCreateInfo set_info = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, .bindingCount = 1, .pBindings = &binding};
    VkDescriptorSetLayout set;
    VkPipelineLayoutCreateInfo layout_info = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, .setLayoutCount = 1, .pSetLayouts = &set};
    VkInstance instance;
    VkPhysicalDevice gpu;
    VkPhysicalDeviceProperties properties;
    uint32_t gpus = 1;
    pthread_t threads[MAX_THREADS];
    struct timespec end;
    int thread_count = argc == 4 ? atoi(argv[3]) : 0;

    if (thread_count < 1 || thread_count > MAX_THREADS) {
        fputs("usage: pipelines FIRST COUNT THREADS\n", stderr);
        return 2;
    }
    next_variant = (unsigned)atoi(argv[1]);
    end_variant = next_variant + (unsigned)atoi(argv[2]);
    require(vkCreateInstance(&instance_info, NULL, &instance), "the instance");
    require(vkEnumeratePhysicalDevices(instance, &gpus, &gpu), "finding a GPU");
    require(gpus ? VK_SUCCESS : VK_ERROR_UNKNOWN, "finding a GPU");
    vkGetPhysicalDeviceProperties(gpu, &properties);
    create_device(gpu);
    require(vkCreateShaderModule(device, &module_info, NULL, &module), "the module");
    require(vkCreateDescriptorSetLayout(device, &set_info, NULL, &set), "the set's layout");
    require(vkCreatePipelineLayout(device, &layout_info, NULL, &layout), "the layout");

    use_a_built_in_shader();
    for (int i = 1; i < thread_count; i++) {
        require(pthread_create(&threads[i], NULL, create_pipelines, NULL) ? VK_ERROR_UNKNOWN : VK_SUCCESS, "a thread");
    }
    create_pipelines(NULL);
    for (int i = 1; i < thread_count; i++) {
        pthread_join(threads[i], NULL);
    }
    clock_gettime(CLOCK_MONOTONIC, &end);
    printf("built %u\nended %ld.%09ld\ndriver %s\n", (unsigned)built, end.tv_sec, end.tv_nsec, properties.deviceName);

    vkDestroyPipelineLayout(device, layout, NULL);
    vkDestroyDescriptorSetLayout(device, set, NULL);
    vkDestroyShaderModule(device, module, NULL);
    vkDestroyDevice(device, NULL);
    vkDestroyInstance(instance, NULL);
    return 0;
}
