/* SPDX-License-Identifier: MIT */
/* Every report opens with the same three lines: how the program ran, what cost the most and whose
 * that is, and one thing to do. The terminal, the JSON, the page, the window and the notification
 * all take them from here. Each line is whole sentences, so it can stand without its label. */
#pragma once

#include "agent/report/causes.h"
#include "agent/report/facts.h"
#include "agent/report/remedies.h"

#define LABEL_RAN "How it ran"
#define LABEL_COST "Main cost"

/* A tone says at a glance how the run went. */
typedef enum Tone {
    TONE_PLAIN,
    TONE_GOOD,
    TONE_WARNING,
    TONE_BAD,
} Tone;

typedef struct Opening {
    char ran[SENTENCE_SIZE], cost[SENTENCE_SIZE];
    Remedy advice; /* its text is never empty, but it has a code only if it is from the catalogue */
    Party whose;
    Tone tone;
    const StutterGroup *group; /* the largest of the groups that the cost is about, or NULL */
    bool is_about_dips;
    bool is_about_pace;
    Recurrence compiles; /* the advice on the groups of stutters needs it too */
} Opening;

/* This reads the history beside the capture, so a report calls it once. */
void opening_compose(Opening *opening, const Summary *summary);

void opening_list(const Opening *opening, FactHandler *handler, void *data);

/* Adds the member "opening" to a report. */
void json_add_opening(cJSON *report, const Opening *opening);
