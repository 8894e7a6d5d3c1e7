/* SPDX-License-Identifier: MIT */
#include "agent/isa/tool.h"

#include <string.h>
#include <sys/wait.h>

#include "agent/base/spawn.h"

void tool_output_clear(ToolOutput *output) {
    free(TAKE(output->text));
    free(TAKE(output->messages));
}

int tool_run(const char *const *words, const char *input, const char *package, ToolOutput *output,
             Reason *why) {
    tool_output_clear(output);

    int status = spawn_and_wait(words, input, &output->text, &output->messages);
    if (status < 0)
        return reason_set_errno(why, REASON_COMPILER_MISSING, status, "%s, of the package %s",
                                words[0], package);
    if (WIFSIGNALED(status))
        return reason_set(why, REASON_COMPILE_FAILED, "%s was killed by a signal (%s)", words[0],
                          strsignal(WTERMSIG(status)));
    output->succeeded = status == 0;
    return 0;
}

bool line_has_number(const char *line, const char *key, double *number) {
    char *end;

    if (strncmp(line, key, strlen(key)) != 0)
        return false;

    double value = strtod(line + strlen(key), &end);
    if (end == line + strlen(key))
        return false;
    *number = value;
    return true;
}
