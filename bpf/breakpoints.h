/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Has a process lost its breakpoints? Each lies in a private copy of a page. A program that
 * discards its code pages, as with MADV_DONTNEED, gets the file's again, and the kernel neither
 * puts the breakpoints back nor tells anyone.
 *
 * To catch the page fault would slow every fault on the machine. So they are looked at where a BPF
 * program runs in the process anyway: when a frame is overdue, now and then at a present, which
 * may be another API's, and when a thread ends. */
#pragma once

#include "bpf/slots.h"

#define PRESENTS_PER_BREAKPOINT_CHECK 64

/* For a thread of the process in slot @index. Frames may be missing since @since if one is gone. */
int check_breakpoints(__u32 index, __u64 since);
