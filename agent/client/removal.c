/* SPDX-License-Identifier: MIT */
#include "agent/client/removal.h"

#include <fnmatch.h>
#include <sys/stat.h>

#include "agent/history/history.h"
#include "daemon/common/capture/file.h"

/* Only the caller's own captures count. Root must not create a history in another user's directory,
 * because that user could not write to it. */
static bool is_among_own(const char *path) {
    struct stat st;

    return places_contain(path) && fnmatch("*" CAPTURE_SUFFIX, path, 0) == 0 &&
           lstat(path, &st) == 0 && st.st_uid == geteuid();
}

int removal_prepare(CaptureRemoval *removal, const char *path, unsigned flags, Reason *why) {
    const CaptureHead *head = &removal->head;
    bool is_listed = is_among_own(path);
    char whole_path[PATH_MAX];

    *removal = (CaptureRemoval){};
    removal->is_readable = capture_read_head(&removal->head, path, why) >= 0;
    if (!removal->is_readable && (!is_listed || why->code == REASON_NO_SUCH_CAPTURE))
        return -ECANCELED;

    /* A later version of gfxmon could still save this capture's run in the history. */
    if (!removal->is_readable && why->code == REASON_CAPTURE_TOO_NEW)
        removal->unkept = *why;
    if (head->recording)
        return reason_set(why, REASON_CAPTURE_IN_USE, "%s (process %d)", head->info.id,
                          head->info.pid);
    if (capture_file_is_pinned(path) && !(flags & REMOVE_PINNED))
        return reason_set(why, REASON_CAPTURE_PINNED, "%s", path);

    FORMAT(whole_path, "%s%s", path[0] == '/' ? "" : "./", path);
    if (is_listed && removal->is_readable && history_keep(whole_path, why) < 0)
        removal->unkept = *why;
    if (removal->unkept.code && !(flags & REMOVE_WITHOUT_HISTORY)) {
        *why = removal->unkept;
        return -ECANCELED;
    }
    return 0;
}

int removal_finish(const CaptureRemoval *removal, Reason *why) {
    int r = capture_file_delete(removal->head.path);

    return r < 0 ? reason_set_errno(why, REASON_FILE_UNWRITABLE, r, "%s", removal->head.path) : 0;
}
