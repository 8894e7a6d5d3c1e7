/* SPDX-License-Identifier: MIT */
/*
 * Places the probes on graphics functions and on the ITT collector. Before it probes a function, it
 * compares the code in the process with the file, because an overlay may have hooked that function.
 */
#include <string.h>

#include "daemon/attach/pass.h"

#define GL_FRONT_ENDS (LIBRARY_GLX | LIBRARY_EGL)

typedef enum Condition {
    CODE_INTACT,
    CODE_HOOKED,      /* the code before the probe's instruction has been changed */
    CODE_WRITABLE,    /* the code is writable, and Linux sets no breakpoint in such code */
    CODE_OVERWRITTEN, /* the probe's own instruction has been changed */
} Condition;

static SiteSet bit_of(const File *file, const Site *site) {
    return (SiteSet)1 << (site - file->known.sites.items);
}

/* Returns whether @site is the standard present function of its API, and not an extension's. */
static bool is_ordinary_present(const Site *site) {
    const Function *function = function_at(site->function);

    return function->role == ROLE_PRESENT_VULKAN ||
           (function->role == ROLE_PRESENT && function->required);
}

unsigned place_seen_apis(const Survey *survey) {
    unsigned apis = 0;

    FOREACH_ARRAY (file, survey->files, survey->file_count)
        FOREACH_ARRAY (site, file->known.sites.items, file->known.sites.count)
            if (file->placed & ~file->barred & bit_of(file, site) && is_ordinary_present(site))
                apis |= 1U << function_api(function_at(site->function));
    return apis;
}

const Mapping *place_find_mapping(const Survey *survey, const File *file, uint64_t offset) {
    FOREACH_ARRAY (mapping, survey->maps.items, survey->maps.count)
        if (mapping_same_file(mapping, &file->mapping) && offset >= mapping->offset &&
            offset - mapping->offset < mapping->end - mapping->start)
            return mapping;
    return NULL;
}

/*
 * Returns @site with the probe point that suits this process. The point has no length if none does.
 */
static Site adapt(const Survey *survey, const File *file, const Site *site) {
    Site adapted = *site;

    /* 32-bit code has no shadow stack. */
    if (survey->avoids_call_instructions && !file->known.sites.is_32bit)
        adapted.point = site->without_call;
    return adapted;
}

/*
 * Compares the function's first bytes in the process with those in the file. A breakpoint at the
 * probe's own place is no change: it belongs to this or another uprobe, and uprobes can share one.
 */
static Condition examine(const Pass *pass, const File *file, const Site *site) {
    const Mapping *mapping = place_find_mapping(pass->survey, file, site->entry + site->point.skip);
    uint8_t stored[POINT_SKIP_MAX + INSTRUCTION_BYTES_MAX], loaded[sizeof(stored)];
    ssize_t skip = site->point.skip, size = skip + site->point.length;

    if (!mapping || pread(file->fd, stored, size, (off_t)site->entry) != size ||
        pread(pass->memory, loaded, size,
              (off_t)(mapping->start - mapping->offset + site->entry)) != size)
        return CODE_INTACT;

    if (size > skip && loaded[skip] == BREAKPOINT_OPCODE)
        loaded[skip] = stored[skip];
    if (memcmp(stored + skip, loaded + skip, size - skip) != 0)
        return CODE_OVERWRITTEN;
    if (mapping->writable)
        return CODE_WRITABLE;
    return memcmp(stored, loaded, skip) != 0 ? CODE_HOOKED : CODE_INTACT;
}

/*
 * Reports a problem with @site once, and only for a present function. Without the others, only
 * details such as a window's size are missing.
 */
static void report_once(Pass *pass, File *file, const Site *site, SiteSet *reported,
                        ReasonCode code) {
    const Function *function = function_at(site->function);

    if (!(*reported & bit_of(file, site)) && role_is_present(function->role))
        reason_set(pass_problem(pass), code, "%s in %s", function->name, file->mapping.name);
    *reported |= bit_of(file, site);
}

