/* SPDX-License-Identifier: MIT */
#include "daemon/attach/survey.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/vfs.h>

#include "daemon/attach/inspector.h"
#include "daemon/attach/offsets.h"
#include "daemon/attach/probes.h"
#include "daemon/detect/maps.h"

#define FILES_PER_PROCESS_MAX 32

/* A mapped file that has, or should have, probes. */
typedef struct File {
    Mapping mapping;
    Library library;
    int fd;         /* -1 once it has proved unusable */
    Reason problem; /* why, until that has been told */
    struct stat st;
    KnownFile known;
    size_t placed; /* how many of its sites have probes */
    bool learned;  /* known has more than the disk */
} File;

struct Survey {
    Offsets offsets;
    Process process;
    int pidfd;
    uid_t owner;
    volatile Slot *slot;
    Probes probes;
    File *files;
    size_t file_count;
    Maps maps;                                    /* the last that could be read */
    DispatchEntries devices[VULKAN_DEVICES_KEPT]; /* those of the slot that have been dealt with */
    bool has_run, overflowed;
};

/* What lasts for one run. */
typedef struct Pass {
    Survey *survey;
    SurveyResult *result;
    int directory; /* in /proc, of a live thread */
    Inspector inspector;
} Pass;

Survey *survey_new(const Config *config, const Process *process, int pidfd, uid_t owner,
                   const Lease *lease) {
    Survey *survey = calloc(1, sizeof(*survey));

    if (survey)
        *survey = (Survey){
            .offsets = {config, process->uid, process->protected},
            .process = *process,
            .pidfd = pidfd,
            .owner = owner,
            .slot = lease->slot,
            .probes = {kernel_probe_program(lease->kernel), lease->index, process->pid,
                       process->thread},
        };
    return survey;
}

/* Where to put the next problem that costs frames. Past the limit, the last one is replaced. */
static Reason *problem(Pass *pass) {
    SurveyResult *result = pass->result;

    result->problem_count = MIN(result->problem_count + 1, SURVEY_PROBLEMS_MAX);
    return &result->problems[result->problem_count - 1];
}

/* Whatever was opened before this returns true is of the process that the owner may watch, and not
 * of a set-uid program that it has become or of another that has its pid by now. */
static bool check_process(Pass *pass, Process *now, int *directory) {
    const Survey *survey = pass->survey;
    Reason *fatal = &pass->result->fatal, why;

    int r = process_read(survey->process.pid, now, directory, &why);

    if (r < 0 && why.code == REASON_OUT_OF_RESOURCES)
        *fatal = why;
    else if (r < 0 || process_has_exited(survey->pidfd))
        reason_set_plain(fatal, REASON_PROGRAM_ENDED);
    else if (now->uid != survey->process.uid || now->euid != survey->process.euid)
        reason_set_plain(fatal, REASON_USER_CHANGED);
    else
        process_check_access(now, survey->owner, fatal);
    return !fatal->code;
}

static bool is_remote(int fd) {
    static const unsigned long types[] = {
        FUSE_SUPER_MAGIC, NFS_SUPER_MAGIC,  SMB_SUPER_MAGIC, SMB2_SUPER_MAGIC, CIFS_SUPER_MAGIC,
        V9FS_MAGIC,       CEPH_SUPER_MAGIC, AFS_SUPER_MAGIC, AFS_FS_MAGIC,     CODA_SUPER_MAGIC,
    };
    struct statfs system;

    if (fstatfs(fd, &system) < 0)
        return true;
    FOREACH_ARRAY (type, types, COUNT_OF(types))
        if ((unsigned long)system.f_type == *type)
            return true;
    return false;
}

static int ask(Pass *pass, const File *file, const Question *question, int memory, Answer *answer,
               Reason *why) {
    if (inspector_ask(&pass->inspector, question, file->fd, memory, answer, why) < 0)
        return -ECANCELED;
    return answer->readable ? 0
                            : reason_set(why, REASON_LIBRARY_UNREADABLE, "%s", file->mapping.name);
}

static bool has_function(const Sites *sites, size_t function) {
    FOREACH_ARRAY (site, sites->items, sites->count)
        if (site->function == function)
            return true;
    return false;
}

static bool has_role(const Sites *sites, Role role) {
    FOREACH_ARRAY (site, sites->items, sites->count)
        if (function_at(site->function)->role == role)
            return true;
    return false;
}

