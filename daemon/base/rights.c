/* SPDX-License-Identifier: MIT */
#include "daemon/base/rights.h"

#include <linux/capability.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "daemon/common/machine.h"
#include "daemon/common/text.h"

/* This is PROC_USER_INIT_INO. Capabilities in other user namespaces do not count for BPF. */
#define INITIAL_USER_NAMESPACE 0xEFFFFFFD

#define CAPABILITY(name) \
    { name, #name }

static const struct {
    int number;
    const char *name;
} capabilities[] = {
    CAPABILITY(CAP_SYS_ADMIN),       /* to place probes, and open a process's mapped files */
    CAPABILITY(CAP_SYS_PTRACE),      /* to read its maps and memory */
    CAPABILITY(CAP_DAC_READ_SEARCH), /* to read those and users' libraries */
    CAPABILITY(CAP_SETUID),          /* to run helpers as the user */
    CAPABILITY(CAP_SETGID),          /* and in the user's group */
    CAPABILITY(CAP_KILL),            /* to end helpers that hang */
    CAPABILITY(CAP_CHOWN),           /* to give users their captures and logs */
};

int rights_check(Reason *why) {
    char effective[32], missing[200] = "";
    struct stat namespace;

    if (geteuid() != 0)
        return reason_set(why, REASON_NOT_PRIVILEGED, "gfxmond needs it for its probes");
    if (stat("/proc/self/ns/user", &namespace) == 0 && namespace.st_ino != INITIAL_USER_NAMESPACE)
        return reason_set(
            why, REASON_MISSING_CAPABILITY,
            "it is root in a user namespace only, where CAP_SYS_ADMIN does not count");

    machine_read_field("/proc/self", "status", "CapEff", effective, sizeof(effective));
    uint64_t held = strtoull(effective, NULL, 16);
    if (held >> CAP_DAC_OVERRIDE & 1)
        held |= 1U << CAP_DAC_READ_SEARCH;
    FOREACH_ARRAY (capability, capabilities, COUNT_OF(capabilities))
        if (!(held >> capability->number & 1))
            text_list_add(missing, sizeof(missing), "%s", capability->name);
    return missing[0] ? reason_set(why, REASON_MISSING_CAPABILITY, "%s", missing) : 0;
}

/* The mode that Secure Boot turns on, "integrity", forbids nothing that gfxmon does. */
bool rights_locked_down(void) {
    char mode[LOCKDOWN_SIZE];

    machine_read_lockdown("", mode);
    return strcmp(mode, "confidentiality") == 0;
}

int rights_explain(Reason *why, int error, ReasonCode code, const char *action) {
    char label[128];

    if (rights_check(why) < 0)
        return -ECANCELED;

    /* Lockdown also hides some BPF helpers, and the verifier rejects their calls with EINVAL. */
    if (rights_locked_down() && (abs(error) == EPERM || abs(error) == EINVAL))
        return reason_set_errno(why, REASON_KERNEL_LOCKDOWN, error, "%s", action);
    if (abs(error) != EPERM && abs(error) != EACCES)
        return reason_set_errno(why, code, error, "%s", action);

    machine_read_field("/proc/self/attr", "current", "", label, sizeof(label));
    return reason_set_errno(why, REASON_DENIED_BY_POLICY, error,
                            "%s, with %s seccomp filter and the security label \"%s\"", action,
                            prctl(PR_GET_SECCOMP) > 0 ? "a" : "no", label);
}
