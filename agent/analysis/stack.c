/* SPDX-License-Identifier: MIT */
#include "agent/analysis/stack.h"

#include <fnmatch.h>
#include <string.h>

#define ROLE(role) (1U << CODE_##role)

const StackCall *stack_own_call(const CaptureEvidence *evidence, StackId stack) {
    FOREACH_CALL (call, evidence, stack)
        if (evidence->functions[call->function].role == CODE_OWN)
            return call;
    return NULL;
}

/* Recognises the templates of the C++ and Rust standard libraries, which are compiled into a
 * program. Those that call a function object do not count, because they have its code inlined. */
static bool is_template(const char *name) {
    static const char *const spaces[] = {
        "std::",         "__gnu_cxx::",  "alloc::",    "hashbrown::",
        "core::slice::", "core::iter::", "core::ptr::"};

    /* Rust writes a method as <Type>::name, or as <Type as Trait>::name. The trait may be the
     * program's. */
    if (name[0] == '<' &&
        (!strstr(name, " as ") || fnmatch("* as @(std|core|alloc)::*", name, FNM_EXTMATCH) == 0))
        name++;
    FOREACH_ARRAY (space, spaces, COUNT_OF(spaces))
        if (strncmp(name, *space, strlen(*space)) == 0)
            return !strstr(name, "::_M_invoke") && !strstr(name, "::_M_run");
    return false;
}

bool function_has_name(const CaptureEvidence *evidence, FunctionId function) {
    return function && !strstr(evidence->functions[function].name, "+0x");
}

bool stack_calls(const CaptureEvidence *evidence, StackId stack, CodeRole role) {
    FOREACH_CALL (call, evidence, stack)
        if (evidence->functions[call->function].role == role)
            return true;
    return false;
}

/* Picks a call from a stack without the program's own code. Every wait ends in the same few
 * functions of the C library, so a driver's function says more. */
static const StackCall *call_in_library(const CaptureEvidence *evidence, StackId stack) {
    const StackCall *unnamed = NULL;

    FOREACH_CALL (call, evidence, stack) {
        const StackFunction *function = &evidence->functions[call->function];

        if (!(1U << function->role & (ROLE(DRIVER) | ROLE(COMPILER) | ROLE(DISPLAY))))
            continue;
        if (function_has_name(evidence, call->function))
            return call;
        unnamed = unnamed ?: call;
    }
    return unnamed ?: &evidence->stacks[stack];
}

const StackCall *stack_named_call(const CaptureEvidence *evidence, StackId stack) {
    static const StackCall none;

    FOREACH_CALL (call, evidence, stack)
        if (evidence->functions[call->function].role == CODE_OWN &&
            !is_template(evidence->functions[call->function].name))
            return call;
    return stack ? stack_own_call(evidence, stack) ?: call_in_library(evidence, stack) : &none;
}

static unsigned roles_below_own(const CaptureEvidence *evidence, StackId stack) {
    const StackCall *own = stack_own_call(evidence, stack);
    unsigned roles = 0;

    FOREACH_CALL (call, evidence, stack) {
        if (call == own)
            break;
        roles |= 1U << evidence->functions[call->function].role;
    }
    return roles;
}

bool stack_in_graphics(const CaptureEvidence *evidence, StackId stack) {
    return roles_below_own(evidence, stack) & (ROLE(DRIVER) | ROLE(DISPLAY));
}

bool stack_is_helper(const CaptureEvidence *evidence, StackId stack) {
    const char *module = NULL;

    FOREACH_CALL (call, evidence, stack) {
        const StackFunction *function = &evidence->functions[call->function];

        if (function->role == CODE_SYSTEM)
            continue;
        if (function->role == CODE_OWN || function->role == CODE_CUT ||
            function->role == CODE_DISPLAY || (module && strcmp(module, function->module) != 0))
            return false;
        module = function->module;
    }
    return module;
}

/* Programs use LLVM for more than shaders, so LLVM counts only with a driver on the stack. */
bool stack_compiles(const CaptureEvidence *evidence, StackId stack) {
    unsigned roles = roles_below_own(evidence, stack);

    if (!(roles & ROLE(COMPILER)) || roles & ROLE(DRIVER))
        return roles & ROLE(COMPILER);
    FOREACH_CALL (call, evidence, stack)
        if (strstr(evidence->functions[call->function].module, "LLVM"))
            return false;
    return true;
}

/* Tells whether @pattern matches a function on the stack, from the innermost up to and including
 * the first of the program's own. A label in brackets matches only itself. */
static bool has_call(const CaptureEvidence *evidence, StackId stack, const char *pattern) {
    FOREACH_CALL (call, evidence, stack) {
        const StackFunction *function = &evidence->functions[call->function];

        if (pattern[0] == '[' ? strcmp(pattern, function->name) == 0
                              : fnmatch(pattern, function->name, FNM_EXTMATCH) == 0)
            return true;
        if (function->role == CODE_OWN)
            break;
    }
    return false;
}

bool stack_shows(const CaptureEvidence *evidence, StackId stack, RuntimeActivity activity) {
#define PATTERNS(name, ...) {__VA_ARGS__},
    static const char *const patterns[][ACTIVITIES] = {RUNTIMES(PATTERNS)};

    if (activity == ACTIVITY_COLLECTING && has_call(evidence, stack, GARBAGE_COLLECTION))
        return true;
    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        if (patterns[i][activity] && has_call(evidence, stack, patterns[i][activity]))
            return true;
    return false;
}

bool stack_is_whole(const CaptureEvidence *evidence, StackId stack) {
    FOREACH_CALL (call, evidence, stack)
        if (!call->caller)
            return evidence->functions[call->function].role != CODE_CUT;
    return false;
}
