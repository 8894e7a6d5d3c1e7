/* SPDX-License-Identifier: MIT */
#include "agent/cli/output.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "agent/base/destination.h"
#include "agent/base/places.h"
#include "agent/base/spawn.h"
#include "agent/cli/report.h"
#include "daemon/common/capture/file.h"

/* The background process of output_copy_later() gets the one file that it needs as this
 * descriptor. */
#define KEPT_FD 3

/* A program that fails before it has drawn this many frames counts as having failed to start. */
#define FAILED_START_FRAMES 30

/* A profile of Java or of ITT tasks is useful without any frame or launch. A capture that this
 * version cannot read is assumed to be worth keeping. */
static bool is_worth_keeping(const char *capture, bool program_failed) {
    CaptureHead head;

    if (capture_read_head(&head, capture, &(Reason){}) < 0)
        return capture_file_is_one(capture);
    return head.frames >= (program_failed ? FAILED_START_FRAMES : 1) || head.launches ||
           (!program_failed && head.apis & (1U << API_JVM | 1U << API_ITT));
}

static int check_replaceable(const char *path, Reason *why) {
    CaptureHead head;
    struct stat st;

    if (destination_check_place(path, why) < 0)
        return -ECANCELED;
    if (stat(path, &st) < 0 || st.st_size == 0)
        return 0;
    if (!capture_file_is_one(path))
        return reason_set(why, REASON_FILE_IN_THE_WAY, "%s is not a capture", path);
    if (capture_file_is_pinned(path))
        return reason_set(why, REASON_FILE_IN_THE_WAY, "%s is pinned", path);
    if (capture_read_head(&head, path, why) >= 0 && head.recording)
        return reason_set(why, REASON_CAPTURE_IN_USE, "%s (process %d)", path, head.info.pid);
    return 0;
}

int output_prepare(Output *output, const char *name, Reason *why) {
    char draft[PATH_MAX];
    struct stat st;

    if (!name)
        return 0;
    if (stat(name, &st) == 0 && !S_ISREG(st.st_mode)) {
        COPY_STRING(output->path, name);
        output->stream = open(name, O_WRONLY | O_NOCTTY | O_CLOEXEC);
        return output->stream < 0 ? reason_set_errno(why, REASON_FILE_UNWRITABLE, errno, "%s", name)
                                  : 0;
    }

    /* The file is replaced by a rename, so links such as /dev/stdout are resolved first. A link
     * left by output_copy_later() is not: the rename would replace the stored capture that it
     * points to. */
    if (!realpath(name, output->path) || places_contain(output->path))
        FORMAT(output->path, "%s%s", name[0] == '/' ? "" : "./", name);
    if (check_replaceable(output->path, why) < 0)
        return -ECANCELED;

    destination_name_draft(draft, output->path);
    _cleanup_(closep) int fd = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return reason_set_errno(why, REASON_FILE_UNWRITABLE, errno, "%s", name);
    unlink(draft);
    return 0;
}

void output_clear(Output *output) {
    closep(&output->stream);
}

/* On failure, errno is set. */
static bool copy_bytes(int from, int to) {
    char buffer[65536];
    ssize_t length, written;

    for (off_t at = 0; (length = pread(from, buffer, sizeof(buffer), at)) > 0; at += written)
        if ((written = write(to, buffer, length)) < 0)
            return false;
    return length == 0;
}

/* SQLite can only write to a file, so the copy for a stream is first made beside the capture. */
static int send_to_stream(const Output *output, const char *capture, Reason *why) {
    char draft[PATH_MAX];

    destination_name_draft(draft, capture);
    int r = capture_copy(capture, draft, why);
    _cleanup_(closep) int copy = open(draft, O_RDONLY | O_CLOEXEC);
    unlink(draft);
    if (r >= 0 && !copy_bytes(copy, output->stream))
        return reason_set_errno(why, REASON_FILE_UNWRITABLE, errno, "%s", output->path);
    return r;
}

/* Renames @draft to the output file if @is_made. No draft is left behind in either case. */
static int publish(const Output *output, const char *draft, bool is_made, Reason *why) {
    int r = is_made && rename(draft, output->path) == 0
                ? 0
                : reason_set_errno(why, REASON_FILE_UNWRITABLE, errno, "%s", output->path);

    unlink(draft);
    return r;
}

static int make_copy(const Output *output, const char *capture, bool program_failed, Reason *why) {
    char draft[PATH_MAX];

    if (!output->path[0])
        return 0;
    if (output->stream >= 0)
        return send_to_stream(output, capture, why);

    /* Another file may have taken this name while the program ran. */
    if (check_replaceable(output->path, why) < 0)
        return -ECANCELED;
    if (!is_worth_keeping(capture, program_failed) && is_worth_keeping(output->path, false))
        return reason_set(
            why, REASON_FILE_IN_THE_WAY,
            "%s keeps its earlier capture, because the new run failed or recorded nothing",
            output->path);

    destination_name_draft(draft, output->path);
    if (capture_copy(capture, draft, why) >= 0)
        return publish(output, draft, true, why);
    unlink(draft);
    return -ECANCELED;
}

int output_report(const Output *output, const char *capture, bool program_failed, bool json,
                  FILE *out, Reason *why) {
    Reason failure;

    if (make_copy(output, capture, program_failed, why) >= 0)
        return print_report(capture, NULL, json, out, why);
    if (print_report(capture, NULL, json, out, &failure) < 0)
        reason_print(&failure, stderr);
    return -ECANCELED;
}

void wait_for_recorder(const char *capture) {
    _cleanup_(closep) int fd = open(capture, O_RDONLY | O_CLOEXEC);

    if (fd >= 0)
        flock(fd, LOCK_SH);
}

/* Puts back the earlier capture, which the link has replaced and which is still open as
 * @earlier. */
static int restore(const Output *output, int earlier, Reason *why) {
    char draft[PATH_MAX];

    destination_name_draft(draft, output->path);
    _cleanup_(closep) int fd = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    return publish(output, draft, fd >= 0 && copy_bytes(earlier, fd), why);
}

int output_copy_later(Output *output, const char *capture, Reason *why) {
    _cleanup_(closep) int earlier = -1;
    char draft[PATH_MAX];

    if (!output->path[0])
        return 0;
    if (output->stream < 0) {
        if (is_worth_keeping(output->path, false))
            earlier = open(output->path, O_RDONLY | O_CLOEXEC);
        destination_name_draft(draft, output->path);
        if (publish(output, draft, symlink(capture, draft) == 0, why) < 0)
            return -ECANCELED;
    }

    /* The background process must not keep the terminal, the bus or the caller's pipes open. */
    fflush(NULL);
    pid_t pid = spawn_fork(
        &(Spawn){{-1, -1, -1, MAX(output->stream, earlier)}, KEPT_FD + 1, .new_session = true});
    if (pid != 0)
        return pid < 0 ? reason_set_errno(why, REASON_OUT_OF_RESOURCES, pid, "forking") : 0;

    if (output->stream >= 0)
        output->stream = KEPT_FD;
    wait_for_recorder(capture);
    _exit((earlier >= 0 && !is_worth_keeping(capture, false)
               ? restore(output, KEPT_FD, why)
               : make_copy(output, capture, false, why)) < 0);
}
