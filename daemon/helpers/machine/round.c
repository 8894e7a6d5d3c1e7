/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/machine/round.h"

#include <fcntl.h>
#include <math.h>
#include <stdarg.h>

#include "daemon/common/clock.h"
#include "daemon/common/macros.h"

void round_send(const Round *round, ReadingKind kind, const char *subject, double value) {
    outbox_add(round->outbox, READING_OF(kind, round->now_ns, subject, rint(10 * value) / 10));
}

int round_open(const Round *round, const char *format, ...) {
    char name[PATH_MAX], path[PATH_MAX];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(name, sizeof(name), format, arguments);
    va_end(arguments);
    FORMAT(path, "%s%s", round->root, name);
    return open(path, O_RDONLY | O_CLOEXEC);
}

bool file_reread(int fd, char *text, size_t size) {
    ssize_t length = fd < 0 ? -1 : pread(fd, text, size - 1, 0);

    text[MAX(length, 0)] = '\0';
    return length > 0;
}

bool file_read_once(int fd, char *text, size_t size) {
    _cleanup_(closep) int file = fd;

    return file_reread(file, text, size);
}

int64_t file_reread_number(int fd) {
    char text[32], *end;

    file_reread(fd, text, sizeof(text));
    int64_t number = strtoll(text, &end, 10);
    return end > text ? MAX(number, -1) : -1;
}

/* The clock's id is that of Linux's MAKE_PROCESS_CPUCLOCK(pid, CPUCLOCK_SCHED). glibc's
 * clock_getcpuclockid() gives the same, but makes a system call of its own to check it. */
int64_t process_cpu_ns(pid_t pid) {
    struct timespec time;

    if (clock_gettime((clockid_t)(~(unsigned)pid << 3 | 2), &time) < 0)
        return -1;
    return time.tv_sec * NS_PER_S + time.tv_nsec;
}
