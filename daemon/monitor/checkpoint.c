/* SPDX-License-Identifier: MIT */
/* The file is a JSON array that only root can read or write. Later releases must read it too. */
#include "daemon/monitor/checkpoint.h"

#include <sys/stat.h>

#include "daemon/base/store.h"
#include "daemon/common/paths.h"
#include "daemon/monitor/monitor.h"

/* From Linux 6.9 on, the inode of a pidfd is unique among the processes of one boot. */
static double inode_of(int pidfd) {
    struct stat st;

    return fstat(pidfd, &st) == 0 ? (double)st.st_ino : 0;
}

static cJSON *add_process(cJSON *entries, const Target *target) {
    cJSON *entry = json_add_object(entries);

    cJSON_AddStringToObject(entry, "boot", target->monitor->checkpoint.boot);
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
    cJSON_AddBoolToObject(entry, "input_latency", request->input_latency);
    cJSON_AddBoolToObject(entry, "authorized", request->authorized);
    if (request->duration_us)
        cJSON_AddNumberToObject(entry, "until_us",
                                (double)info->start_ns / 1000 + (double)request->duration_us);
}

static void write_work(void *data) {
    Checkpoint *checkpoint = data;
    _cleanup_(freep) char *text = TAKE(checkpoint->writing);

    checkpoint->error = store_replace_file(checkpoint->path, text, strlen(text), 0600);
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

/* Before Linux 6.9, this also accepts a later run of the same program by the same user that has got
 * the same pid. Start times would tell the two apart, but reading one can hang. */
static bool is_of_process(const Checkpoint *checkpoint, const cJSON *entry, const Process *process,
                          int pidfd) {
    return json_number(entry, "pid") == process->pid && json_is(entry, "boot", checkpoint->boot) &&
           json_number(entry, "inode") == inode_of(pidfd) &&
           json_number(entry, "uid") == process->uid &&
           json_is(entry, "executable", process->executable);
}

static cJSON *take_entry(Checkpoint *checkpoint, const Target *target, const char *key,
                         uid_t owner) {
    FOREACH_JSON (entry, checkpoint->earlier)
        if (cJSON_HasObjectItem(entry, key) && json_number(entry, "owner") == owner &&
            is_of_process(checkpoint, entry, &target->process, target->pidfd))
            return cJSON_DetachItemViaPointer(checkpoint->earlier, entry);
    return NULL;
}

void checkpoint_take_capture(Checkpoint *checkpoint, const Target *target, uid_t owner,
                             char id[CAPTURE_ID_SIZE]) {
    _cleanup_(cJSON_Deletep) cJSON *entry = take_entry(checkpoint, target, "capture", owner);

    snprintf(id, CAPTURE_ID_SIZE, "%s", json_string(entry, "capture"));
}

ReasonCode checkpoint_take_end(Checkpoint *checkpoint, const Target *target) {
    _cleanup_(cJSON_Deletep) cJSON *entry = take_entry(checkpoint, target, "left", 0);

    return reason_from_name(json_string(entry, "left"));
}

static double time_left_us(const cJSON *entry) {
    return json_number(entry, "until_us") - (double)clock_ns(CLOCK_MONOTONIC) / 1000;
}

/* A run continues as an attach, because its `gfxmon run` is not connected to this daemon. */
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
        .input_latency = cJSON_IsTrue(cJSON_GetObjectItem(entry, "input_latency")),
    };
    _cleanup_(process_handle_close) ProcessHandle handle = {.pidfd = -1};
    Watch *watch;
    Reason why;

    if ((!until_us || request.duration_us) &&
        process_handle_open(&handle, (pid_t)json_number(entry, "pid"), &why) >= 0 &&
        is_of_process(&monitor->checkpoint, entry, &handle.process, handle.pidfd) &&
        monitor_attach(monitor, handle.process.pid, &request, &watch, &why) >= 0)
        watch_unref(watch);
}

void checkpoint_open(Checkpoint *checkpoint, Monitor *monitor) {
    _cleanup_(freep) char *text = NULL;
    sd_id128_t boot = {};

    checkpoint->monitor = monitor;
    if (monitor->services.config->private)
        return;

    sd_id128_get_boot(&boot);
    sd_id128_to_string(boot, checkpoint->boot);
    FORMAT(checkpoint->path, "%s/" STATE_CHECKPOINT, monitor->services.config->state_directory);
    _cleanup_(fclosep) FILE *file = fopen(checkpoint->path, "re");
    if (file && getline(&text, &(size_t){0}, file) > 0)
        checkpoint->earlier = cJSON_Parse(text);

    /* A capture whose duration ran out while no daemon was running is not continued. */
    FOREACH_JSON (entry, checkpoint->earlier)
        if (json_number(entry, "until_us") && time_left_us(entry) < 1) {
            cJSON_AddStringToObject(entry, "left", reason_info(REASON_TIME_UP)->name);
            cJSON_DeleteItemFromObject(entry, "owner");
            cJSON_DeleteItemFromObject(entry, "capture");
        }

    /* Attaching takes entries out of the list, so the loop goes over a copy. */
    _cleanup_(cJSON_Deletep) cJSON *entries = cJSON_Duplicate(checkpoint->earlier, true);
    FOREACH_JSON (entry, entries)
        if (json_is(entry, "via", via_name(VIA_ATTACH)) || json_is(entry, "via", via_name(VIA_RUN)))
            attach_again(monitor, entry);
    checkpoint->open = true;
}
