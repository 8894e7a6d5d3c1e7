/* SPDX-License-Identifier: MIT */
/* Lists the Vulkan drivers and layers that the caller's programs would find. */
#include <dlfcn.h>
#include <libgen.h>
#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include "agent/about/driver-files.h"
#include "agent/about/facts.h"
#include "agent/about/parts.h"

#define DEVICES_MAX 32
#define CALL(loader, function, ...) ((PFN_##function)dlsym(loader, #function))(__VA_ARGS__)

/* Searches the same places as the Vulkan loader, in the same order. */
static void find_in_standard_places(cJSON *found, const char *folder) {
    char config[PATH_MAX], data[PATH_MAX];

    FORMAT(config, "%s/.config", getenv_or("HOME", ""));
    FORMAT(data, "%s/.local/share", getenv_or("HOME", ""));
    const char *const places[] = {
        getenv_or("XDG_CONFIG_HOME", config),
        getenv_or("XDG_CONFIG_DIRS", "/etc/xdg"),
        "/etc",
        getenv_or("XDG_DATA_HOME", data),
        getenv_or("XDG_DATA_DIRS", "/usr/local/share:/usr/share"),
    };
    FOREACH_ARRAY (place, places, COUNT_OF(places))
        manifests_find(found, *place, folder, ".json");
}

static void describe_device(cJSON *answer, cJSON *device, void *loader, VkPhysicalDevice handle) {
    VkPhysicalDeviceDriverProperties driver = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES};
    VkPhysicalDeviceProperties2 all = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &driver};

    CALL(loader, vkGetPhysicalDeviceProperties2, handle, &all);
    fact_set(device, "name", all.properties.deviceName);
    fact_format(device, "vendor_id", "%04x", all.properties.vendorID);
    fact_format(device, "product_id", "%04x", all.properties.deviceID);
    fact_set(answer, "name", driver.driverName);
    fact_set(answer, "version", driver.driverInfo);
}

/* The loader is given only this driver and no layer, so that a broken one cannot hide the
 * others. */
static const char *ask_driver(cJSON *answer, const char *manifest) {
    VkApplicationInfo program = {VK_STRUCTURE_TYPE_APPLICATION_INFO, .pApplicationName = "gfxmon",
                                 .apiVersion = VK_API_VERSION_1_2};
    VkInstanceCreateInfo instance_info = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                          .pApplicationInfo = &program};
    VkPhysicalDevice handles[DEVICES_MAX];
    uint32_t count = DEVICES_MAX;
    VkInstance instance;

    setenv("VK_DRIVER_FILES", manifest, true);
    setenv("VK_ICD_FILENAMES", manifest, true);
    setenv("VK_LOADER_LAYERS_DISABLE", "~all~", true);
    unsetenv("VK_ADD_DRIVER_FILES");
    unsetenv("VK_INSTANCE_LAYERS");
    unsetenv("VK_LOADER_LAYERS_ENABLE");

    void *loader = dlopen("libvulkan.so.1", RTLD_NOW);
    if (!loader)
        return "the Vulkan loader, libvulkan.so.1, cannot be loaded";
    if (CALL(loader, vkCreateInstance, &instance_info, NULL, &instance) != VK_SUCCESS)
        return "the Vulkan loader cannot start it";

    /* The loader reports an error if there is no device. Here that is just an empty list. */
    cJSON *devices = cJSON_AddArrayToObject(answer, "devices");
    if (CALL(loader, vkEnumeratePhysicalDevices, instance, &count, handles) >= VK_SUCCESS)
        FOREACH_ARRAY (handle, handles, count)
            describe_device(answer, json_add_object(devices), loader, *handle);
    return NULL;
}