/* Returns whether a probe on @site works, or would work. */
static bool check_site(Pass *pass, File *file, const Site *site) {
    Site adapted = adapt(pass->survey, file, site);
    Condition condition = examine(pass, file, &adapted);
    bool placed = file->placed & bit_of(file, site);

    if (!adapted.point.length) {
        report_once(pass, file, site, &file->barred, REASON_FUNCTION_NOT_FOUND);
        return false;
    }
    if (condition == CODE_OVERWRITTEN || (condition == CODE_WRITABLE && !placed)) {
        report_once(pass, file, site, &file->barred, REASON_PROBE_CONFLICT);
        return false;
    }
    if (condition != CODE_INTACT)
        report_once(pass, file, site, &file->hooked, REASON_FUNCTION_HOOKED);
    return true;
}

static void remember_breakpoint(Survey *survey, const File *file, uint64_t offset) {
    uint32_t after;

    if (pread(file->fd, &after, sizeof(after), (off_t)offset + 1) == sizeof(after) &&
        survey->breakpoint_count < BREAKPOINTS_REMEMBERED &&
        !survey_has_breakpoint_before(survey, after)) {
        survey->after_breakpoints[survey->breakpoint_count] = after;
        survey->breakpoint_count++;
    }
}

static int claim(Survey *survey, const File *file, const Site *site) {
    Claim claim = {file->st.st_dev, file->st.st_ino, site->entry + site->point.skip};
    ssize_t length =
        pread(file->fd, claim.bytes, site->point.skip ? site->point.length : INSTRUCTION_BYTES_MAX,
              (off_t)claim.offset);

    claim.length = MAX(length, 0);
    remember_breakpoint(survey, file, claim.offset);
    return probe_registry_claim(survey->services->probe_registry, survey, &claim);
}

bool place_reserve(Pass *pass, const File *file, uint64_t entry, ProbePoint point) {
    Site site = {entry, .point = point};
    Condition condition = examine(pass, file, &site);

    return point.length && condition != CODE_OVERWRITTEN && condition != CODE_WRITABLE &&
           claim(pass->survey, file, &site) >= 0;
}

/*
 * Claims the site's usual place, or else the function's entry if the usual place is still probed
 * with the file's old contents. The entry will not do where a `call` must be avoided, because it
 * might be one.
 */
static bool claim_somewhere(Survey *survey, const File *file, Site *site) {
    if (claim(survey, file, site) >= 0)
        return true;
    site->point = (ProbePoint){.registers = REGISTERS_AT_ENTRY};
    return !survey->avoids_call_instructions && claim(survey, file, site) >= 0;
}

/* Returns whether @file has the functions of GLX or EGL without being their usual library. */
static bool is_stand_in(const File *file) {
    return file->libraries & GL_FRONT_ENDS & ~library_from_name(file->mapping.name) &&
           !library_is_libgl(file->mapping.name);
}

/*
 * Of several files that stand in for one API, each may call the next, so only the first is probed.
 */
static unsigned apis_covered_before(const Survey *survey, const File *file) {
    unsigned apis = 0;

    for (const File *other = survey->files; other < file; other++)
        if (other->fd >= 0 && is_stand_in(other))
            apis |= library_apis(other->libraries & GL_FRONT_ENDS);
    return apis | survey->slot->named_apis;
}

static Cookie cookie_of_file(const Survey *survey, const File *file) {
    Cookie cookie = {.value = 0};

    cookie.stand_in = is_stand_in(file);
    for (const File *other = survey->files; other < file; other++)
        cookie.vendor += !!(other->libraries & LIBRARY_EGL_VENDOR);
    return cookie;
}

static unsigned presenting_apis(const Sites *sites) {
    unsigned apis = 0;

    FOREACH_ARRAY (site, sites->items, sites->count)
        if (role_is_present(function_at(site->function)->role))
            apis |= 1U << function_api(function_at(site->function));
    return apis;
}

static bool is_wanted(const Survey *survey, const Function *function) {
    if (function->library & files_unwanted(survey))
        return false;

    /* The Vulkan layer starts to time frames as soon as its marker has a probe. */
    return function->role != ROLE_GPU_REPORT || (survey->plan.profile && !survey->plan.frames_only);
}

