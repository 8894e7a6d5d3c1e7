/* SPDX-License-Identifier: MIT */
/* about: the system report. */
#include "agent/about/about.h"
#include "agent/cli/command.h"
#include "agent/report/json.h"

int command_about(const Invocation *invocation, Reason *why) {
    _cleanup_(cJSON_Deletep) cJSON *about = about_collect();

    if (about && invocation->json)
        return json_write(TAKE(about), stdout, why);

    _cleanup_(freep) char *text = about ? about_text(about, invocation->with_names) : NULL;
    if (!text)
        return reason_out_of_memory(why);
    fputs(text, stdout);
    return 0;
}
