/* SPDX-License-Identifier: MIT */
/*
 * Keeps a survey's list of files. It opens each mapped library that may need probes, and gets the
 * places of its functions from the cache on disk, or else from the inspector.
 */
#include "daemon/attach/pass.h"

#define FILES_PER_PROCESS_MAX 32

int file_ask(Pass *pass, const File *file, const Question *question, int memory, Answer *answer,
             Reason *why) {
    if (inspector_ask(&pass->inspector, question, file->fd, memory, answer, why) < 0)
        return -ECANCELED;
    return answer->readable ? 0
                            : reason_set(why, REASON_LIBRARY_UNREADABLE, "%s", file->mapping.name);
}

static const char *find_missing_function(const Sites *sites) {
    const Function *function;

    if (sites->libraries & LIBRARY_VULKAN && !sites->vulkan_present_offset)
        return "a vkQueuePresentKHR that jumps through the dispatch table";

    for (size_t i = 0; (function = function_at(i)); i++) {
        bool missing = function->required && function->library & sites->libraries;

        FOREACH_ARRAY (site, sites->items, sites->count)
            missing &= site->function != i;
        if (missing)
            return function->name;
    }
    return NULL;
}

static bool look_up_names(Pass *pass, File *file) {
    Library named = library_from_name(file->mapping.name);
    Answer answer;

    if (file->known.inspected && file->known.inspected_as == named)
        return true;
    if (file_ask(pass, file, &(Question){ASK_NAMES, named}, -1, &answer, &file->problem) < 0)
        return false;

    const char *missing = find_missing_function(&answer.sites);
    if (missing) {
        reason_set(&file->problem, REASON_FUNCTION_NOT_FOUND, "%s in %s", missing,
                   file->mapping.name);
        return false;
    }

    file->known = (KnownFile){true, named, answer.sites};
    file->has_unsaved = true;
    return true;
}

/* Takes ownership of @fd, which may be a negative errno from opening the file. */
static void file_init(Pass *pass, File *file, const Mapping *mapping, int fd) {
    const Survey *survey = pass->survey;

    *file = (File){
        *mapping,
        library_cache_lookup(survey->services->library_cache, survey->plan.process.uid, mapping),
        MAX(fd, -1)};
    if (fd == -EREMOTE) {
        reason_set(&file->problem, REASON_REMOTE_LIBRARY, "%s", mapping->name);
    } else if (fd < 0 || fstat(fd, &file->st) < 0) {
        reason_set_errno(&file->problem, REASON_LIBRARY_UNREADABLE, fd < 0 ? fd : errno, "%s",
                         mapping->name);
    } else {
        offsets_load(&survey->offsets, mapping->inode, &file->st, &file->known);
        if (pass_check_process(pass) && look_up_names(pass, file)) {
            file->libraries = file->known.sites.libraries;
            return;
        }
    }
    closep(&file->fd);
}

static File *find_or_open(Pass *pass, const Mapping *mapping) {
    Survey *survey = pass->survey;

    FOREACH_ARRAY (file, survey->files, survey->file_count)
        if (mapping_same_file(&file->mapping, mapping))
            return file;

    /* A file that has been unmapped is skipped. Mapping it again triggers another pass. */
    _cleanup_(closep) int fd =
        mapping_open(mapping, pass->directory, survey->services->config->allow_remote_files);
    if (fd == -ENOENT)
        return NULL;

    File *file = survey->file_count < FILES_PER_PROCESS_MAX
                     ? ARRAY_APPEND(survey->files, survey->file_count)
                     : NULL;
    if (file)
        file_init(pass, file, mapping, TAKE_FD(fd));
    else if (!TAKE_AS(survey->overflowed, true))
        reason_set(pass_problem(pass), REASON_TOO_MANY_PROBES, "the limit is %d files",
                   FILES_PER_PROCESS_MAX);
    return file;
}

static void report_problem(Pass *pass, File *file) {
    if (file->problem.code && !TAKE_AS(file->was_reported, true))
        *pass_problem(pass) = file->problem;
}

File *files_get(Pass *pass, const Mapping *mapping, bool needed) {
    File *file = find_or_open(pass, mapping);

    if (file && needed)
        report_problem(pass, file);
    return file && file->fd >= 0 ? file : NULL;
}

Library files_libraries(const Survey *survey, bool usable) {
    Library libraries = 0;

    FOREACH_ARRAY (file, survey->files, survey->file_count)
        if (!usable || file->fd >= 0)
            libraries |= file->libraries;
    return libraries;
}

Library files_unwanted(const Survey *survey) {
    return LIBRARY_X11_PICTURES | (survey->plan.profile ? 0 : LIBRARY_DISPLAY_CLIENTS) |
           (survey->plan.input_latency ? 0 : LIBRARY_XLIB);
}

void files_gather(Pass *pass, bool thorough) {
    Survey *survey = pass->survey;
    LibraryCache *library_cache = survey->services->library_cache;

    /*
     * The library cache is shared by a user's processes, so a protected process's files stay out of
     * it.
     */
    thorough &= !survey->plan.process.protected;
    FOREACH_ARRAY (mapping, survey->maps.items, survey->maps.count) {
        Library libraries =
            thorough
                ? library_cache_classify(library_cache, &pass->inspector, pass->directory, mapping)
                : library_cache_lookup(library_cache, survey->plan.process.uid, mapping);

        /* These would get no probe, so opening them would only delay the others. */
        if (libraries & files_unwanted(survey))
            continue;
        if (libraries & ~LIBRARY_STACK_SWITCHER ||
            (mapping->inode && offsets_may_know(&survey->offsets, mapping->inode)))
            find_or_open(pass, mapping);
    }

    /*
     * An unusable library is reported only if no other file does its job, because a second copy of
     * a front end may be one that the program never calls.
     */
    Library usable = files_libraries(survey, true);
    Library needed = LIBRARY_FRONT_ENDS | LIBRARY_SHIMS | LIBRARY_CUDA |
                     (files_libraries(survey, false) & LIBRARY_OPENCL_DRIVER ? LIBRARY_OPENCL : 0);
    FOREACH_ARRAY (file, survey->files, survey->file_count)
        if (library_from_name(file->mapping.name) & needed & ~usable)
            report_problem(pass, file);
}
