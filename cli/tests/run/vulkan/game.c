/* usage: game FIRST COUNT WORD...
 *
 * Creates COUNT variants, from FIRST on, of each kind of pipeline that a word names: see KINDS. Other words say how.
 *
 * 1.0 1.3     ask for Vulkan 1.0; put Vulkan 1.3's features in the device's chain
 * control     enable pipelineCreationCacheControl, which the next two need
 * warm        forbid compiling, and expect success
 * cold        try each pipeline with compiling forbidden first, and expect failure
 * flags2      give the flags in the chain
 * feedback    check the creation feedback
 * expect-cache-hit   expect it to say that the pipeline cache had the pipeline
 * cache       use a pipeline cache, which is kept in the file `cache`
 * mixed       have every vertex shader meet the same eight fragment shaders
 * threads     work on four threads
 * again       do it all once more, on a new instance, while the first device is still there
 */
#include <pthread.h>
#include <stdatomic.h>

#include "device.h"

#include "comp.h"
#include "frag.h"
#include "rahit.h"
#include "rgen.h"
#include "vert.h"

#define NO_COMPILE VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT
#define STOP_EARLY VK_PIPELINE_CREATE_EARLY_RETURN_ON_FAILURE_BIT
#define CACHE_HIT VK_PIPELINE_CREATION_FEEDBACK_APPLICATION_PIPELINE_CACHE_HIT_BIT

static VkPipelineLayout layout;
static VkRenderPass pass;
static VkShaderModule vert, frag, comp, rgen, rahit;
static atomic_uint next_variant;
static unsigned end_variant;

typedef struct {
    uint32_t value;
    VkSpecializationInfo info;
} Variant;

static VkPipelineShaderStageCreateInfo stage(VkShaderStageFlagBits kind, VkShaderModule module, Variant *variant) {
    static const VkSpecializationMapEntry ENTRY = {.size = sizeof(uint32_t)};
    variant->info = (VkSpecializationInfo){1, &ENTRY, ENTRY.size, &variant->value};
    return (VkPipelineShaderStageCreateInfo){TYPE(PIPELINE_SHADER_STAGE_CREATE_INFO), .stage = kind, .module = module,
                                             .pName = "main", .pSpecializationInfo = &variant->info};
}

static VkComputePipelineCreateInfo compute_info(Variant *variant) {
    return (VkComputePipelineCreateInfo){TYPE(COMPUTE_PIPELINE_CREATE_INFO), .layout = layout, .basePipelineIndex = -1,
                                         .stage = stage(VK_SHADER_STAGE_COMPUTE_BIT, comp, variant)};
}

static void destroy(VkPipeline pipeline) {
    CHECK(pipeline != VK_NULL_HANDLE);
    vkDestroyPipeline(device, pipeline, NULL);
}

static void compute(uint32_t number) {
    Variant variant = {.value = number};
    VkComputePipelineCreateInfo info = compute_info(&variant);
    VkPipelineCreateFlags2CreateInfo chained = {TYPE(PIPELINE_CREATE_FLAGS_2_CREATE_INFO), .flags = NO_COMPILE};
    VkPipelineCreationFeedback whole = {~0u, 0}, part = {~0u, 0};
    VkPipelineCreationFeedbackCreateInfo feedback = {TYPE(PIPELINE_CREATION_FEEDBACK_CREATE_INFO),
                                                     has("flags2") ? &chained : NULL, &whole, 1, &part};
    VkPipeline pipeline;
    info.pNext = has("feedback") ? &feedback : feedback.pNext;
    info.flags = has("flags2") ? 0 : NO_COMPILE;
    if (has("cold")) CHECK(CREATE_COMPUTE(1, &info, &pipeline) == VK_PIPELINE_COMPILE_REQUIRED && !pipeline);
    if (!has("warm")) info.flags = 0, chained.flags = STOP_EARLY;
    OK(CREATE_COMPUTE(1, &info, &pipeline));
    CHECK(chained.flags == (has("warm") ? NO_COMPILE : STOP_EARLY) && !chained.pNext);
    destroy(pipeline);
    if (!has("feedback")) return;
    CHECK(whole.flags != ~0u && part.flags != ~0u && whole.flags & VK_PIPELINE_CREATION_FEEDBACK_VALID_BIT);
    CHECK(whole.duration > 0 && !(whole.flags & CACHE_HIT) == !has("expect-cache-hit"));
    OK(CREATE_COMPUTE(1, &info, &pipeline));
    CHECK(!(whole.flags & CACHE_HIT) == !has("cache"));
    destroy(pipeline);
}

