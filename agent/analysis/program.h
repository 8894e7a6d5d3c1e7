/* SPDX-License-Identifier: MIT */
/* Tells which runs are of the same program. The name is not enough, because many games are called
 * game.x86_64 or main.py. So a program has a key, which stays the same when it is updated. */
#pragma once

#include "daemon/common/capture-info.h"

#define PROGRAM_KEY_SIZE 768

/* Makes a key such as "steam:620", "flatpak:org.example.Game" or "/opt/game/game.x86_64". The key
 * is empty if only the name is known, as in an imported log. It may contain a home path, so it must
 * not be shared. */
void program_key_make(char key[PROGRAM_KEY_SIZE], const CaptureInfo *info);
