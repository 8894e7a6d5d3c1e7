/* SPDX-License-Identifier: MIT */
#include "daemon/attach/remover.h"

static void work(void *data) {
    Remover *remover = data;

    probes_remove(&remover->going);
}

static void done(void *data) {
    Remover *remover = data;

    remover_add(remover, (Probes){}, true);
    remover->changed(remover->data);
}

static int on_timer(sd_event_source *timer, uint64_t now, void *remover) {
    remover_add(remover, (Probes){}, false);
    return 0;
}

void remover_add(Remover *remover, Probes probes, bool urgent) {
    const Services *services = remover->services;

    probes_adopt(&remover->waiting, &probes);
    remover->timer = sd_event_source_disable_unref(remover->timer);
    if (remover->job.running || remover_is_idle(remover))
        return;

    uint64_t delay_us = urgent || !remover->waiting.events.count
                            ? 0
                            : bpf_system_time_until_quiet_us(services->bpf);
    if (delay_us) {
        event_timer_set(services->event, &remover->timer, delay_us, on_timer, remover);
        return;
    }
    remover->going = TAKE_AS(remover->waiting, (Probes){});
    job_start(&remover->job, services->jobs, work, done, remover);
}

bool remover_is_idle(const Remover *remover) {
    return !remover->job.running && !remover->waiting.kinds;
}
