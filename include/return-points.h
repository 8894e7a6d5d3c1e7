/* SPDX-License-Identifier: MIT */
/*
 * How a profile sees a present call end.
 *
 * A return probe would replace the return address, which crashes a program that switches stacks. A
 * second probe in the caller would patch the program's own code, which may be generated or may
 * check itself. So the return address gets a hardware breakpoint, which changes nothing in the
 * process, and is harmless even if the address is false.
 *
 * Wine needs all four debug registers to set any of them for a Windows program, so it gets no
 * hardware breakpoint. There the caller is a Linux library, Wine's own or an overlay's, and the
 * return address gets an ordinary probe once the library's file has confirmed it.
 *
 * A ReturnPoint is one thread's return address: the present probe claims one for each that it
 * meets, and the daemon then serves the claim with a breakpoint or a probe. Until it has, the
 * presents from that place have no end.
 */
#pragma once

#include <linux/types.h>

/*
 * A process's points are in groups, and a thread's id says which group it uses. So no thread gives
 * up more than three of its four debug registers, which leaves one for a debugger.
 */
#define RETURN_GROUPS 7
#define RETURN_POINTS_PER_GROUP 3
#define RETURN_POINTS (RETURN_GROUPS * RETURN_POINTS_PER_GROUP)

/*
 * Other code may pass a return address too: Go's and Java's calls into C return to shared stubs,
 * and a loop may jump over the present. Each such hit slows the program, so a breakpoint is removed
 * if it has more of them than this. Probes belong to no thread, so a process's probes share one
 * such allowance, and are removed together.
 */
#define STRAY_HITS_PER_S 2000

typedef struct StrayHits {
    __u64 paid_until;
    __u64 are_too_many;
} StrayHits;

typedef struct ReturnPoint {
    /* The BPF programs set this group. */
    __u64 claimed_at; /* tells one claim from the next, and is written after the other members */
    __u64 address;
    __u64 called_at; /* when the latest present from this place began */
    __u64 stack;     /* where that call keeps its return address; 0 if its end is not awaited */
    __u32 tid;
    __u32 word_size;
    StrayHits strays; /* those of its hardware breakpoint */

    /* The daemon sets this to `claimed_at` once that claim has its breakpoint or probe. */
    __u64 served_claim;
} ReturnPoint;

/* The part of a Slot that is about the ends of present calls. */
typedef struct Returns {
    /* The daemon sets this group. */
    __u32 under_wine; /* set before the first present probe is placed */
    __u32 obstacles;  /* see daemon/attach/return-obstacles.h */
    __s32 error;

    StrayHits probe_strays;
    ReturnPoint points[RETURN_POINTS];
} Returns;
