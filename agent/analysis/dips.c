/* SPDX-License-Identifier: MIT */
#include "agent/analysis/dips.h"

#include "agent/analysis/dip-cause.h"

/* The usual frame time is the one that this part of the time is at least as fast as. It lies a
 * little below the median, so that a dip may take half of a short run. */
#define USUAL_PART 0.4

/* A dip's frames are longer than the usual ones by both a factor and a margin. A rate that runs
 * free varies with the scene, but a player notices a far smaller fall from one that is held. */
#define FREE_FACTOR 1.33
#define FREE_MARGIN_MS 2.5
#define HELD_FACTOR 1.1
#define HELD_MARGIN_MS 1.5

/* A rate is held if this part of the time is within the deviation of it. */
#define HELD_PART_MIN 0.35
#define HELD_DEVIATION 0.015

#define DIP_MIN_MS 1500
#define DIP_FRAMES_MIN 4

/* The usual frames are those within this factor of a usual time that runs free, and at most this
 * many stretches from the dip. */
#define USUAL_FACTOR 1.2
#define USUAL_DISTANCE_MAX 240

/* Only a menu or a loading screen has frames as short as the first of these, and a game whose
 * frames are as short as the second is fluent. */
#define MENU_FRAME_MS_MAX 2.5
#define FLUENT_FRAME_MS_MAX 20

/* The stretches that have this part of the time lead the verdict. */
#define LEADING_PART 0.5

typedef struct Search {
    Dips *dips;
    const Stretches *stretches;
    const Hitches *hitches;
    size_t taken; /* the frames before this one are not free for a dip */
} Search;

/* A Range has the stretches from `first` up to `end`. */
typedef struct Range {
    const Stretch *first, *end;
} Range;

typedef struct Baseline {
    const Stretch *stretch; /* one that has the usual pace */
    double frame_ms;
    bool is_held;
    double total_ms; /* the time of all the stretches that it was found among */
} Baseline;

static int compare_paces(const void *a, const void *b) {
    return COMPARE(stretch_frame_ms(*(const Stretch **)a), stretch_frame_ms(*(const Stretch **)b));
}

static int find_baseline(Baseline *baseline, Range range) {
    size_t count = range.end - range.first, i;
    _cleanup_(freep) const Stretch **sorted = calloc(count, sizeof(*sorted));
    double total_ms = 0, faster_ms = 0, held_ms = 0;

    if (!sorted)
        return -ENOMEM;
    for (i = 0; i < count; i++) {
        sorted[i] = &range.first[i];
        total_ms += sorted[i]->time_ms;
    }
    qsort(sorted, count, sizeof(*sorted), compare_paces);
    for (i = 0; i + 1 < count && faster_ms + sorted[i]->time_ms < total_ms * USUAL_PART; i++)
        faster_ms += sorted[i]->time_ms;

    double frame_ms = stretch_frame_ms(sorted[i]);
    FOREACH_ARRAY (stretch, range.first, count)
        if (fabs(stretch_frame_ms(stretch) - frame_ms) <= frame_ms * HELD_DEVIATION)
            held_ms += stretch->time_ms;
    *baseline = (Baseline){sorted[i], frame_ms, held_ms >= total_ms * HELD_PART_MIN, total_ms};
    return 0;
}

static bool is_slow(double frame_ms, Baseline usual) {
    return frame_ms >= usual.frame_ms * (usual.is_held ? HELD_FACTOR : FREE_FACTOR) &&
           frame_ms >= usual.frame_ms + (usual.is_held ? HELD_MARGIN_MS : FREE_MARGIN_MS);
}

/* Returns the end of the slow stretches that begin with @first. They may have single faster ones
 * between them, but no gap or pause. */
static const Stretch *end_of_slow(const Stretch *first, const Stretch *end, Baseline usual) {
    const Stretch *last = first;

    for (const Stretch *next = first + 1;
         next < end && next <= last + 2 && next->first == next[-1].end; next++)
        if (is_slow(stretch_frame_ms(next), usual))
            last = next;
    return last + 1;
}

static void pick_usual(DipContrast *contrast, const Stretch *stretch, Baseline usual) {
    double frame_ms = stretch_frame_ms(stretch),
           factor = usual.is_held ? 1 + HELD_DEVIATION : USUAL_FACTOR;

    if (contrast->usual_picks.count < PICKS_MAX && frame_ms <= usual.frame_ms * factor &&
        frame_ms * factor >= usual.frame_ms)
        contrast->usual_picks.items[contrast->usual_picks.count++] = stretch;
}

