/* SPDX-License-Identifier: MIT */
#include "daemon/common/arrivals.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "daemon/common/clock.h"
#include "daemon/common/paths.h"

#define OPEN_FLAGS (O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC)
#define LINE_SIZE (PROCESS_NAME_SIZE + 64)

static int64_t to_ns(int64_t seconds, int64_t nanoseconds) {
    return MIN(MAX(seconds, 0), UINT32_MAX) * NS_PER_S + nanoseconds;
}

int64_t arrival_of(const char *path, int64_t fallback_ns) {
    char stamp[PATH_MAX];
    struct statx st;

    FORMAT(stamp, "%s" ARRIVAL_SUFFIX, path);
    if (statx(AT_FDCWD, stamp, 0, STATX_MTIME, &st) == 0)
        return to_ns(st.stx_mtime.tv_sec, st.stx_mtime.tv_nsec);
    if (statx(AT_FDCWD, path, 0, STATX_MTIME | STATX_BTIME, &st) < 0)
        return fallback_ns;

    /*
     * A file that was restored from a backup has a new birth time, but keeps its modification time.
     */
    int64_t changed_ns = to_ns(st.stx_mtime.tv_sec, st.stx_mtime.tv_nsec);
    int64_t born_ns =
        st.stx_mask & STATX_BTIME ? to_ns(st.stx_btime.tv_sec, st.stx_btime.tv_nsec) : 0;
    return MIN(born_ns ?: fallback_ns ?: changed_ns, changed_ns);
}

static int write_stamp(const char *path, int flags, off_t size, int64_t time_ns, Reason *why) {
    struct timespec times[2] = {{.tv_nsec = UTIME_OMIT}, {time_ns / NS_PER_S, time_ns % NS_PER_S}};
    char stamp[PATH_MAX];

    FORMAT(stamp, "%s" ARRIVAL_SUFFIX, path);
    _cleanup_(closep) int fd = open(stamp, O_WRONLY | O_CREAT | OPEN_FLAGS | flags, 0600);
    if (fd < 0 ? errno != EEXIST : ftruncate(fd, size) < 0 || futimens(fd, times) < 0)
        return reason_set_errno(why, REASON_FILE_UNWRITABLE, errno, "%s", stamp);
    return 0;
}

/* The timestamps that Linux would set are too coarse to order the captures of one imported log. */
int arrival_renew(const char *path, Reason *why) {
    return write_stamp(path, 0, 0, clock_ns(CLOCK_REALTIME), why);
}

int arrival_keep(const char *path, int64_t fallback_ns, Reason *why) {
    return write_stamp(path, O_EXCL, 1, arrival_of(path, fallback_ns), why);
}

bool arrival_was_renewed(const char *path) {
    char stamp[PATH_MAX];
    struct stat st;

    FORMAT(stamp, "%s" ARRIVAL_SUFFIX, path);
    return stat(stamp, &st) == 0 && st.st_size == 0;
}

static int open_note(const char *directory, int flags) {
    char path[PATH_MAX];

    FORMAT(path, "%s/" MISSING_CAPTURE_FILE, directory);
    return open(path, flags | OPEN_FLAGS, 0600);
}

void missing_capture_read(MissingCapture *missing, const char *directory) {
    _cleanup_(closep) int fd = open_note(directory, O_RDONLY);
    char line[LINE_SIZE] = "", *rest = line;
    uint64_t time_ns;
    struct stat st;

    *missing = (MissingCapture){};
    if (fd < 0 || fstat(fd, &st) < 0 || read(fd, line, sizeof(line) - 1) < 0)
        return;
    missing->arrival_ns = text_to_number(strsep(&rest, " "), INT64_MAX, &time_ns)
                              ? (int64_t)time_ns
                              : to_ns(st.st_mtim.tv_sec, st.st_mtim.tv_nsec);
    missing->code = reason_from_name(strsep(&rest, " ") ?: "");
    text_escape(missing->name, sizeof(missing->name), strsep(&rest, "\n") ?: "");
}

void missing_capture_note(const char *directory, const CaptureInfo *info, int64_t arrival_ns,
                          ReasonCode code) {
    char path[PATH_MAX], line[LINE_SIZE];
    MissingCapture noted;

    path_of_capture(path, directory, info->id);
    missing_capture_read(&noted, directory);
    if (access(path, F_OK) == 0 || noted.arrival_ns > arrival_ns)
        return;

    FORMAT(line, "%" PRId64 " %s %s\n", arrival_ns, reason_info(code)->name, info->name);
    _cleanup_(closep) int fd = open_note(directory, O_WRONLY | O_CREAT | O_TRUNC);

    /* On a full disk the file stays empty, but its modification time still records the loss. */
    if (fd >= 0)
        (void)!pwrite(fd, line, strlen(line), 0);
}
