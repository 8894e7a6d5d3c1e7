/* SPDX-License-Identifier: MIT */
/* Lists the GPUs from sysfs, without opening or waking any of them. */
#include <glob.h>
#include <systemd/sd-hwdb.h>

#include "agent/about/facts.h"
#include "agent/about/isolate.h"
#include "agent/about/parts.h"
#include "daemon/common/machine.h"

#define PCI_DEVICES "/sys/bus/pci/devices"
#define PCI_CLASS_DISPLAY 0x03

static bool read_hex(const char *device, const char *name, unsigned *number) {
    char text[16];

    machine_read_field(device, name, "0x", text, sizeof(text));
    *number = strtoul(text, NULL, 16);
    return text[0];
}

/* Sets @key to the file name that the link @device/@name points to. */
static void set_link(cJSON *gpu, const char *key, const char *device, const char *name) {
    char path[PATH_MAX], target[PATH_MAX] = {};

    FORMAT(path, "%s/%s", device, name);
    fact_set(gpu, key, readlink(path, target, sizeof(target) - 1) > 0 ? basename(target) : NULL);
}

static void add_names(cJSON *gpu, unsigned vendor, unsigned product) {
    _cleanup_(sd_hwdb_unrefp) sd_hwdb *hwdb = NULL;
    const char *name;
    char modalias[32];

    if (sd_hwdb_new(&hwdb) < 0)
        return;

    /* The subsystem ids are left out, or the database would name the board instead of the chip. */
    FORMAT(modalias, "pci:v%08Xd%08X", vendor, product);
    if (sd_hwdb_get(hwdb, modalias, "ID_MODEL_FROM_DATABASE", &name) >= 0)
        fact_set(gpu, "name", name);
    if (sd_hwdb_get(hwdb, modalias, "ID_VENDOR_FROM_DATABASE", &name) >= 0)
        fact_set(gpu, "vendor", name);
}

static void add_identity(cJSON *gpu, const char *device) {
    unsigned vendor, product, revision;
    char compatible[256];

    fact_copy(gpu, NULL,
              (const char *[]){"name", "vendor", "vendor_id", "product_id", "revision", "bus",
                               "address", NULL});
    set_link(gpu, "bus", device, "subsystem");
    if (!json_is(gpu, "bus", "pci")) {
        machine_read_field(device, "uevent", "OF_COMPATIBLE_0=", compatible, sizeof(compatible));
        fact_set(gpu, "name", compatible);
        return;
    }

    fact_set(gpu, "address", basename(device));
    if (read_hex(device, "vendor", &vendor) && read_hex(device, "device", &product)) {
        add_names(gpu, vendor, product);
        fact_format(gpu, "vendor_id", "%04x", vendor);
        fact_format(gpu, "product_id", "%04x", product);
    }

    /* Linux caches the revision. Reading it from `config` would wake the device. */
    if (read_hex(device, "revision", &revision))
        fact_format(gpu, "revision", "%02x", revision);
}

/* The driver wakes the GPU to produce this file. Only two fields are taken, because the file also
 * holds the GPU's UUID. */
static const char *ask_nvidia(cJSON *answer, const char *address) {
    char directory[PATH_MAX], text[256];

    FORMAT(directory, "/proc/driver/nvidia/gpus/%s", address);
    machine_read_field(directory, "information", "Model:", text, sizeof(text));
    fact_set(answer, "name", strcmp(text, "Unknown") == 0 ? NULL : text);
    machine_read_field(directory, "information", "Video BIOS:", text, sizeof(text));
    fact_set(answer, "video_bios", text[0] == '?' ? NULL : text);
    return NULL;
}

/* The render node of a virtio GPU may be one level below its PCI device. */
static bool has_render_node(const char *device) {
    _cleanup_(globfree) glob_t nodes = {};
    char pattern[PATH_MAX];

    FORMAT(pattern, "%s/{,virtio*/}drm/renderD*", device);
    return glob(pattern, GLOB_BRACE, NULL, &nodes) == 0;
}

static void describe(cJSON *gpu, const char *device) {
    char power[32];

    machine_read_field(device, "power/runtime_status", "", power, sizeof(power));
    bool asleep = strcmp(power, "suspended") == 0 || strcmp(power, "suspending") == 0;

    add_identity(gpu, device);
    set_link(gpu, "kernel_driver", device, "driver");
    fact_read(gpu, "kernel_driver_version", device, "driver/module/version");
    cJSON_AddBoolToObject(gpu, "render_node", has_render_node(device));
    cJSON_AddBoolToObject(gpu, "asleep", asleep);

    /* amdgpu gives the video BIOS version without waking the GPU. Intel's drivers and nouveau do
     * not give it. */
    fact_read(gpu, "video_bios", device, "vbios_version");
    if (json_is(gpu, "kernel_driver", "nvidia") && !asleep) {
        _cleanup_(cJSON_Deletep) cJSON *answer = isolate(ask_nvidia, basename(device));

        fact_set(gpu, "video_bios", json_string(answer, "video_bios"));
        if (json_is(gpu, "name", ""))
            fact_set(gpu, "name", json_string(answer, "name"));
    }
}

/* A device below a GPU in sysfs, such as the firmware's frame buffer or a virtio device, is not a
 * second GPU. */
static void add_once(cJSON *gpus, cJSON *seen, const char *link) {
    char device[PATH_MAX];

    if (!realpath(link, device))
        return;

    FOREACH_JSON (other, seen) {
        size_t length = strlen(other->string);

        if (strncmp(device, other->string, length) == 0 && strchr("/", device[length]))
            return;
    }
    cJSON_AddNullToObject(seen, device);
    describe(json_add_object(gpus), device);
}

const char *gpus_list(cJSON *gpus) {
    _cleanup_(cJSON_Deletep) cJSON *seen = cJSON_CreateObject();
    _cleanup_(globfree) glob_t pci = {}, drm = {};
    unsigned class;
    char driver[64];

    glob(PCI_DEVICES "/*", 0, NULL, &pci);
    FOREACH_ARRAY (device, pci.gl_pathv, pci.gl_pathc)
        if (read_hex(*device, "class", &class) && class >> 16 == PCI_CLASS_DISPLAY)
            add_once(gpus, seen, *device);

    /* This directory also has connectors and software devices such as vgem. Those have no driver,
     * or that of the faux bus. */
    glob("/sys/class/drm/*/device", 0, NULL, &drm);
    FOREACH_ARRAY (device, drm.gl_pathv, drm.gl_pathc) {
        machine_read_field(*device, "uevent", "DRIVER=", driver, sizeof(driver));
        if (driver[0] && strcmp(driver, "faux_driver") != 0)
            add_once(gpus, seen, *device);
    }

    if (gpus->child)
        return NULL;
    return access("/sys/bus", F_OK) < 0 ? "/sys cannot be read"
                                        : "Linux reports no PCI display device and no DRM device";
}
