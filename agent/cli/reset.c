/* SPDX-License-Identifier: MIT */
/* The command reset removes the caller's own settings, captures, history and log, after listing
 * them and asking. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "agent/cli/command.h"
#include "agent/client/finder.h"
#include "agent/client/link.h"
#include "agent/client/user-files.h"
#include "agent/report/json.h"
#include "daemon/common/text.h"

typedef struct Outcome {
    cJSON *removed, *kept;
    bool has_failed;
} Outcome;

static bool has_files(const FileGroup *group) {
    return group->count || group->bytes;
}

/* Returns whether there is anything to remove. */
static bool print_plan(const UserFiles *files, bool has_daemon) {
    bool has_any = has_daemon;

    FOREACH_ARRAY (group, files->items, files->count)
        has_any |= has_files(group);
    fputs(has_any ? "This permanently removes:\n" : "You have no files to remove.\n", stderr);

    FOREACH_ARRAY (group, files->items, files->count) {
        char directory[4 * PATH_MAX], bytes[UNIT_TEXT_SIZE];

        text_escape(directory, sizeof(directory), group->directory);
        if (has_files(group))
            fprintf(stderr, "  %s: %" PRId64 " file%s, %s, in %s\n", group->title, group->count,
                    PLURAL(group->count), units_of_bytes(bytes, (double)group->bytes), directory);
    }
    if (has_daemon)
        fprintf(stderr, "  kept by gfxmond: your auto-detect setting and ignore list%s\n",
                geteuid() ? ", and your log" : " (the log is shared by all users, and stays)");
    if (has_daemon)
        fputs("Auto-detect may then attach to what you have ignored, even to running programs.\n",
              stderr);
    return has_any;
}

static bool is_confirmed(void) {
    char answer[16] = "";

    fputs("Remove these? [y/N] ", stderr);
    if (!fgets(answer, sizeof(answer), stdin))
        fputc('\n', stderr);
    answer[strcspn(answer, "\r\n")] = '\0';
    return strcasecmp(answer, "y") == 0 || strcasecmp(answer, "yes") == 0;
}

static void note_kept(void *data, const Reason *why) {
    Outcome *outcome = data;

    reason_print(why, stderr);
    json_add_reason(json_add_object(outcome->kept), why);
    outcome->has_failed = true;
}

static void note_removed(const Outcome *outcome, const char *kind, const FileGroup *group) {
    cJSON *object = json_add_object(outcome->removed);
    char directory[4 * PATH_MAX];

    text_escape(directory, sizeof(directory), group ? group->directory : "");
    json_add_text(object, "kind", kind);
    json_add_text(object, "directory", directory);
    json_add_figure(object, "files", group ? (double)group->count : NAN);
    json_add_figure(object, "bytes", group ? (double)group->bytes : NAN);
}

/* The daemon's settings are reset last, because auto-detect may then start new captures. */
static void remove_all(UserFiles *files, Link *link, Outcome *outcome) {
    Reason why;

    /* GetMetrics returns only when gfxmon-digest has finished, which would otherwise recreate the
     * history. */
    if (link)
        link_call(link, "GetMetrics", NULL, &why);
    user_files_remove(files, note_kept, outcome);
    FOREACH_ARRAY (group, files->items, files->count)
        if (has_files(group))
            note_removed(outcome, group->kind, group);

    if (link && link_call(link, "Reset", NULL, &why) < 0) {
        note_kept(outcome, &why);
    } else if (link) {
        note_removed(outcome, "choices", NULL);
        if (geteuid() != 0)
            note_removed(outcome, "log", NULL);
    } else if (user_files_may_have_choices()) {
        reason_set(&why, REASON_DAEMON_NOT_RUNNING,
                   "only the daemon can remove your auto-detect setting and ignore list");
        note_kept(outcome, &why);
    }
}

int command_reset(const Invocation *invocation, Reason *why) {
    _cleanup_(cJSON_Deletep) cJSON *result = cJSON_CreateObject();
    _cleanup_(link_close) Link link = {};
    Outcome outcome = {cJSON_AddArrayToObject(result, "removed"),
                       cJSON_AddArrayToObject(result, "kept")};
    bool has_daemon = link_open_system(&link, why) >= 0;
    UserFiles files;
    Places places;

    places_find(&places);
    user_files_find(&files, &places, has_daemon);

    bool must_ask = print_plan(&files, has_daemon) && !invocation->yes;
    if (must_ask && !(isatty(STDIN_FILENO) && isatty(STDERR_FILENO)))
        return usage_error("reset",
                           "reset needs --yes when there is no terminal to ask for confirmation");
    if (!must_ask || is_confirmed())
        remove_all(&files, has_daemon ? &link : NULL, &outcome);

    fputs(!cJSON_GetArraySize(outcome.removed) ? "Nothing was removed.\n"
          : outcome.has_failed                 ? "Everything else was removed.\n"
                                               : "Everything was removed.\n",
          stderr);
    if (invocation->json && json_write(TAKE(result), stdout, why) < 0)
        return -ECANCELED;
    return outcome.has_failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
