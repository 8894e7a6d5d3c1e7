/* SPDX-License-Identifier: MIT */
#include "agent/client/choice.h"

#include <fcntl.h>
#include <string.h>

#include "daemon/common/text.h"

int choice_parse(ProcessChoice *choice, const char *word, Reason *why) {
    uint64_t pid;

    if (text_to_number(word, INT32_MAX, &pid))
        *choice = (ProcessChoice){(pid_t)pid};
    else if (word[0] && !word[strspn(word, "0123456789")])
        return reason_set(why, REASON_NO_SUCH_PROCESS, "%s", word);
    else
        *choice = (ProcessChoice){.name = word};
    return 0;
}

void choice_read_identity(const Process *process, Identity *identity) {
    char path[32];

    *identity = (Identity){};
    if (!identity_may_differ(process))
        return;

    FORMAT(path, "/proc/%d/cmdline", process->thread);
    _cleanup_(closep) int cmdline = open(path, O_RDONLY | O_CLOEXEC);
    identity_read(identity, basename(process->executable), process->alias, cmdline, -1);
}

int choice_resolve_name(ProcessChoice *choice, Reason *why) {
    if (!choice->name)
        return 0;
    return identity_find(&(NameSearch){TAKE(choice->name), geteuid(), choice_read_identity},
                         &choice->pid, why);
}

int choice_resolve_own(ProcessChoice *choice, Reason *why) {
    Process process;

    if (choice_resolve_name(choice, why) < 0) {
        choice->pid = 0;
        return -ECANCELED;
    }
    return process_read(choice->pid, &process, NULL, why)
               ?: process_check_access(&process, geteuid(), why);
}
