/* SPDX-License-Identifier: MIT */
#include <fcntl.h>

#include "daemon/attach/pass.h"
#include "daemon/common/text.h"

Survey *survey_new(const Services *services, const SurveyPlan *plan) {
    const Process *process = &plan->process;
    Survey *survey = calloc(1, sizeof(*survey));

    if (!survey)
        return NULL;

    *survey = (Survey){services, *plan, {services->config, process->uid, .disabled = true}};
    if (plan->lease) {
        survey->offsets.disabled = process->protected;
        survey->slot = plan->lease->slot;
        survey->slot->input_latency = plan->input_latency;
        survey->probes = survey->calls = survey->returns = survey->pictures =
            (Probes){bpf_system_probe_program(plan->lease->bpf), plan->lease->index, process->pid,
                     process->thread, plan->holds_devices};
    }
    return survey;
}

Reason *pass_problem(Pass *pass) {
    SurveyResult *result = pass->result;

    result->problem_count = MIN(result->problem_count + 1, SURVEY_PROBLEMS_MAX);
    return &result->problems[result->problem_count - 1];
}

static bool read_process(Pass *pass, Process *now, int *directory) {
    const SurveyPlan *plan = &pass->survey->plan;
    Reason *fatal = &pass->result->fatal, why;

    int r = process_read(plan->process.pid, now, directory, &why);

    if (r < 0 && why.code == REASON_OUT_OF_RESOURCES)
        *fatal = why;
    else if (r < 0 || process_has_exited(plan->pidfd))
        reason_set_plain(fatal, REASON_PROGRAM_ENDED);
    else if (now->uid != plan->process.uid || now->euid != plan->process.euid)
        reason_set_plain(fatal, REASON_USER_CHANGED);
    else
        process_check_access(now, plan->rights, fatal);
    return !fatal->code;
}

bool pass_check_process(Pass *pass) {
    return read_process(pass, &(Process){}, NULL);
}

/*
 * The dynamic linker turns a shadow stack on after it has mapped the program's libraries, and
 * before any of their code runs. Drivers and shims are loaded later, so having one shows that the
 * decision is made. CUDA's driver does not show it, because that may be linked in.
 */
bool pass_expects_shadow_stack(const Pass *pass) {
    const Survey *survey = pass->survey;
    bool has_started = survey->plan.found_running || survey->slot->calls.hits ||
                       files_libraries(survey, false) & LIBRARY_TRIGGERS & ~LIBRARY_CUDA;

    return pass->shadow_stack == SHADOW_STACK_ON ||
           (pass->shadow_stack == SHADOW_STACK_OFF && !has_started);
}

static void copy_devices(const Survey *survey, DispatchEntries devices[VULKAN_DEVICES_KEPT]) {
    for (size_t i = 0; i < VULKAN_DEVICES_KEPT; i++)
        devices[i] = survey->slot ? survey->slot->vulkan_devices[i] : (DispatchEntries){};
}

static void read_maps(Pass *pass) {
    _cleanup_(maps_clear) Maps maps = {};
    int r = maps_read(&maps, pass->directory);

    if (r < 0 && r != -ESRCH && r != -ENOENT) {
        reason_set_errno(pass_problem(pass), REASON_PROBE_REFUSED, r,
                         "reading the process's mappings");
    } else if (r >= 0 && maps.count) {
        maps_clear(&pass->survey->maps);
        pass->survey->maps = TAKE_AS(maps, (Maps){});
    }
}

/* Wine's loader is known before it has mapped anything, and its library under any other loader. */
static bool is_wine(const Survey *survey) {
    return identity_is_wine(survey->plan.process.name) ||
           maps_find_trait(&survey->maps, TRAIT_WINE);
}

static bool is_desktop_program(const Maps *maps) {
    return maps_find_trait(maps, TRAIT_TOOLKIT) && !maps_find_trait(maps, TRAIT_GAME);
}

/* Fails if the libraries show a compositor or a video player, whatever the program is called. */
static int check_may_be_game(const Maps *maps, Reason *why) {
    const Mapping *compositor = maps_find_trait(maps, TRAIT_COMPOSITOR);
    const Mapping *player = maps_find_trait(maps, TRAIT_PLAYER);

    if (compositor)
        return reason_set(why, REASON_IGNORED, "it is a compositor, because it has loaded %s",
                          compositor->name);
    if (player && is_desktop_program(maps))
        return reason_set(why, REASON_IGNORED,
                          "it is a video player, because it has loaded %s and a desktop toolkit",
                          player->name);
    return 0;
}

/*
 * Acts on what the names of the mapped files say. Returns false if the process must not be probed.
 */
