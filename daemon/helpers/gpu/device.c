/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/gpu/device.h"

#include <glob.h>
#include <string.h>

#include "daemon/common/machine.h"
#include "daemon/common/text.h"

static int describe(Device *device, const char *link, const char *node) {
    if (!realpath(link, device->path))
        return -ENODEV;
    machine_read_field(device->path, "uevent", "DRIVER=", device->driver, sizeof(device->driver));
    machine_read_field(device->path, "uevent", "PCI_SLOT_NAME=", device->address,
                       sizeof(device->address));

    /* On buses other than PCI the node's name is used, because the device's own may be a UUID. */
    FORMAT(device->name, "%s %s", device->driver, device->address[0] ? device->address : node);
    return 0;
}

bool device_is_asleep(const Device *device) {
    char status[32];

    machine_read_field(device->path, "power/runtime_status", "", status, sizeof(status));
    return strcmp(status, "suspended") == 0 || strcmp(status, "suspending") == 0;
}

/* Sleeping GPUs are skipped, because the driver powers a GPU up to write its "information" file. */
static int find_nvidia(Device *device, const char *root, unsigned minor) {
    _cleanup_(globfree) glob_t gpus = {};
    char path[PATH_MAX], text[16];
    uint64_t number;
    int r = -ENODEV;

    FORMAT(path, "%s/proc/driver/nvidia/gpus/*", root);
    glob(path, 0, NULL, &gpus);
    FOREACH_ARRAY (gpu, gpus.gl_pathv, gpus.gl_pathc) {
        FORMAT(path, "%s/sys/bus/pci/devices/%s", root, basename(*gpu));
        if (describe(device, path, "") < 0)
            continue;
        if (device_is_asleep(device)) {
            r = -EAGAIN;
            continue;
        }
        machine_read_field(*gpu, "information", "Device Minor:", text, sizeof(text));
        if (text_to_number(text, UINT16_MAX, &number) && number == minor)
            return 0;
    }
    return r;
}

int device_find(Device *device, const char *root, Node node) {
    char name[32], link[PATH_MAX];

    if (node.kind == NODE_NVIDIA)
        return find_nvidia(device, root, node.minor);
    FORMAT(name, "%s%u", node.kind == NODE_CARD ? "card" : "renderD", node.minor);
    FORMAT(link, "%s/sys/class/drm/%s/device", root, name);
    return describe(device, link, name);
}
