/* SPDX-License-Identifier: MIT */
#include "agent/launch/java.h"

#include <string.h>

#define OPTIONS_VARIABLE "JAVA_TOOL_OPTIONS"
#define OFF_VARIABLE "GFXMON_NO_JAVA_OPTIONS"

static char *const options[] = {"-XX:+UnlockDiagnosticVMOptions", "-XX:+DebugNonSafepoints"};

static bool is_java(const Executable *executable) {
    const char *name = basename(executable->path);

    return !executable->is_text && (strcmp(name, "java") == 0 || strcmp(name, "javaw") == 0);
}

/* Only a variable reaches a VM that another program starts, but the VM then says on standard error
 * that it has picked the variable up. So `java` itself gets the options as arguments, unless it is
 * going to print such a line anyway. */
int java_add_options(Child *child, Reason *why) {
    Environment *environment = &child->environment;
    const char *own = environment_get(environment, OPTIONS_VARIABLE);
    _cleanup_(freep) char *assignment = NULL;

    if (environment_get(environment, OFF_VARIABLE))
        return 0;
    if (is_java(&child->executable) && !own && !environment_get(environment, "JDK_JAVA_OPTIONS"))
        return child_insert_words(child, options, COUNT_OF(options), why);

    if (asprintf(&assignment, OPTIONS_VARIABLE "=%s %s%s%s", options[0], options[1], own ? " " : "",
                 own ?: "") < 0) {
        assignment = NULL;
        return reason_out_of_memory(why);
    }
    return environment_add(environment, assignment, why);
}
