/* SPDX-License-Identifier: MIT */
/* Runs a compiler or one of its kin, and keeps what it prints. */
#pragma once

#include "daemon/common/reason.h"

typedef struct ToolOutput {
    char *text, *messages; /* its standard output and error */
    bool succeeded;
} ToolOutput;

void tool_output_clear(ToolOutput *output);

/* @words end in NULL, and @input may be that. It fails if the tool cannot run to its end, and names
 * @package if it is missing. */
int tool_run(const char *const *words, const char *input, const char *package, ToolOutput *output,
             Reason *why);

/* Whether @line begins with @key and a number, which it then gives. */
bool line_has_number(const char *line, const char *key, double *number);

#define FOREACH_LINE(line, text) \
    for (const char *line = (text); *line; line = strchrnul(line, '\n'), line += *line != '\0')
