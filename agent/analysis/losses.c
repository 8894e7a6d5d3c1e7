/* SPDX-License-Identifier: MIT */
#include "agent/analysis/losses.h"

StutterKind dip_kind(const CaptureEvidence *evidence, const Dip *dip) {
    return dip->cause < CAUSE_COUNT
               ? stutter_kind(evidence, dip->cause, dip->function, dip->stack, dip->rival)
               : (StutterKind){};
}

Losses losses_add_up(const Summary *summary, unsigned cause, const StutterKind *kind) {
    Losses sum = {};

    FOREACH_ARRAY (group, summary->groups.items, summary->groups.count)
        if (group->kind.cause == cause && (!kind || stutter_kinds_are_equal(kind, &group->kind))) {
            sum.stutters += group->count;
            sum.lost_ms += group->lost_ms;
            for (Cause each = 0; each < CAUSE_COUNT; each++)
                sum.shares_ms[each] += group->shares_ms[each];
            sum.group = sum.group ?: group;
        }
    FOREACH_ARRAY (dip, summary->dips.items, summary->dips.count) {
        StutterKind its = dip_kind(&summary->capture->evidence, dip);

        if (dip->cause == cause && (!kind || stutter_kinds_are_equal(kind, &its))) {
            sum.dips++;
            sum.lost_ms += dip->lost_ms;
            sum.dip = sum.dip && sum.dip->lost_ms >= dip->lost_ms ? sum.dip : dip;
        }
    }
    return sum;
}

Losses losses_of_costliest_cause(const Summary *summary) {
    Losses most = {};

    for (unsigned cause = CAUSE_UNKNOWN + 1; cause < DIP_CAUSE_COUNT; cause++) {
        Losses sum = losses_add_up(summary, cause, NULL);

        if (sum.lost_ms > most.lost_ms)
            most = sum;
    }
    return most;
}
