/* SPDX-License-Identifier: MIT */
/* Lets polkit ask for a password on the terminal, where no desktop does. */
#pragma once

#include <sys/types.h>

/* Gives the pid of pkttyagent once that is ready, or 0 without a terminal. It starts with this
 * command's signal mask, and ends with the command at the latest. */
pid_t prompt_begin(void);
void prompt_end(pid_t *agent);
