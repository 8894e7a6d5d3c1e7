/* SPDX-License-Identifier: MIT */
/* A GPU in sysfs. Nothing here wakes one. */
#pragma once

#include <limits.h>

#include "daemon/helpers/gpu/descriptors.h"

typedef struct Device {
    char path[PATH_MAX]; /* the same for all of its nodes */
    char driver[32];
    char address[32]; /* on the PCI bus, or empty */
    char name[72];    /* for the capture */
} Device;

/* Finds the device behind @node. Fails with -EAGAIN if it may be one that is asleep. */
int device_find(Device *device, const char *root, Node node);

bool device_is_asleep(const Device *device);
