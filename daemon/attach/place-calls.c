/* SPDX-License-Identifier: MIT */
/*
 * Decides which compute functions get probes, and places them.
 *
 * The choice changes during a watch: a program may start to draw, exceed the rate limit, or load
 * code that return probes would crash. Then a new generation of probes is placed, and one write to
 * the slot switches over to it. The old generation is removed later, because removing is slow.
 */
#include "daemon/attach/pass.h"

#define GENERATIONS 4

static Library choose_libraries(const Survey *survey) {
    const volatile Calls *calls = &survey->slot->calls;
    Library mapped = files_libraries(survey, true), chosen = LIBRARY_CUDA;

    if (calls->backed_off || survey->plan.frames_only)
        return 0;
    if (!calls->draws)
        chosen |= LIBRARY_VULKAN;

    /*
     * Games link the OpenCL loader through their video decoders and never call it. So in a program
     * that draws, it is probed only once an OpenCL driver is loaded.
     */
    if (mapped & LIBRARY_OPENCL_DRIVER || !(mapped & LIBRARY_DRIVERS) ||
        survey->choice.libraries & LIBRARY_OPENCL)
        chosen |= mapped & LIBRARY_OPENCL;
    if (!calls->in_watch_depth)
        chosen |= LIBRARY_POCL | (survey->wishes.holds_shims ? 0 : LIBRARY_OPENCL_LAYER);
    return chosen;
}

static bool is_chosen(const Survey *survey, Library libraries, const CallSite *site) {
    return call_table(site->function)->library & libraries &&
           (!survey->slot->calls.in_watch_depth || call_is_watched(site->function));
}

static bool has_chosen_sites(const Survey *survey, Library libraries) {
    FOREACH_ARRAY (file, survey->files, survey->file_count)
        FOREACH_ARRAY (site, file->known.sites.calls, file->known.sites.call_count)
            if (file->fd >= 0 && is_chosen(survey, libraries, site))
                return true;
    return false;
}

/*
 * Sets Survey.no_returns if return probes could harm the process. Without @thorough it checks only
 * the first mapped file, which is the executable.
 */
static void check_return_probes(Pass *pass, bool thorough) {
    Survey *survey = pass->survey;
    Reason *why = &survey->no_returns;

    if (why->code)
        return;
    if (survey->plan.process.protected)
        reason_set(why, REASON_NO_RETURN_PROBES,
                   "the process is protected, so its code cannot be checked for coroutines");
    else if (!TAKE_AS(survey->tried_return_probe, true) && !return_probes_pass_seccomp())
        reason_set(
            why, REASON_NO_RETURN_PROBES,
            "on this version of Linux, a return probe kills a program with a seccomp filter");

    FOREACH_ARRAY (mapping, survey->maps.items, survey->maps.count) {
        if (why->code || !mapping->inode)
            continue;
        if (library_cache_classify(survey->services->library_cache, &pass->inspector,
                                   pass->directory, mapping) &
            LIBRARY_STACK_SWITCHER)
            reason_set(why, REASON_NO_RETURN_PROBES, "%s has Go code or coroutines", mapping->name);
        if (!thorough)
            break;
    }
}

/* A program that may only be about to get a shadow stack is checked again after its first call. */
static bool shadow_stack_allows_returns(Pass *pass) {
    Reason *why = &pass->survey->no_returns;

    if (!pass_expects_shadow_stack(pass) || return_probes_keep_shadow_stack())
        return true;
    if (pass->shadow_stack == SHADOW_STACK_ON)
        reason_set(why, REASON_NO_RETURN_PROBES,
                   "on this version of Linux, a return probe breaks the program's shadow stack");
    return false;
}

/* Enters the code of @file in the slot, so that calls from within it are not counted. */
static void note_driver_code(Survey *survey, const File *file) {
    volatile CodeRange *range = survey->slot->calls.driver_code, *end = range + DRIVER_CODE_RANGES;

    FOREACH_ARRAY (mapping, survey->maps.items, survey->maps.count) {
        if (!mapping_same_file(mapping, &file->mapping))
            continue;
        while (range < end && range->end && range->start != mapping->start)
            range++;
        if (range < end)
            *range = (CodeRange){mapping->start, mapping->end};
    }
}

static int add_probes(Survey *survey, Probe *entries, size_t count) {
    Probe returns[CALL_SITES_MAX];
    size_t return_count = 0;

    FOREACH_ARRAY (entry, entries, count)
        if (((CallCookie){entry->cookie}).paired)
            returns[return_count++] = (Probe){entry->file, survey->calls.program->return_fd, true,
                                              entry->offset, entry->cookie};

    /* Return probes go in first, so that no call is recorded whose return would be missed. */
    int r = probes_add(&survey->calls, returns, return_count);
    return r < 0 ? r : probes_add(&survey->calls, entries, count);
}

