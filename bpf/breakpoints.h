/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Notices when a process has lost its breakpoints. A uprobe's breakpoint lies in a private copy of
 * a code page. A program that discards its code pages, as with MADV_DONTNEED, gets the file's
 * original pages again, and Linux neither puts the breakpoints back nor tells anyone.
 *
 * Catching the page fault would slow every fault on the machine. So the breakpoints are checked
 * where a BPF program runs in the process anyway: when a frame is overdue, now and then at a
 * present (which may be another API's), and when a thread exits. daemon/attach/restore.c puts them
 * back.
 */
#pragma once

#include "bpf/slots.h"

#define PRESENTS_PER_BREAKPOINT_CHECK 64

/*
 * Checks the breakpoints of the process in slot @index, and must run on one of its threads. If one
 * is gone, it notes that frames may be missing from the time @since, and notifies the daemon.
 */
int check_breakpoints(__u32 index, __u64 since);