/* The stretches at the dip's edges are mixed, and so are the readings that cover them. */
static void pick(DipContrast *contrast, Range range, Range slow, Baseline usual) {
    ptrdiff_t edge = slow.end - slow.first > 2;
    size_t count = slow.end - slow.first - 2 * edge;

    for (size_t i = 0; i < count; i += howmany(count, PICKS_MAX))
        contrast->picks.items[contrast->picks.count++] = slow.first + edge + i;
    for (ptrdiff_t distance = 2; distance <= USUAL_DISTANCE_MAX; distance++) {
        if (distance <= slow.first - range.first)
            pick_usual(contrast, slow.first - distance, usual);
        if (distance <= range.end - slow.end)
            pick_usual(contrast, slow.end + distance - 1, usual);
    }
    if (!contrast->usual_picks.count)
        pick_usual(contrast, usual.stretch, usual);
}

/* Walks from the frame @from towards @to, and returns how many frames it can take while they are on
 * balance nearer to @slow_ms than to @usual_ms. */
static size_t count_slow(const Stretches *stretches, size_t from, size_t to, double slow_ms,
                         double usual_ms) {
    size_t count = 0, length = from < to ? to - from : from - to;
    double balance = 0, best = 0;

    for (size_t step = 0; step < length; step++) {
        size_t i = from < to ? from + step : from - 1 - step;
        const Present *frame = &stretches->series->presents[i];

        if (frame->fate != FRAME_COUNTS)
            break;
        balance += (isnan(stretches->frame_ms[i]) ? fmin(frame_time_ms(frame), slow_ms)
                                                  : stretches->frame_ms[i]) -
                   (slow_ms + usual_ms) / 2;
        if (balance > best) {
            best = balance;
            count = step + 1;
        }
    }
    return count;
}

/* Adds up the usual frames and the dip's, whose first and last are found to the frame. */
static void measure(DipContrast *contrast, const Search *search, Range range, Range slow) {
    const Stretches *stretches = search->stretches;
    Stretch rough = {}, *dip = &contrast->dip;

    FOREACH_ARRAY (usual, contrast->usual_picks.items, contrast->usual_picks.count)
        stretch_add_frames(&contrast->usual, stretches, (*usual)->first, (*usual)->end);
    FOREACH_ARRAY (inner, contrast->picks.items, contrast->picks.count)
        stretch_add_frames(&rough, stretches, (*inner)->first, (*inner)->end);

    double usual_ms = stretch_frame_ms(&contrast->usual), slow_ms = stretch_frame_ms(&rough);
    size_t earliest = MAX((slow.first - (slow.first > range.first))->first, search->taken);
    size_t latest = (slow.end - (slow.end == range.end))->end;

    dip->first = MAX(slow.first->end, earliest);
    dip->end = MAX(slow.end[-1].first, dip->first);
    dip->first -= count_slow(stretches, dip->first, earliest, slow_ms, usual_ms);
    dip->end += count_slow(stretches, dip->end, MAX(latest, dip->end), slow_ms, usual_ms);
    stretch_add_frames(dip, stretches, dip->first, dip->end);
    FOREACH_ARRAY (stretch, slow.first, slow.end - slow.first)
        findings_add(&dip->findings, &stretch->findings);
}

/* A stutter that stands out from the dip too stays a stutter, and so does a freeze. */
static bool absorbs(const Dip *dip, const Hitch *hitch) {
    return hitch_is_stutter(hitch) && hitch->span.start_ns >= dip->span.start_ns &&
           hitch->span.end_ns <= dip->span.end_ns && hitch->duration_ms < FREEZE_MS &&
           !frame_stands_out(hitch->duration_ms, dip->frame_ms);
}

/* Sets the dip's times, and tells whether it is long and deep enough without its stutters. */
static bool add_up_loss(Dip *dip, const Search *search, const DipContrast *contrast, bool is_held) {
    const Present *presents = search->stretches->series->presents;
    const Hitches *hitches = search->hitches;
    const Stretch *frames = &contrast->dip;

    if (frames->frames < DIP_FRAMES_MIN)
        return false;
    *dip = (Dip){{presents[frames->first].start_ns, presents[frames->end - 1].time_ns},
                 .frame_ms = stretch_frame_ms(frames),
                 .usual_ms = stretch_frame_ms(&contrast->usual)};

    double time_ms = (double)(dip->span.end_ns - dip->span.start_ns) / NS_PER_MS;
    double count = (double)(frames->end - frames->first);

    for (size_t i = SORTED_FIND(hitches->items, hitches->count, dip->span.start_ns);
         i < hitches->count && hitches->items[i].span.start_ns < dip->span.end_ns; i++)
        time_ms -= absorbs(dip, &hitches->items[i]) ? 0 : hitches->items[i].lost_ms;
    dip->lost_ms = time_ms - count * dip->usual_ms;
    return time_ms >= DIP_MIN_MS &&
           is_slow(time_ms / count, (Baseline){NULL, dip->usual_ms, is_held});
}

