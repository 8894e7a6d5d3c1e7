/* SPDX-License-Identifier: MIT */
#pragma once

#include <stdbool.h>

#define SYS_URETPROBE 335

/*
 * Some versions of Linux return from a probed function through the uretprobe system call, which a
 * program's seccomp filter sees and kills the program for. This returns whether filters are safe
 * from that. It forks up to two children, so it must run in a job.
 */
bool returns_pass_seccomp(void);

/*
 * Returns whether return probes keep a shadow stack intact. They do since the release of Linux that
 * added the uretprobe system call.
 */
bool returns_keep_shadow_stack(void);
