/* SPDX-License-Identifier: MIT */
#include "daemon/monitor/reload.h"

#include "daemon/common/paths.h"

static void reload_work(void *data) {
    Reloader *reloader = data;

    config_init(&reloader->fresh);
    reloader->fresh.file = reloader->config->file;
    if (config_read(&reloader->fresh, &reloader->outcome) >= 0)
        reason_set(&reloader->outcome, REASON_CONFIG_RELOADED, "%s",
                   reloader->config->file ?: DEFAULT_CONFIG_FILE);
}

static void reload_done(void *data) {
    Reloader *reloader = data;

    log_add(reloader->monitor->services.log, &(LogSubject){}, &reloader->outcome);
    if (reloader->outcome.code == REASON_CONFIG_RELOADED) {
        bool auto_changed = reloader->config->auto_detect != reloader->fresh.auto_detect;

        config_adopt(reloader->config, &reloader->fresh);
        metrics_reconfigure(reloader->monitor->services.metrics);
        monitor_apply_policy(reloader->monitor);
        if (auto_changed && reloader->listener)
            reloader->listener(reloader->listener_data);
    }
    config_finish(&reloader->fresh);
    if (TAKE_AS(reloader->again, false))
        reloader_start(reloader);
}

void reloader_start(Reloader *reloader) {
    if (reloader->job.running)
        reloader->again = true;
    else
        job_start(&reloader->job, reloader->monitor->services.jobs, reload_work, reload_done,
                  reloader);
}