static bool apply_traits(Pass *pass) {
    const Survey *survey = pass->survey;
    const Mapping *guard = maps_find_trait(&survey->maps, TRAIT_ANTI_CHEAT);
    const Mapping *translator = maps_find_trait(&survey->maps, TRAIT_TRANSLATOR);

    if (translator) {
        reason_set(&pass->result->fatal, REASON_CODE_TRANSLATED, "it has loaded %s",
                   translator->name);
        return false;
    }
    if (guard && !survey->plan.force) {
        reason_set(&pass->result->fatal, REASON_ANTI_CHEAT, "it has loaded %s", guard->name);
        return false;
    }
    if (survey->plan.profile && is_wine(survey))
        survey->slot->returns.under_wine = true;
    if (!survey->plan.counts_desktop || survey->slot->last_present)
        return true;
    survey->slot->desktop = is_desktop_program(&survey->maps);
    return !survey->wishes.only_games ||
           check_may_be_game(&survey->maps, &pass->result->fatal) >= 0;
}

/*
 * Returns whether every mapped file has to be classified by its symbols. That is avoided when the
 * usual file names explain everything, because a starting program leaves no time for it.
 */
static bool names_leave_doubt(const Survey *survey) {
    Library libraries = files_libraries(survey, true);
    unsigned fronted = library_apis(libraries & LIBRARY_FRONT_ENDS);

    return !fronted || library_apis(libraries & LIBRARY_DRIVERS) & ~fronted ||
           (survey->plan.found_running && !survey->has_run);
}

static void run(Pass *pass, bool pointers) {
    DispatchEntries devices[VULKAN_DEVICES_KEPT];
    Survey *survey = pass->survey;
    Process now;

    if (!read_process(pass, &now, &pass->directory))
        return;

    pass->memory = openat(pass->directory, "mem", O_RDONLY | O_CLOEXEC);
    if (pass->memory < 0)
        pass->memory = -errno;
    if (survey->slot && now.thread != survey->probes.thread)
        move_probes(pass, now.thread);

    /*
     * The devices and claims are copied before the maps are read, so that the maps cover the code
     * they point to.
     */
    uint32_t device_count = survey->slot ? survey->slot->vulkan_device_count : 0;
    ReturnClaims claims = place_copy_claims(survey);
    copy_devices(survey, devices);
    read_maps(pass);
    if (!pass_check_process(pass) || !apply_traits(pass))
        return;

    files_gather(pass, false);
    if (survey->slot) {
        pass->shadow_stack = shadow_stack_read(pass->directory);
        if (!survey->probes.count && !survey->calls.count)
            survey->avoids_call_instructions = pass_expects_shadow_stack(pass);
    }
    place_probes(pass);

    /*
     * Pointers are resolved after the probes that report new ones are in, so that none is missed.
     */
    pointers_resolve_frames(pass, devices);
    place_probes(pass);

    /* Frames come first, then compute calls, and last the slow searches. */
    pointers_resolve_calls(pass, devices);
    place_calls(pass, false);
    if (survey->slot)
        survey->slot->vulkan_devices_probed = device_count;
    if (!pass->result->fatal.code && names_leave_doubt(survey)) {
        files_gather(pass, true);
        place_probes(pass);
    }
    if (pointers)
        pointers_search_memory(pass);
    place_probes(pass);
    place_calls(pass, true);
    restore_breakpoints(pass);
    place_returns(pass, &claims);
    place_pictures(pass);
}

static Pass pass_begin(Survey *survey, SurveyResult *result) {
    *result = (SurveyResult){};
    return (Pass){survey, result, .directory = -1, .memory = -ESRCH,
                  .inspector = {survey->plan.process.uid, survey->plan.process.gid}};
}

static void pass_end(Pass *pass) {
    Survey *survey = pass->survey;

    FOREACH_ARRAY (file, survey->files, survey->file_count)
        if (TAKE_AS(file->has_unsaved, false))
            offsets_save(&survey->offsets, file->mapping.inode, &file->st, &file->known);
    inspector_stop(&pass->inspector);
    closep(&pass->directory);
    closep(&pass->memory);
}

static bool has_present(const File *file) {
    FOREACH_ARRAY (site, file->known.sites.items, file->known.sites.count)
        if (function_at(site->function)->role == ROLE_PRESENT_VULKAN)
            return true;
    return file->libraries & LIBRARY_FRONT_ENDS;
}

/* Sets @why if the process has a driver, but no function that its work could be seen through. */
static void explain_blindness(const Survey *survey, Reason *why) {
    bool computes = files_libraries(survey, false) & LIBRARY_COMPUTE_DRIVERS;

    FOREACH_ARRAY (file, survey->files, survey->file_count)
        if (file->fd >= 0 &&
            (has_present(file) || (computes && file->libraries & (LIBRARY_OPENCL | LIBRARY_CUDA))))
            return;

    FOREACH_ARRAY (file, survey->files, survey->file_count)
        if (file->libraries & LIBRARY_FRONT_ENDS)
            *why = file->problem;
        else if (file->libraries & LIBRARY_DRIVERS && !why->code)
            reason_set(why, REASON_NO_PRESENT_FUNCTION, "the driver is %s", file->mapping.name);
        else if (file->libraries & LIBRARY_OPENCL_DRIVER && !why->code)
            reason_set(why, REASON_NO_OPENCL_LOADER, "the driver is %s", file->mapping.name);
}