static void describe_driver(cJSON *driver, const char *path, const cJSON *gpus) {
    _cleanup_(cJSON_Deletep) cJSON *manifest = manifest_parse(path), *answer = NULL;
    const cJSON *icd = cJSON_GetObjectItem(manifest, "ICD");
    const char *name = json_string(icd, "library_path"), *slash = strrchr(name, '/');
    char library[PATH_MAX], directory[PATH_MAX];

    if (slash && name[0] != '/' && realpath(dirname(strdupa(path)), directory))
        FORMAT(library, "%s/%s", directory, name);
    else
        COPY_STRING(library, name);

    fact_set(driver, "name", slash ? slash + 1 : name);
    LibraryKind kind = library_describe(driver, library);
    fact_set(driver, "api_version", json_string(icd, "api_version"));
    fact_set(driver, "manifest", path);

    if (!name[0])
        drivers_set_state(driver, "failed", "its manifest cannot be read");
    else if (kind == LIBRARY_32_BIT || json_is(icd, "library_arch", "32"))
        drivers_set_state(driver, "32-bit", "for 32-bit programs");
    else if (kind == LIBRARY_MISSING && slash && !strchr(name, '$'))
        drivers_set_state(driver, "failed", "its library is missing or damaged");
    else
        answer = drivers_ask(driver, gpus, ask_driver, path);

    fact_copy(driver, answer, (const char *[]){"devices", NULL});
    if (!json_is(answer, "name", ""))
        fact_set(driver, "name", json_string(answer, "name"));
    if (!json_is(answer, "version", ""))
        fact_set(driver, "version", json_string(answer, "version"));
    if (json_is(driver, "state", "ok") &&
        !cJSON_GetArraySize(cJSON_GetObjectItem(driver, "devices")))
        drivers_set_state(driver, "no-device", "it finds no device that you may use");
}

const char *vulkan_list_drivers(cJSON *drivers, const cJSON *gpus) {
    _cleanup_(cJSON_Deletep) cJSON *found = cJSON_CreateObject();
    const char *chosen = getenv_or("VK_DRIVER_FILES", getenv_or("VK_ICD_FILENAMES", NULL));

    manifests_find(found, chosen ?: getenv_or("VK_ADD_DRIVER_FILES", ""), "", ".json");
    if (!chosen)
        find_in_standard_places(found, "/vulkan/icd.d");
    FOREACH_JSON (file, found)
        describe_driver(json_add_object(drivers), file->string, gpus);

    if (drivers->child)
        return NULL;
    return chosen ? "VK_DRIVER_FILES or VK_ICD_FILENAMES is set, but points to no manifest"
                  : "no vulkan/icd.d directory holds a manifest";
}

static void add_layer(cJSON *layers, const cJSON *from, const char *path, bool implicit) {
    cJSON *layer = json_add_object(layers);

    fact_set(layer, "name", json_string(from, "name"));
    fact_set(layer, "version", json_string(from, "implementation_version"));
    fact_set(layer, "description", json_string(from, "description"));
    cJSON_AddBoolToObject(layer, "implicit", implicit);
    fact_set(layer, "manifest", path);
}

/* A manifest has one "layer" or several "layers". */
static void add_layers(cJSON *layers, const cJSON *found, bool implicit) {
    FOREACH_JSON (file, found) {
        _cleanup_(cJSON_Deletep) cJSON *manifest = manifest_parse(file->string);
        const cJSON *several = cJSON_GetObjectItem(manifest, "layers");

        if (!several)
            add_layer(layers, cJSON_GetObjectItem(manifest, "layer"), file->string, implicit);
        FOREACH_JSON (layer, several)
            add_layer(layers, layer, file->string, implicit);
    }
}

const char *vulkan_list_layers(cJSON *layers) {
    static const struct {
        const char *instead, *besides, *folder;
        bool implicit;
    } kinds[] = {
        {"VK_IMPLICIT_LAYER_PATH", "VK_ADD_IMPLICIT_LAYER_PATH", "/vulkan/implicit_layer.d", true},
        {"VK_LAYER_PATH", "VK_ADD_LAYER_PATH", "/vulkan/explicit_layer.d", false},
    };

    FOREACH_ARRAY (kind, kinds, COUNT_OF(kinds)) {
        _cleanup_(cJSON_Deletep) cJSON *found = cJSON_CreateObject();
        const char *chosen = getenv_or(kind->instead, NULL);

        manifests_find(found, chosen ?: getenv_or(kind->besides, ""), "", ".json");
        if (!chosen)
            find_in_standard_places(found, kind->folder);
        add_layers(layers, found, kind->implicit);
    }
    return layers->child ? NULL : "the loader's layer directories contain no manifest";
}
