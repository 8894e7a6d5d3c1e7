/* SPDX-License-Identifier: MIT */
/* The daemon asks and gfxmon-inspect answers, a packet each, until the daemon closes the socket.
 * A question comes with the descriptor of a library, and for ASK_POINTERS with that of the
 * process's memory after it. */
#pragma once

#include "daemon/attach/sites.h"

#define INSPECTOR_PROGRAM "gfxmon-inspect"

typedef enum Ask {
    ASK_NAMES,    /* the file offsets of the library's LOOKUP_NAME functions */
    ASK_POINTERS, /* the addresses of its LOOKUP_POINTER functions, which may be stale or false */
    ASK_VERIFY,   /* the site again, with its skip, if the file says that a function begins there */
} Ask;

typedef struct Question {
    Ask ask;
    Library library;

    /* For ASK_POINTERS. */
    uint64_t code_address, code_offset; /* of one of the library's mappings */
    uint64_t vulkan_present_offset;

    /* For ASK_VERIFY. */
    Site site;
} Question;

typedef struct Answer {
    uint64_t readable;
    Sites sites;
} Answer;