static void explain_unseen(const Survey *survey, SurveyResult *result) {
    if (survey->maps.copied[0])
        reason_set(&result->unseen, REASON_CODE_REMAPPED, "%s", survey->maps.copied);
    else if (!result->has_driver && maps_find_trait(&survey->maps, TRAIT_OSMESA))
        reason_set_plain(&result->unseen, REASON_OSMESA_ONLY);

    if (result->blind.code && result->unseen.code)
        result->blind = result->unseen;
}

void survey_set_wishes(Survey *survey, SurveyWishes wishes) {
    survey->wishes = wishes;
}

void survey_run(Survey *survey, bool pointers, SurveyResult *result) {
    Pass pass = pass_begin(survey, result);

    run(&pass, pointers);
    pass_end(&pass);
    probes_tidy(&survey->probes);
    probes_tidy(&survey->calls);
    probes_tidy(&survey->returns);
    survey->has_run = true;

    Library drivers = files_libraries(survey, false) & (LIBRARY_DRIVERS | LIBRARY_COMPUTE_DRIVERS);
    result->has_driver = drivers != 0;
    result->apis = library_apis(
        drivers | (files_libraries(survey, true) & (LIBRARY_FRONT_ENDS | LIBRARY_SHIMS)));
    if (maps_find_trait(&survey->maps, TRAIT_JVM))
        result->apis |= 1U << API_JVM;
    result->seen_apis = place_seen_apis(survey);
    result->probe_count = survey->probes.count + survey->calls.count;
    result->probe_kinds = survey->probes.kinds | survey->calls.kinds;
    result->no_returns = survey->no_returns;
    result->thread = survey->probes.thread;
    explain_blindness(survey, &result->blind);
    explain_unseen(survey, result);
}

Probes survey_take_old_probes(Survey *survey) {
    return TAKE_AS(survey->unused, (Probes){});
}

void survey_save_findings(Survey *survey) {
    DispatchEntries devices[VULKAN_DEVICES_KEPT];
    SurveyResult result;
    Pass pass = pass_begin(survey, &result);

    copy_devices(survey, devices);
    pointers_resolve_frames(&pass, devices);
    pointers_resolve_calls(&pass, devices);
    pass_end(&pass);
}

void survey_list(const Survey *survey, char libraries[SURVEY_LIST_SIZE],
                 char functions[SURVEY_LIST_SIZE]) {
    libraries[0] = functions[0] = '\0';
    FOREACH_ARRAY (file, survey->files, survey->file_count) {
        if (file->libraries & ~(LIBRARY_WAYLAND_EGL | LIBRARY_DISPLAY_CLIENTS |
                                LIBRARY_X11_PICTURES | LIBRARY_STACK_SWITCHER))
            text_list_add(libraries, SURVEY_LIST_SIZE, "%s", file->mapping.name);
        FOREACH_ARRAY (site, file->known.sites.items, file->known.sites.count)
            if (role_is_present(function_at(site->function)->role))
                text_list_add(functions, SURVEY_LIST_SIZE, "%s in %s",
                              function_at(site->function)->name, file->mapping.name);
        if (file->known.sites.call_count && !(file->libraries & (LIBRARY_POCL | LIBRARY_SHIMS)))
            text_list_add(functions, SURVEY_LIST_SIZE, "%u compute functions in %s",
                          file->known.sites.call_count, file->mapping.name);
    }
}

bool survey_has_breakpoint_before(const Survey *survey, uint32_t bytes) {
    size_t count = survey->breakpoint_count;

    FOREACH_ARRAY (after, survey->after_breakpoints, count)
        if (*after == bytes)
            return true;
    return false;
}

bool survey_is_slow_to_free(const Survey *survey) {
    return survey->probes.events.count || survey->calls.events.count ||
           survey->pictures.events.count;
}

void survey_free(Survey *survey) {
    probes_adopt(&survey->probes, &survey->calls);
    probes_adopt(&survey->probes, &survey->unused);
    probes_adopt(&survey->probes, &survey->returns);
    probes_adopt(&survey->probes, &survey->pictures);
    probes_remove(&survey->probes);
    if (survey->slot)
        probe_registry_release(survey->services->probe_registry, survey);
    FOREACH_ARRAY (file, survey->files, survey->file_count)
        closep(&file->fd);
    free(survey->files);
    maps_clear(&survey->maps);
    free(survey);
}
