/* SPDX-License-Identifier: MIT */
/* The entries that a watch writes to the MonitorLog. */
#include <inttypes.h>
#include <sys/wait.h>

#include "daemon/monitor/watch-private.h"

void watch_log(const Watch *watch, const Reason *reason) {
    const CaptureInfo *info = &watch->info;

    log_add(watch->services->log,
            &(LogSubject){watch->request.owner, info->via, info->pid, info->executable, info->run,
                          watch->is_private},
            reason);
}

void watch_log_plain(const Watch *watch, ReasonCode code) {
    Reason reason;

    reason_set_plain(&reason, code);
    watch_log(watch, &reason);
}

void watch_log_silence(Watch *watch, const Reason *why) {
    if (TAKE_AS(watch->logged_silence, why->code) != why->code)
        watch_log(watch, why);
}

/* Why there are no frames can come up in the log, in a note and as the end of the watch. */
static void log_once(Watch *watch, const Reason *reason) {
    if (reason_explains_silence(reason->code))
        watch_log_silence(watch, reason);
    else
        watch_log(watch, reason);
}

void watch_log_attached(Watch *watch) {
    char apis[API_LIST_SIZE];
    Reason reason;

    api_list(apis, watch->apis);
    reason_set(&reason, REASON_ATTACHED, "%s%s%s", watch->info.name,
               watch->apis ? ", which has loaded " : "", apis);
    watch_log(watch, &reason);
    if (watch_find_unseen_drawing(watch, &reason))
        watch_log_silence(watch, &reason);
    else if (!watch->apis && watch->request.via != VIA_RUN)
        watch_log_plain(watch, REASON_NO_GRAPHICS);
}

static void log_deletions(Watch *watch) {
    uint32_t deleted = watch->recording.status.deleted;
    Reason reason;

    if (deleted <= watch->logged_deletions)
        return;
    reason_set(&reason, REASON_CAPTURES_DELETED, "%" PRIu32 " of them",
               deleted - watch->logged_deletions);
    watch->logged_deletions = deleted;
    watch_log(watch, &reason);
}

void watch_log_news(Watch *watch) {
    const Recording *recording = &watch->recording;

    while (watch->logged_notes < CAPTURE_NOTES_MAX &&
           recording->status.notes[watch->logged_notes].code)
        log_once(watch, &recording->status.notes[watch->logged_notes++]);
    log_deletions(watch);
    if (watch->sampling.failure.code)
        watch_log(watch, &watch->sampling.failure);
    watch->sampling.failure.code = REASON_NONE;
}

/* Nobody expects frames of a Java or ITT program that has no driver. */
static bool is_only_profile(const Watch *watch) {
    return watch->apis && !(watch->apis & ~(1U << API_JVM | 1U << API_ITT));
}

/* Logs why a watch that ended normally has no frames. */
static void explain_emptiness(Watch *watch) {
    const volatile Slot *slot = watch->lease.slot;
    Reason why;

    if (watch_only_counts(watch))
        return;
    if (watch_find_unseen_drawing(watch, &why))
        watch_log_silence(watch, &why);
    else if (!watch->logged_silence && !watch_is_of_plain_program(watch) &&
             !watch->recording.status.launches && !is_only_profile(watch) &&
             !(watch->apis & 1U << API_ITT && slot->presents))
        watch_log_plain(watch, slot->begun && !slot->probed_late && !watch->request.found_running
                                   ? REASON_NEVER_PRESENTS
                                   : REASON_NO_FRAMES);
}

/* If a program left no capture, only the log can say that it crashed. */
static void describe_exit(char *out, size_t size, const volatile Slot *slot) {
    int code = (int)slot->exit_code;

    if (WIFSIGNALED(code))
        text_list_add(out, size, "by signal %d", WTERMSIG(code));
    else if (code)
        text_list_add(out, size, "with exit status %d", WEXITSTATUS(code));
}

void watch_log_end(Watch *watch) {
    const volatile Slot *slot = watch->lease.slot;
    const RecorderStatus *status = &watch->recording.status;
    Reason reason = watch->end;
    const char *work = is_only_profile(watch) && !status->frames && watch->info.via != VIA_AUTO
                           ? "its profile"
                           : WORK_WORDS(status->frames, status->launches);
    char particulars[200] = "";

    if (reason.code == REASON_PROGRAM_ENDED)
        describe_exit(particulars, sizeof(particulars), slot);
    if (status->state == RECORDER_FINISHED && reason_info(reason.code)->level == LEVEL_INFO &&
        reason.code != REASON_IGNORED)
        text_list_add(particulars, sizeof(particulars), "capture %s has %s", watch->info.id, work);
    if (particulars[0])
        reason_set(&reason, reason.code, "%s", particulars);
    log_once(watch, &reason);

    if (status->state == RECORDER_FAILED && status->failure.code != watch->end.code)
        watch_log(watch, &status->failure);
    if (status->state == RECORDER_DISCARDED) {
        reason_set(&reason, REASON_CAPTURE_DISCARDED, "it had %s", work);
        watch_log(watch, &reason);
    } else if (status->frames == 0 && status->state != RECORDER_FAILED &&
               reason_info(watch->end.code)->level == LEVEL_INFO && watch->was_attached) {
        explain_emptiness(watch);
    }
    if ((slot->late || (slot->probed_late && !slot->presents)) && watch->info.via != VIA_ATTACH &&
        !watch_only_counts(watch) && !watch->info.counted_before &&
        (status->frames || status->launches || !watch->request.found_running))
        watch_log_plain(watch, REASON_STARTED_LATE);
    if (status->lost) {
        reason_set(&reason, REASON_EVENTS_LOST, "%" PRIu64 " of them", status->lost);
        watch_log(watch, &reason);
    }
}
