/* SPDX-License-Identifier: MIT */
#include "agent/capture/labels.h"

#include <fcntl.h>
#include <string.h>

#include "daemon/common/capture/file.h"
#include "daemon/common/text.h"

void labels_read(CaptureHead *head) {
    char path[PATH_MAX], raw[CAPTURE_LABEL_SIZE] = "";

    head->pinned = capture_file_is_pinned(head->path);
    FORMAT(path, "%s" CAPTURE_LABEL_SUFFIX, head->path);
    _cleanup_(closep) int fd =
        open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_NOFOLLOW | O_CLOEXEC);
    if (fd >= 0 && read(fd, raw, sizeof(raw) - 1) > 0)
        text_escape(head->label, sizeof(head->label), raw);
}

/* Writes @text to a file beside the capture, or deletes that file if @text is NULL. */
static int set_file(const char *capture, const char *suffix, const char *text, Reason *why) {
    char path[PATH_MAX], draft[PATH_MAX];

    FORMAT(path, "%s%s", capture, suffix);
    if (!text)
        return unlink(path) == 0 || errno == ENOENT
                   ? 0
                   : reason_set_errno(why, REASON_FILE_UNWRITABLE, errno, "%s", path);

    /* The text goes to a draft first, so that a full disk cannot cost a capture its old name. */
    FORMAT(draft, "%s.%d.new", path, gettid());
    _cleanup_(closep) int fd = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd >= 0 && dprintf(fd, "%s", text) >= 0 && rename(draft, path) == 0)
        return 0;

    int error = errno;
    unlink(draft);
    return reason_set_errno(why, REASON_FILE_UNWRITABLE, error, "%s", path);
}

/* A name must be usable in place of the capture on the command line. */
const char *labels_find_problem(const char *label) {
    if (!label_fits(label))
        return "a name can have at most 200 bytes";
    if (strchr(label, '/') || strcmp(label, "last") == 0 || strcmp(label, "vs") == 0)
        return "a name has no slash, and is neither \"last\" nor \"vs\"";
    return NULL;
}

int labels_set_name(const char *capture, const char *label, Reason *why) {
    return set_file(capture, CAPTURE_LABEL_SUFFIX, label[0] ? label : NULL, why);
}

int labels_set_pinned(const char *capture, bool pinned, Reason *why) {
    return set_file(capture, CAPTURE_PIN_SUFFIX, pinned ? "" : NULL, why);
}
