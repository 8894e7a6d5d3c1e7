/* SPDX-License-Identifier: MIT */
#include "agent/launch/java.h"

#include <string.h>

/* Only JAVA_TOOL_OPTIONS would reach a VM that another program starts. That is not used, because
 * the VM then prints a line about it, which breaks scripts that read `java -version`. */
int java_add_options(Child *child, Reason *why) {
    static char *const options[] = {"-XX:+UnlockDiagnosticVMOptions", "-XX:+DebugNonSafepoints"};
    const char *name = basename(child->executable.path);

    if (child->executable.is_text || (strcmp(name, "java") != 0 && strcmp(name, "javaw") != 0))
        return 0;
    return child_insert_words(child, options, COUNT_OF(options), why);
}
