/* SPDX-License-Identifier: MIT */
/* history: a program's runs over time. */
#include "agent/report/history.h"
#include "agent/cli/bar.h"
#include "agent/cli/command.h"
#include "agent/client/finder.h"

static int forget(const History *history, bool json, Reason *why) {
    int count = history_forget(history, why);

    if (count < 0)
        return count;
    if (history->count)
        fprintf(stderr, "Forgot %d of %zu runs. A run stays for as long as its capture does.\n",
                count, history->count);
    if (!json)
        return 0;

    cJSON *result = cJSON_CreateObject();
    cJSON_AddNumberToObject(result, "forgotten", count);
    return json_write(result, stdout, why);
}

int command_history(const Invocation *invocation, Reason *why) {
    _cleanup_(history_clear) History history = {};
    const char *name = invocation->operands[0];
    Places places;
    Bar bar;

    places_find(&places);
    bar_begin(&bar, "Reading");
    int r = history_load(&history, &places, name, &bar.progress, why);
    bar_end(&bar);
    if (r < 0)
        return r;

    if (!history.count) {
        reason_set(why, REASON_NO_HISTORY, "%s%s", name ? "none of " : "", name ?: "");
        reason_print(why, stderr);
    }
    if (invocation->forget)
        return forget(&history, invocation->json, why);
    if (invocation->json)
        return json_write(json_of_history(&history), stdout, why);
    if (history.count)
        (name ? history_write_runs : history_write_programs)(&history, stdout);
    return 0;
}
