/* SPDX-License-Identifier: MIT */
#include "agent/report/unnamed.h"

#include "agent/analysis/stack.h"
#include "agent/base/places.h"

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
