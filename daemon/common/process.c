/* SPDX-License-Identifier: MIT */
#include "daemon/common/process.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <linux/nsfs.h>
#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "daemon/common/paths.h"
#include "daemon/common/text.h"

#define KTHREADD_PID 2

/*
 * Games and VR compositors are given these capabilities for smooth play, and login sessions get
 * CAP_WAKE_ALARM. Knowing when such a process presents its frames gains nobody a right.
 */
#define HARMLESS_CAPABILITIES                                               \
    (1ULL << CAP_SYS_NICE | 1ULL << CAP_IPC_LOCK | 1ULL << CAP_WAKE_ALARM | \
     1ULL << CAP_BLOCK_SUSPEND | 1ULL << CAP_NET_BIND_SERVICE)

/* Debian installs some programs with this suffix, behind a link that lacks it. */
#define MULTIARCH_SUFFIX ".x86_64-linux-gnu"

typedef struct Status {
    char state;
    pid_t process, parent;
    uid_t uids[3];
    gid_t gids[3];
    unsigned long long capabilities, ambient_capabilities;
    bool has_memory;
    uid_t file_owner; /* the owner of the status file: root, if the process is not dumpable */
} Status;

static int open_directory(pid_t id) {
    char path[32];

    FORMAT(path, "/proc/%d", id);
    return open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

/*
 * The first letter is compared first: even a failing sscanf() is slow, and a scan reads thousands
 * of these files.
 */
#define READ_FIELD(line, key, ...) ({ (line)[0] == (key)[0] && sscanf(line, key __VA_ARGS__) > 0; })

/* Linux escapes Name, the only line that a user chooses, so no other line can be forged. */
static bool status_read(int directory, Status *status) {
    _cleanup_(fclosep) FILE *file = path_open_stream(directory, "status");
    _cleanup_(freep) char *line = NULL;
    size_t size = 0;
    struct stat st;

    if (!file || fstat(fileno(file), &st) < 0)
        return false;

    *status = (Status){.file_owner = st.st_uid};
    while (getline(&line, &size, file) > 0) {
        READ_FIELD(line, "State:", " %c", &status->state);
        READ_FIELD(line, "Tgid:", "%d", &status->process);
        READ_FIELD(line, "PPid:", "%d", &status->parent);
        READ_FIELD(line, "Uid:", "%u %u %u", &status->uids[0], &status->uids[1], &status->uids[2]);
        READ_FIELD(line, "Gid:", "%u %u %u", &status->gids[0], &status->gids[1], &status->gids[2]);
        status->has_memory |= strncmp(line, "VmSize:", 7) == 0;
        READ_FIELD(line, "CapPrm:", "%llx", &status->capabilities);
        if (READ_FIELD(line, "CapAmb:", "%llx", &status->ambient_capabilities))
            return true;
    }
    return false;
}

pid_t process_next_id(DIR *directory) {
    uint64_t id;

    for (const struct dirent *entry; (entry = readdir(directory));)
        if (text_to_number(entry->d_name, INT32_MAX, &id))
            return (pid_t)id;
    return 0;
}

/*
 * Once the main thread has exited, /proc/PID shows no memory, maps or executable. Another thread's
 * directory still does.
 */
static int open_live_thread(pid_t pid, pid_t *thread, Status *status) {
    char path[32];

    FORMAT(path, "/proc/%d/task", pid);
    _cleanup_(closedirp) DIR *tasks = opendir(path);
    while (tasks && (*thread = process_next_id(tasks))) {
        _cleanup_(closep) int directory = open_directory(*thread);

        if (status_read(directory, status) && status->process == pid && status->has_memory)
            return TAKE_FD(directory);
    }
    return -1;
}

void process_trim_deleted(char *path) {
    static const char suffix[] = " (deleted)";

    if (text_ends_with(path, suffix))
        path[strlen(path) - strlen(suffix)] = '\0';
}

static void read_names(Process *process, int main_directory, int live_directory) {
    _cleanup_(closep) int fd = openat(main_directory, "comm", O_RDONLY | O_CLOEXEC);
    char comm[THREAD_NAME_LENGTH_MAX + 2] = {}, path[PATH_MAX] = {};
    ssize_t length = read(fd, comm, sizeof(comm) - 1);

    if (length > 0)
        comm[length - 1] = '\0';
    if (readlinkat(live_directory, "exe", path, sizeof(path) - 1) < 0)
        path[0] = '\0';
    process_trim_deleted(path);
    text_escape(process->executable, sizeof(process->executable), path);

    char *file = basename(path), *suffix = strstr(file, MULTIARCH_SUFFIX);
    if (suffix && suffix > file)
        *suffix = '\0';
    bool cut_short =
        strlen(comm) == THREAD_NAME_LENGTH_MAX && strncmp(comm, file, THREAD_NAME_LENGTH_MAX) == 0;
    text_escape(process->alias, sizeof(process->alias), cut_short ? file : comm);
    text_escape(process->name, sizeof(process->name), file[0] ? file : comm);
}

/*
 * Returns the user who created the outermost user namespace between ours and the process's. Linux
 * gives that user every capability within it. Without such a namespace the result is root, because
 * Linux names no parent of our own namespace.
 */
static uid_t read_container_owner(int directory) {
    _cleanup_(closep) int namespace = openat(directory, "ns/user", O_RDONLY | O_CLOEXEC);
    uid_t owner = 0;

    for (int parent; (parent = ioctl(namespace, NS_GET_PARENT)) >= 0; namespace = parent) {
        ioctl(namespace, NS_GET_OWNER_UID, &owner);
        close(namespace);
    }
    return owner;
}

static bool are_equal(const id_t ids[3]) {
    return ids[0] == ids[1] && ids[0] == ids[2];
}

/* Follows the test in Linux's ptrace_may_access(), as far as that does not depend on the tracer. */
static void read_rights(Process *process, const Status *status, int directory) {
    uid_t container_owner = process->uid ? read_container_owner(directory) : 0;

    process->owner = container_owner ?: process->uid;
    if (container_owner) {
        /*
         * The files belong to the real root only if the process has forbidden debugging outside the
         * container.
         */
        process->protected = status->file_owner == 0;
    } else if (process->uid == 0) {
        process->protected = !are_equal(status->uids);
    } else if (!are_equal(status->uids) || !are_equal(status->gids)) {
        process->protected = true;
    } else {
        /* A capability that comes from the executable's file always forbids debugging. */
        bool dumpable = status->file_owner == process->uid;
        bool from_file = status->capabilities != status->ambient_capabilities;

        process->protected = status->capabilities || !dumpable;
        process->shows_frames = status->capabilities && (dumpable || from_file) &&
                                !(status->capabilities & ~HARMLESS_CAPABILITIES);
    }
}

/*
 * Returns errno if it means a lack of resources. Any other failure to read /proc means that the
 * process is not there.
 */
static int shortage(void) {
    return errno == EMFILE || errno == ENFILE || errno == ENOMEM ? errno : 0;
}

int process_read(pid_t pid, Process *process, int *directory, Reason *why) {
    errno = 0;
    _cleanup_(closep) int main_directory = open_directory(pid);
    pid_t thread = pid;
    Status status;

    if (main_directory < 0 || !status_read(main_directory, &status))
        return reason_set_errno(why, REASON_NO_SUCH_PROCESS, shortage(), "%d", pid);
    if (status.process != pid)
        return reason_set(why, REASON_THREAD_ID, "%d is a thread of process %d", pid,
                          status.process);
    if (!status.has_memory && status.state != 'Z' &&
        (pid == KTHREADD_PID || status.parent == KTHREADD_PID))
        return reason_set(why, REASON_KERNEL_THREAD, "%d", pid);

    _cleanup_(closep) int live_directory = status.has_memory
                                               ? fcntl(main_directory, F_DUPFD_CLOEXEC, 0)
                                               : open_live_thread(pid, &thread, &status);
    if (live_directory < 0)
        return reason_set_errno(why, REASON_ZOMBIE_PROCESS, shortage(), "%d", pid);

    *process = (Process){
        .pid = pid,
        .thread = thread,
        .uid = status.uids[0],
        .euid = status.uids[1],
        .gid = status.gids[0],
    };
    read_rights(process, &status, live_directory);
    read_names(process, main_directory, live_directory);
    if (directory)
        *directory = TAKE_FD(live_directory);
    return 0;
}

int process_check_access(const Process *process, uid_t caller, Reason *why) {
    if (caller == 0)
        return 0;
    if (process->owner != caller)
        return reason_set(why, REASON_NOT_YOUR_PROCESS, "%d", process->pid);
    if (process->protected && !process->shows_frames)
        return reason_set(why, REASON_PROCESS_PROTECTED, "%d", process->pid);
    return 0;
}

int process_check_own(const Process *process, uid_t caller, Reason *why) {
    if (process->owner != caller || process->protected)
        return reason_set(why, REASON_INPUT_NOT_YOURS, "%d", process->pid);
    return 0;
}

bool process_is_unchanged(const Process *before, const Process *now) {
    return before->uid == now->uid && before->euid == now->euid &&
           before->protected == now->protected && strcmp(before->executable, now->executable) == 0;
}

int process_open_pidfd(pid_t pid) {
    return (int)syscall(SYS_pidfd_open, pid, 0);
}

bool process_has_exited(int pidfd) {
    return poll(&(struct pollfd){pidfd, POLLIN}, 1, 0) > 0;
}

pid_t process_parent(pid_t pid) {
    _cleanup_(closep) int directory = open_directory(pid);
    Status status;

    return status_read(directory, &status) ? status.parent : 0;
}

bool process_descends_from(pid_t pid, pid_t ancestor) {
    for (int depth = 0; ancestor && pid && pid != ancestor && depth < PROCESS_ANCESTORS_MAX;
         depth++)
        pid = process_parent(pid);
    return !ancestor || pid == ancestor;
}
