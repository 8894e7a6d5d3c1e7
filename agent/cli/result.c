/* SPDX-License-Identifier: MIT */
#include "agent/cli/result.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "agent/cli/bar.h"
#include "agent/export/json.h"
#include "agent/export/report.h"
#include "daemon/common/paths.h"

int result_load(Loaded *loaded, const char *path, const Part *part, Reason *why) {
    _cleanup_(bar_end) Bar bar;

    *loaded = (Loaded){};
    bar_begin(&bar, "Reading");
    if (capture_read_part(&loaded->capture, path, part, &bar.progress, why) < 0)
        return -ECANCELED;
    return summary_compute(&loaded->summary, &loaded->capture) < 0 ? reason_out_of_memory(why) : 0;
}

void loaded_clear(Loaded *loaded) {
    summary_clear(&loaded->summary);
    capture_clear(&loaded->capture);
}

int result_report(const char *path, const Part *part, bool json, FILE *out, Reason *why) {
    _cleanup_(loaded_clear) Loaded loaded = {};

    if (result_load(&loaded, path, part, why) < 0)
        return -ECANCELED;
    if (json)
        return json_write(json_of_summary(&loaded.summary), out, why);
    report_write(&loaded.summary, out);
    return 0;
}

static void path_of_draft(char out[PATH_MAX], const Output *output) {
    snprintf(out, PATH_MAX, "%s.%d.new", output->path, getpid());
}

int output_prepare(Output *output, const char *name, Reason *why) {
    char draft[PATH_MAX];
    CaptureHead head;
    struct stat st;

    *output = (Output){};
    if (!name)
        return 0;

    /* It is replaced by a rename, which must not hit a link such as /dev/stdout, or a device. */
    if (stat(name, &st) == 0 && !S_ISREG(st.st_mode))
        return reason_set(why, REASON_FILE_UNWRITABLE, "%s is no regular file", name);
    if (capture_read_head(&head, name, why) >= 0 && head.recording)
        return reason_set(why, REASON_CAPTURE_IN_USE, "%s, of process %d", name, head.info.pid);

    /* Nor must it hit the capture behind a link of output_link()'s. */
    if (!realpath(name, output->path) ||
        fnmatch("*/" STATE_CAPTURES "/*" CAPTURE_SUFFIX, output->path, 0) == 0)
        FORMAT(output->path, "%s%s", name[0] == '/' ? "" : "./", name);

    path_of_draft(draft, output);
    _cleanup_(closep) int fd = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return reason_set_errno(why, REASON_FILE_UNWRITABLE, errno, "%s", name);
    unlink(draft);
    return 0;
}

static int replace(const Output *output, const char *capture, bool copy, Reason *why) {
    char draft[PATH_MAX];
    int r = 0;

    if (!output->path[0])
        return 0;

    path_of_draft(draft, output);
    if (copy)
        r = capture_copy(capture, draft, why);
    if (r >= 0 && ((!copy && symlink(capture, draft) < 0) || rename(draft, output->path) < 0))
        r = reason_set_errno(why, REASON_FILE_UNWRITABLE, errno, "%s", output->path);
    if (r < 0)
        unlink(draft);
    return r;
}

int output_copy(const Output *output, const char *capture, Reason *why) {
    return replace(output, capture, true, why);
}

int output_link(const Output *output, const char *capture, Reason *why) {
    return replace(output, capture, false, why);
}

void result_await(const char *capture) {
    _cleanup_(closep) int fd = open(capture, O_RDONLY | O_CLOEXEC);

    if (fd >= 0)
        flock(fd, LOCK_SH);
}
