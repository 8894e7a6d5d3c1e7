/* SPDX-License-Identifier: MIT */
/* Finds the GPU behind a device file in sysfs. Nothing here wakes a sleeping GPU. */
#pragma once

#include <limits.h>

#include "daemon/helpers/gpu/descriptors.h"

typedef struct Device {
    char path[PATH_MAX]; /* in sysfs; the same for all nodes of one GPU */
    char driver[32];
    char address[32]; /* on the PCI bus, or empty */
    char name[72];    /* as the capture shows it */
} Device;

/* Finds the device behind @node. Fails with -EAGAIN if that may be a GPU that is asleep. */
int device_find(Device *device, const char *root, Node node);

bool device_is_asleep(const Device *device);
