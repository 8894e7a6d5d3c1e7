/* SPDX-License-Identifier: MIT */
/*
 * What the name of a mapped file tells about its process, apart from the APIs of
 * daemon/apis/apis.h.
 */
#pragma once

typedef enum Trait {
    TRAIT_DISPLAY = 1 << 0,    /* the process may draw or compute, through any driver */
    TRAIT_TOOLKIT = 1 << 1,    /* the process has a desktop toolkit */
    TRAIT_DECORATION = 1 << 2, /* the toolkit may be there only to draw a game's title bar */
    TRAIT_ANTI_CHEAT = 1 << 3,
    TRAIT_GL_DRIVER = 1 << 4, /* this file may show GL's frames through Vulkan: Zink, ANGLE */
    TRAIT_JVM = 1 << 6,
    TRAIT_TRANSLATOR = 1 << 7, /* a tool translates the code, and would copy our breakpoints */
    TRAIT_WINE = 1 << 8,
} Trait;

/*
 * An extra bit in a set of APIs, for a process with TRAIT_TRANSLATOR. QEMU maps no driver as code,
 * and `gfxmon run` has to say why it sees none.
 */
#define API_BIT_TRANSLATOR (1U << 31)

Trait traits_from_name(const char *name);
