/* SPDX-License-Identifier: MIT */
#include "agent/report/unnamed.h"

#include "agent/analysis/stack.h"
#include "agent/base/places.h"

/* Only callers count, because even a file with all its symbols has none for the stubs through which
 * it jumps to a library. */
const char *unnamed_find_module(const CaptureEvidence *evidence, bool *is_own) {
    const char *module = NULL;

    *is_own = false;
    for (size_t id = 1; id < evidence->stack_count && !*is_own; id++) {
        FunctionId caller = evidence->stacks[evidence->stacks[id].caller].function;
        const StackFunction *function = &evidence->functions[caller];

        if (caller && (!module || function->role == CODE_OWN) &&
            !function_has_name(evidence, caller)) {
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
