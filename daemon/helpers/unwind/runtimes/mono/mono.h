/* SPDX-License-Identifier: MIT */
/* Unwinds and names the C# code of a process that has Mono. Its memory is only read: it gets no
 * signal, and nothing is loaded into it. */
#pragma once

#include "daemon/helpers/unwind/core/walk.h"
#include "daemon/helpers/unwind/runtimes/mono/landmarks.h"
#include "daemon/helpers/unwind/runtimes/mono/methods.h"

typedef struct Mono {
    RuntimeState state;
    Space *space;
    size_t modules_seen;
    Module *library; /* it stays set if Mono proves unreadable */
    int64_t started_ns, tried_ns;
    Layout layout;
    Landmarks landmarks;
    Methods methods;
    void *images; /* for aot_find() */
} Mono;

/* Looks for Mono, and gets ready for a stack from @time_ns. The capture gets Mono's version, and
 * the reason if it cannot be read. */
void mono_catch_up(Mono *mono, Space *space, Outbox *outbox, int64_t time_ns);

/* This is the step() of a Runtime. step.c */
bool mono_step(Mono *mono, Walk *walk, Cursor *cursor, Outcome came_by, Step *step);

/* Tells whether a call in a method can return to @address. step.c */
bool mono_follows_call(Mono *mono, uint64_t address);
