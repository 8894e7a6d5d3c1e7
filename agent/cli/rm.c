/* SPDX-License-Identifier: MIT */
/* rm: it checks every capture before it deletes the first, so that no word changes its meaning on
 * the way and a mistake costs nothing. */
#include <sys/stat.h>

#include "agent/cli/command.h"
#include "agent/client/finder.h"
#include "agent/client/removal.h"
#include "agent/report/json.h"

static int prepare(CaptureRemoval *removal, CaptureFinder *finder, const char *word, bool force,
                   Reason *why) {
    CaptureMatch match;

    if (finder_match(finder, word, &match, why) < 0)
        return -ECANCELED;
    if (match.doubt.code && !force) {
        *why = match.doubt;
        return -ECANCELED;
    }
    return removal_prepare(removal, match.path, force ? REMOVE_PINNED | REMOVE_WITHOUT_HISTORY : 0,
                           why);
}

static void tell(const CaptureRemoval *removal, cJSON *list) {
    const CaptureHead *head = &removal->head;
    char path[PATH_MAX], time[TEXT_TIME_SIZE];

    text_escape(path, sizeof(path), head->path);
    text_from_time(time, head->info.start_unix_ns);
    if (list && removal->is_readable)
        cJSON_AddItemToArray(list, json_of_head(head));
    else if (list)
        json_add_text(json_add_object(list), "path", path);
    else if (removal->is_readable)
        printf("Removed %s: %s%s%s, %.10s %.8s, %s.\n",
               places_contain(head->path) ? head->info.id : path, head->label,
               head->label[0] ? ", " : "", head->info.name, time, time + 11,
               WORK_WORDS(head->frames, head->launches));
    else
        printf("Removed %s, which could not be read.\n", path);

    if (removal->unkept.code)
        fprintf(stderr, "The run of %s may be missing from the history. %s\n", path,
                removal->unkept.message);
}

int command_rm(const Invocation *invocation, Reason *why) {
    _cleanup_(freep) CaptureRemoval *removals =
        calloc(invocation->operand_count, sizeof(*removals));
    _cleanup_(cJSON_Deletep) cJSON *list = invocation->json ? cJSON_CreateArray() : NULL;
    _cleanup_(finder_clear) CaptureFinder finder = {};
    int status = EXIT_SUCCESS;

    if (!removals || (invocation->json && !list))
        return reason_out_of_memory(why);
    for (int i = 0; i < invocation->operand_count; i++)
        if (prepare(&removals[i], &finder, invocation->operands[i], invocation->force, why) < 0) {
            reason_print(why, stderr);
            status = EXIT_FAILURE;
        }
    if (status != EXIT_SUCCESS) {
        fputs("Nothing was removed.\n", stderr);
        return status;
    }

    FOREACH_ARRAY (removal, removals, invocation->operand_count) {
        /* Several words may mean one capture. */
        if (lstat(removal->head.path, &(struct stat){}) < 0 && errno == ENOENT)
            continue;
        if (removal_finish(removal, why) >= 0) {
            tell(removal, list);
        } else {
            reason_print(why, stderr);
            status = EXIT_FAILURE;
        }
    }
    return list && json_write(TAKE(list), stdout, why) < 0 ? -ECANCELED : status;
}
