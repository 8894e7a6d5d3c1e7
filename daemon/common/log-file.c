/* SPDX-License-Identifier: MIT */
#include "daemon/common/log-file.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "daemon/common/text.h"

static const char *or_dash(const char *text) {
    return text[0] ? text : "-";
}

void log_line_format(char line[LOG_LINE_SIZE], const LogEntry *entry) {
    const ReasonInfo *info = reason_info(entry->reason.code);
    char time[TEXT_TIME_SIZE], pid[16] = "";

    text_from_time(time, entry->time_ns);
    if (entry->pid)
        FORMAT(pid, "%d", entry->pid);
    snprintf(line, LOG_LINE_SIZE, "%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\n", time, level_name(info->level),
             info->name, or_dash(pid), or_dash(entry->executable), or_dash(via_name(entry->via)),
             entry->reason.message, info->fix);
}

bool log_line_split(char *line, char *fields[LOG_FIELD_COUNT]) {
    if (line[0] == '#')
        return false;

    line[strcspn(line, "\r\n")] = '\0';
    for (LogField field = 0; field < LOG_FIELD_COUNT; field++)
        if (!(fields[field] = strsep(&line, "\t")))
            return false;
    return true;
}

static int write_header(int fd, const Machine *machine) {
    return dprintf(fd,
                   "# gfxmon " GFXMON_VERSION " MonitorLog\n"
                   "# Kernel: Linux %s, %s\n"
                   "# GPU: %s\n"
                   "# time\tlevel\tcode\tpid\texecutable\tvia\tmessage\tfix\n",
                   machine->linux_release, machine->os[0] ? machine->os : "unknown distribution",
                   machine->gpus[0] ? machine->gpus : "none found");
}

int log_file_append(const char *path, uid_t owner, uint64_t max_size, const Machine *machine,
                    const LogEntry *entry) {
    char line[LOG_LINE_SIZE], rotated[PATH_MAX];
    struct stat st;

    log_line_format(line, entry);
    FORMAT(rotated, "%s" LOG_ROTATED_SUFFIX, path);
    if (lstat(path, &st) == 0 && st.st_size + strlen(line) > max_size && rename(path, rotated) < 0)
        return -errno;

    /*
     * Without O_NONBLOCK, the file's owner could hold up everyone's log by taking a file lease on
     * it.
     */
    _cleanup_(closep) int fd =
        open(path, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
    if (fd < 0 || fstat(fd, &st) < 0)
        return -errno;
    if (st.st_size == 0 && (fchown(fd, owner, -1) < 0 || write_header(fd, machine) < 0))
        return -errno;
    return dprintf(fd, "%s", line) < 0 ? -errno : 0;
}
