// Creates a compute pipeline through shadercache.
//
//   c++ engine.cpp $(pkg-config --cflags --libs shadercache vulkan) -o engine
//   ./engine square.comp.spv

#include <cstdlib>
#include <fstream>
#include <iostream>
#include <vector>

#include <shadercache/vulkan.h>

static void require(bool succeeded, const char *what) {
    if (!succeeded) {
        std::cerr << "error: cannot " << what << '\n';
        std::exit(1);
    }
}

static std::vector<uint32_t> read_spirv(const char *path) {
    std::ifstream file(path, std::ios::binary);
    std::vector<uint32_t> words;
    for (uint32_t word; file.read(reinterpret_cast<char *>(&word), sizeof word);) words.push_back(word);
    require(!words.empty(), "read the shader");
    return words;
}

int main(int argc, char **argv) {
    require(argc == 2, "run without the path of square.comp.spv");
    const std::vector<uint32_t> spirv = read_spirv(argv[1]);

    VkApplicationInfo application{VK_STRUCTURE_TYPE_APPLICATION_INFO};
    application.apiVersion = VK_API_VERSION_1_1;
    VkInstanceCreateInfo instance_info{VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, nullptr, 0, &application};
    VkInstance instance;
    VkPhysicalDevice physical_device;
    uint32_t count = 1;
    require(vkCreateInstance(&instance_info, nullptr, &instance) == VK_SUCCESS, "find a Vulkan driver");
    require(vkEnumeratePhysicalDevices(instance, &count, &physical_device) >= 0 && count == 1, "find a GPU");
    const float priority = 1;
    VkDeviceQueueCreateInfo queue{VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, 0, 1, &priority};
    VkDeviceCreateInfo device_info{VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, nullptr, 0, 1, &queue};

    // This takes the place of vkCreateDevice.
    shadercache_options options{};
    shadercache_store *store;
    require(shadercache_open(&options, sizeof options, &store) == SHADERCACHE_OK, "open the store");
    shadercache_vulkan_gpu gpu{vkGetInstanceProcAddr, instance, application.apiVersion, physical_device};
    shadercache_vulkan *cache;
    VkDevice device;
    require(shadercache_vulkan_create_device(store, &gpu, &device_info, nullptr, &device, &cache) == VK_SUCCESS,
            "create the device");

    VkShaderModuleCreateInfo module_info{VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0,
                                         spirv.size() * sizeof spirv[0], spirv.data()};
    VkDescriptorSetLayoutBinding numbers{0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT};
    VkDescriptorSetLayoutCreateInfo set_info{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr, 0, 1, &numbers};
    VkDescriptorSetLayout set;
    VkPipelineLayoutCreateInfo layout_info{VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, 1, &set};
    VkComputePipelineCreateInfo info{VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO};
    info.stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, nullptr, 0, VK_SHADER_STAGE_COMPUTE_BIT};
    info.stage.pName = "main";
    require(vkCreateShaderModule(device, &module_info, nullptr, &info.stage.module) == VK_SUCCESS, "load the shader");
    require(vkCreateDescriptorSetLayout(device, &set_info, nullptr, &set) == VK_SUCCESS, "describe the buffer");
    require(vkCreatePipelineLayout(device, &layout_info, nullptr, &info.layout) == VK_SUCCESS, "create the layout");

    // This takes the place of vkCreateComputePipelines.
    VkPipeline pipeline;
    require(shadercache_vulkan_create_compute(cache, 1, &info, nullptr, &pipeline) == VK_SUCCESS, "create the pipeline");

    shadercache_vulkan_stats stats{};
    shadercache_vulkan_get_stats(cache, &stats, sizeof stats);
    std::cout << "hits " << stats.hits << ", misses " << stats.misses << '\n';

    vkDestroyPipeline(device, pipeline, nullptr);
    vkDestroyPipelineLayout(device, info.layout, nullptr);
    vkDestroyDescriptorSetLayout(device, set, nullptr);
    vkDestroyShaderModule(device, info.stage.module, nullptr);
    shadercache_vulkan_free(cache);
    shadercache_close(store);
    vkDestroyDevice(device, nullptr);
    vkDestroyInstance(instance, nullptr);
}
