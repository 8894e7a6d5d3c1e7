/* SPDX-License-Identifier: MIT */
/* The runtimes whose stacks gfxmon understands. To add one, give it a row here and a folder in
 * daemon/helpers/unwind/runtimes/ that defines NAME_runtime, with which the unwinder detects it,
 * steps through its frames and names them.
 *
 * The row itself has what the readers of a capture need: the names of the functions that show what
 * a thread is doing. They are matched when a report is made, so that a better pattern also improves
 * the captures that exist already. */
#pragma once

/* What a function on a stack can tell about its thread. */
typedef enum RuntimeActivity {
    ACTIVITY_COLLECTING,      /* it does the work of a garbage collection pause */
    ACTIVITY_HELD,            /* the runtime has stopped it, perhaps for such a pause */
    ACTIVITY_STOPPABLE,       /* the runtime may stop it here, but it waits for other reasons too */
    ACTIVITY_AWAITING_OBJECT, /* it waits for a lock or an event, whatever its system call is */
    ACTIVITIES,
} RuntimeActivity;

/* A runtime that knows by other means than a function's name that a thread collects garbage adds a
 * call of this name to the stack. That shows ACTIVITY_COLLECTING without a pattern. */
#define GARBAGE_COLLECTION "[garbage collection]"

/* Each activity has a pattern for fnmatch() with FNM_EXTMATCH, or none. */
/* clang-format off */
#define RUNTIMES(X) \
    X(jvm, \
      [ACTIVITY_COLLECTING] = "@(VM_@(*Collect*|*GC*|G1*|CMS*|Z*|X*|Shenandoah*)::doit|" \
                              "@(GCTaskThread|WorkerThread)::run|GangWorker::loop)", \
      [ACTIVITY_HELD] = "@(Safepoint@(Synchronize|Mechanism)::*|VMThread::execute|JVM_GC|" \
                        "GC?(_l|L)ocker::*|*::@(attempt_allocation|mem_allocate)*|" \
                        "*::allocate_new_tlab*|ZPageAllocator::alloc_page*|" \
                        "Shenandoah*::handle_alloc_failure)") \
    X(lua) \
    X(mono, \
      [ACTIVITY_COLLECTING] = "GC_@(mark_@(from|local|some)|do_@(local|parallel)_mark)", \
      [ACTIVITY_STOPPABLE] = "@(?(lib)mono[-_.bs]*|GC_*|sgen_*|*sigsuspend)") \
    X(python) \
    X(wine, \
      [ACTIVITY_AWAITING_OBJECT] = "Nt@(WaitFor*Object?(s)|SignalAndWait*|RemoveIoCompletion*)")
/* clang-format on */
