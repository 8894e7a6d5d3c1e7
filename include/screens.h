/* SPDX-License-Identifier: MIT */
/* What bpf/optional/screens.bpf.c tells the daemon about a screen. A screen is a CRTC, which is the
 * part of a graphics card that sends one picture to a monitor. */
#pragma once

#include <linux/types.h>

#define SCREEN_NAME_SIZE 32

typedef struct Screen {
    /* This is when the present display server was first seen. Counts can be compared only while it
     * stays the same. */
    __u64 since;

    __u64 events; /* the flips and the vertical blanks that the display server was told of */
    __u64 flips;
    __u32 period_ns; /* of the video mode; with a variable refresh rate, the shortest */
    __u32 is_variable;
    __u32 card; /* the minor number of the card's device */
    __u32 server_uid;
    char name[SCREEN_NAME_SIZE]; /* of a connector, such as "DP-1", which no other card has */
} Screen;

/* This is why a capture has no screen updates, if it knows of no other cause. */
#define SCREENS_TOO_BRIEF "it takes three seconds of drawing on a real screen"
