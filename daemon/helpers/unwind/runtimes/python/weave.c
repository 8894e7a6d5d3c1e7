/* SPDX-License-Identifier: MIT */
/* Merges the copied list of a thread's Python frames with its native calls. */
#include "daemon/helpers/unwind/core/announce.h"
#include "daemon/helpers/unwind/runtimes/python/python.h"

/* From 3.12 on, each native call of the loop links a frame of its own into the list, which lies on
 * the native stack and has at least this owner. */
#define OWNED_BY_LOOP 3

/* A Run is the Python frames of one native call of the interpreter's loop. */
typedef struct Run {
    const ListedCall *frames;
    size_t count;
    uint64_t anchor; /* an address in that call's part of the stack; 0 if the list is cut before */
    size_t native;   /* that call's index in the walk */
} Run;

typedef struct Weave {
    Python *python;
    const Walk *walk;
    Run runs[LISTED_CALLS_MAX];
    size_t run_count;
    bool is_cut; /* the thread has more Python frames than were copied */

    Spot *spots[WALK_DEPTH_MAX]; /* the result */
    size_t count;
    bool overflowed;
} Weave;

/* In 3.11 the anchors are a list of their own, and the outermost frame of a run is marked. */
static void find_runs(Weave *weave, const StackEvidence *record, size_t size) {
    const PythonLayout *layout = &weave->python->codes.layout;
    const Cursor stack = cursor_at(record);
    size_t count;
    const CallListCopy *list = walk_find_call_list(record, size, &count);

    if (!list || !weave->python->plan.root)
        return;

    Run run = {list->calls, 0, layout->minor == 11 ? list->top : 0};
    FOREACH_ARRAY (frame, list->calls, count) {
        bool is_anchor =
            layout->minor > 11 && python_member(frame->node, layout->owner, 1) >= OWNED_BY_LOOP;

        if (is_anchor)
            run.anchor = frame->address;
        else
            run.count++;
        weave->is_cut = python_member(frame->node, layout->previous, sizeof(uint64_t));
        if (!is_anchor && frame != list->calls + count - 1 &&
            !(layout->minor == 11 && python_member(frame->node, FRAME_IS_ENTRY_3_11, 1)))
            continue;

        uint64_t next = 0;
        if (layout->minor == 11)
            cursor_read(&stack, run.anchor + CFRAME_PREVIOUS_3_11, &next);
        weave->runs[weave->run_count++] = TAKE_AS(run, ((Run){frame + 1, 0, next}));
    }
}

static bool is_in(const Python *python, const Routine *routine, const Spot *spot) {
    return spot->module == python->module && routine_contains(routine, spot->address);
}

static bool is_call_of(Python *python, const Walk *walk, size_t index, const Run *run) {
    if (run->anchor)
        return run->anchor >= walk->frames[index].start && run->anchor < walk->frames[index].end;
    if (walk->spots[index]->module == python->module && !TAKE_AS(python->loop_sought, true))
        python->loop = python_find_loop(&python->module->image);
    return is_in(python, &python->loop, walk->spots[index]);
}

/* A run that a whole walk has no call for is dropped: the thread was just entering or leaving it.
 * In a cut walk it belongs to the missing part, and gets the index after the last call. */
static void place_runs(Weave *weave) {
    const Walk *walk = weave->walk;
    size_t from = 0, kept = 0;

    FOREACH_ARRAY (run, weave->runs, weave->run_count) {
        for (run->native = from; run->native < walk->count; run->native++)
            if (is_call_of(weave->python, walk, run->native, run))
                break;
        if (run->native == walk->count && walk->whole)
            continue;
        from = MIN(run->native + 1, walk->count);
        weave->runs[kept++] = *run;
    }
    weave->run_count = kept;
}

static void add(Weave *weave, Spot *spot) {
    if (weave->count < WALK_DEPTH_MAX)
        weave->spots[weave->count++] = spot;
    else
        weave->overflowed = true;
}

/* A comprehension has the name of its function, and stands for that function's call too. */
static void add_run(Weave *weave, const Run *run, const Spot **comprehension) {
    FOREACH_ARRAY (frame, run->frames, run->count) {
        PythonCall call = python_codes_find(&weave->python->codes, frame);

        if (!call.spot)
            continue;
        if (!*comprehension || *comprehension != weave->spots[weave->count - 1] ||
            strcmp((*comprehension)->label->name, call.spot->label->name) != 0)
            add(weave, call.spot);
        *comprehension = call.is_comprehension ? weave->spots[weave->count - 1] : NULL;
    }
}

/* Returns how many of the innermost native calls lose those that are the interpreter's. If that is
 * linked into the program, its calls cannot be told from the program's, except in a collection. */
static size_t count_hidden(const Weave *weave) {
    const Python *python = weave->python;
    size_t count = weave->walk->count;
    size_t in_python = weave->run_count && python->module->role != CODE_OWN
                           ? weave->runs[weave->run_count - 1].native
                           : 0;

    while (count > in_python && !is_in(python, &python->collector, weave->walk->spots[count - 1]))
        count--;
    return count;
}

void python_weave(Python *python, Walk *walk, const StackEvidence *record, size_t size) {
    Weave weave = {python, walk};
    const Spot *comprehension = NULL;

    find_runs(&weave, record, size);
    place_runs(&weave);

    const Run *run = weave.runs, *end = run + weave.run_count;
    size_t hidden = count_hidden(&weave);

    for (size_t i = 0; i < walk->count && !(weave.is_cut && weave.run_count && run == end); i++) {
        if (run < end && run->native == i)
            add_run(&weave, run++, &comprehension);
        else if (is_in(python, &python->collector, walk->spots[i]))
            add(&weave, runtime_collecting(walk->space));
        else if (i >= hidden || walk->spots[i]->module != python->module)
            add(&weave, walk->spots[i]);
    }
    if (run < end)
        add(&weave, space_gap(walk->space));
    while (run < end)
        add_run(&weave, run++, &comprehension);

    memcpy(walk->spots, weave.spots, weave.count * sizeof(Spot *));
    walk->count = weave.count;
    walk->whole &= !weave.overflowed && !(weave.is_cut && weave.run_count);
}
