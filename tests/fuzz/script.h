/* SPDX-License-Identifier: MIT */
/* Makes the events that the kernel side would send of a program that passes it anything at all.
 *
 * Each step of a script is its Action, its thread, the milliseconds since the last, a count, and so
 * many bytes of its own. A number among those is one byte, so that handles often meet. Only a byte
 * from NUMBER_POWERS up stands for a larger one. What is missing at the end is zeros. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "include/event.h"

#define NUMBER_POWERS 0xe0 /* the last number below 4, 16, 64 and so on */
#define NUMBER_WHOLE 0xdf  /* eight bytes follow */

typedef enum Action {
    ACTION_GRAPHICS,   /* role, API, handle, window, width, height, mode */
    ACTION_ANNOTATION, /* kind, value, end, three names, depth */
    ACTION_NAME,       /* its number, then its text */
    ACTION_CALL,       /* two bytes of the function, 1 if it is paired, depth, words */
    ACTION_RETURN,     /* of the thread's last call: its status, what it has made, depth */
    ACTION_DATA,       /* the bytes, for the thread's next call or return */
    ACTION_BREAK,      /* which, and for how long */
    ACTION_MESSAGE,    /* kind, handle, how long ago it was displayed, mode */
    ACTION_ROWS,       /* a helper's packet */
    ACTIONS,
} Action;

#define SCRIPT_THREADS 4

typedef struct Bytes {
    const uint8_t *start;
    size_t size;
} Bytes;

typedef struct Script {
    Bytes rest;
    uint64_t time_ns;
    uint32_t lost;
    struct {
        CallHead call;
        uint64_t data_bytes;
    } threads[SCRIPT_THREADS];
} Script;

typedef struct Step {
    Action action;
    Bytes own;
    union {
        Event event; /* unless it is ACTION_ROWS */
        NameEvent name;
        CallEvent call;
        DataEvent data;
    };
} Step;

/* Returns false at the end of the script. */
bool script_next(Script *script, Step *step);