static bool look_up_names(Pass *pass, File *file) {
    const Function *function;
    Answer answer;

    if (file->library == LIBRARY_NONE || file->library == LIBRARY_VULKAN_DRIVER ||
        file->known.inspected_as == file->library)
        return true;
    if (ask(pass, file, &(Question){ASK_NAMES, file->library}, -1, &answer, &file->problem) < 0)
        return false;

    const char *missing = NULL;
    for (size_t i = 0; (function = function_at(i)); i++)
        if (function->library == file->library && function->required &&
            !has_function(&answer.sites, i))
            missing = function->name;
    if (file->library == LIBRARY_VULKAN && !answer.sites.vulkan_present_offset)
        missing = "a vkQueuePresentKHR that jumps through the dispatch table";
    if (missing) {
        reason_set(&file->problem, REASON_FUNCTION_NOT_FOUND, "%s in %s", missing,
                   file->mapping.name);
        return false;
    }

    file->known = (KnownFile){.inspected_as = file->library, .sites = answer.sites};
    file->learned = true;
    return true;
}

/* @handle is an O_PATH descriptor, which opened nothing: the mapping may be of a device. */
static bool open_file(Pass *pass, File *file, int handle) {
    const Offsets *offsets = &pass->survey->offsets;
    char path[32];

    if (!offsets->config->allow_remote_files && is_remote(handle)) {
        reason_set(&file->problem, REASON_REMOTE_LIBRARY, "%s", file->mapping.name);
        return false;
    }

    FORMAT(path, "/proc/self/fd/%d", handle);
    errno = ENOEXEC;
    if (fstat(handle, &file->st) < 0 || !S_ISREG(file->st.st_mode) ||
        (file->fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC)) < 0) {
        reason_set_errno(&file->problem, REASON_LIBRARY_UNREADABLE, errno, "%s",
                         file->mapping.name);
        return false;
    }

    offsets_load(offsets, file->mapping.inode, &file->st, &file->known);
    return check_process(pass, &(Process){}, NULL) && look_up_names(pass, file);
}

static bool same_file(const Mapping *a, const Mapping *b) {
    return a->inode == b->inode && a->device == b->device;
}

static File *find_or_open_file(Pass *pass, const Mapping *mapping) {
    Survey *survey = pass->survey;
    char path[64];

    FOREACH_ARRAY (file, survey->files, survey->file_count)
        if (same_file(&file->mapping, mapping))
            return file;

    /* By its path it might be another file, in another mount namespace, or deleted. If it is not
     * mapped any more, its next mapping brings the next survey. */
    FORMAT(path, "map_files/%" PRIx64 "-%" PRIx64, mapping->start, mapping->end);
    _cleanup_(closep) int handle = openat(pass->directory, path, O_PATH | O_CLOEXEC);
    int error = errno;
    if (handle < 0 && (error == ENOENT || error == ESRCH || pass->directory < 0))
        return NULL;

    File *file = survey->file_count < FILES_PER_PROCESS_MAX
                     ? ARRAY_APPEND(survey->files, survey->file_count)
                     : NULL;
    if (!file) {
        if (!TAKE_AS(survey->overflowed, true))
            reason_set(problem(pass), REASON_TOO_MANY_PROBES, "the limit is %d files",
                       FILES_PER_PROCESS_MAX);
        return NULL;
    }

    *file = (File){*mapping, library_from_path(mapping->name), .fd = -1};
    if (handle < 0)
        reason_set_errno(&file->problem, REASON_LIBRARY_UNREADABLE, error, "%s", mapping->name);
    else if (!open_file(pass, file, handle))
        closep(&file->fd);
    return file;
}

/* The file of @mapping, until the next call, or NULL. Why it is unusable is told once, and only if
 * it is @needed for frames. */
static File *get_file(Pass *pass, const Mapping *mapping, bool needed) {
    File *file = find_or_open_file(pass, mapping);

    if (file && file->problem.code && needed)
        *problem(pass) = TAKE_AS(file->problem, (Reason){});
    return file && file->fd >= 0 ? file : NULL;
}

