/* SPDX-License-Identifier: MIT */
/* The daemon asks and gfxmon-inspect answers, a packet each, until the daemon closes the socket.
 * A question comes with the descriptor of a library, and for LOOKUP_POINTER with that of the
 * process's memory after it. */
#pragma once

#include "daemon/attach/sites.h"

#define INSPECTOR_PROGRAM "gfxmon-inspect"

typedef struct Question {
    Lookup lookup;
    Library library;

    /* For LOOKUP_POINTER. */
    uint64_t code_address, code_offset; /* of one of the library's mappings */
    uint64_t vulkan_table;              /* a dispatch table that a probe has seen, or 0 */
    uint64_t vulkan_present_offset;
} Question;

typedef struct Answer {
    uint64_t readable;
    Sites sites; /* offsets in the file for LOOKUP_NAME, addresses for LOOKUP_POINTER */
} Answer;
