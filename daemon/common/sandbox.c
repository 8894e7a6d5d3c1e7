/* SPDX-License-Identifier: MIT */
#include "daemon/common/sandbox.h"

#include <err.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "daemon/common/macros.h"
#include "daemon/common/text.h"

static const int basic_syscalls[] = {
    SYS_brk,
    SYS_clock_gettime,
    SYS_clock_nanosleep,
    SYS_close,
    SYS_exit,
    SYS_exit_group,
    SYS_fcntl,
    SYS_fstat,
    SYS_futex,
    SYS_getpid,
    SYS_getrandom,
    SYS_gettid,
    SYS_lseek,
    SYS_madvise,
    SYS_mmap,
    SYS_mprotect,
    SYS_mremap,
    SYS_munmap,
    SYS_newfstatat,
    SYS_pread64,
    SYS_read,
    SYS_recvfrom,
    SYS_recvmsg,
    SYS_restart_syscall,
    SYS_rseq,
    SYS_rt_sigaction,
    SYS_rt_sigprocmask,
    SYS_rt_sigreturn,
    SYS_sched_getaffinity,
    SYS_sched_yield,
    SYS_sendto,
    SYS_set_robust_list,
    SYS_sigaltstack,
    SYS_write,
};

static int become(uid_t uid, gid_t gid, rlim_t memory, bool sees_processes) {
#ifdef __SANITIZE_ADDRESS__
    memory = RLIM_INFINITY; /* AddressSanitizer's shadow memory would count against the limit */
#endif
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct kept[_LINUX_CAPABILITY_U32S_3] = {};

    if (sees_processes && uid == 0)
        kept->effective = kept->permitted =
            CAP_TO_MASK(CAP_SYS_PTRACE) | CAP_TO_MASK(CAP_DAC_READ_SEARCH);

    if (getpriority(PRIO_PROCESS, 0) < 0)
        setpriority(PRIO_PROCESS, 0, 0);

    /*
     * setresuid() leaves uid 0 its capabilities, and resets "dumpable". So both are set after it.
     */
    if (setrlimit(RLIMIT_DATA, &(struct rlimit){memory, memory}) < 0 || setgroups(0, NULL) < 0 ||
        setresgid(gid, gid, gid) < 0 || setresuid(uid, uid, uid) < 0 ||
        syscall(SYS_capset, &header, kept) < 0 || prctl(PR_SET_DUMPABLE, 0) < 0)
        return -errno;
    return 0;
}

static int allow(scmp_filter_ctx filter, const int *syscalls, size_t count) {
    int r = 0;

    for (size_t i = 0; i < count && r == 0; i++)
        if (syscalls[i] == SANDBOX_OPEN_TO_READ)
            r = seccomp_rule_add(
                filter, SCMP_ACT_ALLOW, SYS_openat, 1,
                SCMP_A2(SCMP_CMP_MASKED_EQ, O_ACCMODE | O_CREAT | O_TRUNC, O_RDONLY));
        else if (syscalls[i] == SANDBOX_UNIX_SOCKETS)
            r = seccomp_rule_add(filter, SCMP_ACT_ALLOW, SYS_socket, 1,
                                 SCMP_A0(SCMP_CMP_EQ, AF_UNIX));
        else if (syscalls[i] != SANDBOX_SEE_PROCESSES)
            r = seccomp_rule_add(filter, SCMP_ACT_ALLOW, syscalls[i], 0);
    return r;
}

/*
 * Forbidden calls fail with ENOSYS, which makes glibc fall back from clone3(), whose flags a filter
 * cannot see, to clone().
 */
static int confine(const int *syscalls, size_t count) {
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(ENOSYS));

    if (!filter)
        return -ENOMEM;

    int r = seccomp_attr_set(filter, SCMP_FLTATR_CTL_TSYNC, true);
    r = r ?: allow(filter, basic_syscalls, COUNT_OF(basic_syscalls));
    r = r ?: allow(filter, syscalls, count);
    r = r
            ?: seccomp_rule_add(filter, SCMP_ACT_ALLOW, SYS_clone, 1,
                                SCMP_A0(SCMP_CMP_MASKED_EQ, CLONE_THREAD, CLONE_THREAD));
    r = r ?: seccomp_load(filter);
    seccomp_release(filter);
    return r;
}

void sandbox_enter(int argc, char **argv, size_t memory_mib, const int *syscalls, size_t count) {
    bool sees_processes = false;
    uint64_t uid, gid;

    if (argc != 3 || !text_to_number(argv[1], UINT32_MAX - 1, &uid) ||
        !text_to_number(argv[2], UINT32_MAX - 1, &gid))
        errx(2, "this is a helper that only gfxmond starts; see gfxmond(8)");

    FOREACH_ARRAY (syscall, syscalls, count)
        sees_processes |= *syscall == SANDBOX_SEE_PROCESSES;
    errno = -(become(uid, gid, memory_mib << 20, sees_processes) ?: confine(syscalls, count));
    if (errno)
        err(EXIT_FAILURE, "cannot enter its sandbox");
}

void sandbox_narrow(const int *syscalls, size_t count) {
    errno = -confine(syscalls, count);
    if (errno)
        err(EXIT_FAILURE, "cannot narrow its sandbox");
}