/* Of three new variants, the second may not be compiled. */
static void batch(uint32_t number) {
    Variant variants[] = {{.value = 1000 + number}, {.value = 2000 + number}, {.value = 3000 + number}};
    VkComputePipelineCreateInfo infos[] = {compute_info(variants), compute_info(variants + 1), compute_info(variants + 2)};
    VkPipeline pipelines[3];
    infos[0].flags = VK_PIPELINE_CREATE_ALLOW_DERIVATIVES_BIT;
    infos[2].flags = VK_PIPELINE_CREATE_DERIVATIVE_BIT;
    infos[2].basePipelineIndex = 0;
    for (int stops = 0; stops < 2; stops++) {
        infos[1].flags = NO_COMPILE | (stops ? STOP_EARLY : 0);
        memset(pipelines, 1, sizeof pipelines);
        CHECK(CREATE_COMPUTE(3, infos, pipelines) == VK_PIPELINE_COMPILE_REQUIRED);
        CHECK(!pipelines[1] && (!pipelines[2]) == stops);
        destroy(pipelines[0]);
        if (!stops) destroy(pipelines[2]);
    }
}

static void identifiers(uint32_t number) {
    Variant variant = {.value = number};
    VkComputePipelineCreateInfo info = compute_info(&variant);
    VkShaderModuleIdentifierEXT id = {TYPE(SHADER_MODULE_IDENTIFIER_EXT)};
    FIND(vkGetShaderModuleIdentifierEXT)(device, comp, &id);
    VkPipelineShaderStageModuleIdentifierCreateInfoEXT by_id = {
        TYPE(PIPELINE_SHADER_STAGE_MODULE_IDENTIFIER_CREATE_INFO_EXT), NULL, id.identifierSize, id.identifier};
    VkPipeline pipeline;
    info.stage.module = VK_NULL_HANDLE, info.stage.pNext = &by_id, info.flags = NO_COMPILE;
    CHECK(CREATE_COMPUTE(1, &info, &pipeline) == (has("warm") ? VK_SUCCESS : VK_PIPELINE_COMPILE_REQUIRED));
    if (pipeline) destroy(pipeline);
    else compute(number);
}

/* A library of `parts`, or a whole pipeline if there are none. Eight variants share a vertex shader. */
static VkPipeline create_graphics(uint32_t number, VkGraphicsPipelineLibraryFlagsEXT parts, VkPipelineCreateFlags flags) {
    Variant vertex = {.value = number / 8}, fragment = {.value = has("mixed") ? number % 8 : number};
    VkPipelineShaderStageCreateInfo stages[2];
    uint32_t count = 0;
    if (!parts || parts & VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT)
        stages[count++] = stage(VK_SHADER_STAGE_VERTEX_BIT, vert, &vertex);
    if (!parts || parts & VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT)
        stages[count++] = stage(VK_SHADER_STAGE_FRAGMENT_BIT, frag, &fragment);
    VkPipelineVertexInputStateCreateInfo input = {TYPE(PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO)};
    VkPipelineInputAssemblyStateCreateInfo assembly = {TYPE(PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO),
                                                       .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST};
    VkViewport viewport = {0, 0, 64, 64, 0, 1};
    VkRect2D scissor = {{0, 0}, {64, 64}};
    VkPipelineViewportStateCreateInfo view = {TYPE(PIPELINE_VIEWPORT_STATE_CREATE_INFO), NULL, 0, 1, &viewport, 1, &scissor};
    VkPipelineRasterizationStateCreateInfo raster = {TYPE(PIPELINE_RASTERIZATION_STATE_CREATE_INFO), .lineWidth = 1};
    VkPipelineMultisampleStateCreateInfo samples = {TYPE(PIPELINE_MULTISAMPLE_STATE_CREATE_INFO), .rasterizationSamples = 1};
    VkPipelineColorBlendAttachmentState target = {.colorWriteMask = 15};
    VkPipelineColorBlendStateCreateInfo blend = {TYPE(PIPELINE_COLOR_BLEND_STATE_CREATE_INFO), .attachmentCount = 1,
                                                 .pAttachments = &target};
    /* Garbage in fields that a library of shaders ignores, as zink has. */
    VkPipelineRenderingCreateInfo garbage = {TYPE(PIPELINE_RENDERING_CREATE_INFO), NULL, 0, 16, (VkFormat *)8, 0, 0};
    VkGraphicsPipelineLibraryCreateInfoEXT library = {TYPE(GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT),
                                                      count ? &garbage : NULL, parts};
    VkGraphicsPipelineCreateInfo info = {
        TYPE(GRAPHICS_PIPELINE_CREATE_INFO), parts ? &library : NULL, flags | (has("warm") ? NO_COMPILE : 0), count, stages,
        &input, &assembly, NULL, &view, &raster, &samples, NULL, &blend, .layout = layout, .renderPass = pass};
    VkPipeline pipeline;
    OK(CREATE_GRAPHICS(1, &info, &pipeline));
    return pipeline;
}

