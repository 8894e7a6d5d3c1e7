/* SPDX-License-Identifier: MIT */
#include "agent/analysis/scripts.h"

#include <fnmatch.h>
#include <string.h>

#include "agent/analysis/stack.h"

static bool is_label_of(const ScriptRuntime *runtime, const StackFunction *function) {
    return runtime->label && strcmp(function->name, runtime->label) == 0;
}

static bool is_code_of(const ScriptRuntime *runtime, const StackFunction *function) {
    return runtime->module ? strcmp(function->module, runtime->module) == 0
                           : fnmatch(runtime->files, function->module, FNM_EXTMATCH) == 0;
}

static bool was_used(const Capture *capture, ScriptKind kind) {
    return runtimes_find(&capture->runtimes, script_runtimes[kind].name);
}

bool function_is_unnamed_script(const CaptureEvidence *evidence, FunctionId function) {
    FOREACH_ARRAY (runtime, script_runtimes, function ? SCRIPT_KINDS : 0)
        if (is_label_of(runtime, &evidence->functions[function]))
            return true;
    return false;
}

ScriptKind script_of_stack(const Capture *capture, StackId stack) {
    const CaptureEvidence *evidence = &capture->evidence;
    ScriptKind kind = 0;

    FOREACH_CALL (call, evidence, stack) {
        const StackFunction *function = &evidence->functions[call->function];

        if (strcmp(function->module, "libjvm.so") == 0)
            return SCRIPT_KINDS;
        for (ScriptKind each = 0; each < SCRIPT_KINDS; each++)
            if (was_used(capture, each) && is_code_of(&script_runtimes[each], function))
                return each;
    }
    while (kind < SCRIPT_KINDS && !was_used(capture, kind))
        kind++;
    return kind;
}

/* Returns 1 for code of @runtime that has no name, -1 for such code with one, and otherwise 0. The
 * names from a perf map have no module. */
static int8_t lack_of_name(const CaptureEvidence *evidence, const ScriptRuntime *runtime,
                           FunctionId id) {
    const StackFunction *function = &evidence->functions[id];

    if (is_code_of(runtime, function))
        return is_label_of(runtime, function) || !function_has_name(evidence, id) ? 1 : -1;
    return function->role == CODE_OWN && !function->module[0] ? -1 : 0;
}

/* Returns by how many the samples that are in unnamed code of @runtime outnumber those in named. */
static int64_t count_unnamed(const CaptureEvidence *evidence, const ScriptRuntime *runtime) {
    _cleanup_(freep) int8_t *lacks = calloc(evidence->stack_count + 1, sizeof(*lacks));
    int64_t count = 0;

    if (!lacks)
        return 0;
    for (StackId id = 1; id < evidence->stack_count; id++) {
        const StackCall *call = &evidence->stacks[id];

        lacks[id] =
            (int8_t)(lack_of_name(evidence, runtime, call->function) ?: lacks[call->caller]);
    }
    FOREACH_ARRAY (sample, evidence->samples, evidence->sample_count)
        count += lacks[sample->stack];
    return count;
}

bool scripts_note_unnamed(const Capture *capture, Reason *note) {
    int64_t most = 0;

    for (ScriptKind kind = 0; kind < SCRIPT_KINDS; kind++) {
        const ScriptRuntime *runtime = &script_runtimes[kind];
        int64_t count = was_used(capture, kind) ? count_unnamed(&capture->evidence, runtime) : 0;

        if (count > most)
            reason_set(note, REASON_SCRIPT_UNNAMED, "%s", runtime->way_to_names);
        most = MAX(most, count);
    }
    return most;
}
