/* SPDX-License-Identifier: MIT */
/* Chooses the dips that the text, the page and the window list, and the advice below each. The JSON
 * has all dips. */
#pragma once

#include "agent/report/dips.h"
#include "agent/report/remedies.h"

#define DIPS_SHOWN 5

typedef struct ShownDip {
    const Dip *dip;
    Remedy remedy; /* it has no code if a worse dip has the same */
    char title[SENTENCE_SIZE], sentence[SENTENCE_SIZE];
} ShownDip;

typedef struct WorstDips {
    ShownDip items[DIPS_SHOWN]; /* sorted by lost time, the largest first */
    size_t count;
} WorstDips;

void worst_dips_find(WorstDips *worst, const Summary *summary, const Recurrence *compiles);

/* Adds the advice to each of the "dips" that @report has. */
void json_add_dip_remedies(cJSON *report, const Summary *summary, const Recurrence *compiles);
