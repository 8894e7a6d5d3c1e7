/* SPDX-License-Identifier: MIT */
/* Tells what a thread waits for, from one record about it. The system call says most of it. A
 * thread can also wait without one, and that shows in the instructions that it is running. */
#pragma once

#include "daemon/helpers/unwind/core/space.h"
#include "include/evidence.h"

WaitKind kind_of_syscall(const Evidence *record);

/* These take the record of a thread that is asleep, and of one that is being woken. */
WaitKind kind_of_wait(const Evidence *record);
WaitKind kind_when_woken(const Evidence *record);

/* Returns WAIT_SPIN or WAIT_CLOCK if the thread is at a place that is typical of such a loop, and
 * otherwise WAIT_NONE. One such sign proves nothing, since work also reads the clock. @copy is
 * @record with its stack, or NULL. */
WaitKind sign_of_spinning(Space *space, const Evidence *record, const StackEvidence *copy);

/* Tells whether a window library waits for a Wayland compositor to ask for the next frame. */
bool awaits_frame_callback(Space *space, const StackEvidence *copy, size_t size);
