/* SPDX-License-Identifier: MIT */
/* Which capture stands for a run that has ended. */
#pragma once

#include "agent/cli/launch.h"
#include "agent/cli/output.h"

/* Copies it to @output, reports it, and names the others. Makes an empty one if there is none. */
int run_result_show(Launch *launch, const Child *child, const Output *output, bool json,
                    Reason *why);
