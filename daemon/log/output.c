/* SPDX-License-Identifier: MIT */
#include "daemon/log/output.h"

#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <syslog.h>

#define SD_JOURNAL_SUPPRESS_LOCATION
#include <systemd/sd-journal.h>

#include "daemon/base/store.h"
#include "daemon/common/clock.h"

/* systemd names the stream that it connected, which a child may since have replaced. */
static bool stderr_is_journal(void) {
    char identity[64];
    struct stat st;

    if (fstat(STDERR_FILENO, &st) < 0)
        return false;
    FORMAT(identity, "%lu:%lu", st.st_dev, st.st_ino);
    return strcmp(identity, getenv("JOURNAL_STREAM") ?: "") == 0;
}

void log_output_init(LogOutput *output, const Config *config, const Machine *machine) {
    *output = (LogOutput){config, machine, stderr_is_journal()};
}

static void announce(const LogOutput *output, uid_t uid, const LogEntry *entry) {
    static const int priorities[] = {LOG_DEBUG, LOG_INFO, LOG_WARNING, LOG_ERR};
    const ReasonInfo *info = reason_info(entry->reason.code);
    char line[LOG_LINE_SIZE];

    if (output->journal) {
        sd_journal_send("MESSAGE=%s", entry->reason.message, "PRIORITY=%d", priorities[info->level],
                        "GFXMON_CODE=%s", info->name, "GFXMON_FIX=%s", info->fix, "GFXMON_UID=%u",
                        uid, "GFXMON_PID=%d", entry->pid, "GFXMON_EXECUTABLE=%s", entry->executable,
                        "GFXMON_VIA=%s", via_name(entry->via), NULL);
    } else if (!output->config->private &&
               poll(&(struct pollfd){STDERR_FILENO, POLLOUT}, 1, 0) > 0) {
        /* A terminal that is paused, or a pipe that nobody reads, must not hold up the files. */
        log_line_format(line, entry);
        fputs(line, stderr);
    }
}

static int append(const LogOutput *output, uid_t reader, const LogEntry *entry) {
    const Config *config = output->config;
    STORE_SCOPE(config);
    char path[PATH_MAX];

    store_log_path(path, config, reader);
    return log_file_append(path, config->private ? config->private_uid : reader, config->log_bytes,
                           output->machine, entry);
}

/* Root has no other log for its own programs, so their names stay in the message. */
static void hide_program(LogEntry *entry, uid_t uid) {
    entry->executable[0] = '\0';
    if (uid != 0 || strchr(entry->reason.message, '/'))
        reason_set_plain(&entry->reason, entry->reason.code);
}

void log_output_write(LogOutput *output, uid_t uid, const LogEntry *entry, bool is_private) {
    LogEntry for_root = *entry;

    if (is_private && !output->config->private)
        hide_program(&for_root, uid);

    int r = append(output, 0, &for_root);
    if (uid != 0 && !output->config->private)
        r = append(output, uid, entry) ?: r;
    announce(output, uid, &for_root);

    if (r < 0 && !output->failing) {
        LogEntry failure = {.time_ns = clock_ns(CLOCK_REALTIME)};

        reason_set_errno(&failure.reason, REASON_DIRECTORY_UNUSABLE, r, "%s",
                         output->config->log_directory);
        announce(output, 0, &failure);
    }
    output->failing = r < 0;
}

void log_output_erase(LogOutput *output, uid_t uid) {
    static const char *const suffixes[] = {"", LOG_ROTATED_SUFFIX};
    LogEntry failure = {.time_ns = clock_ns(CLOCK_REALTIME)};
    char log[PATH_MAX], path[PATH_MAX];
    STORE_SCOPE(output->config);

    store_log_path(log, output->config, uid);
    FOREACH_ARRAY (suffix, suffixes, COUNT_OF(suffixes)) {
        FORMAT(path, "%s%s", log, *suffix);
        if (unlink(path) < 0 && errno != ENOENT)
            reason_set_errno(&failure.reason, REASON_DIRECTORY_UNUSABLE, errno, "removing %s",
                             path);
    }
    if (failure.reason.code)
        log_output_write(output, uid, &failure, false);
}
