/* SPDX-License-Identifier: MIT */
/* read-gpu PID auto|profile [HELPER] reads a process's use of its GPUs for a few seconds, as
 * auto-detect or a profile would, but with no daemon and therefore no eBPF.
 *
 * Without HELPER it runs gfxmon's own meter, which needs no privilege, and times each reading.
 * HELPER is the path of gfxmon-gpu, which then does the reading within its sandbox. That takes
 * root.
 *
 * It prints these lines, with tabs between the fields:
 *
 *   figure GPU NAME VALUE
 *   note MESSAGE
 *   cost ELAPSED_NS CPU_NS
 */
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "daemon/common/clock.h"
#include "daemon/common/text.h"
#include "daemon/helpers/gpu/meter.h"
#include "daemon/protocol/gpu.h"

/* A load is known from the second reading on, and the meter explains a failure after the third. */
#define READINGS 4

/* Prints the rows of the next packet. Returns false if there was none. */
static bool print_packet(int socket, int flags) {
    char packet[ROW_PACKET_BYTES];
    ssize_t size = recv(socket, packet, sizeof(packet), flags);

    for (const char *at = packet; at < packet + MAX(size, 0);) {
        Row row;

        if (!(at = row_decode(&row, SENDER_GPU, at, packet + size)))
            errx(EXIT_FAILURE, "a row is malformed");
        if (row.table == TABLE_notes)
            printf("note\t%s\n", row.notes.message);
        else
            printf("figure\t%s\t%s\t%" PRId64 "\n", row.gpu_readings.gpu, row.gpu_readings.figure,
                   row.gpu_readings.value);
    }
    return size > 0;
}

static void read_directly(int stat, bool profile, const int ends[2]) {
    static Meter meter;
    Outbox outbox = {ends[1]};

    if (meter_init(&meter, "", stat, profile) < 0)
        errx(EXIT_FAILURE, "the process has ended");
    for (int i = 0; i < READINGS; i++) {
        sleep(i > 0);

        int64_t start_ns = clock_ns(CLOCK_MONOTONIC), cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
        meter_measure(&meter, start_ns, &outbox);
        printf("cost\t%" PRId64 "\t%" PRId64 "\n", clock_ns(CLOCK_MONOTONIC) - start_ns,
               clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns);
        outbox_flush(&outbox);
        while (print_packet(ends[0], MSG_DONTWAIT))
            continue;
    }
    meter_finish(&meter);
}

/* Like the daemon, this gives the helper the process's user and an empty environment. */
static pid_t start_helper(const char *path, int stat, int rows) {
    char user[16], group[16];
    struct stat owner;
    pid_t pid = fstat(stat, &owner) < 0 ? -1 : fork();

    if (pid < 0)
        err(EXIT_FAILURE, "cannot start %s", path);
    if (pid > 0)
        return pid;

    FORMAT(user, "%u", owner.st_uid);
    FORMAT(group, "%u", owner.st_gid);
    stat = fcntl(stat, F_DUPFD_CLOEXEC, GPU_FD_STAT + 1);
    rows = fcntl(rows, F_DUPFD_CLOEXEC, GPU_FD_STAT + 1);
    if (dup2(stat, GPU_FD_STAT) >= 0 && dup2(rows, GPU_FD_ROWS) >= 0)
        execve(path, (char *[]){GPU_PROGRAM, user, group, NULL}, (char *[]){NULL});
    err(EXIT_FAILURE, "cannot start %s", path);
}

static void read_through_helper(const char *path, int stat, bool profile, const int ends[2]) {
    pid_t helper = start_helper(path, stat, ends[1]);
    int status;

    close(ends[1]);
    send(ends[0], &(GpuStart){profile}, sizeof(GpuStart), MSG_NOSIGNAL);

    /* A helper that can read nothing sends one note and then stays silent. */
    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = 2 * READINGS},
               sizeof(struct timeval));
    for (int i = 0; i < READINGS && print_packet(ends[0], 0); i++)
        continue;

    close(ends[0]);
    if (waitpid(helper, &status, 0) < 0)
        err(EXIT_FAILURE, "cannot wait for " GPU_PROGRAM);
    if (WIFSIGNALED(status))
        errx(EXIT_FAILURE, GPU_PROGRAM " died of SIG%s", sigabbrev_np(WTERMSIG(status)));
    if (status != 0)
        errx(EXIT_FAILURE, GPU_PROGRAM " exited with %d", WEXITSTATUS(status));
}

int main(int argc, char **argv) {
    char path[PATH_MAX];
    int ends[2];

    if (argc != 3 && argc != 4)
        errx(2, "usage: read-gpu PID auto|profile [HELPER]");

    text_init();
    FORMAT(path, "/proc/%s/stat", argv[1]);
    _cleanup_(closep) int stat = open(path, O_RDONLY | O_CLOEXEC);
    if (stat < 0 || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        err(EXIT_FAILURE, "%s", path);

    bool profile = strcmp(argv[2], "profile") == 0;
    if (argc == 4)
        read_through_helper(argv[3], stat, profile, ends);
    else
        read_directly(stat, profile, ends);
    return EXIT_SUCCESS;
}