static void graphics(uint32_t number) { destroy(create_graphics(number, 0, 0)); }

/* Four libraries, of which two have shaders. They are linked quickly, and then with optimization. */
static void libraries(uint32_t number) {
    VkPipeline parts[4], pipeline;
    for (int part = 0; part < 4; part++) {
        parts[part] = create_graphics(number, 1 << part, VK_PIPELINE_CREATE_LIBRARY_BIT_KHR |
                                      VK_PIPELINE_CREATE_RETAIN_LINK_TIME_OPTIMIZATION_INFO_BIT_EXT);
    }
    VkPipelineLibraryCreateInfoKHR link = {TYPE(PIPELINE_LIBRARY_CREATE_INFO_KHR), NULL, 4, parts};
    VkGraphicsPipelineCreateInfo info = {TYPE(GRAPHICS_PIPELINE_CREATE_INFO), &link, .layout = layout};
    OK(CREATE_GRAPHICS(1, &info, &pipeline));
    destroy(pipeline);
    info.flags = VK_PIPELINE_CREATE_LINK_TIME_OPTIMIZATION_BIT_EXT | (has("warm") ? NO_COMPILE : 0);
    OK(CREATE_GRAPHICS(1, &info, &pipeline));
    destroy(pipeline);
    for (int part = 0; part < 4; part++) destroy(parts[part]);
}

/* A library with a hit group, and a pipeline that links it, by a deferred operation. */
static void rays(uint32_t number) {
    const uint32_t none = VK_SHADER_UNUSED_KHR;
    Variant variant = {.value = number};
    VkPipelineShaderStageCreateInfo shader = stage(VK_SHADER_STAGE_ANY_HIT_BIT_KHR, rahit, &variant);
    VkRayTracingShaderGroupCreateInfoKHR group = {TYPE(RAY_TRACING_SHADER_GROUP_CREATE_INFO_KHR), NULL,
                                                  VK_RAY_TRACING_SHADER_GROUP_TYPE_TRIANGLES_HIT_GROUP_KHR, none, none, 0, none, NULL};
    VkRayTracingPipelineInterfaceCreateInfoKHR interface = {TYPE(RAY_TRACING_PIPELINE_INTERFACE_CREATE_INFO_KHR), NULL, 16, 8};
    VkRayTracingPipelineCreateInfoKHR info = {TYPE(RAY_TRACING_PIPELINE_CREATE_INFO_KHR), NULL,
                                              VK_PIPELINE_CREATE_LIBRARY_BIT_KHR | (has("warm") ? NO_COMPILE : 0),
                                              1, &shader, 1, &group, 1, NULL, &interface, .layout = layout};
    VkPipeline library, pipeline;
    VkDeferredOperationKHR deferred;
    OK(CREATE_RAYS(VK_NULL_HANDLE, &info, &library));

    VkPipelineLibraryCreateInfoKHR link = {TYPE(PIPELINE_LIBRARY_CREATE_INFO_KHR), NULL, 1, &library};
    shader = stage(VK_SHADER_STAGE_RAYGEN_BIT_KHR, rgen, &variant);
    group.type = VK_RAY_TRACING_SHADER_GROUP_TYPE_GENERAL_KHR, group.generalShader = 0, group.anyHitShader = none;
    info.flags &= ~VK_PIPELINE_CREATE_LIBRARY_BIT_KHR, info.pLibraryInfo = &link;
    OK(FIND(vkCreateDeferredOperationKHR)(device, NULL, &deferred));
    VkResult result = CREATE_RAYS(deferred, &info, &pipeline);
    if (result == VK_OPERATION_DEFERRED_KHR) {
        OK(FIND(vkDeferredOperationJoinKHR)(device, deferred));
        result = FIND(vkGetDeferredOperationResultKHR)(device, deferred);
    }
    CHECK(result == VK_SUCCESS || result == VK_OPERATION_NOT_DEFERRED_KHR);
    FIND(vkDestroyDeferredOperationKHR)(device, deferred, NULL);
    destroy(pipeline);
    destroy(library);
}

static const struct {
    const char *word;
    void (*create)(uint32_t);
} KINDS[] = {{"compute", compute},   {"batch", batch},         {"identifiers", identifiers},
             {"graphics", graphics}, {"libraries", libraries}, {"rays", rays}};

static void *create_pipelines(void *unused) {
    for (uint32_t variant; (variant = next_variant++) < end_variant;) {
        for (size_t kind = 0; kind < sizeof KINDS / sizeof *KINDS; kind++) {
            if (has(KINDS[kind].word)) KINDS[kind].create(variant);
        }
    }
    return unused;
}

static char blob[1 << 24];