/* A game beside its menu is no dip. A slowdown must not pass for that by being longer or deeper, so
 * it has to be fluent, or else so long that the verdict is about it. */
static bool is_another_scene(const Dip *dip, Baseline usual, Baseline own) {
    bool is_outside = dip->cause == CAUSE_SCHEDULING || dip->cause == CAUSE_IO ||
                      dip->cause == CAUSE_COMPILE || dip->cause == CAUSE_GC || dip->cause > DIP_GPU;

    return !is_outside && usual.frame_ms <= MENU_FRAME_MS_MAX && own.total_ms < usual.total_ms &&
           (own.frame_ms <= FLUENT_FRAME_MS_MAX || own.total_ms > usual.total_ms * LEADING_PART);
}

static int search_range(Search *search, Range range);

/* Another scene has a usual pace of its own, and may have dips below that. */
static int add_if_dip(Search *search, Range range, Range slow, Baseline usual) {
    DipContrast contrast = {search->stretches};
    Baseline own;
    Dip dip, *added;

    pick(&contrast, range, slow, usual);
    measure(&contrast, search, range, slow);
    if (!add_up_loss(&dip, search, &contrast, usual.is_held))
        return 0;
    if (dip_find_cause(&dip, &contrast) < 0 || find_baseline(&own, slow) < 0)
        return -ENOMEM;
    if (is_another_scene(&dip, usual, own))
        return search_range(search, slow);
    if (!(added = ARRAY_APPEND(search->dips->items, search->dips->count)))
        return -ENOMEM;
    *added = dip;
    search->dips->lost_ms += dip.lost_ms;
    search->taken = contrast.dip.end;
    return 0;
}

static int search_range(Search *search, Range range) {
    Baseline usual;
    int r = find_baseline(&usual, range);

    for (Range slow = {range.first}; slow.first < range.end && r >= 0; slow.first = slow.end) {
        slow.end = slow.first + 1;
        if (is_slow(stretch_frame_ms(slow.first), usual)) {
            slow.end = end_of_slow(slow.first, range.end, usual);
            r = slow.end - slow.first > 1 ? add_if_dip(search, range, slow, usual) : 0;
        }
    }
    return r;
}

/* Another surface shows the same slow frames only if the same thread draws it. */
static void remove_absorbed(Hitches *hitches, Dips *dips, const Series *window) {
    size_t kept = 0;

    FOREACH_ARRAY (hitch, hitches->items, hitches->count) {
        size_t next = SORTED_FIND(dips->items, dips->count, hitch->span.end_ns);
        size_t beside = SORTED_FIND(window->presents, window->count, hitch->span.end_ns);

        if (!next || !absorbs(&dips->items[next - 1], hitch) ||
            (hitch->series != window && window->presents[MIN(beside, window->count - 1)].tid !=
                                            hitch->series->presents[hitch->frame].tid))
            hitches->items[kept++] = *hitch;
        else if (hitch->series == window)
            dips->absorbed[hitch_culprit(hitch)->cause]++;
    }
    dips->has_absorbed |= kept < hitches->count;
    hitches->count = kept;
}

int dips_find(Dips *dips, const Stretches *stretches, SurfaceSummary *surfaces, size_t count) {
    *dips = (Dips){};
    if (!stretches->count)
        return 0;

    Search search = {dips, stretches, &surfaces->hitches};
    int r = search_range(&search, (Range){stretches->items, stretches->items + stretches->count});

    FOREACH_ARRAY (stretch, stretches->items + 1, stretches->count - 1)
        dips->slowest_ms =
            fmax(dips->slowest_ms, fmin(stretch_frame_ms(stretch - 1), stretch_frame_ms(stretch)));
    FOREACH_ARRAY (surface, surfaces, dips->count ? count : 0)
        remove_absorbed(&surface->hitches, dips, stretches->series);
    return r;
}
