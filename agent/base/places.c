/* SPDX-License-Identifier: MIT */
#include "agent/base/places.h"

#include <libgen.h>
#include <sys/stat.h>

#include "agent/client/private-daemon.h"
#include "daemon/common/paths.h"

static void default_capture_directory(char out[PATH_MAX]) {
    path_of_user_state(out, DEFAULT_STATE_DIRECTORY, STATE_CAPTURES, geteuid());
}

void places_find(Places *places) {
    _cleanup_(cJSON_Deletep) cJSON *properties = NULL;
    _cleanup_(link_close) Link link;
    Reason why;

    private_capture_directory(places->captures[PLACE_PRIVATE]);
    private_log_path(places->logs[PLACE_PRIVATE]);
    default_capture_directory(places->captures[PLACE_SYSTEM]);
    path_of_log(places->logs[PLACE_SYSTEM], DEFAULT_LOG_DIRECTORY, geteuid());

    if (link_open_system(&link, &why) < 0)
        return;
    if (link_call(&link, "Sync", NULL, &why) < 0 ||
        link_get_properties(&link, &properties, &why) < 0)
        reason_print(&why, stderr);

    const char *captures = json_string(properties, "CaptureDirectory");
    const char *log = json_string(properties, "LogPath");
    if (captures[0])
        COPY_STRING(places->captures[PLACE_SYSTEM], captures);
    if (log[0])
        COPY_STRING(places->logs[PLACE_SYSTEM], log);
}

static bool is_same_file(const char *path, const struct stat *other) {
    struct stat st;

    return stat(path, &st) == 0 && st.st_dev == other->st_dev && st.st_ino == other->st_ino;
}

/* It goes by the layout, because the daemon that could tell its state directory may not run. */
bool places_contain(const char *path) {
    char copy[PATH_MAX], state[PATH_MAX], place[PATH_MAX];
    struct stat st;

    COPY_STRING(copy, path);
    const char *directory = dirname(copy);
    if (stat(directory, &st) < 0)
        return false;

    FORMAT(state, "%s/../..", directory);
    path_of_user_state(place, state, STATE_CAPTURES, st.st_uid);
    if (is_same_file(place, &st))
        return true;

    /* Either of these may be a link to a larger disk. */
    default_capture_directory(place);
    private_capture_directory(state);
    return is_same_file(place, &st) || is_same_file(state, &st);
}
