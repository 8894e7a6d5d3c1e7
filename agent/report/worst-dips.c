/* SPDX-License-Identifier: MIT */
#include "agent/report/worst-dips.h"

#include <string.h>

/* Returns the worst dip that is not worse than @previous, or NULL. Of equal ones, the earlier is
 * the worse. */
static const Dip *find_next(const Dips *dips, const Dip *previous) {
    const Dip *next = NULL;

    FOREACH_ARRAY (dip, dips->items, dips->count)
        if ((!previous ||
             (COMPARE(previous->lost_ms, dip->lost_ms) ?: COMPARE(dip, previous)) > 0) &&
            (!next || dip->lost_ms > next->lost_ms))
            next = dip;
    return next;
}

void worst_dips_find(WorstDips *worst, const Summary *summary, const Recurrence *compiles) {
    const Dip *dip = NULL;

    worst->count = 0;
    while (worst->count < DIPS_SHOWN && (dip = find_next(&summary->dips, dip))) {
        ShownDip *shown = &worst->items[worst->count];

        shown->dip = dip;
        shown->remedy = remedy_for_dip(summary, compiles, dip);
        FOREACH_ARRAY (worse, worst->items, worst->count)
            if (strcmp(worse->remedy.text, shown->remedy.text) == 0)
                shown->remedy = (Remedy){};
        words_for_dip_cause(shown->title, summary->capture, dip);
        words_for_dip(shown->sentence, summary->capture, dip);
        worst->count++;
    }
}

void json_add_dip_remedies(cJSON *report, const Summary *summary, const Recurrence *compiles) {
    const Dip *dip = summary->dips.items;
    cJSON *object;

    cJSON_ArrayForEach(object, cJSON_GetObjectItem(report, "dips")) {
        Remedy remedy = remedy_for_dip(summary, compiles, dip++);

        json_add_remedy(object, &remedy, remedy_info(remedy.code)->party);
    }
}
