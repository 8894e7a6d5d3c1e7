/* SPDX-License-Identifier: MIT */
/* The file is a JSON array that only root can read or write. Later releases must read it too. */
#include "daemon/roster.h"

#include "daemon/common/paths.h"
#include "daemon/monitor.h"
#include "daemon/store.h"

static void find_path(const Roster *roster, char path[PATH_MAX]) {
    snprintf(path, PATH_MAX, "%s/" STATE_ROSTER, roster->monitor->services.config->state_directory);
}

static void find_boot(char boot[SD_ID128_STRING_MAX]) {
    sd_id128_t id = {};

    sd_id128_get_boot(&id);
    sd_id128_to_string(id, boot);
}

static void add_entry(cJSON *entries, const Watch *watch) {
    cJSON *entry = json_add_object(entries);
    char boot[SD_ID128_STRING_MAX];

    find_boot(boot);
    cJSON_AddStringToObject(entry, "boot", boot);
    cJSON_AddNumberToObject(entry, "pid", watch->process.pid);
    cJSON_AddNumberToObject(entry, "uid", watch->process.uid);
    cJSON_AddStringToObject(entry, "executable", watch->process.executable);
    cJSON_AddStringToObject(entry, "capture",
                            watch->announced ? watch->info.id : watch->info.continues);
    cJSON_AddNumberToObject(entry, "owner", watch->owner);
    cJSON_AddStringToObject(entry, "via", via_name(watch->info.via));
    cJSON_AddNumberToObject(entry, "counters", watch->counters);
    cJSON_AddBoolToObject(entry, "force", watch->force);
    cJSON_AddBoolToObject(entry, "authorized", watch->authorized);
    if (watch->duration_us)
        cJSON_AddNumberToObject(entry, "until_us",
                                (double)watch->info.start_ns / 1000 + (double)watch->duration_us);
}

static void write_work(void *data) {
    Roster *roster = data;
    _cleanup_(freep) char *text = TAKE(roster->writing);
    char path[PATH_MAX];

    find_path(roster, path);
    roster->error = store_replace_file(path, text, strlen(text), 0600);
}

static void write_next(void *data) {
    Roster *roster = data;
    const Services *services = &roster->monitor->services;
    Reason why;

    if (roster->job.running)
        return;
    if (roster->error < 0) {
        reason_set_errno(&why, REASON_DIRECTORY_UNUSABLE, TAKE_AS(roster->error, 0),
                         "the next gfxmond will not know what this one is recording");
        log_add(services->log, &(LogSubject){0}, &why);
    }
    roster->writing = TAKE(roster->next);
    if (roster->writing)
        job_start(&roster->job, services->jobs, write_work, write_next, roster);
}

void roster_update(Roster *roster) {
    _cleanup_(cJSON_Deletep) cJSON *entries = roster->open ? cJSON_CreateArray() : NULL;
    const Watch *watch;

    if (!entries)
        return;
    TAILQ_FOREACH (watch, &roster->monitor->watches, link)
        if (!watch->end.code && (watch->announced || watch->info.continues[0]))
            add_entry(entries, watch);
    free(roster->next);
    roster->next = cJSON_PrintUnformatted(entries);
    write_next(roster);
}

void roster_close(Roster *roster) {
    roster_update(roster);
    roster->open = false;
}

void roster_finish(Roster *roster) {
    cJSON_Delete(roster->earlier);
}

/* Another run of the same program by the same user that has got the same pid passes for it, and
 * is one that the owner may watch as well. Start times would tell, but reading one can hang. */
static bool is_of_process(const cJSON *entry, const Process *process) {
    char boot[SD_ID128_STRING_MAX];

    find_boot(boot);
    return json_is(entry, "boot", boot) && json_number(entry, "pid") == process->pid &&
           json_number(entry, "uid") == process->uid &&
           json_is(entry, "executable", process->executable);
}

void roster_take_capture(Roster *roster, const Process *process, uid_t owner,
                         char id[CAPTURE_ID_SIZE]) {
    id[0] = '\0';
    FOREACH_JSON (entry, roster->earlier)
        if (json_number(entry, "owner") == owner && is_of_process(entry, process)) {
            snprintf(id, CAPTURE_ID_SIZE, "%s", json_string(entry, "capture"));
            cJSON_Delete(cJSON_DetachItemViaPointer(roster->earlier, entry));
            return;
        }
}

/* A run goes on as an attach, because its command is no client of this daemon. */
static void attach_again(Monitor *monitor, const cJSON *entry) {
    double until_us = json_number(entry, "until_us");
    double left_us = until_us - (double)clock_ns(CLOCK_MONOTONIC) / 1000;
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
        watch->holders--;
}

void roster_open(Roster *roster, Monitor *monitor) {
    _cleanup_(freep) char *text = NULL;
    char path[PATH_MAX];

    roster->monitor = monitor;
    if (monitor->services.config->private)
        return;

    find_path(roster, path);
    _cleanup_(fclosep) FILE *file = fopen(path, "re");
    if (file && getline(&text, &(size_t){0}, file) > 0)
        roster->earlier = cJSON_Parse(text);

    /* Attaching takes entries out. */
    _cleanup_(cJSON_Deletep) cJSON *entries = cJSON_Duplicate(roster->earlier, true);
    FOREACH_JSON (entry, entries)
        if (!json_is(entry, "via", via_name(VIA_AUTO)))
            attach_again(monitor, entry);
    roster->open = true;
}
