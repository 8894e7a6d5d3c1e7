/* SPDX-License-Identifier: MIT */
/* What the name of a mapped file tells about a process, besides its APIs (attach/apis.h). */
#pragma once

typedef enum Trait {
    TRAIT_WINDOWS = 1 << 0,    /* it may draw or compute, through files with unknown names */
    TRAIT_TOOLKIT = 1 << 1,    /* it has a desktop toolkit */
    TRAIT_DECORATION = 1 << 2, /* which may be there only to draw a game's title bar */
    TRAIT_ANTI_CHEAT = 1 << 3,
    TRAIT_GL_DRIVER = 1 << 4, /* this file may show GL's frames through Vulkan: Zink, ANGLE */
    TRAIT_PE = 1 << 5,        /* this file is a Windows program or library */
    TRAIT_JVM = 1 << 6,
    TRAIT_TRANSLATOR = 1 << 7, /* a tool runs its code, and would take a probe for a part of it */
} Trait;

/* Stands among the bits of APIs for a process with that last trait. QEMU maps no driver as code,
 * and `gfxmon run` has to say why it sees none. */
#define SIGN_TRANSLATOR (1U << 31)

Trait traits_from_name(const char *name);
