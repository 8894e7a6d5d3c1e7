/* SPDX-License-Identifier: MIT */
#pragma once

#include <stdbool.h>

#define SYS_URETPROBE 335

/* Some kernels return from a probed function through a system call of their own, which a seccomp
 * filter sees and kills the program for. This tries that in two children, so it is for jobs. */
bool returns_pass_seccomp(void);

/* Whether return probes heed a shadow stack. That came in the same release as that system call. */
bool returns_keep_shadow_stack(void);
