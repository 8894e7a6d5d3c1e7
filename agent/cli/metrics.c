/* SPDX-License-Identifier: MIT */
/* metrics: the daemon's counters and gauges. */
#include "agent/cli/command.h"
#include "agent/client/link.h"
#include "agent/report/json.h"
#include "daemon/common/exposition.h"

int command_metrics(const Invocation *invocation, Reason *why) {
    _cleanup_(cJSON_Deletep) cJSON *families = NULL;
    _cleanup_(link_close) Link link;

    if (link_open_system(&link, why) < 0 || link_call(&link, "GetMetrics", &families, why) < 0)
        return -ECANCELED;
    if (invocation->json)
        return json_write(TAKE(families), stdout, why);
    exposition_write(families, stdout);
    return 0;
}
