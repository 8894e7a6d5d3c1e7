/* SPDX-License-Identifier: MIT */
#include "agent/symbolize/search.h"

#include <string.h>

#include "agent/symbolize/lookup.h"

static bool suits(const DebugFile *file, const TreeModule *module) {
    return (file->format != DEBUG_ELF) == module->is_pe;
}

static bool is_of(const DebugFile *file, const TreeModule *module) {
    return suits(file, module) && strcmp(file->build_id, module->build_id) == 0;
}

/* A server's answer is checked like any other file. */
static int fetch(Search *search, const char *build_id, const DebugFile **file) {
    char path[PATH_MAX];
    int r = search->servers ? servers_fetch(search->servers, build_id, path) : -ENOENT;

    *file = r < 0 ? NULL : debug_files_add(&search->files, path);
    if (r >= 0 && (!*file || strcmp((*file)->build_id, build_id) != 0)) {
        *file = NULL;
        return -EBADMSG;
    }
    return r;
}

static const DebugFile *find_shared(Search *search, const char *build_id) {
    const DebugFile *fetched;

    if (!build_id[0])
        return NULL;
    debug_files_add_system(&search->files, build_id);
    FOREACH_ARRAY (file, search->files.items, search->files.count)
        if (strcmp((*file)->build_id, build_id) == 0)
            return *file;
    fetch(search, build_id, &fetched);
    return fetched;
}

static bool has_lines(const TreeModule *module) {
    FOREACH_ARRAY (location, module->locations, module->location_count)
        if (location->count && location->calls->line)
            return true;
    return false;
}

/* Returns whether the file has given all that a file can. The module keeps the first problem, which
 * is that of its richest file. */
static bool try_file(Search *search, TreeModule *module, const DebugFile *file) {
    const DebugFile *shared = file->shared_id ? find_shared(search, file->shared_id) : NULL;
    Reason why = {};
    bool helps = lookup_run(module, file, shared, &why) > 0;
    bool is_enough = helps && !why.code && has_lines(module);

    search->has_helped |= helps && !file->is_system;
    if (is_enough || (helps && !module->debug_file))
        module->debug_file = file->path;
    if (is_enough || !module->why.code)
        module->why = why;
    return is_enough;
}

static bool try_listed_files(Search *search, TreeModule *module) {
    size_t count = search->files.count;

    for (Richness richness = HAS_ALL; richness > HAS_EXPORTS; richness--)
        for (size_t i = 0; i < count; i++) {
            const DebugFile *file = search->files.items[i];

            if (file->richness == richness && is_of(file, module) && try_file(search, module, file))
                return true;
        }
    return false;
}

static const char *wanted_name(const TreeModule *module) {
    return module->pdb[0] ? module->pdb : module->file;
}

/* Tells whether @path is called like the module, as game.debug and libfoo.so are like game and
 * libfoo.so.1. The name only serves to explain why nothing was found. */
static bool is_namesake(const char *path, const TreeModule *module) {
    const char *name = basename(path), *wanted = wanted_name(module);
    size_t length = strcspn(name, ".");

    return length == strcspn(wanted, ".") && strncasecmp(name, wanted, length) == 0;
}

static bool is_meant_for_any(const DebugFile *file, const StackTree *tree) {
    FOREACH_ARRAY (module, tree->modules + 1, tree->module_count - 1)
        if (is_of(file, module) || is_namesake(file->path, module))
            return true;
    return false;
}

/* Returns the file that the user has probably meant for @module: one of its name, or else for the
 * program's own code the only one that they gave. */
static const DebugFile *find_meant(const Search *search, const TreeModule *module) {
    const DebugFile *meant = NULL, *given = NULL;
    size_t given_count = 0;

    FOREACH_ARRAY (item, search->files.items, search->files.count) {
        const DebugFile *file = *item;

        if (file->is_system || !suits(file, module))
            continue;
        given_count++;
        given = file;
        if (is_namesake(file->path, module) && !is_of(file, module) &&
            (!meant || file->richness > meant->richness))
            meant = file;
    }
    if (!meant && module->is_own && given_count == 1 && !is_meant_for_any(given, search->tree))
        return given;
    return meant;
}

static const DebugFile *find_same_build(const Search *search, const TreeModule *module) {
    FOREACH_ARRAY (file, search->files.items, search->files.count)
        if (is_of(*file, module))
            return *file;
    return NULL;
}

static int explain_absence(const Search *search, const TreeModule *module, int fetched,
                           Reason *why) {
    const DebugFile *meant = find_meant(search, module);
    const DebugFile *stripped = find_same_build(search, module);

    if (meant && meant->obstacle)
        return reason_set(why, REASON_DEBUG_FILE_UNUSABLE, "%s (%s)", meant->path, meant->obstacle);
    if (meant && (meant->richness || !stripped))
        return reason_set(why, REASON_DEBUG_FILE_OF_OTHER_BUILD,
                          "%s has the build id %s, but %s has %s", module->file, module->build_id,
                          meant->path, meant->build_id);
    if (fetched != -ENOENT)
        return reason_set_errno(why, REASON_DEBUGINFOD_UNAVAILABLE, fetched, "asking for %s",
                                module->file);
    if (stripped)
        return reason_set(why, REASON_NO_DEBUG_FILE,
                          "%s is the right build of %s, but it is stripped or cut off",
                          stripped->path, module->file);
    return reason_set(why, REASON_NO_DEBUG_FILE, "%s, with the build id %s", wanted_name(module),
                      module->build_id);
}

void search_module(Search *search, TreeModule *module) {
    const DebugFile *file = NULL;

    if (!module->location_count)
        return;
    if (!module->build_id[0]) {
        reason_set(&module->why, REASON_NO_BUILD_ID, "%s", module->file);
        return;
    }
    if (!module->is_pe)
        debug_files_add_system(&search->files, module->build_id);
    if (try_listed_files(search, module))
        return;

    int fetched = module->is_pe ? -ENOENT : fetch(search, module->build_id, &file);
    if (file)
        try_file(search, module, file);
    if (!module->debug_file && !module->why.code)
        explain_absence(search, module, fetched, &module->why);

    /* Only an earlier run can have added inlined calls, so nothing is missing then. */
    if (module->why.code == REASON_NO_DEBUG_FILE && module->has_inlined && !module->lacks_names)
        module->why = (Reason){};
}
