/* SPDX-License-Identifier: MIT */
/* Finds out whether the probes' breakpoints are still in the process, and puts back those that it
 * has discarded with their pages. bpf/faults.bpf.c watches them from one survey to the next. */
#include <string.h>

#include "daemon/attach/pass.h"

#define PAGE_BYTES 4096

/* Enough to tell the file's code from whatever has been mapped in its place since the last look. */
#define COMPARED_BYTES 8

/* One breakpoint that is in for each page that has any. */
typedef struct Pages {
    Breakpoint items[BREAKPOINT_PAGES];
    size_t count;
} Pages;

static const Mapping *find_home(const Survey *survey, const Probe *probe) {
    FOREACH_ARRAY (file, survey->files, survey->file_count)
        if (file->fd == probe->file)
            return place_find_home(survey, file, probe->offset);
    return NULL;
}

static uint64_t address_of(const Mapping *home, const Probe *probe) {
    return home->start - home->offset + probe->offset;
}

BreakpointState breakpoint_look_at(const Pass *pass, const Probe *probe) {
    const Mapping *home = find_home(pass->survey, probe);
    uint8_t stored[COMPARED_BYTES], loaded[COMPARED_BYTES];
    ssize_t size = home ? pread(probe->file, stored, sizeof(stored), (off_t)probe->offset) : 0;

    if (size < 1)
        return BREAKPOINT_OBSOLETE;

    /* EIO is for a library that has been unloaded. */
    size = pread(pass->memory, loaded, size, (off_t)address_of(home, probe));
    if (size < 1)
        return size < 0 && errno == EIO ? BREAKPOINT_OBSOLETE : BREAKPOINT_UNKNOWN;
    if (loaded[0] == BREAKPOINT_OPCODE)
        return BREAKPOINT_IN;
    return memcmp(loaded, stored, size) == 0 ? BREAKPOINT_MISSING : BREAKPOINT_OBSOLETE;
}

static bool has_page_of(const Pages *pages, uint64_t address) {
    FOREACH_ARRAY (breakpoint, pages->items, pages->count)
        if (breakpoint->address / PAGE_BYTES == address / PAGE_BYTES)
            return true;
    return false;
}

static void add_page(Pages *pages, const Mapping *home, uint64_t address) {
    if (pages->count < BREAKPOINT_PAGES && !has_page_of(pages, address))
        pages->items[pages->count++] = (Breakpoint){address, MIN(address - home->start, UINT32_MAX),
                                                    MIN(home->end - address, UINT32_MAX)};
}

/* The kernel sets no breakpoint in code that is writable. */
static void give_up(Pass *pass, File *file) {
    if (file->placed & ~file->barred)
        reason_set(pass_problem(pass), REASON_PROBE_CONFLICT, "in %s, whose code was reloaded",
                   file->mapping.name);
    file->barred |= file->placed;
}

/* Gives whether a breakpoint was missing, or none could be looked at. */
static BreakpointState restore_file(Pass *pass, Probes *probes, File *file, Pages *pages) {
    uint64_t missing[PROBES_AT_ONCE_MAX];
    bool is_writable = false;
    size_t count = 0;

    FOREACH_ARRAY (probe, probes->items, probes->count) {
        const Mapping *home = probe->file == file->fd ? find_home(pass->survey, probe) : NULL;

        /* A return probe shares the breakpoint of its entry probe. */
        if (!home || probe->on_return)
            continue;

        BreakpointState state = breakpoint_look_at(pass, probe);
        if (state == BREAKPOINT_UNKNOWN)
            return state;
        if (state == BREAKPOINT_MISSING && count < COUNT_OF(missing)) {
            missing[count++] = probe->offset;
            is_writable |= home->writable;
        }
        if (state != BREAKPOINT_OBSOLETE && (state == BREAKPOINT_IN || !home->writable))
            add_page(pages, home, address_of(home, probe));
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

    uint64_t doubted_ns = slot->doubted_at, last_present_ns = slot->last_present;
    int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    FOREACH_ARRAY (probes, sets, COUNT_OF(sets))
        FOREACH_ARRAY (file, survey->files, survey->file_count) {
            BreakpointState state = restore_file(pass, *probes, file, &pages);

            were_missing |= state == BREAKPOINT_MISSING;
            unknown |= state == BREAKPOINT_UNKNOWN;
        }

    if (were_missing && slot_has_begun(slot)) {
        uint64_t since_ns = slot->doubted_at ?: last_present_ns ?: (uint64_t)survey->checked_ns;

        __sync_bool_compare_and_swap(&slot->unwatched_since, 0, since_ns ?: (uint64_t)now_ns);
        pass->result->restored_ns = clock_ns(CLOCK_MONOTONIC);
    }
    if (unknown)
        return;

    survey->checked_ns = now_ns;
    for (size_t i = 0; i < BREAKPOINT_PAGES; i++)
        slot->breakpoints[i] = pages.items[i];

    /* A doubt that has come meanwhile stays for the survey that it brings. */
    __sync_bool_compare_and_swap(&slot->doubted_at, doubted_ns, 0);
}
