/* SPDX-License-Identifier: MIT */
/* Checks one process by following the steps to its frames: the libraries that it has mapped, the
 * functions found in them, the probes, their hits, and the policy. */
#include <inttypes.h>

#include "daemon/attach/survey.h"
#include "daemon/base/rights.h"
#include "daemon/common/text.h"
#include "daemon/detect/naming.h"
#include "daemon/detect/traits.h"
#include "daemon/doctor/doctor.h"

void diagnosis_init(Diagnosis *diagnosis, Monitor *monitor, uid_t caller, pid_t pid) {
    *diagnosis = (Diagnosis){caller, {.pidfd = -1}};
    if (monitor_open_process(monitor, caller, pid, &diagnosis->handle, &diagnosis->refusal) < 0)
        return;

    const Target *target = monitor_find_target(monitor, pid), *other;
    const Watch *watch = target ? target_watch_of(target, caller) : NULL;
    if (watch) {
        diagnosis->via = watch_request(watch)->via;
        diagnosis->watch = watch_status(watch);
        watch_find_unseen_drawing(watch, &diagnosis->silence);
    } else if (target) {
        target_explain(target, caller, &diagnosis->unwatched);
    }

    TAILQ_FOREACH (other, &monitor->targets, link)
        if (other != target && other->apis & ~(1U << API_JVM | API_BIT_TRANSLATOR) &&
            other->process.owner == diagnosis->handle.process.owner &&
            process_descends_from(other->process.pid, pid))
            diagnosis->drawing_child = other->process.pid;
}

static bool check_libraries(cJSON *checks, const Diagnosis *diagnosis, const SurveyResult *result,
                            const char *libraries) {
    Reason why;

    if (result->has_driver || result->apis & 1U << API_ITT) {
        checks_add(checks, "libraries", CHECK_OK, "It has mapped %s.", libraries);
        return true;
    }

    if (result->unseen.code)
        why = result->unseen;
    else if (diagnosis->drawing_child)
        reason_set(&why, REASON_NO_GRAPHICS, "it has started process %d, which has one",
                   diagnosis->drawing_child);
    else if (diagnosis->silence.code)
        why = diagnosis->silence;
    else if (result->apis & 1U << API_JVM)
        reason_set(&why, REASON_NO_GRAPHICS,
                   "it has a Java VM, which `gfxmon attach` profiles all the same");
    else
        reason_set(&why, REASON_NO_GRAPHICS, "%s%s", libraries[0] ? "it has only " : "", libraries);
    checks_add_reason(checks, "libraries", CHECK_FAILED, &why);
    return false;
}

static void check_functions(cJSON *checks, const SurveyResult *result, const char *functions) {
    FOREACH_ARRAY (problem, result->problems, result->problem_count)
        checks_add_reason(checks, "functions", CHECK_FAILED, problem);
    if (result->problem_count)
        return;

    if (result->blind.code)
        checks_add_reason(checks, "functions", CHECK_FAILED, &result->blind);
    else if (functions[0])
        checks_add(checks, "functions", CHECK_OK, "Found %s.", functions);
    else
        checks_add(checks, "functions", CHECK_SKIPPED,
                   "It has made no Vulkan device that can present.");
}

static void check_watch(cJSON *checks, const Diagnosis *diagnosis) {
    const WatchStatus *watch = &diagnosis->watch;
    Reason why;

    checks_add(checks, "probes", watch->probe_count ? CHECK_OK : CHECK_SKIPPED,
               "Probes in place: %zu.", watch->probe_count);

    reason_set_plain(&why, diagnosis->via == VIA_ATTACH ? REASON_NO_FRAMES : REASON_NEVER_PRESENTS);
    if (watch->presents)
        checks_add(checks, "hits", CHECK_OK, "They have seen %" PRIu64 " present%s.",
                   watch->presents, PLURAL(watch->presents));
    else if (watch->calls)
        checks_add(checks, "hits", CHECK_OK, "They have seen %" PRIu64 " compute call%s.",
                   watch->calls, PLURAL(watch->calls));
    else
        checks_add_reason(checks, "hits", CHECK_FAILED,
                          diagnosis->silence.code ? &diagnosis->silence : &why);

    reason_set_plain(&why, REASON_DESKTOP_PROGRAM);
    if (watch->only_counts)
        checks_add_reason(checks, "policy", CHECK_FAILED, &why);
    else
        checks_add(checks, "policy", CHECK_OK, "It is watched by %s.",
                   diagnosis->via == VIA_AUTO     ? "auto-detect"
                   : diagnosis->via == VIA_ATTACH ? "`gfxmon attach`"
                                                  : "`gfxmon run`");
}

