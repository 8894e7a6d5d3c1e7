/* SPDX-License-Identifier: MIT */
/* about: the system report. */
#include "agent/about/about.h"
#include "agent/cli/command.h"
#include "agent/export/json.h"

int command_about(const Invocation *invocation, Reason *why) {
    cJSON *about = about_collect();

    if (!about)
        return reason_out_of_memory(why);
    if (invocation->json)
        return json_write(about, stdout, why);

    about_write(about, stdout);
    cJSON_Delete(about);
    return 0;
}
