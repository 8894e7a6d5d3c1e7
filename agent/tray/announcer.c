/* SPDX-License-Identifier: MIT */
#include "agent/tray/announcer.h"

#include "daemon/common/text.h"

/* A program is announced after it has drawn for this many steps of "recent_ms": three seconds. */
#define STEADY_STEPS 12

/* A regression is announced for this many runs after the change that caused it. */
#define REGRESSION_RUNS_MAX 3

/* The notice of a program's end is kept here while `gfxmon history` is running. */
typedef struct Ending {
    Announcer *announcer;
    Notice notice;
    char *title, *id;
} Ending;

/* The last step is skipped, because it has only just begun. */
static bool is_steady(const cJSON *program) {
    const cJSON *recent = cJSON_GetObjectItem(program, "recent_ms");
    int last = cJSON_GetArraySize(recent) - 1;

    for (int i = 1; i <= STEADY_STEPS; i++)
        if (!(cJSON_GetNumberValue(cJSON_GetArrayItem(recent, last - i)) > 0))
            return false;
    return true;
}

static int has_ended(void *pid, void *value, void *remote) {
    return !remote_find_program(remote, GPOINTER_TO_INT(pid));
}

static void announce_recordings(Announcer *announcer) {
    if (announcer->remote->programs)
        g_hash_table_foreach_remove(announcer->announced, has_ended, announcer->remote);

    FOREACH_JSON (program, announcer->remote->programs) {
        const char *name = json_string(program, "name");
        Notice notice = {NOTICE_RECORDING, .body = "gfxmon is measuring its frames."};

        if (!is_steady(program) ||
            !g_hash_table_add(announcer->announced,
                              GINT_TO_POINTER((pid_t)json_number(program, "pid"))))
            continue;
        FORMAT(notice.summary, "Recording %s", name);
        COPY_STRING(notice.target, name);
        notice.action = json_is(program, "via", "auto") ? "Never for this program" : NULL;
        burst_add(&announcer->bursts[NOTICE_RECORDING], &notice, name);
    }
}

/* ENDED_DURING_ATTACH is normal for auto-detect: tools such as glxinfo load a driver and exit at
 * once. */
bool announcer_is_failure(const cJSON *entry) {
    if (json_is(entry, "via", "") ||
        (json_is(entry, "via", "auto") && json_is(entry, "code", "ENDED_DURING_ATTACH")))
        return false;
    return json_is(entry, "level", "error") || json_is(entry, "code", "ANTI_CHEAT") ||
           (json_is(entry, "via", "attach") && json_is(entry, "code", "PROCESS_PROTECTED"));
}

void announcer_fail(Announcer *announcer, const char *summary, const Reason *why) {
    Notice notice = {NOTICE_FAILED, .action = "Show log"};

    COPY_STRING(notice.summary, summary);
    FORMAT(notice.body, "%s\n%s", why->message, reason_info(why->code)->fix);

    g_autofree char *line = g_strdup_printf("%s. %s", summary, why->message);
    burst_add(&announcer->bursts[NOTICE_FAILED], &notice, line);
}

static void announce_failure(Announcer *announcer, const cJSON *entry) {
    const cJSON *program = remote_find_program(announcer->remote, (pid_t)json_number(entry, "pid"));
    const char *name =
        program ? json_string(program, "name") : basename(json_string(entry, "executable"));
    g_autofree char *summary =
        g_strconcat("Could not record ", name[0] ? name : "the program", NULL);
    Reason why;

    reason_from_value(&why, entry);
    announcer_fail(announcer, summary, &why);
}

static void add_regression(Ending *ending, const cJSON *regression) {
    char *body = ending->notice.body;
    size_t used = strlen(body), size = sizeof(ending->notice.body);

    if (!cJSON_IsObject(regression) || json_number(regression, "runs") > REGRESSION_RUNS_MAX ||
        used + 2 > size)
        return;
    body[used++] = '\n';
    text_escape(body + used, size - used, json_string(regression, "message"));
    burst_end(&ending->announcer->bursts[NOTICE_ENDED]);
}

/* The end is announced even if the history cannot be read. */
static void on_history(void *data, const cJSON *history, const Reason *why) {
    g_autofree Ending *ending = data;
    g_autofree char *title = ending->title, *id = ending->id;

    if (why)
        reason_print(why, stderr);
    FOREACH_JSON (run, history)
        if (json_is(run, "id", id))
            add_regression(ending, cJSON_GetObjectItem(run, "regression"));

    const char *body = ending->notice.body;
    g_autofree char *line = g_strdup_printf("%s: %.*s", title, (int)strcspn(body, "\n"), body);
    burst_add(&ending->announcer->bursts[NOTICE_ENDED], &ending->notice, line);
}

static void on_report(void *data, const cJSON *report, const Reason *why) {
    Announcer *announcer = data;
    const cJSON *opening = cJSON_GetObjectItem(report, "opening");
    Notice notice = {NOTICE_ENDED, .action = "Open report"};

    if (why)
        announcer_fail(announcer, "Could not read the capture", why);
    if (json_number(report, "frames") < 2)
        return;

    FORMAT(notice.summary, "%s %s", json_string(report, "title"),
           cJSON_IsTrue(cJSON_GetObjectItem(report, "crashed")) ? "crashed" : "ended");
    FORMAT(notice.body, "%s\n%s\n%s", json_string(opening, "ran"), json_string(opening, "cost"),
           json_string(opening, "advice"));
    COPY_STRING(notice.target, json_string(report, "path"));

    Ending ending = {announcer, notice, g_strdup(json_string(report, "title")),
                     g_strdup(json_string(report, "id"))};
    sibling_ask(
        (const char *[]){"gfxmon", "history", "--json", "--", json_string(report, "name"), NULL},
        on_history, g_memdup2(&ending, sizeof(ending)));
}

/* A daemon that stops normally finishes its captures first, so an unfinished capture means that it
 * died. */
static void announce_loss(Announcer *announcer) {
    Reason why;

    reason_set_plain(&why, REASON_DAEMON_LOST);
    if (g_hash_table_size(announcer->captures))
        announcer_fail(announcer, "Recording has stopped", &why);
    g_hash_table_remove_all(announcer->captures);
}

static void on_remote(void *data, const char *name, const cJSON *value) {
    Announcer *announcer = data;

    if (g_strcmp0(name, "CaptureFinished") == 0)
        g_hash_table_remove(announcer->captures, json_string(value, "id"));

    if (!name && !announcer->remote->running)
        announce_loss(announcer);
    else if (!name)
        announce_recordings(announcer);
    else if (strcmp(name, "CaptureStarted") == 0)
        g_hash_table_add(announcer->captures, g_strdup(json_string(value, "id")));
    else if (strcmp(name, "LogEntry") == 0 && announcer_is_failure(value))
        announce_failure(data, value);
    else if (strcmp(name, "CaptureFinished") == 0 && json_is(value, "code", "PROGRAM_ENDED") &&
             !json_is(value, "path", ""))
        sibling_ask((const char *[]){"gfxmon", "report", "--brief", "--json",
                                     json_string(value, "path"), NULL},
                    on_report, data);
}

void announcer_init(Announcer *announcer, Remote *remote, Notifier *notifier) {
    *announcer =
        (Announcer){remote, .announced = g_hash_table_new(NULL, NULL),
                    .captures = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    FOREACH_ARRAY (burst, announcer->bursts, NOTICE_KINDS)
        burst->notifier = notifier;
    remote_listen(remote, on_remote, announcer);
}
