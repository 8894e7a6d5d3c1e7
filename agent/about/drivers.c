/* SPDX-License-Identifier: MIT */
/* Works out which user-space drivers belong to which GPU. That tells whether programs on a GPU can
 * be watched, and whether querying a driver could wake a sleeping GPU. */
#include <fnmatch.h>

#include "agent/about/driver-files.h"
#include "agent/about/facts.h"
#include "agent/about/parts.h"

/* Since Mesa 24.2, one library holds all of its OpenGL drivers. */
#define MESA(drivers) "{libgallium-*.so,dri/" drivers "_dri.so}"
#define INTEL_OTHERS "@(libvulkan_intel|libigdrcl)*"
#define SOFTWARE "@(libvulkan_lvp|libvk_swiftshader|libpocl|libintelocl)*"

typedef struct Family {
    const char *drm_driver;
    const char *opengl_name, *opengl_library;
    const char *others; /* a pattern for the file names of its Vulkan and OpenCL drivers */
} Family;

static const Family families[] = {
    {"amdgpu", "radeonsi", MESA("radeonsi"), "@(libvulkan_radeon|amdvlk|libamdocl)*"},
    {"radeon", "radeonsi, r600 or r300", MESA("{radeonsi,r600,r300}"), ""},
    {"i915", "iris, crocus or i915", MESA("{iris,crocus,i915}"), INTEL_OTHERS},
    {"xe", "iris", MESA("iris"), INTEL_OTHERS},
    {"nvidia", "NVIDIA", "lib{GLX,EGL}_nvidia.so.0", "*nvidia*"},
    {"nouveau", "nouveau or zink", MESA("{nouveau,zink}"), "libvulkan_nouveau*"},
    {"virtio-pci", "virgl", MESA("virtio_gpu"), "libvulkan_virtio*"},
    {"vmwgfx", "svga", MESA("vmwgfx"), ""},
};

static const Family *family_of(const cJSON *gpu) {
    FOREACH_ARRAY (family, families, COUNT_OF(families))
        if (json_is(gpu, "kernel_driver", family->drm_driver))
            return family;
    return NULL;
}

static bool is_named(const cJSON *driver, const char *pattern) {
    return fnmatch(pattern, basename(json_string(driver, "library")), FNM_EXTMATCH) == 0;
}

static bool is_made_for(const cJSON *driver, const cJSON *gpu) {
    const Family *family = family_of(gpu);

    return family && is_named(driver, family->others);
}

static bool is_known(const cJSON *driver) {
    FOREACH_ARRAY (family, families, COUNT_OF(families))
        if (is_named(driver, family->others))
            return true;
    return is_named(driver, SOFTWARE);
}

/* Returns why no program on this system can use @gpu, or NULL. */
static const char *why_unavailable(const cJSON *gpu) {
    if (json_is(gpu, "kernel_driver", ""))
        return "no kernel driver is bound to it";
    if (json_is(gpu, "kernel_driver", "vfio-pci") || json_is(gpu, "kernel_driver", "pci-stub"))
        return "it is reserved for virtual machines";
    return NULL;
}

/* A driver opens every GPU that it is made for, and an unknown driver may open any. */
static bool could_wake(const cJSON *driver, const cJSON *gpus) {
    FOREACH_JSON (gpu, gpus)
        if (cJSON_IsTrue(cJSON_GetObjectItem(gpu, "asleep")) && !why_unavailable(gpu) &&
            (is_made_for(driver, gpu) || !is_known(driver)))
            return true;
    return false;
}

void drivers_set_state(cJSON *driver, const char *state, const char *problem) {
    fact_set(driver, "state", state);
    fact_set(driver, "problem", problem);
}

cJSON *drivers_ask(cJSON *driver, const cJSON *gpus, Query *query, const char *manifest) {
    if (could_wake(driver, gpus)) {
        drivers_set_state(driver, "not-asked",
                          "not queried, because that could wake a sleeping GPU");
        return NULL;
    }

    cJSON *answer = isolate(query, manifest);
    drivers_set_state(driver, answer && json_is(answer, "problem", "") ? "ok" : "failed",
                      json_string(answer, "problem"));
    return answer;
}

static bool serves(const cJSON *driver, const cJSON *gpu) {
    FOREACH_JSON (device, cJSON_GetObjectItem(driver, "devices"))
        if (json_is(device, "vendor_id", json_string(gpu, "vendor_id")) &&
            json_is(device, "product_id", json_string(gpu, "product_id")))
            return true;
    return json_is(driver, "state", "not-asked") && is_made_for(driver, gpu) &&
           json_string(driver, "library")[0] == '/';
}

static void add_driver(cJSON *drivers, const char *api, const cJSON *from) {
    cJSON *driver = json_add_object(drivers);

    fact_set(driver, "api", api);
    fact_copy(driver, from, (const char *[]){"name", "version", "date", "library", NULL});
}

static void find_drivers(cJSON *drivers, const cJSON *gpu, const cJSON *vulkan_drivers) {
    _cleanup_(cJSON_Deletep) cJSON *opengl = cJSON_CreateObject();
    const Family *family = family_of(gpu);

    if (family && library_describe(opengl, family->opengl_library) == LIBRARY_64_BIT) {
        fact_set(opengl, "name", family->opengl_name);
        add_driver(drivers, "opengl", opengl);
    }
    FOREACH_JSON (driver, vulkan_drivers)
        if (serves(driver, gpu))
            add_driver(drivers, "vulkan", driver);
}

/* NVIDIA's libraries refuse a Linux module of another version, which happens after an update. */
static bool versions_clash(const cJSON *gpu, const cJSON *driver) {
    const char *module = json_string(gpu, "kernel_driver_version");

    return json_is(gpu, "kernel_driver", "nvidia") && module[0] &&
           json_is(driver, "api", "opengl") && !json_is(driver, "version", "") &&
           !json_is(driver, "version", module);
}

static void set_conclusion(cJSON *gpu, cJSON *can_watch, const char *note) {
    fact_put(gpu, "can_watch", can_watch);
    fact_set(gpu, "watch_note", note);
}

void drivers_describe(cJSON *gpu, const cJSON *vulkan_drivers) {
    cJSON *drivers = cJSON_AddArrayToObject(gpu, "user_drivers");
    const char *obstacle = why_unavailable(gpu);

    if (!obstacle)
        find_drivers(drivers, gpu, vulkan_drivers);

    const cJSON *first = cJSON_GetArrayItem(drivers, 0);
    if (obstacle)
        set_conclusion(gpu, cJSON_CreateFalse(), obstacle);
    else if (versions_clash(gpu, first))
        set_conclusion(
            gpu, cJSON_CreateFalse(),
            "its kernel driver and its libraries differ in version; after an update, reboot");
    else if (first)
        set_conclusion(gpu, cJSON_CreateTrue(), NULL);
    else if (family_of(gpu))
        set_conclusion(gpu, cJSON_CreateFalse(), "no OpenGL or Vulkan driver for it was found");
    else if (cJSON_IsFalse(cJSON_GetObjectItem(gpu, "render_node")))
        set_conclusion(gpu, cJSON_CreateFalse(),
                       "it only drives displays; programs draw on another GPU or in software");
    else
        set_conclusion(gpu, cJSON_CreateNull(), "gfxmon does not know which drivers belong to it");
}