static void place_file(Pass *pass, File *file) {
    Survey *survey = pass->survey;
    const Site *sites = file->known.sites.items + file->placed;
    size_t count = file->known.sites.count - file->placed;

    if (file->fd < 0 || count == 0)
        return;

    int r = probes_place(&survey->probes, file->fd, sites, count);
    file->placed += count;
    if (r == -E2BIG)
        reason_set(problem(pass), REASON_TOO_MANY_PROBES, "the limit is %d probes",
                   PROBES_PER_PROCESS_MAX);
    else if (r < 0 && r != -ESRCH) /* the end of a thread brings its own survey */
        reason_set_errno(problem(pass), REASON_PROBE_REFUSED, r, "in %s", file->mapping.name);

    /* Placed together with the probe that sets `begun`, a present probe is no later than that. */
    if (count == file->placed && library_info(file->library)->front_end)
        return;
    FOREACH_ARRAY (site, sites, count) {
        const Function *function = function_at(site->function);

        if (role_is_present(function->role) &&
            survey->slot->begun & (1U << library_info(function->library)->api))
            survey->slot->late = true;
    }
}

/* Front ends come last: see Slot.begun. */
static void place_all(Pass *pass) {
    Survey *survey = pass->survey;

    FOREACH_ARRAY (file, survey->files, survey->file_count)
        if (file->known.sites.vulkan_present_offset && !survey->slot->vulkan_present_offset)
            survey->slot->vulkan_present_offset = file->known.sites.vulkan_present_offset;

    for (int front_end = 0; front_end <= 1; front_end++)
        FOREACH_ARRAY (file, survey->files, survey->file_count)
            if (library_info(file->library)->front_end == front_end)
                place_file(pass, file);
}

/* Vulkan devices that are made under watch announce themselves. */
static bool pointers_needed(const Survey *survey, Library library) {
    if (library == LIBRARY_EGL)
        FOREACH_ARRAY (file, survey->files, survey->file_count)
            if (file->library == LIBRARY_EGL_VENDOR &&
                !has_role(&file->known.sites, ROLE_PRESENT_VENDOR))
                return true;
    return library == LIBRARY_VULKAN && !survey->has_run;
}

/* @site is an address that the process's memory gave, so only the file there is believed. */
static void learn_site(Pass *pass, Site site) {
    const Function *function = function_at(site.function);
    const Mapping *home = maps_find(&pass->survey->maps, site.entry);
    bool needed = role_is_present(function->role);
    File *file = home && home->inode ? get_file(pass, home, needed) : NULL;
    Answer answer;
    Reason why;

    if (home && !home->inode && needed)
        reason_set(problem(pass), REASON_FUNCTION_NOT_FOUND, "%s is generated code, in no file",
                   function->name);
    if (!file)
        return;

    site.entry += home->offset - home->start;
    if (sites_have(&file->known.sites, site.entry))
        return;

    if (ask(pass, file, &(Question){ASK_VERIFY, .site = site}, -1, &answer, &why) < 0)
        *problem(pass) = why;
    else if (answer.sites.count)
        file->learned |= sites_add(&file->known.sites, answer.sites.items[0]);
    else if (needed)
        reason_set(problem(pass), REASON_FUNCTION_NOT_FOUND,
                   "%s is not in the unwinding tables of %s", function->name, home->name);
}

static void look_up_pointers(Pass *pass, const Mapping *mapping) {
    Survey *survey = pass->survey;
    Library library = library_from_path(mapping->name);
    File *holder = pointers_needed(survey, library) ? get_file(pass, mapping, true) : NULL;
    Answer answer;
    Reason why;

    if (!holder)
        return;

    _cleanup_(closep) int memory = openat(pass->directory, "mem", O_RDONLY | O_CLOEXEC);
    int error = errno;
    if (!check_process(pass, &(Process){}, NULL))
        return;

    Question question = {ASK_POINTERS, library, mapping->start, mapping->offset,
                         holder->known.sites.vulkan_present_offset};
    if (memory < 0 && error != ESRCH && error != ENOENT)
        reason_set_errno(problem(pass), REASON_PROBE_REFUSED, error, "reading the process");
    else if (memory >= 0 && ask(pass, holder, &question, memory, &answer, &why) < 0)
        *problem(pass) = why;
    else if (memory >= 0)
        FOREACH_ARRAY (site, answer.sites.items, answer.sites.count)
            learn_site(pass, *site);
}

static void copy_devices(const Survey *survey, DispatchEntries devices[VULKAN_DEVICES_KEPT]) {
    for (size_t i = 0; i < VULKAN_DEVICES_KEPT; i++)
        devices[i] = survey->slot->vulkan_devices[i];
}

