/* SPDX-License-Identifier: MIT */
/* Finds the cause of a dip by comparing its frames and readings with the usual ones. The presenting
 * thread's exact times say whether it worked more, waited for a CPU, or was blocked. The readings
 * and the stacks then say why. A measure gets the blame only if it explains half of the time that
 * each frame lost, or a third if none explains half. */
#pragma once

#include "agent/analysis/dips.h"
#include "agent/analysis/picks.h"

/* A DipContrast sets a dip beside the usual frames near it. */
typedef struct DipContrast {
    const Stretches *stretches;
    Stretch dip, usual; /* the sums of their times, and the dip's frames and findings */
    Picks picks, usual_picks;
} DipContrast;

/* Sets the cause of @dip and the members after it. */
int dip_find_cause(Dip *dip, const DipContrast *contrast);
