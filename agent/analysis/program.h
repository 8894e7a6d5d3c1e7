/* SPDX-License-Identifier: MIT */
/* Which runs are of one program. A name does not tell: many games are called game.x86_64 or
 * main.py. So a program is known by a key, which stays the same when the program is updated. */
#pragma once

#include "daemon/common/capture-info.h"

#define PROGRAM_KEY_SIZE 768

/* Such as "steam:620", "flatpak:org.example.Game" or "/opt/game/game.x86_64". It is empty if only
 * the name is known, as of an imported log. It may hold a home path, so it is not for sharing. */
void program_key_make(char key[PROGRAM_KEY_SIZE], const CaptureInfo *info);