static void load_cache(void) {
    FILE *file = fopen("cache", "rb");
    VkPipelineCacheCreateInfo info = {TYPE(PIPELINE_CACHE_CREATE_INFO), .pInitialData = blob};
    if (file) info.initialDataSize = fread(blob, 1, sizeof blob, file), fclose(file);
    OK(vkCreatePipelineCache(device, &info, NULL, &cache));
}

/* By way of a merge, which must give as much as the cache itself does. */
static void save_cache(void) {
    VkPipelineCacheCreateInfo info = {TYPE(PIPELINE_CACHE_CREATE_INFO)};
    VkPipelineCache merged;
    size_t direct = sizeof blob, size = sizeof blob;
    OK(vkCreatePipelineCache(device, &info, NULL, &merged));
    OK(vkMergePipelineCaches(device, merged, 1, &cache));
    OK(vkGetPipelineCacheData(device, cache, &direct, blob));
    OK(vkGetPipelineCacheData(device, merged, &size, blob));
    CHECK(direct > size / 10 * 9);
    FILE *file = fopen("cache", "wb");
    CHECK(file && fwrite(blob, 1, size, file) == size && !fclose(file));
    vkDestroyPipelineCache(device, merged, NULL);
    vkDestroyPipelineCache(device, cache, NULL);
}

static VkShaderModule module(const uint32_t *code, size_t size) {
    VkShaderModuleCreateInfo info = {TYPE(SHADER_MODULE_CREATE_INFO), .codeSize = size, .pCode = code};
    VkShaderModule made;
    OK(vkCreateShaderModule(device, &info, NULL, &made));
    return made;
}

static void play(unsigned first, unsigned count) {
    const VkDescriptorSetLayoutBinding bindings[] = {
        {0, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, 1, VK_SHADER_STAGE_ALL, NULL},
        {1, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_ALL, NULL},
        {2, VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR, 1, VK_SHADER_STAGE_ALL, NULL}};
    VkDescriptorSetLayoutCreateInfo set_info = {TYPE(DESCRIPTOR_SET_LAYOUT_CREATE_INFO), NULL, 0, 2 + has("rays"), bindings};
    VkDescriptorSetLayout set;
    VkPipelineLayoutCreateInfo layout_info = {TYPE(PIPELINE_LAYOUT_CREATE_INFO), .setLayoutCount = 1, .pSetLayouts = &set};
    VkAttachmentDescription target = {.format = VK_FORMAT_R8G8B8A8_UNORM, .samples = 1,
                                      .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR, .finalLayout = VK_IMAGE_LAYOUT_GENERAL};
    VkAttachmentReference colour = {0, VK_IMAGE_LAYOUT_GENERAL};
    VkSubpassDescription subpass = {.colorAttachmentCount = 1, .pColorAttachments = &colour};
    VkRenderPassCreateInfo pass_info = {TYPE(RENDER_PASS_CREATE_INFO), NULL, 0, 1, &target, 1, &subpass, 0, NULL};
    OK(vkCreateDescriptorSetLayout(device, &set_info, NULL, &set));
    OK(vkCreatePipelineLayout(device, &layout_info, NULL, &layout));
    OK(vkCreateRenderPass(device, &pass_info, NULL, &pass));
    vert = module(VERT, sizeof VERT), frag = module(FRAG, sizeof FRAG), comp = module(COMP, sizeof COMP);
    if (has("rays")) rgen = module(RGEN, sizeof RGEN), rahit = module(RAHIT, sizeof RAHIT);
    if (has("cache")) load_cache();

    pthread_t threads[3];
    int helpers = has("threads") ? 3 : 0;
    next_variant = first;
    end_variant = first + count;
    for (int i = 0; i < helpers; i++) CHECK(!pthread_create(&threads[i], NULL, create_pipelines, NULL));
    create_pipelines(NULL);
    for (int i = 0; i < helpers; i++) pthread_join(threads[i], NULL);

    if (has("cache")) save_cache();
    const VkShaderModule modules[] = {vert, frag, comp, rgen, rahit};
    for (int i = 0; i < 5; i++) vkDestroyShaderModule(device, modules[i], NULL);
    vkDestroyRenderPass(device, pass, NULL);
    vkDestroyPipelineLayout(device, layout, NULL);
    vkDestroyDescriptorSetLayout(device, set, NULL);
}

int main(int argc, char **argv) {
    CHECK(argc > 3);
    unsigned first = (unsigned)atoi(argv[1]), count = (unsigned)atoi(argv[2]);
    words = argv + 3;
    open_device();
    if (has("again")) {
        VkInstance first_instance = instance;
        VkDevice first_device = device;
        open_device();
        play(first, count);
        close_device();
        instance = first_instance, device = first_device;
    }
    play(first, count);
    close_device();
    return 0;
}
