/* SPDX-License-Identifier: MIT */
/* The options of all commands. Each goes by a letter, also where it has no short form. */
#pragma once

#include <getopt.h>

#include "agent/cli/command.h"

extern const struct option long_options[];

const char *option_name(int letter);

/* Gives what the option takes if @value is not that. */
const char *option_set(Invocation *invocation, int letter, char *value);
