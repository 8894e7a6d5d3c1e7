/* SPDX-License-Identifier: MIT */
/* The daemon asks and gfxmon-inspect answers, a packet each, until the daemon closes the socket.
 * A question comes with the descriptor of a library, unless its comment says otherwise. */
#pragma once

#include "daemon/apis/sites.h"
#include "daemon/common/identity.h"

#define INSPECTOR_PROGRAM "gfxmon-inspect"

typedef enum Ask {
    ASK_KINDS,    /* only Sites.libraries */
    ASK_NAMES,    /* the file offsets of the library's LOOKUP_NAME functions too */
    ASK_POINTERS, /* the addresses of its LOOKUP_POINTER functions, which may be stale or false; the
                     process's memory is the second descriptor */
    ASK_VERIFY, /* the site again, with its point, if the file says that a function begins there */
    ASK_VERIFY_CALL, /* the same for a compute function */
    ASK_IDENTITY,    /* from a process's cmdline and environ */
} Ask;

typedef struct Question {
    Ask ask;
    Library library; /* what the file's name says it is; for ASK_POINTERS, what to take it as */

    /* For ASK_POINTERS. */
    uint64_t code_address, code_offset; /* of one of the library's mappings */
    uint64_t vulkan_present_offset;
    uint16_t vulkan_offsets[VULKAN_CALLS];

    /* For ASK_VERIFY and ASK_VERIFY_CALL. */
    Site site;

    /* For ASK_IDENTITY. */
    char executable[PROCESS_NAME_SIZE], alias[PROCESS_NAME_SIZE]; /* see Process */
} Question;

typedef struct Answer {
    uint64_t readable;
    Sites sites;
    Identity identity;
} Answer;
