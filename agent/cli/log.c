/* SPDX-License-Identifier: MIT */
/* The command log prints the user's MonitorLog entries, and explain describes their reason
 * codes. */
#include <math.h>
#include <string.h>

#include "agent/cli/command.h"
#include "agent/client/finder.h"
#include "agent/client/link.h"
#include "agent/client/log-reader.h"
#include "agent/report/entries.h"
#include "agent/report/json.h"
#include "agent/report/table.h"
#include "daemon/common/clock.h"

/* --follow polls, because inotify cannot watch a directory that the user may not read. */
#define FOLLOW_PAUSE_US (200 * US_PER_MS)

typedef struct Listing {
    bool json;
    pid_t pid; /* 0 for all processes */
    size_t count;
} Listing;

static void write_entry_json(char *fields[LOG_FIELD_COUNT], long pid) {
    static const char *const keys[LOG_FIELD_COUNT] = {"time",       "level", "code",    "pid",
                                                      "executable", "via",   "message", "fix"};
    cJSON *entry = cJSON_CreateObject();

    for (LogField field = 0; field < LOG_FIELD_COUNT; field++)
        if (field == LOG_FIELD_PID)
            cJSON_AddNumberToObject(entry, keys[field], pid ? (double)pid : NAN);
        else
            json_add_text(entry, keys[field], strcmp(fields[field], "-") == 0 ? "" : fields[field]);
    json_write(entry, stdout, &(Reason){});
}

static void on_entry(void *data, char *fields[LOG_FIELD_COUNT]) {
    Listing *listing = data;
    long pid = strtol(fields[LOG_FIELD_PID], NULL, 10);

    if (listing->pid && pid != listing->pid)
        return;
    listing->count++;
    if (listing->json)
        write_entry_json(fields, pid);
    else
        log_entry_write(fields, stdout);
}

static pid_t pid_for_daemon(pid_t pid) {
    _cleanup_(link_close) Link link = {};
    Reason why;

    if (pid && link_open_system(&link, &why) >= 0)
        link_resolve_pid(&link, &pid, &why);
    return pid;
}

int command_log(const Invocation *invocation, Reason *why) {
    _cleanup_(log_reader_close) LogReader reader;
    Listing listing = {invocation->json, pid_for_daemon(invocation->pid)};
    Places places;

    places_find(&places);
    log_reader_init(&reader, &places);

    int r = log_reader_read(&reader, on_entry, &listing, why);
    if (r >= 0 && listing.count == 0)
        fputs(invocation->pid ? "The MonitorLog has no entry for this process: no daemon has "
                                "seen it load a graphics driver, and you have not attached to it.\n"
                              : "The MonitorLog has no entry for you yet.\n",
              stderr);

    while (r >= 0 && invocation->follow && fflush(stdout) == 0) {
        usleep(FOLLOW_PAUSE_US);
        r = log_reader_read(&reader, on_entry, &listing, why);
    }
    return r;
}

static cJSON *json_of_code(ReasonCode code) {
    cJSON *object = cJSON_CreateObject();
    Reason reason;

    reason_set_plain(&reason, code);
    json_add_reason(object, &reason);
    cJSON_AddStringToObject(object, "level", level_name(reason_info(code)->level));
    return object;
}

static int explain_all(bool json, Reason *why) {
    _cleanup_(table_clear) TextTable table = {"ll"};

    if (json) {
        cJSON *list = cJSON_CreateArray();

        for (ReasonCode code = REASON_NONE + 1; list && code < REASON_COUNT; code++)
            cJSON_AddItemToArray(list, json_of_code(code));
        return json_write(list, stdout, why);
    }

    for (ReasonCode code = REASON_NONE + 1; code < REASON_COUNT; code++) {
        table_add(&table, "%s", reason_info(code)->name);
        table_add(&table, "%s", reason_info(code)->text);
    }
    table_write(&table, stdout);
    return 0;
}

int command_explain(const Invocation *invocation, Reason *why) {
    if (invocation->advice)
        return explain_advice(invocation, why);
    if (invocation->operand_count == 0)
        return explain_all(invocation->json, why);

    ReasonCode code = reason_from_name(invocation->operands[0]);
    const ReasonInfo *info = reason_info(code);
    if (!code)
        return reason_set(why, REASON_UNKNOWN_CODE, "\"%s\"", invocation->operands[0]);
    if (invocation->json)
        return json_write(json_of_code(code), stdout, why);

    printf("%s (%s)\n  %s.\n  Fix: %s\n", info->name, level_name(info->level), info->text,
           info->fix);
    return 0;
}
