/* SPDX-License-Identifier: MIT */
/* Lists the OpenCL platforms that the caller's programs would find. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>

#include "agent/about/driver-files.h"
#include "agent/about/facts.h"
#include "agent/about/parts.h"
#include "daemon/common/machine.h"

#define PLATFORMS_MAX 16
#define CALL(loader, function, ...) ((typeof(&function))dlsym(loader, #function))(__VA_ARGS__)

static const struct {
    const char *key;
    cl_platform_info id;
} properties[] = {
    {"name", CL_PLATFORM_NAME},
    {"vendor", CL_PLATFORM_VENDOR},
    {"version", CL_PLATFORM_VERSION},
};

/* An OpenCL manifest is a single line that names the library. */
static void read_library(const char *manifest, char library[PATH_MAX]) {
    machine_read_field(manifest[0] == '/' ? "" : ".", manifest, "", library, PATH_MAX);
}

static const char *ask_driver(cJSON *answer, const char *manifest) {
    cl_platform_id handles[PLATFORMS_MAX];
    char library[PATH_MAX];
    cl_uint count = 0;

    /* The loader is given only this driver. ocl-icd reads the first variable, and Khronos's loader
     * the second. */
    read_library(manifest, library);
    setenv("OCL_ICD_VENDORS", manifest, true);
    setenv("OCL_ICD_FILENAMES", library, true);
    unsetenv("OPENCL_LAYERS");

    void *loader = dlopen("libOpenCL.so.1", RTLD_NOW);
    if (!loader)
        return "the OpenCL loader, libOpenCL.so.1, cannot be loaded";
    if (CALL(loader, clGetPlatformIDs, PLATFORMS_MAX, handles, &count) != CL_SUCCESS || !count)
        return "the OpenCL loader gets no platform from it";

    cJSON *platforms = cJSON_AddArrayToObject(answer, "platforms");
    FOREACH_ARRAY (handle, handles, MIN(count, PLATFORMS_MAX)) {
        cJSON *platform = json_add_object(platforms);

        FOREACH_ARRAY (property, properties, COUNT_OF(properties)) {
            char text[1024] = {};

            CALL(loader, clGetPlatformInfo, *handle, property->id, sizeof(text) - 1, text, NULL);
            fact_set(platform, property->key, text);
        }
    }
    return NULL;
}

static void add_platform(cJSON *platforms, const cJSON *answer, const cJSON *driver) {
    cJSON *platform = json_add_object(platforms);

    fact_copy(platform, answer, (const char *[]){"name", "vendor", "version", NULL});
    fact_copy(platform, driver,
              (const char *[]){"date", "library", "manifest", "state", "problem", NULL});
}

/* A driver that reports no platform is still listed, with what its files reveal. */
static void add_driver(cJSON *platforms, const char *manifest, const cJSON *gpus) {
    _cleanup_(cJSON_Deletep) cJSON *driver = cJSON_CreateObject(), *answer = NULL;
    char library[PATH_MAX];

    read_library(manifest, library);
    fact_set(driver, "name", basename(library));
    fact_set(driver, "manifest", manifest);
    if (library_describe(driver, library) == LIBRARY_32_BIT)
        drivers_set_state(driver, "32-bit", "for 32-bit programs");
    else
        answer = drivers_ask(driver, gpus, ask_driver, manifest);

    const cJSON *named = cJSON_GetObjectItem(answer, "platforms");
    if (!named)
        add_platform(platforms, driver, driver);
    FOREACH_JSON (platform, named)
        add_platform(platforms, platform, driver);
}

const char *opencl_list_platforms(cJSON *platforms, const cJSON *gpus) {
    _cleanup_(cJSON_Deletep) cJSON *found = cJSON_CreateObject();
    const char *chosen = getenv_or("OCL_ICD_VENDORS", getenv_or("OPENCL_VENDOR_PATH", NULL));

    manifests_find(found, chosen ?: "/etc/OpenCL/vendors", "", ".icd");
    FOREACH_JSON (file, found)
        add_driver(platforms, file->string, gpus);

    if (platforms->child)
        return NULL;
    return chosen ? "OCL_ICD_VENDORS or OPENCL_VENDOR_PATH is set, but points to no .icd file"
                  : "/etc/OpenCL/vendors holds no .icd file";
}
