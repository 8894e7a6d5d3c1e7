/* SPDX-License-Identifier: MIT */
/*
 * Finds the functions that a program calls through pointers, which no exported name leads to: the
 * entries of Vulkan's dispatch tables, and glvnd's stubs of EGL extensions.
 *
 * A pointer is only a hint, because a process's memory may be stale or forged. It becomes a site
 * only after the inspector has confirmed that a function begins at that place in the file.
 */
#include <string.h>

#include "daemon/attach/pass.h"

/* Returns whether the EGL driver @file lists the function @name, or any such function for NULL. */
static bool lists_present(const File *file, const char *name) {
    FOREACH_ARRAY (site, file->known.sites.items, file->known.sites.count) {
        const Function *function = function_at(site->function);

        if (function->role == ROLE_PRESENT_VENDOR && (!name || strcmp(function->name, name) == 0))
            return true;
    }
    return false;
}

/* A stub needs no probe if it can only lead to its own vendor's function, which has a probe. */
static bool stub_is_covered(const Survey *survey, const File *owner, const char *name) {
    FOREACH_ARRAY (file, survey->files, survey->file_count)
        if (file != owner && file->libraries & LIBRARY_EGL_VENDOR &&
            (lists_present(file, name) || !lists_present(file, NULL)))
            return false;
    return lists_present(owner, name);
}

/*
 * Adds @site, whose entry is an address from the process's memory, to the file that is mapped
 * there.
 */
static void resolve_site(Pass *pass, Site site) {
    const Function *function = function_at(site.function);
    const Mapping *mapping = maps_find(&pass->survey->maps, site.entry);
    bool needed = role_is_present(function->role);
    File *file = mapping && mapping->inode ? files_get(pass, mapping, needed) : NULL;
    Answer answer;
    Reason why;

    if (mapping && !mapping->inode && needed)
        reason_set(pass_problem(pass), REASON_FUNCTION_NOT_FOUND,
                   "%s is generated at run time, and only code in a file can be probed",
                   function->name);
    if (!file || (function->role == ROLE_PRESENT_STUB &&
                  stub_is_covered(pass->survey, file, function->name)))
        return;

    site.entry += mapping->offset - mapping->start;
    if (sites_have(&file->known.sites, site.entry))
        return;

    if (file_ask(pass, file, &(Question){ASK_VERIFY, .site = site}, -1, &answer, &why) < 0)
        *pass_problem(pass) = why;
    else if (answer.sites.count)
        file->has_unsaved |= sites_add(&file->known.sites, answer.sites.items[0]);
    else if (needed)
        reason_set(pass_problem(pass), REASON_FUNCTION_NOT_FOUND,
                   "%s points to a place in %s where no function is known to begin", function->name,
                   mapping->name);
}

static void resolve_call(Pass *pass, uint64_t address, size_t function) {
    const Mapping *mapping = maps_find(&pass->survey->maps, address);
    File *file = mapping && mapping->inode ? files_get(pass, mapping, false) : NULL;
    Site site = {file ? address + mapping->offset - mapping->start : 0, function};
    Answer answer;

    if (file && !sites_have_call(&file->known.sites, site.entry) &&
        file_ask(pass, file, &(Question){ASK_VERIFY_CALL, .site = site}, -1, &answer,
                 &(Reason){}) >= 0 &&
        answer.sites.call_count)
        file->has_unsaved |= sites_add_call(&file->known.sites, answer.sites.calls[0]);
}

/* The Vulkan compute functions are not probed in a program that draws. */
static bool wants_calls(const Survey *survey) {
    return !survey->slot || !survey->slot->calls.draws;
}

/*
 * Returns whether the drivers' tables of names are enough to find every EGL present. With several
 * drivers they are not: NVIDIA's table leads only to a stub, which may not be the one in use.
 */
