/* SPDX-License-Identifier: MIT */
/* The file is a JSON array that only root can read or write. Later releases must read it too. */
#include "daemon/monitor/checkpoint.h"

#include <sys/pidfd.h>
#include <sys/stat.h>

#include "daemon/base/store.h"
#include "daemon/common/paths.h"
#include "daemon/monitor/monitor.h"

static void find_path(const Checkpoint *checkpoint, char path[PATH_MAX]) {
    snprintf(path, PATH_MAX, "%s/" STATE_CHECKPOINT,
             checkpoint->monitor->services.config->state_directory);
}

static void find_boot(char boot[SD_ID128_STRING_MAX]) {
    sd_id128_t id = {};

    sd_id128_get_boot(&id);
    sd_id128_to_string(id, boot);
}

/* From Linux 6.9 on, no two processes of one boot have the same. */
static double inode_of(int pidfd) {
    struct stat st;

    return fstat(pidfd, &st) == 0 ? (double)st.st_ino : 0;
}

static cJSON *add_process(cJSON *entries, const Target *target) {
    cJSON *entry = json_add_object(entries);
    char boot[SD_ID128_STRING_MAX];

    find_boot(boot);
    cJSON_AddStringToObject(entry, "boot", boot);
    cJSON_AddNumberToObject(entry, "pid", target->process.pid);
    cJSON_AddNumberToObject(entry, "inode", inode_of(target->pidfd));
    cJSON_AddNumberToObject(entry, "uid", target->process.uid);
    cJSON_AddStringToObject(entry, "executable", target->process.executable);
    return entry;
}

/* Lists @watch, which may be NULL, if it has a capture for the next daemon to continue. */
static void add_watch(cJSON *entries, const Target *target, const Watch *watch) {
    if (!watch || watch_has_ended(watch))
        return;

    const WatchRequest *request = watch_request(watch);
    const CaptureInfo *info = watch_info(watch);
    const char *capture = watch_status(watch).has_capture ? info->id : info->continues;
    if (!capture[0])
        return;

    cJSON *entry = add_process(entries, target);
    cJSON_AddStringToObject(entry, "capture", capture);
    cJSON_AddNumberToObject(entry, "owner", request->owner);
    cJSON_AddStringToObject(entry, "via", via_name(request->via));
    cJSON_AddNumberToObject(entry, "counters", request->counters);
    cJSON_AddBoolToObject(entry, "force", request->force);
    cJSON_AddBoolToObject(entry, "authorized", request->authorized);
    if (request->duration_us)
        cJSON_AddNumberToObject(entry, "until_us",
                                (double)info->start_ns / 1000 + (double)request->duration_us);
}

static void write_work(void *data) {
    Checkpoint *checkpoint = data;
    _cleanup_(freep) char *text = TAKE(checkpoint->writing);
    char path[PATH_MAX];

    find_path(checkpoint, path);
    checkpoint->error = store_replace_file(path, text, strlen(text), 0600);
}

static void write_next(void *data) {
    Checkpoint *checkpoint = data;
    const Services *services = &checkpoint->monitor->services;
    Reason why;

    if (checkpoint->job.running)
        return;
    if (checkpoint->error < 0) {
        reason_set_errno(&why, REASON_DIRECTORY_UNUSABLE, TAKE_AS(checkpoint->error, 0),
                         "the next gfxmond will not know what this one is recording");
        log_add(services->log, &(LogSubject){0}, &why);
    }
    checkpoint->writing = TAKE(checkpoint->next);
    if (checkpoint->writing)
        job_start(&checkpoint->job, services->jobs, write_work, write_next, checkpoint);
}

void checkpoint_update(Checkpoint *checkpoint) {
    _cleanup_(cJSON_Deletep) cJSON *entries = checkpoint->open ? cJSON_CreateArray() : NULL;
    const Target *target;

    if (!entries)
        return;
    TAILQ_FOREACH (target, &checkpoint->monitor->targets, link) {
        ReasonCode idle = target_idle_code(target);

        add_watch(entries, target, target->previous);
        add_watch(entries, target, target->watch);
        if (idle == REASON_DETACHED || idle == REASON_TIME_UP)
            cJSON_AddStringToObject(add_process(entries, target), "left", reason_info(idle)->name);
    }
    free(checkpoint->next);
    checkpoint->next = cJSON_PrintUnformatted(entries);
    write_next(checkpoint);
}

