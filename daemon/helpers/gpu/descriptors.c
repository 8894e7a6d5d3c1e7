/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/gpu/descriptors.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "daemon/common/paths.h"
#include "daemon/common/process.h"
#include "daemon/common/text.h"

/* Programs open their GPUs early, so the time between searches doubles until it reaches this. */
#define SEARCH_SECONDS 8u

/* A process with many descriptors is searched even less often, to keep to this rate. */
#define LINKS_PER_SECOND 256u

#define THREADS_TRIED 4

static const char *const prefixes[] = {
    [NODE_CARD] = "/dev/dri/card",
    [NODE_RENDER] = "/dev/dri/renderD",
    [NODE_NVIDIA] = "/dev/nvidia",
};

pid_t stat_read_pid(int stat) {
    char text[16] = {};

    return pread(stat, text, sizeof(text) - 1, 0) > 0 ? (pid_t)strtol(text, NULL, 10) : 0;
}

int descriptors_init(Descriptors *descriptors, const char *root, int stat) {
    char path[PATH_MAX];

    *descriptors = (Descriptors){.thread = -1, .pid = stat_read_pid(stat)};
    FORMAT(path, "%s/proc/%d", root, descriptors->pid);
    descriptors->process = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);

    /*
     * If the process is still there after the open, the directory is its own and not that of a
     * process that reused its pid.
     */
    if (!stat_read_pid(stat))
        closep(&descriptors->process);
    return descriptors->process < 0 ? -ESRCH : 0;
}

void descriptors_finish(Descriptors *descriptors) {
    closep(&descriptors->process);
    closep(&descriptors->thread);
}

/* The link is read first, because stat() on an arbitrary file can hang on its file system. */
static int read_node(int thread, int fd, Node *node) {
    char name[32], target[64] = {};
    uint64_t number;
    struct stat st;

    *node = (Node){NODE_ROCM};
    FORMAT(name, "fd/%d", fd);
    if (readlinkat(thread, name, target, sizeof(target) - 1) < 0)
        return -errno;

    for (NodeKind kind = 0; kind < COUNT_OF(prefixes); kind++) {
        size_t length = strlen(prefixes[kind]);

        if (strncmp(target, prefixes[kind], length) != 0 ||
            !text_to_number(target + length, UINT16_MAX, &number))
            continue;

        /*
         * A container may have a device under the name of another, so its real number is preferred.
         */
        if (fstatat(thread, name, &st, 0) == 0 && S_ISCHR(st.st_mode))
            number = minor(st.st_rdev);
        *node = (Node){kind, number};
        return 0;
    }
    return strcmp(target, "/dev/kfd") == 0 ? 0 : -ENODEV;
}

static DIR *open_directory(int parent, const char *name) {
    _cleanup_(closep) int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *directory = fd < 0 ? NULL : fdopendir(fd);

    if (directory)
        TAKE_FD(fd);
    return directory;
}

/*
 * Finds the GPU descriptors that one thread shows. Returns how many descriptors it has of any kind.
 */
static unsigned search_thread(Descriptors *descriptors, const char *name) {
    unsigned total = 0;
    uint64_t fd;
    Node node;

    closep(&descriptors->thread);
    descriptors->thread = openat(descriptors->process, name, O_PATH | O_DIRECTORY | O_CLOEXEC);
    _cleanup_(closedirp) DIR *links = open_directory(descriptors->thread, "fd");
    descriptors->denied = !links && errno == EACCES;

    for (const struct dirent *entry; links && (entry = readdir(links));) {
        if (!text_to_number(entry->d_name, INT32_MAX, &fd))
            continue;
        total++;

        /*
         * The owner may list the descriptors of a process with more rights, but not read their
         * links.
         */
        int r = read_node(descriptors->thread, (int)fd, &node);
        if (r == -EACCES) {
            descriptors->denied = true;
            break;
        }
        if (r == 0 && descriptors->count < DESCRIPTORS_MAX)
            descriptors->found[descriptors->count++] = (Descriptor){(int)fd, node};
    }
    return total;
}

static void search(Descriptors *descriptors) {
    descriptors->count = 0;
    unsigned total = search_thread(descriptors, ".");

    /* Once the main thread has exited, only the other threads show the descriptors. */
    _cleanup_(closedirp) DIR *tasks = total ? NULL : open_directory(descriptors->process, "task");
    pid_t thread;
    for (int i = 0; tasks && !total && i < THREADS_TRIED && (thread = process_next_id(tasks));
         i++) {
        char name[32];

        FORMAT(name, "task/%d", thread);
        total = search_thread(descriptors, name);
    }

    descriptors->next_search = descriptors->updates + MAX(MIN(descriptors->updates, SEARCH_SECONDS),
                                                          total / LINKS_PER_SECOND);
}

static bool are_unchanged(const Descriptors *descriptors) {
    Node node;

    FOREACH_ARRAY (known, descriptors->found, descriptors->count)
        if (read_node(descriptors->thread, known->fd, &node) < 0 || node.kind != known->node.kind ||
            node.minor != known->node.minor)
            return false;
    return true;
}

void descriptors_update(Descriptors *descriptors) {
    descriptors->searched =
        descriptors->updates >= descriptors->next_search || !are_unchanged(descriptors);
    if (descriptors->searched)
        search(descriptors);
    descriptors->updates++;
}

FILE *descriptors_open_info(const Descriptors *descriptors, int fd) {
    char name[32];

    FORMAT(name, "fdinfo/%d", fd);
    return path_open_stream(descriptors->thread, name);
}