static void place_file(Pass *pass, File *file) {
    Survey *survey = pass->survey;
    unsigned covered = is_stand_in(file) ? apis_covered_before(survey, file) : 0;
    Sites batch = {.is_32bit = file->known.sites.is_32bit};
    SiteSet chosen = 0;

    FOREACH_ARRAY (site, file->known.sites.items, file->known.sites.count) {
        const Function *function = function_at(site->function);
        bool placed = file->placed & bit_of(file, site);
        Site copy = adapt(survey, file, site);

        if (covered & (1U << function_api(function)) || !is_wanted(survey, function) ||
            (placed && !role_is_present(function->role)) || !check_site(pass, file, site) || placed)
            continue;
        if (claim_somewhere(survey, file, &copy)) {
            batch.items[batch.count++] = copy;
            chosen |= bit_of(file, site);
        } else {
            report_once(pass, file, site, &file->barred, REASON_LIBRARY_CHANGED);
        }
    }
    if (!chosen)
        return;

    int r = probes_place(&survey->probes, file->fd, &batch, cookie_of_file(survey, file));
    if (r == -E2BIG)
        reason_set(pass_problem(pass), REASON_TOO_MANY_PROBES, "the limit is %d probes",
                   PROBES_PER_PROCESS_MAX);
    else if (r < 0 && r != -ESRCH) /* a thread's exit triggers another pass */
        reason_set_errno(pass_problem(pass), REASON_PROBE_REFUSED, r, "in %s", file->mapping.name);
    file->barred = r < 0 && r != -ESRCH ? file->barred | chosen : file->barred & ~chosen;

    /* A present probe is not late if it was placed together with the probe that sets Slot.begun. */
    if (file->placed || !(file->libraries & (LIBRARY_FRONT_ENDS | LIBRARY_ITT)))
        survey->slot->probed_late |= survey->slot->begun & presenting_apis(&batch);
    file->placed |= chosen;
    if (presenting_apis(&batch)) {
        pass->result->placed_apis |= presenting_apis(&batch);
        pass->result->placed_ns = clock_ns(CLOCK_MONOTONIC);
    }
}

static bool was_overwritten(const File *file) {
    struct stat st;

    return fstat(file->fd, &st) == 0 &&
           memcmp(&st.st_mtim, &file->st.st_mtim, sizeof(st.st_mtim)) != 0;
}

static void set_gl_drivers(Survey *survey) {
    size_t count = 0;

    FOREACH_ARRAY (mapping, survey->maps.items, survey->maps.count)
        if (count < GL_DRIVER_RANGES && mapping->traits & TRAIT_GL_DRIVER)
            survey->slot->gl_drivers[count++] = (CodeRange){mapping->start, mapping->end};
    while (count < GL_DRIVER_RANGES)
        survey->slot->gl_drivers[count++] = (CodeRange){};
}

void place_probes(Pass *pass) {
    Survey *survey = pass->survey;
    volatile Slot *slot = survey->slot;

    FOREACH_ARRAY (file, survey->files, survey->file_count)
        if (file->fd >= 0 && was_overwritten(file))
            reason_set(&pass->result->fatal, REASON_LIBRARY_CHANGED, "%s", file->mapping.name);
    if (!slot || pass->result->fatal.code)
        return;

    FOREACH_ARRAY (file, survey->files, survey->file_count) {
        if (file->fd >= 0 && !is_stand_in(file))
            slot->named_apis |= library_apis(file->libraries & GL_FRONT_ENDS);
        if (!slot->vulkan_present_offset)
            slot->vulkan_present_offset = file->known.sites.vulkan_present_offset;
        for (size_t i = 0; i < VULKAN_CALLS && file->known.sites.vulkan_present_offset &&
                           file->known.sites.vulkan_present_offset == slot->vulkan_present_offset;
             i++)
            slot->calls.vulkan_offsets[i] = file->known.sites.vulkan_offsets[i];
    }

    /*
     * Where GL itself cannot be probed, the GL drivers stay unlisted, so that their frames are
     * still seen as Vulkan presents.
     */
    if (files_libraries(survey, true) & GL_FRONT_ENDS)
        set_gl_drivers(survey);

    /*
     * Front ends come last, so that the drivers' present probes are in before Slot.begun can be
     * set.
     */
    Library left_out = survey->wishes.holds_shims || survey->plan.frames_only ? LIBRARY_ITT : 0;
    for (int front_end = 0; front_end <= 1; front_end++)
        FOREACH_ARRAY (file, survey->files, survey->file_count)
            if (file->fd >= 0 && !!(file->libraries & LIBRARY_FRONT_ENDS) == front_end &&
                !(file->libraries & left_out))
                place_file(pass, file);
}
