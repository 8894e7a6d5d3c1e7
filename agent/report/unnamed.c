/* SPDX-License-Identifier: MIT */
#include "agent/report/unnamed.h"

#include "agent/analysis/stack.h"
#include "agent/base/places.h"

/* Tells whether a hundredth of the samples and of the stalls' waits have the program's own code
 * without a name. A launcher that only waits for the real program, as Java's does, has less. */
static bool own_addresses_matter(const CaptureEvidence *evidence) {
    _cleanup_(freep) bool *has_address = calloc(evidence->stack_count + 1, sizeof(bool));
    size_t count = 0;

    if (!has_address)
        return true;
    for (StackId id = 1; id < evidence->stack_count; id++) {
        const StackCall *call = &evidence->stacks[id];

        has_address[id] =
            has_address[call->caller] || (evidence->functions[call->function].role == CODE_OWN &&
                                          !function_has_name(evidence, call->function));
    }
    FOREACH_ARRAY (sample, evidence->samples, evidence->sample_count)
        count += has_address[sample->stack];
    FOREACH_ARRAY (wait, evidence->waits, evidence->wait_count)
        count += has_address[wait->stack];
    return 100 * count >= evidence->sample_count + evidence->wait_count;
}

const char *unnamed_find_module(const CaptureEvidence *evidence, bool *is_own) {
    const char *module = NULL;

    *is_own = false;
    if (!evidence->has_addresses)
        return NULL;
    for (FunctionId id = 1; id < evidence->function_count && !*is_own; id++) {
        const StackFunction *function = &evidence->functions[id];

        if ((!module || function->role == CODE_OWN) && !function_has_name(evidence, id)) {
            module = function->module;
            *is_own = function->role == CODE_OWN;
        }
    }
    *is_own = *is_own && own_addresses_matter(evidence);
    return module;
}

void unnamed_write_hint(const Capture *capture, FILE *out) {
    const CaptureHead *head = &capture->head;
    bool is_own;
    const char *module = unnamed_find_module(&capture->evidence, &is_own);

    if (is_own)
        fprintf(out,
                "\n%s has only addresses; `gfxmon symbolize %s --symbols DIR` adds names from "
                "its debug files.\n",
                module, places_contain(head->path) ? head->info.id : "CAPTURE");
}