static void place_file(Pass *pass, File *file, unsigned generation) {
    Survey *survey = pass->survey;
    volatile Slot *slot = survey->slot;
    const Sites *sites = &file->known.sites;
    Probe batch[CALL_SITES_MAX];
    unsigned apis = 0;
    size_t count = 0;

    for (size_t i = file->calls_placed; i < sites->call_count; i++) {
        const CallSite *site = &sites->calls[i];
        bool paired =
            survey->choice.paired && site->paired.length && !call_is_internal(site->function);
        ProbePoint alone =
            survey->avoids_call_instructions ? site->alone_without_call : site->alone;
        ProbePoint point = paired ? site->paired : alone;
        CallCookie cookie = {.slot = survey->calls.slot,
                             site->function,
                             generation,
                             paired,
                             site->alone_is_slow || alone.skip != site->alone.skip,
                             point.skip,
                             point.stack,
                             point.registers};

        if (!is_chosen(survey, survey->choice.libraries, site))
            continue;
        file->calls_placed = i + 1;
        if (!place_reserve(pass, file, site->entry, point)) {
            reason_set(pass_problem(pass), REASON_CALL_UNPROBED, "%s in %s",
                       call_at(site->function)->name, file->mapping.name);
            continue;
        }
        batch[count++] = (Probe){file->fd, survey->calls.program->call_fd, false,
                                 site->entry + point.skip, cookie.value};
        apis |= call_is_internal(site->function) ? 0 : 1U << call_api(site->function);
    }

    if (apis & ~(1U << API_OPENCL))
        note_driver_code(survey, file);
    slot->calls.placed |= apis;

    int r = add_probes(survey, batch, count);
    if (r < 0 && r != -ESRCH)
        reason_set_errno(pass_problem(pass), REASON_PROBE_REFUSED, r, "in %s", file->mapping.name);

    /*
     * Only Vulkan can be probed late here. The other APIs begin with a call that is in this batch.
     */
    if (file->calls_placed > file->calls_known)
        slot->calls.probed_late |= apis & slot->begun & 1U << API_VULKAN;
    file->calls_known = MAX(file->calls_known, file->calls_placed);
}

/* Sets the current probes aside for removal, and returns the generation of their replacements. */
static unsigned retire_probes(Survey *survey) {
    probes_adopt(&survey->unused, &survey->calls);
    FOREACH_ARRAY (file, survey->files, survey->file_count)
        file->calls_placed = 0;
    return (survey->slot->calls.generation + 1) % GENERATIONS;
}

static bool must_replace(const Survey *survey, CallChoice choice) {
    return survey->calls.count &&
           (choice.paired != survey->choice.paired ||
            has_chosen_sites(survey, survey->choice.libraries & ~choice.libraries));
}

static void report_32bit(Pass *pass) {
    FOREACH_ARRAY (file, pass->survey->files, pass->survey->file_count)
        if (file->libraries & LIBRARY_COMPUTE_DRIVERS && file->known.sites.is_32bit &&
            !TAKE_AS(pass->survey->reported_32bit, true))
            reason_set(pass_problem(pass), REASON_CALL_UNPROBED, "%s is a 32-bit library",
                       file->mapping.name);
}

void place_calls(Pass *pass, bool thorough) {
    static const Library order[] = {LIBRARY_OPENCL, LIBRARY_OPENCL_LAYER};
    Survey *survey = pass->survey;

    if (!survey->slot || pass->result->fatal.code)
        return;

    CallChoice choice = {choose_libraries(survey), !survey->slot->calls.in_watch_depth};
    if (choice.paired && has_chosen_sites(survey, choice.libraries))
        check_return_probes(pass, thorough);
    choice.paired = choice.paired && !survey->no_returns.code && shadow_stack_allows_returns(pass);
    report_32bit(pass);

    unsigned generation =
        must_replace(survey, choice) ? retire_probes(survey) : survey->slot->calls.generation;
    survey->choice = choice;

    /*
     * Drivers are probed first, then the OpenCL loader that calls them. The layer comes last,
     * because the program goes on as soon as the layer has its probe.
     */
    for (size_t turn = 0; turn <= COUNT_OF(order); turn++)
        FOREACH_ARRAY (file, survey->files, survey->file_count)
            if (file->fd >= 0 &&
                (turn ? file->libraries & order[turn - 1]
                      : !(file->libraries & (order[0] | order[1]))) &&
                (thorough || !(file->libraries & LIBRARY_OPENCL_LAYER)))
                place_file(pass, file, generation);
    survey->slot->calls.generation = generation;

    /* The first present raises no notice while there are no probes to remove, so check again. */
    if (choice.libraries & ~choose_libraries(survey))
        place_calls(pass, thorough);
}