/* This needs only the files that are open and the last maps, and so works after the process too. */
static void learn_devices(Pass *pass, const DispatchEntries devices[VULKAN_DEVICES_KEPT]) {
    const Function *function;

    for (size_t device = 0; device < VULKAN_DEVICES_KEPT; device++) {
        DispatchEntries *known = &pass->survey->devices[device];

        if (memcmp(known, &devices[device], sizeof(*known)) == 0)
            continue;
        *known = devices[device];
        for (size_t i = 0; (function = function_at(i)); i++)
            if (function->library == LIBRARY_VULKAN && function->lookup == LOOKUP_POINTER)
                learn_site(pass,
                           (Site){known->functions[DISPATCH_PRESENT + function->table_index], i});
    }
}

static void read_maps(Pass *pass) {
    _cleanup_(maps_clear) Maps maps = {};
    int r = maps_read(&maps, pass->directory);

    if (r < 0 && r != -ESRCH && r != -ENOENT) {
        reason_set_errno(problem(pass), REASON_PROBE_REFUSED, r, "reading the process's mappings");
    } else if (r >= 0 && maps.count) {
        maps_clear(&pass->survey->maps);
        pass->survey->maps = TAKE_AS(maps, (Maps){});
    }
}

static void run(Pass *pass, bool pointers) {
    DispatchEntries devices[VULKAN_DEVICES_KEPT];
    Survey *survey = pass->survey;
    Process now;

    if (!check_process(pass, &now, &pass->directory))
        return;

    if (now.thread != survey->probes.thread) {
        int r = probes_move(&survey->probes, now.thread);

        if (r < 0 && r != -ESRCH)
            reason_set_errno(problem(pass), REASON_PROBE_REFUSED, r, "on thread %d", now.thread);
        pass->result->moved_ns = clock_ns(CLOCK_MONOTONIC);
    }

    /* In this order, so that the maps have the code that the devices point to. */
    copy_devices(survey, devices);
    read_maps(pass);

    FOREACH_ARRAY (mapping, survey->maps.items, survey->maps.count) {
        Library library = library_from_path(mapping->name);

        if (mapping->inode && (library || offsets_may_know(&survey->offsets, mapping->inode)))
            get_file(pass, mapping, library_info(library)->front_end);
    }
    if (!pass->result->fatal.code)
        place_all(pass);

    /* After the probes that announce new pointers, so that none can fall between the two. */
    learn_devices(pass, devices);
    if (pointers || !survey->has_run)
        FOREACH_ARRAY (mapping, survey->maps.items, survey->maps.count)
            look_up_pointers(pass, mapping);
    if (!pass->result->fatal.code)
        place_all(pass);
}

static Pass pass_begin(Survey *survey, SurveyResult *result) {
    *result = (SurveyResult){};
    return (Pass){survey, result, .directory = -1,
                  .inspector = {survey->process.uid, survey->process.gid}};
}

static void pass_end(Pass *pass) {
    Survey *survey = pass->survey;

    FOREACH_ARRAY (file, survey->files, survey->file_count)
        if (TAKE_AS(file->learned, false))
            offsets_save(&survey->offsets, file->mapping.inode, &file->st, &file->known);
    inspector_stop(&pass->inspector);
    closep(&pass->directory);
}

void survey_run(Survey *survey, bool pointers, SurveyResult *result) {
    Pass pass = pass_begin(survey, result);

    run(&pass, pointers);
    pass_end(&pass);
    probes_tidy(&survey->probes);
    survey->has_run = true;

    result->apis = maps_driver_apis(&survey->maps);
    result->has_driver = result->apis != 0;
    result->thread = survey->probes.thread;
    FOREACH_ARRAY (probe, survey->probes.items, survey->probes.count)
        result->sees_frames |= role_is_present(probe->cookie.role);
    FOREACH_ARRAY (file, survey->files, survey->file_count)
        if (file->fd >= 0 && library_info(file->library)->front_end)
            result->apis |= 1U << library_info(file->library)->api;
}

void survey_conclude(Survey *survey) {
    DispatchEntries devices[VULKAN_DEVICES_KEPT];
    SurveyResult result;
    Pass pass = pass_begin(survey, &result);

    copy_devices(survey, devices);
    learn_devices(&pass, devices);
    pass_end(&pass);
}

void survey_free(Survey *survey) {

    probes_remove(&survey->probes);
    FOREACH_ARRAY (file, survey->files, survey->file_count)
        closep(&file->fd);
    free(survey->files);
    maps_clear(&survey->maps);
    free(survey);
}