void checkpoint_close(Checkpoint *checkpoint) {
    checkpoint_update(checkpoint);
    checkpoint->open = false;
    cJSON_Delete(TAKE(checkpoint->earlier));
}

/* Before Linux 6.9, another run of the same program by the same user that has got the same pid
 * passes for it. Start times would tell, but reading one can hang. */
static bool is_of_process(const cJSON *entry, const Process *process) {
    char boot[SD_ID128_STRING_MAX];

    if (json_number(entry, "pid") != process->pid)
        return false;

    _cleanup_(closep) int pidfd = pidfd_open(process->pid, 0);
    find_boot(boot);
    return json_is(entry, "boot", boot) && json_number(entry, "inode") == inode_of(pidfd) &&
           json_number(entry, "uid") == process->uid &&
           json_is(entry, "executable", process->executable);
}

static cJSON *take_entry(Checkpoint *checkpoint, const Process *process, const char *key,
                         uid_t owner) {
    FOREACH_JSON (entry, checkpoint->earlier)
        if (cJSON_HasObjectItem(entry, key) && json_number(entry, "owner") == owner &&
            is_of_process(entry, process))
            return cJSON_DetachItemViaPointer(checkpoint->earlier, entry);
    return NULL;
}

void checkpoint_take_capture(Checkpoint *checkpoint, const Process *process, uid_t owner,
                             char id[CAPTURE_ID_SIZE]) {
    _cleanup_(cJSON_Deletep) cJSON *entry = take_entry(checkpoint, process, "capture", owner);

    snprintf(id, CAPTURE_ID_SIZE, "%s", json_string(entry, "capture"));
}

ReasonCode checkpoint_take_end(Checkpoint *checkpoint, const Process *process) {
    _cleanup_(cJSON_Deletep) cJSON *entry = take_entry(checkpoint, process, "left", 0);

    return reason_from_name(json_string(entry, "left"));
}

static double time_left_us(const cJSON *entry) {
    return json_number(entry, "until_us") - (double)clock_ns(CLOCK_MONOTONIC) / 1000;
}

/* A run goes on as an attach, because its command is no client of this daemon. */
static void attach_again(Monitor *monitor, const cJSON *entry) {
    double until_us = json_number(entry, "until_us");
    double left_us = time_left_us(entry);
    const WatchRequest request = {
        VIA_ATTACH,
        (uid_t)json_number(entry, "owner"),
        .duration_us = until_us && left_us >= 1 ? (uint64_t)left_us : 0,
        .found_running = true,
        .force = cJSON_IsTrue(cJSON_GetObjectItem(entry, "force")),
        .authorized = cJSON_IsTrue(cJSON_GetObjectItem(entry, "authorized")),
        .counters = (unsigned)json_number(entry, "counters"),
    };
    Process process;
    Watch *watch;
    Reason why;

    if ((!until_us || request.duration_us) &&
        process_read((pid_t)json_number(entry, "pid"), &process, NULL, &why) >= 0 &&
        is_of_process(entry, &process) &&
        monitor_attach(monitor, process.pid, &request, &watch, &why) >= 0)
        watch_unref(watch);
}

void checkpoint_open(Checkpoint *checkpoint, Monitor *monitor) {
    _cleanup_(freep) char *text = NULL;
    char path[PATH_MAX];

    checkpoint->monitor = monitor;
    if (monitor->services.config->private)
        return;

    find_path(checkpoint, path);
    _cleanup_(fclosep) FILE *file = fopen(path, "re");
    if (file && getline(&text, &(size_t){0}, file) > 0)
        checkpoint->earlier = cJSON_Parse(text);

    FOREACH_JSON (entry, checkpoint->earlier)
        if (json_number(entry, "until_us") && time_left_us(entry) < 1) {
            cJSON_AddStringToObject(entry, "left", reason_info(REASON_TIME_UP)->name);
            cJSON_DeleteItemFromObject(entry, "owner");
            cJSON_DeleteItemFromObject(entry, "capture");
        }

    /* Attaching takes entries out. */
    _cleanup_(cJSON_Deletep) cJSON *entries = cJSON_Duplicate(checkpoint->earlier, true);
    FOREACH_JSON (entry, entries)
        if (json_is(entry, "via", via_name(VIA_ATTACH)) || json_is(entry, "via", via_name(VIA_RUN)))
            attach_again(monitor, entry);
    checkpoint->open = true;
}
