/* SPDX-License-Identifier: MIT */
/* The loaded BPF programs, and the slots that they keep for watched processes. */
#pragma once

#include "daemon/common/event-loop.h"
#include "daemon/common/process.h"
#include "include/event.h"

/* From Linux 6.6's uapi, which the headers that this builds with predate. */
#define ATTACH_TYPE_UPROBE_MULTI 48

typedef struct BpfSystem BpfSystem;

/* What it takes to place a probe. Constant, so jobs may use it. */
typedef struct ProbeProgram {
    int fd, call_fd, return_fd; /* for frames, and for compute calls and their returns */
    int holding_fd;             /* see Probes */
    bool multi_links;
    unsigned perf_type; /* of the uprobe PMU */
} ProbeProgram;

/* Likewise, the descriptors of what bpf/ has for stalls and samples. */
typedef struct StallPrograms {
    int start_watchdog, on_sample, on_scheduler[2], snapshot;
    int alarms, rings, snapshot_orders;
    volatile uint32_t *open_stall;
} StallPrograms;

typedef void NoticeHandler(void *data, unsigned notices);

/* One watched process's share of the kernel side. */
typedef struct Lease {
    BpfSystem *bpf;
    unsigned index;
    volatile Slot *slot;
    int ring; /* its event ring */
    NoticeHandler *handler;
    void *data;
} Lease;

int bpf_system_new(BpfSystem **bpf, sd_event *event, Reason *why);
void bpf_system_free(BpfSystem *bpf);
const ProbeProgram *bpf_system_probe_program(const BpfSystem *bpf);
StallPrograms bpf_system_stall_programs(const BpfSystem *bpf);

/* The ring buffer that gets a record when a CPU goes offline or comes online. */
int bpf_system_cpu_changes(const BpfSystem *bpf);

/* The steps of bpf_system_new(), one at a time and leaving nothing behind. */
int bpf_system_find_btf(Reason *why);
int bpf_system_find_uprobes(unsigned *perf_type, Reason *why);
int bpf_system_try_loading(Reason *why);

/* Delivers the notices that are waiting. */
void bpf_system_catch_up(BpfSystem *bpf);

/* Closing a uprobe's perf event holds a lock that opening one needs, for up to 0.1 s each. So those
 * that need not go at once wait until programs stop coming and going. */
uint64_t bpf_system_time_until_quiet_us(const BpfSystem *bpf);

/* A lease goes through these in order. The two that wait for an RCU grace period are for jobs;
 * connecting takes effect at its start. All probes that name the slot go before it is returned. */
int lease_take(Lease *lease, BpfSystem *bpf, const Process *process, int pidfd, bool profile,
               NoticeHandler *handler, void *data, Reason *why);
int lease_connect_ring(const Lease *lease);
void lease_disable(Lease *lease, int pidfd);
void lease_disconnect_ring(const Lease *lease);
void lease_return(Lease *lease);

/* Of two leases on one process, the later hears of its stops and execs. This makes it @lease. */
int lease_register_process(const Lease *lease, int pidfd);

/* A probe program that does nothing. Gives a descriptor. */
int empty_program_load(bool for_multi_links);

/* BPF_LINK_CREATE for many uprobes in one file and one process. Gives a descriptor. */
int multi_link_create(int program, const char *path, const uint64_t *offsets,
                      const uint64_t *cookies, unsigned count, pid_t pid, bool on_return);
