/* SPDX-License-Identifier: MIT */
/* Keeps an unwinder told of which file is mapped where, and hands it those files, which it could
 * not open by itself. */
#pragma once

#include "daemon/detect/maps.h"
#include "daemon/protocol/unwind.h"

#define CODE_CHANGES_MAX 64

typedef struct MapSender {
    Maps told;
    bool has_wine; /* so code that is no file may be a DLL's */
} MapSender;

/* Whether @change makes anything untrue that the unwinder has been told, or adds a file. */
bool map_sender_cares(const MapSender *map_sender, const CodeChange *change);

/* Sends what has changed in the /proc/PID @directory of @process. It waits, so it is for jobs. */
int map_sender_deliver(MapSender *map_sender, int socket, const Process *process, int directory,
                       bool allow_remote, const CodeChange *changes, size_t count);
void map_sender_clear(MapSender *map_sender);
