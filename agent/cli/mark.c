/* SPDX-License-Identifier: MIT */
/* mark: a labelled moment in every capture that is being recorded. */
#include "agent/capture/catalog.h"
#include "agent/cli/command.h"
#include "agent/client/private-daemon.h"
#include "agent/report/json.h"
#include "daemon/common/text.h"

#define DAEMONS_MAX 64

typedef struct Annotating {
    const char *text;
    double daemons[DAEMONS_MAX]; /* the private ones that have been told */
    size_t daemon_count;
    unsigned captures;
} Annotating;

static int mark_privately(Annotating *marking, pid_t pid, Reason *why) {
    _cleanup_(cJSON_Deletep) cJSON *properties = NULL;
    _cleanup_(link_close) Link link = {};

    if (marking->daemon_count == DAEMONS_MAX || private_daemon_find(&link, pid, why) < 0 ||
        link_get_properties(&link, &properties, why) < 0)
        return 0;
    FOREACH_ARRAY (told, marking->daemons, marking->daemon_count)
        if (*told == json_number(properties, "Pid"))
            return 0;
    marking->daemons[marking->daemon_count++] = json_number(properties, "Pid");
    return link_mark(&link, marking->text, &marking->captures, why);
}

int command_mark(const Invocation *invocation, Reason *why) {
    _cleanup_(catalog_clear) Catalog catalog = {};
    _cleanup_(link_close) Link link = {};
    Annotating marking = {invocation->operands[0]};
    char directory[PATH_MAX];

    if (!marking.text[0] || !label_fits(marking.text))
        return usage_error("mark", "a mark has 1 to %d bytes", CAPTURE_LABEL_SIZE - 1);
    if (link_open_system(&link, why) >= 0 &&
        link_mark(&link, marking.text, &marking.captures, why) < 0)
        return -ECANCELED;

    private_capture_directory(directory);
    if (catalog_add_directory(&catalog, directory, NULL, why) < 0)
        return -ECANCELED;
    FOREACH_ARRAY (head, catalog.heads, catalog.count)
        if (head->recording && mark_privately(&marking, head->info.pid, why) < 0)
            return -ECANCELED;

    if (!marking.captures)
        return reason_set_plain(why, REASON_NOTHING_TO_MARK);
    if (!invocation->json) {
        fprintf(stderr, "Marked %u capture%s.\n", marking.captures, PLURAL(marking.captures));
        return 0;
    }

    cJSON *result = cJSON_CreateObject();
    cJSON_AddNumberToObject(result, "captures", marking.captures);
    return json_write(result, stdout, why);
}
