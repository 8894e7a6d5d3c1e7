/* SPDX-License-Identifier: MIT */
/* Checks the machine by trying each thing that the daemon needs, such as placing a real uprobe. */
#include <fcntl.h>

#include "daemon/attach/bpf.h"
#include "daemon/base/perf-event.h"
#include "daemon/base/rights.h"
#include "daemon/doctor/doctor.h"

typedef struct Trial {
    const char *name;
    int (*try)(Reason *why);
    bool needs_rights;
    const char *success;
} Trial;

static __attribute__((noinline, used)) void probed_function(void) {
    __asm__ volatile("");
}

static uint64_t offset_in_own_file(uintptr_t address) {
    _cleanup_(closep) int self = open("/proc/self", O_PATH | O_CLOEXEC);
    _cleanup_(maps_clear) Maps maps = {};
    const Mapping *home = maps_read(&maps, self) < 0 ? NULL : maps_find(&maps, address);

    return home ? address - home->start + home->offset : 0;
}

static int try_uprobe(Reason *why) {
    void (*volatile function)(void) = probed_function;
    uint64_t hits = 0;
    unsigned type;

    if (bpf_system_find_uprobes(&type, why) < 0)
        return -ECANCELED;

    _cleanup_(closep) int event = perf_event_open(
        (struct perf_event_attr){.type = type,
                                 .uprobe_path = (uintptr_t) "/proc/self/exe",
                                 .probe_offset = offset_in_own_file((uintptr_t)function)},
        0, -1);
    if (event < 0)
        return rights_explain(why, event, REASON_NO_UPROBES, "placing a uprobe");
    function();
    if (read(event, &hits, sizeof(hits)) != sizeof(hits) || hits != 1)
        return reason_set(why, REASON_NO_UPROBES, "a uprobe was placed, but missed the call");
    return 0;
}

static int try_perf_event(Reason *why) {
    _cleanup_(closep) int event = perf_event_open(
        (struct perf_event_attr){.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY}, -1,
        sched_getcpu());

    return event < 0 ? rights_explain(why, event, REASON_KERNEL_UNSUPPORTED, "opening perf events")
                     : 0;
}

static const Trial trials[] = {
    {"privilege", rights_check, false, "gfxmond has root and all the capabilities that it needs."},
    {"btf", bpf_system_find_btf, false, "The kernel describes its types."},
    {"uprobes", try_uprobe, true, "A probe was placed, and saw a call."},
    {"perf", try_perf_event, true, "An event for a whole CPU was opened."},
    {"bpf", bpf_system_try_loading, true, "The kernel accepted gfxmon's BPF programs."},
};

static bool lacks_rights(const Reason *why) {
    return why->code == REASON_NOT_PRIVILEGED || why->code == REASON_MISSING_CAPABILITY;
}

/* Adds a check that has failed because of @why, or has passed if @why is NULL or has no code. */
static void add_outcome(cJSON *checks, const char *name, const Reason *why, const char *success) {
    if (why && why->code)
        checks_add_reason(checks, name, CHECK_FAILED, why);
    else
        checks_add(checks, name, CHECK_OK, "%s", success);
}

/* Lockdown and security modules cannot be tried themselves. They show only when a trial fails. */
static void add_cause(cJSON *checks, const char *name, const Reason *found, bool tried_all,
                      const char *success) {
    if (found->code || tried_all)
        add_outcome(checks, name, found, success);
    else
        checks_add(checks, name, CHECK_SKIPPED,
                   "Only the checks that were skipped could show this.");
}

static void check_configuration(cJSON *checks, const Config *in_use) {
    _cleanup_(config_finish) Config config;
    Reason why;

    config_init(&config);
    config.file = in_use->file;
    add_outcome(checks, "config", config_read(&config, &why) < 0 ? &why : NULL,
                "The configuration has no mistake.");
}

void doctor_check_machine(cJSON *checks, const Config *config) {
    Reason lockdown = {}, denial = {};
    bool tried_all = true;

    FOREACH_ARRAY (trial, trials, COUNT_OF(trials)) {
        Reason why = {};

        if (trial->try(&why) >= 0) {
            checks_add(checks, trial->name, CHECK_OK, "%s", trial->success);
        } else if (trial->needs_rights && lacks_rights(&why)) {
            checks_add(checks, trial->name, CHECK_SKIPPED,
                       "This cannot be tried without the missing privilege.");
            tried_all = false;
        } else {
            checks_add_reason(checks, trial->name, CHECK_FAILED, &why);
        }
        if (why.code == REASON_KERNEL_LOCKDOWN)
            lockdown = why;
        if (why.code == REASON_DENIED_BY_POLICY)
            denial = why;
    }

    if (!tried_all && rights_locked_down())
        reason_set_plain(&lockdown, REASON_KERNEL_LOCKDOWN);
    add_cause(checks, "lockdown", &lockdown, tried_all, "Kernel lockdown is not in the way.");
    add_cause(checks, "security", &denial, tried_all,
              "No security module or seccomp filter denied anything.");
    check_configuration(checks, config);
}

void doctor_check_cpus(cJSON *checks, const Hotplug *hotplug) {
    Reason why;

    add_outcome(checks, "cpus", hotplug_check(hotplug, &why) < 0 ? &why : NULL,
                "gfxmond sees every CPU that is online.");
}
