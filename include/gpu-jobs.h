/* SPDX-License-Identifier: MIT */
/*
 * How the jobs of Linux's GPU scheduler reach the recorder.
 *
 * A job is one submission to one of the GPU's graphics or compute rings. ROLE_GPU_QUEUED says that
 * the program has submitted one. ROLE_GPU_DONE says that the ring worked on it from `start` to
 * `time`, and names it by the time of its first event, in `end`.
 *
 * A job that has failed has no second event. Nor has a job of a driver or ring that cannot be
 * timed, and its first event has the start of that one's name in `handle`.
 */
#pragma once

/*
 * The driver whose jobs can be timed. It has one scheduler for each ring of the hardware, except
 * for gfx_low and gfx_high, so a job begins when the job before it on that scheduler ends. xe and
 * nouveau have a scheduler for each of a program's queues, which hides the time that the GPU spends
 * on other programs.
 */
#define EXACT_GPU_DRIVER "amdgpu"

/*
 * A frame that lasts this long gets no GPU time. That leaves the daemon free to detach from the
 * scheduler when no program has presented for twice as long.
 */
#define GPU_PAUSE_NS 2000000000LL
