/* SPDX-License-Identifier: MIT */
/*
 * Checks that the probes' breakpoints are still in the process, and puts back those that it has
 * discarded with their pages. Between passes, bpf/breakpoints.h keeps watch on them.
 */
#include "daemon/attach/pass.h"

/* The list for Slot.breakpoints: one live breakpoint for each page that has any. */
typedef struct Pages {
    Breakpoint items[BREAKPOINT_PAGES];
    size_t count;
} Pages;

static const Mapping *find_mapping(const Survey *survey, const Probe *probe) {
    FOREACH_ARRAY (file, survey->files, survey->file_count)
        if (file->fd == probe->file)
            return place_find_mapping(survey, file, probe->offset);
    return NULL;
}

/*
 * Compares eight bytes, which tell the file's code from whatever may have been mapped in its place.
 */
static BreakpointState read_breakpoint(const Pass *pass, const Probe *probe, const Mapping *mapping,
                                       Breakpoint *breakpoint) {
    uint64_t loaded;

    if (!mapping ||
        pread(probe->file, &breakpoint->original, sizeof(loaded), (off_t)probe->offset) < 1)
        return BREAKPOINT_OBSOLETE;

    /* Reading the address fails with EIO if the library has been unloaded. */
    breakpoint->address = mapping->start - mapping->offset + probe->offset;
    loaded = breakpoint->original;
    ssize_t size = pread(pass->memory, &loaded, sizeof(loaded), (off_t)breakpoint->address);
    if (size < 1)
        return size < 0 && errno == EIO ? BREAKPOINT_OBSOLETE : BREAKPOINT_UNKNOWN;
    if ((uint8_t)loaded == BREAKPOINT_OPCODE)
        return BREAKPOINT_IN;
    return loaded == breakpoint->original ? BREAKPOINT_MISSING : BREAKPOINT_OBSOLETE;
}

BreakpointState breakpoint_check(const Pass *pass, const Probe *probe) {
    return read_breakpoint(pass, probe, find_mapping(pass->survey, probe), &(Breakpoint){});
}

static void add_page(Pages *pages, Breakpoint breakpoint) {
    FOREACH_ARRAY (other, pages->items, pages->count)
        if (other->address / PAGE_BYTES == breakpoint.address / PAGE_BYTES)
            return;
    if (pages->count < BREAKPOINT_PAGES)
        pages->items[pages->count++] = breakpoint;
}

/*
 * Reports that the probes of @file cannot be restored: Linux sets no breakpoint in writable code.
 */
static void give_up(Pass *pass, File *file) {
    if (file->placed & ~file->barred)
        reason_set(pass_problem(pass), REASON_PROBE_CONFLICT,
                   "in %s, whose code was reloaded and is writable", file->mapping.name);
    file->barred |= file->placed;
}

/*
 * Returns BREAKPOINT_MISSING if any breakpoint was missing, and BREAKPOINT_UNKNOWN if they could
 * not be read.
 */
static BreakpointState restore_file(Pass *pass, Probes *probes, File *file, Pages *pages) {
    uint64_t missing[PROBES_AT_ONCE_MAX];
    bool is_writable = false;
    size_t count = 0;

    FOREACH_ARRAY (probe, probes->items, probes->count) {
        const Mapping *mapping = probe->file == file->fd ? find_mapping(pass->survey, probe) : NULL;

        /* A return probe shares the breakpoint of its entry probe. */
        if (!mapping || probe->on_return)
            continue;

        Breakpoint breakpoint = {};
        BreakpointState state = read_breakpoint(pass, probe, mapping, &breakpoint);
        if (state == BREAKPOINT_UNKNOWN)
            return state;
        if (state == BREAKPOINT_MISSING && count < COUNT_OF(missing)) {
            missing[count++] = probe->offset;
            is_writable |= mapping->writable;
        }
        if (state == BREAKPOINT_IN || (state == BREAKPOINT_MISSING && !mapping->writable))
            add_page(pages, breakpoint);
    }
    if (!count)
        return BREAKPOINT_IN;

    int r = is_writable ? 0 : probes_restore(probes, file->fd, missing, count);
    if (is_writable)
        give_up(pass, file);
    else if (r < 0 && r != -ESRCH)
        reason_set_errno(pass_problem(pass), REASON_PROBE_REFUSED, r, "in %s", file->mapping.name);
    return BREAKPOINT_MISSING;
}

void restore_breakpoints(Pass *pass) {
    Survey *survey = pass->survey;
    volatile Slot *slot = survey->slot;
    Probes *const sets[] = {&survey->probes, &survey->calls};
    bool were_missing = false, unknown = false;
    Pages pages = {};

    if (!slot || pass->result->fatal.code)
        return;

    uint64_t now_ns = clock_ns(CLOCK_MONOTONIC), noticed_ns = slot->unprobed_since;
    uint64_t active_ns = slot->last_present ?: slot->calls.paid_until ?: now_ns;
    FOREACH_ARRAY (probes, sets, COUNT_OF(sets))
        FOREACH_ARRAY (file, survey->files, survey->file_count) {
            BreakpointState state = restore_file(pass, *probes, file, &pages);

            were_missing |= state == BREAKPOINT_MISSING;
            unknown |= state == BREAKPOINT_UNKNOWN;
        }
    if (unknown)
        return;

    for (size_t i = 0; i < BREAKPOINT_PAGES; i++)
        slot->breakpoints[i] = pages.items[i];
    if (were_missing && slot_has_begun(slot)) {
        noticed_ns = slot->unprobed_since;
        __sync_bool_compare_and_swap(&slot->unwatched_since, 0,
                                     noticed_ns ?: MIN(active_ns, now_ns));
        pass->result->restored_ns = clock_ns(CLOCK_MONOTONIC);
    }

    /*
     * A loss that was noticed during this pass is left to the next pass, which its notice triggers.
     */
    __sync_bool_compare_and_swap(&slot->unprobed_since, noticed_ns, 0);
}
