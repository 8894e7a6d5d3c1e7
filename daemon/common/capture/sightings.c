/* SPDX-License-Identifier: MIT */
#include "daemon/common/capture/sightings.h"

#include <fnmatch.h>

#include "daemon/common/clock.h"
#include "daemon/common/macros.h"
#include "daemon/common/sorted.h"
#include "include/evidence.h"

#define INPUT_CALLS                                                                               \
    "@(X@(Next|Peek|If|Mask|Window)Event|xcb_wait_for_event|wl_display_dispatch|glfwWaitEvents*|" \
    "SDL_WaitEvent*|g_main_context_iteration|g_main_loop_run|QEventLoop::exec|"                   \
    "NtUser@(Get|Wait)Message)"

/* These are the traits of a function. A stack has the traits of all its calls from the innermost
 * one up to the first that is in the program's own code. */
enum {
    IS_OWN = 1 << 0,
    IS_DRIVER = 1 << 1,
    IS_DISPLAY = 1 << 2,
    IS_WAYLAND = 1 << 3,
    AWAITS_INPUT = 1 << 4,
};

struct Sighting {
    int64_t time_ns, duration_ns;
    Place place;
    uint32_t tid; /* set only for a sample */
};

static unsigned traits_of(const uint8_t *traits, size_t count, int64_t id) {
    return id > 0 && (size_t)id <= count ? traits[id - 1] : 0;
}

int sightings_add_function(Sightings *sightings, const char *name, const char *module,
                           CodeRole role) {
    uint8_t *traits = ARRAY_APPEND(sightings->functions, sightings->function_count);

    if (!traits)
        return -ENOMEM;
    *traits = (role == CODE_OWN ? IS_OWN : 0) | (role == CODE_DRIVER ? IS_DRIVER : 0) |
              (role == CODE_DISPLAY ? IS_DISPLAY : 0) |
              (fnmatch("libwayland-client*", module, 0) == 0 ? IS_WAYLAND : 0) |
              (fnmatch(INPUT_CALLS, name, FNM_EXTMATCH) == 0 ? AWAITS_INPUT : 0);
    return 0;
}

int sightings_add_stack(Sightings *sightings, int64_t caller, int64_t function) {
    unsigned own = traits_of(sightings->functions, sightings->function_count, function);
    unsigned inherited = traits_of(sightings->stacks, sightings->stack_count, caller);
    uint8_t *traits = ARRAY_APPEND(sightings->stacks, sightings->stack_count);

    if (!traits)
        return -ENOMEM;
    *traits = own & IS_OWN ? own : own | inherited;
    return 0;
}

/* A driver waits for the display server in the same calls in which a program waits for input. */
static Place place_of(const Sightings *sightings, int64_t stack, WaitKind kind) {
    unsigned traits = traits_of(sightings->stacks, sightings->stack_count, stack);
    bool awaits_event =
        kind != WAIT_NONE && kind != WAIT_DISK && kind != WAIT_FAULT && !wait_spins(kind);

    if (kind == WAIT_COMPOSITOR)
        return PLACE_COMPOSITOR;
    if (traits & IS_DRIVER)
        return traits & IS_WAYLAND && awaits_event ? PLACE_COMPOSITOR : PLACE_DRIVER;
    if (traits & AWAITS_INPUT && awaits_event)
        return PLACE_INPUT;
    return traits & IS_DISPLAY ? PLACE_DRIVER : PLACE_ELSEWHERE;
}

static int add(SightingList *list, Sighting sighting) {
    Sighting *added = ARRAY_APPEND(list->items, list->count);

    if (added)
        *added = sighting;
    return added ? 0 : -ENOMEM;
}

int sightings_add_stall(Sightings *sightings, Span stall) {
    return add(&sightings->stalls, (Sighting){stall.start_ns, stall.end_ns - stall.start_ns});
}

