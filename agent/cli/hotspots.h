/* SPDX-License-Identifier: MIT */
/* What the views of `gfxmon hotspots` share. Each writes a table, or adds to the JSON. */
#pragma once

#include "agent/cli/command.h"
#include "agent/report/json.h"

#define ROWS_SHOWN 25

typedef struct View {
    const Invocation *invocation;
    const Summary *summary;
    Selection selection;
    Profile profile;
    Grouping by;
    cJSON *json; /* or NULL */
} View;

static inline size_t rows_of(const View *view, size_t count) {
    return MIN(count, view->invocation->count ? (size_t)view->invocation->count
                      : view->json            ? count
                                              : ROWS_SHOWN);
}

/* hotspots-frames.c */
int show_domains(View *view);
int show_frames(View *view);
