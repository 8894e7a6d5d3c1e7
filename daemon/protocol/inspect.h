/* SPDX-License-Identifier: MIT */
/*
 * The protocol between the daemon and gfxmon-inspect. The daemon sends a Question and gets an
 * Answer, one packet each, until it closes the socket. A question comes with the descriptor of a
 * library, unless its comment says otherwise.
 */
#pragma once

#include "daemon/apis/sites.h"
#include "daemon/common/identity.h"

#define INSPECTOR_PROGRAM "gfxmon-inspect"

typedef enum Ask {
    ASK_KINDS, /* which kinds of library the file is: only Sites.libraries */
    ASK_NAMES, /* the kinds, and the file offsets of the LOOKUP_NAME functions */
    /*
     * Asks for the addresses of the LOOKUP_POINTER functions, which may be stale or false. The
     * second descriptor is the process's memory.
     */
    ASK_POINTERS,
    ASK_VERIFY, /* the given site with its probe point, if a function begins there in the file */
    ASK_VERIFY_CALL, /* the same for a compute function */
    /*
     * If the given site's entry is a return address that can take a probe, the answer is a site
     * whose entry is the call before it, and whose point is that address.
     */
    ASK_VERIFY_RETURN,
    ASK_IDENTITY, /* the program's name; the descriptors are a process's cmdline and environ */
} Ask;

typedef struct Question {
    Ask ask;
    Library library; /* what the file's name suggests; for ASK_POINTERS, the kind to treat it as */

    /* For ASK_POINTERS. */
    uint64_t code_address, code_offset; /* where one of the library's mappings starts */
    uint64_t vulkan_present_offset;
    uint16_t vulkan_offsets[VULKAN_CALLS];

    /* For ASK_VERIFY, ASK_VERIFY_CALL and ASK_VERIFY_RETURN. */
    Site site;

    /* For ASK_IDENTITY. */
    char executable[PROCESS_NAME_SIZE], alias[PROCESS_NAME_SIZE]; /* see Process */
} Question;

typedef struct Answer {
    uint64_t readable;
    Sites sites;
    Identity identity;
} Answer;
