/* SPDX-License-Identifier: MIT */
/*
 * Tells an unwinder which file is mapped where in its process, and passes it those files, which it
 * cannot open from within its sandbox. Only the changes since the last delivery are sent.
 */
#pragma once

#include "daemon/detect/maps.h"
#include "daemon/protocol/unwind.h"

#define CODE_CHANGES_MAX 64

typedef struct MapSender {
    Maps sent;
    bool has_wine; /* anonymous code may then belong to a DLL */
} MapSender;

/* Returns whether @change adds a file, or outdates something that the unwinder has been told. */
bool map_sender_cares(const MapSender *sender, const CodeChange *change);

/*
 * Sends what has changed in the maps of @process, whose /proc directory is @directory. This blocks,
 * so it must run in a job.
 */
int map_sender_deliver(MapSender *sender, int socket, const Process *process, int directory,
                       bool allow_remote, const CodeChange *changes, size_t count);
void map_sender_clear(MapSender *sender);
