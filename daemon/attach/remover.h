/* SPDX-License-Identifier: MIT */
/*
 * Removes probes that a running watch has no more use for. Removing takes long, so it is done in a
 * job of its own, which holds up neither the event loop nor the watch's survey.
 */
#pragma once

#include "daemon/attach/probes.h"
#include "daemon/base/services.h"

typedef struct Remover {
    const Services *services;
    JobFunction *changed; /* called on the event loop after each removal */
    void *data;

    Probes waiting, going;
    sd_event_source *timer;
    Job job;
} Remover;

/*
 * Takes over @probes, which may be empty. Unless it is @urgent, their removal waits until it holds
 * up no other program's start, or until a removal that is under way has ended.
 */
void remover_add(Remover *remover, Probes probes, bool urgent);

bool remover_is_idle(const Remover *remover);
