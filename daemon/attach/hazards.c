/* SPDX-License-Identifier: MIT */
#include "daemon/attach/hazards.h"

#include <cpuid.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "daemon/common/macros.h"
#include "daemon/common/paths.h"

#define FEATURES_KEY "x86_Thread_features:"

static bool cpu_has_shadow_stacks(void) {
    unsigned eax, ebx, ecx, edx;

    return __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) && ecx & bit_SHSTK;
}

ShadowStack shadow_stack_read(int directory) {
    _cleanup_(fclosep) FILE *file = path_open_stream(directory, "status");
    _cleanup_(freep) char *line = NULL;
    size_t size = 0;

    /* In doubt, assume a shadow stack, which is the answer that does no harm. */
    if (!file)
        return SHADOW_STACK_ON;

    while (getline(&line, &size, file) > 0)
        if (strncmp(line, FEATURES_KEY, strlen(FEATURES_KEY)) == 0)
            return strstr(line, "shstk")     ? SHADOW_STACK_ON
                   : cpu_has_shadow_stacks() ? SHADOW_STACK_OFF
                                             : SHADOW_STACK_IMPOSSIBLE;
    return SHADOW_STACK_IMPOSSIBLE;
}

/* Linux answers the uretprobe system call with SIGILL when it does not come from a return probe. */
static void on_illegal(int number) {
    _exit(EILSEQ);
}

/*
 * Makes the system call in a child, and returns its errno, or -1 if the child failed. If @filtered,
 * the child has a seccomp filter that answers the call with EDOM.
 */
static int try_call(bool filtered) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_URETPROBE, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EDOM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    pid_t child = _Fork();
    int status;

    if (child == 0) {
        /* The child's copies of our descriptors would keep other processes' probes in place. */
        closefrom(0);
        signal(SIGILL, on_illegal);
        if (filtered && (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ||
                         prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
                               &(struct sock_fprog){COUNT_OF(rules), rules}) < 0))
            _exit(EDOM);
        _exit(syscall(SYS_URETPROBE) < 0 ? errno : 0);
    }
    return child > 0 && TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child && WIFEXITED(status)
               ? WEXITSTATUS(status)
               : -1;
}

bool return_probes_pass_seccomp(void) {
    int error = try_call(true);

    return error >= 0 && (error != EDOM || try_call(false) == ENOSYS);
}

bool return_probes_keep_shadow_stack(void) {
    int error = try_call(false);

    return error >= 0 && error != ENOSYS;
}
