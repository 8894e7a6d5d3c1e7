/* SPDX-License-Identifier: MIT */
/*
 * What the name of a mapped file tells about its process, apart from the APIs of
 * daemon/apis/apis.h.
 */
#pragma once

typedef enum Trait {
    TRAIT_DISPLAY = 1 << 0, /* the process may draw or compute, through any driver */
    TRAIT_TOOLKIT = 1 << 1, /* the process has a desktop toolkit */
    TRAIT_GAME = 1 << 2,    /* the toolkit is there only for a game's title bar or dialogs */
    TRAIT_ANTI_CHEAT = 1 << 3,
    TRAIT_GL_DRIVER = 1 << 4, /* this file sends GL's frames to the X server or through Vulkan */
    TRAIT_OSMESA = 1 << 5,
    TRAIT_JVM = 1 << 6,
    TRAIT_TRANSLATOR = 1 << 7, /* a tool translates the code, and would copy our breakpoints */
    TRAIT_WINE = 1 << 8,
    TRAIT_COMPOSITOR = 1 << 9,
    TRAIT_PLAYER = 1 << 10, /* a desktop program with this is a video player */
} Trait;

/*
 * An extra bit in a set of APIs, for a process with TRAIT_TRANSLATOR. QEMU maps no driver as code,
 * and `gfxmon run` has to say why it sees none.
 */
#define API_BIT_TRANSLATOR (1U << 31)

/* Another such bit, for TRAIT_OSMESA. That is an OpenGL driver which belongs to none of the APIs.
 */
#define API_BIT_OSMESA (1U << 30)

Trait traits_from_name(const char *name);