/* A thread that has been woken waits only for a CPU, no longer for input. */
int sightings_add_wait(Sightings *sightings, Span wait, int64_t woken_ns, WaitKind kind,
                       int64_t stack) {
    Place place = place_of(sightings, stack, kind);
    int64_t end_ns = place == PLACE_DRIVER ? wait.end_ns : woken_ns;

    /* The samples of a thread that spins already count its time. */
    if (place == PLACE_ELSEWHERE || kind == WAIT_SPIN || kind == WAIT_CLOCK)
        return 0;
    return add(&sightings->waits, (Sighting){wait.start_ns, end_ns - wait.start_ns, place});
}

int sightings_add_checkup(Sightings *sightings, int64_t time_ns, WaitKind kind, int64_t stack) {
    if (!stack)
        return 0;
    return add(&sightings->checkups, (Sighting){time_ns, 0, place_of(sightings, stack, kind)});
}

/* NVIDIA's GL driver waits by spinning, so only samples show its waits. */
int sightings_add_sample(Sightings *sightings, int64_t time_ns, uint32_t tid, int64_t stack) {
    if (place_of(sightings, stack, WAIT_NONE) != PLACE_DRIVER)
        return 0;
    return add(&sightings->samples,
               (Sighting){time_ns, NS_PER_S / SAMPLES_PER_S, PLACE_DRIVER, tid});
}

static void arrange(SightingList *list, int64_t keep_from_ns) {
    SORTED_SORT(list->items, list->count);
    SORTED_DROP(list->items, list->count, SORTED_FIND(list->items, list->count, keep_from_ns));
}

void sightings_arrange(Sightings *sightings, int64_t keep_from_ns) {
    arrange(&sightings->stalls, keep_from_ns);
    arrange(&sightings->waits, keep_from_ns);
    arrange(&sightings->checkups, keep_from_ns);
    arrange(&sightings->samples, keep_from_ns);
}

/* Returns the sightings that begin within @span. */
static SightingList within(const SightingList *list, Span span) {
    size_t first = SORTED_FIND(list->items, list->count, span.start_ns);
    size_t end = SORTED_FIND(list->items, list->count, span.end_ns);

    return end > first ? (SightingList){list->items + first, end - first} : (SightingList){};
}

static void add_up(double time_ns[PLACES], SightingList list, const Present *frame) {
    FOREACH_ARRAY (sighting, list.items, list.count)
        if (!sighting->tid || sighting->tid == frame->tid)
            time_ns[sighting->place] +=
                (double)MIN(sighting->duration_ns, frame->time_ns - sighting->time_ns);
}

Place sightings_find_place(const Sightings *sightings, const Present *frame) {
    SightingList stalls = within(&sightings->stalls, frame_span(frame));
    double time_ns[PLACES] = {}, seen_ns = 0;

    FOREACH_ARRAY (stall, stalls.items, stalls.count) {
        Span seen = {stall->time_ns, MIN(stall->time_ns + stall->duration_ns, frame->time_ns)};

        seen_ns += (double)(seen.end_ns - seen.start_ns);
        add_up(time_ns, within(&sightings->waits, seen), frame);
        add_up(time_ns, within(&sightings->samples, seen), frame);
    }

    /* Once slow frames have become the usual pace, none is late and only checkups see them. */
    if (seen_ns < SEEN_MIN_NS) {
        SightingList checkups = within(&sightings->checkups, frame_span(frame));

        return checkups.count && frame_duration_ns(frame) >= SLOW_FRAME_NS ? checkups.items->place
                                                                           : PLACE_UNSEEN;
    }
    for (Place place = PLACE_INPUT; place < PLACES; place++)
        if (time_ns[place] >= seen_ns / 2)
            return place;
    return PLACE_ELSEWHERE;
}

void sightings_clear(Sightings *sightings) {
    free(sightings->functions);
    free(sightings->stacks);
    free(sightings->stalls.items);
    free(sightings->waits.items);
    free(sightings->checkups.items);
    free(sightings->samples.items);
    *sightings = (Sightings){};
}