/* An error means that placing the probes failed. Any other reason is a decision of the policy. */
static void check_unwatched(cJSON *checks, const Reason *why) {
    bool error = reason_info(why->code)->level == LEVEL_ERROR;

    if (error)
        checks_add_reason(checks, "probes", CHECK_FAILED, why);
    else
        checks_add(checks, "probes", CHECK_SKIPPED,
                   "No probe is placed, because the program is not watched.");
    checks_add(checks, "hits", CHECK_SKIPPED, "There is no probe to hit.");
    if (why->code && !error)
        checks_add_reason(checks, "policy", CHECK_FAILED, why);
    else
        checks_add(checks, "policy", CHECK_SKIPPED, "An earlier check has failed.");
}

static void check_program(cJSON *checks, Diagnosis *diagnosis, Survey *survey) {
    char libraries[SURVEY_LIST_SIZE], functions[SURVEY_LIST_SIZE];
    SurveyResult result;

    if (diagnosis->unwatched.code == REASON_ANTI_CHEAT)
        result = (SurveyResult){.fatal = diagnosis->unwatched};
    else
        survey_run(survey, true, &result);
    survey_list(survey, libraries, functions);
    if (result.fatal.code && result.fatal.code != REASON_ANTI_CHEAT) {
        checks_add_reason(checks, "libraries", CHECK_FAILED, &result.fatal);
        return;
    }

    if (result.fatal.code) {
        checks_add(checks, "libraries", CHECK_SKIPPED,
                   "The program has anti-cheat, so gfxmon does not inspect it.");
        diagnosis->unwatched = result.fatal;
    } else if (check_libraries(checks, diagnosis, &result, libraries)) {
        check_functions(checks, &result, functions);
        if (!diagnosis->unwatched.code)
            reason_set_plain(&diagnosis->unwatched, REASON_NOT_DETECTED);
    }

    if (diagnosis->via)
        check_watch(checks, diagnosis);
    else
        check_unwatched(checks, &diagnosis->unwatched);
}

void diagnosis_finish(Diagnosis *diagnosis, const Services *services, cJSON *checks) {
    _cleanup_(process_handle_close) ProcessHandle handle = diagnosis->handle;
    const Process *process = &handle.process;
    Survey *survey =
        diagnosis->refusal.code
            ? NULL
            : survey_new(services, &(SurveyPlan){*process, handle.pidfd, diagnosis->caller,
                                                 .found_running = true});

    if (!survey) {
        if (!diagnosis->refusal.code)
            reason_out_of_memory(&diagnosis->refusal);
        checks_add_reason(checks, "process", CHECK_FAILED, &diagnosis->refusal);
        return;
    }

    checks_add(checks, "process", CHECK_OK, "%d is %s, and you may watch it.", process->pid,
               process->executable);
    check_program(checks, diagnosis, survey);
    survey_free(survey);
}

static void check_without_daemon(cJSON *checks, const Config *config) {
    Services services = {config, .library_cache = library_cache_new(config)};
    Diagnosis diagnosis = {.handle.pidfd = -1};
    Identity identity;

    reason_set_plain(&diagnosis.unwatched, REASON_DAEMON_NOT_RUNNING);
    if (!services.library_cache)
        reason_out_of_memory(&diagnosis.refusal);
    else if (process_handle_open(&diagnosis.handle, config->check_pid, &diagnosis.refusal) >= 0)
        rights_check(&diagnosis.refusal);
    if (!diagnosis.refusal.code) {
        naming_read(&diagnosis.handle.process, &identity);
        policy_check_anti_cheat(&diagnosis.handle.process, &identity, &diagnosis.unwatched);
    }
    diagnosis_finish(&diagnosis, &services, checks);
    library_cache_free(services.library_cache);
}

int doctor_print(const Config *config) {
    _cleanup_(cJSON_Deletep) cJSON *checks = cJSON_CreateArray();

    doctor_check_machine(checks, config);
    if (config->check_pid)
        check_without_daemon(checks, config);

    _cleanup_(freep) char *text = cJSON_PrintUnformatted(checks);
    return text && puts(text) >= 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
