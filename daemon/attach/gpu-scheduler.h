/* SPDX-License-Identifier: MIT */
/*
 * Attaches the programs of bpf/optional/gpu_scheduler.bpf.c to Linux's GPU scheduler. They run for
 * every GPU job on the machine, so they are attached only while a client draws, and loaded only
 * while there is a client.
 *
 * The scheduler's module may be loaded at any time, or never. So each new client causes another
 * attempt.
 */
#pragma once

#include "daemon/attach/bpf.h"
#include "daemon/base/services.h"

/* A process whose GPU jobs are to be timed. */
typedef struct GpuClient {
    bool is_waiting; /* The attempt to attach is not over. */
    bool has_news;   /* That attempt has set the note. The client's owner clears this. */
    Reason note;     /* what to say if none of the process's frames gets a GPU time */

    volatile Slot *slot; /* NULL unless the client is added */
    JobFunction *changed;
    void *data;
    TAILQ_ENTRY(GpuClient) link;
} GpuClient;

GpuScheduler *gpu_scheduler_new(const Services *services);
void gpu_scheduler_free(GpuScheduler *scheduler);

/*
 * @changed is called on the event loop after each attempt. A client that is added again only gets
 * its note again, and one that was never added may be removed.
 */
void gpu_scheduler_add(GpuScheduler *scheduler, GpuClient *client, volatile Slot *slot,
                       JobFunction *changed, void *data);
void gpu_scheduler_remove(GpuScheduler *scheduler, GpuClient *client);

/* Attaches again if a client has resumed drawing. Call this now and then while there is a client.
 */
void gpu_scheduler_update(GpuScheduler *scheduler);