static bool egl_tables_suffice(const Survey *survey) {
    unsigned vendors = 0;

    FOREACH_ARRAY (file, survey->files, survey->file_count)
        if (file->libraries & LIBRARY_EGL_VENDOR && (vendors++ || !lists_present(file, NULL)))
            return false;
    return true;
}

/* Memory is searched for Vulkan devices only once. A probe reports those that are created later. */
static bool pointers_needed(const Survey *survey, Library library) {
    if (library == LIBRARY_EGL)
        return !egl_tables_suffice(survey);
    return !survey->searched_for_devices && !(survey->slot && survey->slot->vulkan_device_count);
}

static void look_up_pointers(Pass *pass, const File *holder, Library library) {
    const Survey *survey = pass->survey;
    const Mapping *mapping = survey->maps.items, *end = mapping + survey->maps.count;
    Answer answer;
    Reason why;

    while (mapping < end && !mapping_same_file(mapping, &holder->mapping))
        mapping++;
    if (mapping == end || pass->memory == -ESRCH || pass->memory == -ENOENT)
        return;

    Question question = {ASK_POINTERS, library, mapping->start, mapping->offset,
                         holder->known.sites.vulkan_present_offset};
    memcpy(question.vulkan_offsets, holder->known.sites.vulkan_offsets,
           sizeof(question.vulkan_offsets));
    if (pass->memory < 0) {
        reason_set_errno(pass_problem(pass), REASON_PROBE_REFUSED, pass->memory,
                         "reading the process's memory");
    } else if (file_ask(pass, holder, &question, pass->memory, &answer, &why) < 0) {
        *pass_problem(pass) = why;
    } else {
        FOREACH_ARRAY (site, answer.sites.items, answer.sites.count)
            resolve_site(pass, *site);
        FOREACH_ARRAY (site, answer.sites.calls, answer.sites.call_count)
            if (wants_calls(survey))
                resolve_call(pass, site->entry, site->function);
    }
}

void pointers_search_memory(Pass *pass) {
    static const Library holders[] = {LIBRARY_EGL, LIBRARY_VULKAN};
    Survey *survey = pass->survey;

    /* The loop goes by index, because resolving a pointer can add files and move the array. */
    for (size_t i = 0; i < survey->file_count; i++)
        FOREACH_ARRAY (library, holders, COUNT_OF(holders))
            if (survey->files[i].fd >= 0 && survey->files[i].libraries & *library &&
                pointers_needed(survey, *library))
                look_up_pointers(pass, &survey->files[i], *library);
    survey->searched_for_devices = files_libraries(survey, true) & LIBRARY_VULKAN;
}

/*
 * This needs only the open files and the last maps, so it also works after the process has ended.
 */
void pointers_resolve_frames(Pass *pass, const DispatchEntries devices[VULKAN_DEVICES_KEPT]) {
    const Function *function;

    for (size_t device = 0; device < VULKAN_DEVICES_KEPT; device++) {
        DispatchEntries *known = &pass->survey->devices[device];

        if (memcmp(known->functions, devices[device].functions, sizeof(known->functions)) == 0)
            continue;
        memcpy(known->functions, devices[device].functions, sizeof(known->functions));
        for (size_t i = 0; (function = function_at(i)); i++)
            if (function->library == LIBRARY_VULKAN && function->lookup == LOOKUP_POINTER)
                resolve_site(
                    pass, (Site){known->functions[DISPATCH_PRESENT - function->before_present], i});
    }
}

void pointers_resolve_calls(Pass *pass, const DispatchEntries devices[VULKAN_DEVICES_KEPT]) {
    Survey *survey = pass->survey;

    for (size_t device = 0; device < VULKAN_DEVICES_KEPT; device++)
        for (size_t i = 0; i < VULKAN_CALLS && wants_calls(survey); i++)
            if (TAKE_AS(survey->devices[device].calls[i], devices[device].calls[i]) !=
                devices[device].calls[i])
                resolve_call(pass, devices[device].calls[i], i);
}
