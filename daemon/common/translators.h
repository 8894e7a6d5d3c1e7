/* SPDX-License-Identifier: MIT */
/* A translator is software between a program and its driver that the frames go through, such as
 * Wine, DXVK or an overlay. The unwinder records which of them a process has loaded, and the reader
 * of the capture decides which of those did any work. This table has what both need to know. */
#pragma once

#include <stdbool.h>

/* They are in the order in which a frame passes them. */
typedef enum TranslatorKind {
    TRANSLATOR_PROTON,
    TRANSLATOR_WINE,
    TRANSLATOR_ANGLE,
    TRANSLATOR_DXVK,
    TRANSLATOR_VKD3D_PROTON,
    TRANSLATOR_VKD3D,
    TRANSLATOR_WINED3D,
    TRANSLATOR_ZINK,
    TRANSLATOR_VKBASALT,
    TRANSLATOR_MANGOHUD,
    TRANSLATOR_GAMESCOPE,
    TRANSLATOR_KINDS,
} TranslatorKind;

typedef struct TranslatorInfo {
    const char *name;
    const char *host; /* a pattern for the name of a larger library that has it built in */

    /* File names prove little: Wine, DXVK and Microsoft each have a d3d11.dll. So a file must hold
     * this text, if there is one. The version follows it, or is a string of its own nearby. */
    const char *signature;
    bool version_is_apart;

    /* Programs load some translators without drawing through them. Such a one has a pattern here,
     * and counts only if a thread has such a name or its code is on a stack. */
    const char *threads;
    unsigned yields_to; /* a bit for each earlier one whose work can be mistaken for this one's */
} TranslatorInfo;

extern const TranslatorInfo translator_infos[TRANSLATOR_KINDS];
