/* SPDX-License-Identifier: MIT */
#pragma once

#include <stdbool.h>

/* Some kernels return from a probed function through a system call of their own, which a seccomp
 * filter sees and kills the program for. This tries that in two children, so it is for jobs. */
bool returns_pass_seccomp(void);
