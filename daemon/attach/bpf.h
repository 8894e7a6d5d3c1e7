/* SPDX-License-Identifier: MIT */
/*
 * Loads the BPF programs of bpf/, and lends out their slots.
 *
 * A Lease gives one watched process a Slot and an event ring until it is returned. When a BPF
 * program has a notice for that slot, the lease's handler is called on the event loop.
 */
#pragma once

#include "daemon/common/event-loop.h"
#include "daemon/common/process.h"
#include "include/event.h"

/*
 * BPF_TRACE_UPROBE_MULTI from Linux 6.6, which is newer than the headers that gfxmon builds with.
 */
#define ATTACH_TYPE_UPROBE_MULTI 48

typedef struct BpfSystem BpfSystem;
struct bpf_object;

/* The descriptors and facts that placing a probe takes. They never change, so jobs may use them. */
typedef struct ProbeProgram {
    int fd, call_fd, return_fd; /* the programs for frames, compute calls and their returns */
    int holding_fd;             /* the program of bpf/devices.bpf.c */
    int return_point_fd;        /* the program of bpf/return-points.bpf.c */
    bool multi_links;
    unsigned perf_type; /* the type of the uprobe PMU */
} ProbeProgram;

/* The descriptors of the programs and maps for stalls and samples. Jobs may use these too. */
typedef struct StallPrograms {
    int start_watchdog, on_sample, on_scheduler[2], snapshot;
    int time_waits[3], copy_wait_stack, sweep; /* those of bpf/wait-samples.bpf.c */
    int alarms, rings, snapshot_requests;
    volatile uint32_t *open_stall;
} StallPrograms;

typedef void NoticeHandler(void *data, unsigned notices);

/* One watched process's hold on a slot. */
typedef struct Lease {
    BpfSystem *bpf;
    unsigned index;
    volatile Slot *slot;
    int ring; /* the descriptor of the process's event ring */
    NoticeHandler *handler;
    void *data;
} Lease;

int bpf_system_new(BpfSystem **bpf, sd_event *event, Reason *why);
void bpf_system_free(BpfSystem *bpf);
const ProbeProgram *bpf_system_probe_program(const BpfSystem *bpf);
StallPrograms bpf_system_stall_programs(const BpfSystem *bpf);

/* Makes an object of bpf/optional/, which is not loaded yet, use the maps of bpf/slots.h. */
int bpf_system_share_maps(const BpfSystem *bpf, struct bpf_object *object);

/* Returns the ring buffer that gets a record when a CPU goes offline or comes online. */
int bpf_system_cpu_changes(const BpfSystem *bpf);

/* The steps of bpf_system_new() as separate checks, which leave nothing behind. */
int bpf_system_find_btf(Reason *why);
int bpf_system_find_uprobes(unsigned *perf_type, Reason *why);
int bpf_system_try_loading(Reason *why);

/* Calls the handlers of all notices that are waiting. */
void bpf_system_catch_up(BpfSystem *bpf);

/*
 * Returns how long to put off closing uprobes that need not go at once. Closing a uprobe's perf
 * event holds, for up to 0.1 s, a lock that opening one needs. So it waits until programs have
 * stopped coming and going.
 */
uint64_t bpf_system_time_until_quiet_us(const BpfSystem *bpf);

/*
 * A lease goes through these five functions in order. Connecting and disconnecting wait for an RCU
 * grace period, so they must run in a job; the ring is in use as soon as connecting starts. All
 * probes whose cookies name the slot must be removed before the lease is returned.
 */
int lease_take(Lease *lease, BpfSystem *bpf, const Process *process, int pidfd, bool profile,
               NoticeHandler *handler, void *data, Reason *why);
int lease_connect_ring(const Lease *lease);
void lease_disable(Lease *lease, int pidfd);
void lease_disconnect_ring(const Lease *lease);
void lease_return(Lease *lease);

/* Discards the events before @position in the lease's ring, which must not have a recorder yet. */
int lease_skip_events(const Lease *lease, uint64_t position);

/*
 * Directs the process's stops and execs to @lease. Of two leases on one process, the one that was
 * registered last gets them.
 */
int lease_register_process(const Lease *lease, int pidfd);

/* These load a program that does nothing, the second for a uprobe, and return its descriptor. */
int empty_program_of_type(unsigned type, unsigned attach_type);
int empty_program_load(bool for_multi_links);

/*
 * Creates a uprobe_multi link for @count offsets in one file and one process. Returns its
 * descriptor.
 */
int multi_link_create(int program, const char *path, const uint64_t *offsets,
                      const uint64_t *cookies, unsigned count, pid_t pid, bool on_return);
