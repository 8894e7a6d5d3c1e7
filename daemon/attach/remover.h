/* SPDX-License-Identifier: MIT */
/* Removes probes that a watch has no more use for, while that goes on. */
#pragma once

#include "daemon/attach/probes.h"
#include "daemon/base/services.h"

typedef struct Remover {
    const Services *services;
    JobFunction *changed; /* is called on the loop when some are gone */
    void *data;

    Probes waiting, going;
    sd_event_source *timer;
    Job job;
} Remover;

/* Takes over @probes, which may be none. Unless it is @urgent, they go when that holds up no other
 * program's start, or right after a removal that is under way. */
void remover_add(Remover *remover, Probes probes, bool urgent);

bool remover_is_idle(const Remover *remover);
