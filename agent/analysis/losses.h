/* SPDX-License-Identifier: MIT */
/* Stutters and dips never count the same time, and one cause can bring both. This module adds them
 * up, to tell what cost a run the most. */
#pragma once

#include "agent/analysis/summary.h"

typedef struct Losses {
    size_t stutters, dips;
    double lost_ms;
    double shares_ms[CAUSE_COUNT]; /* of the stutters alone */
    const StutterGroup *group;     /* the largest among them, or NULL */
    const Dip *dip;                /* the worst among them, or NULL */
} Losses;

/* A dip whose cause no stutter can have is of the unknown kind. */
StutterKind dip_kind(const CaptureEvidence *evidence, const Dip *dip);

/* Adds up what has @cause, which is a Cause or a DipCause, and also @kind unless that is NULL. */
Losses losses_add_up(const Summary *summary, unsigned cause, const StutterKind *kind);

/* Returns the losses of the known cause that lost the most. There may be none. */
Losses losses_of_costliest_cause(const Summary *summary);
