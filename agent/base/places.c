/* SPDX-License-Identifier: MIT */
#include "agent/base/places.h"

#include <libgen.h>
#include <pwd.h>
#include <sys/stat.h>

#include "daemon/common/macros.h"
#include "daemon/common/paths.h"

void private_state_directory(char out[PATH_MAX]) {
    const char *state = getenv("XDG_STATE_HOME") ?: "", *home = getenv("HOME") ?: "";
    const struct passwd *user = state[0] == '/' || home[0] == '/' ? NULL : getpwuid(geteuid());

    if (state[0] == '/')
        snprintf(out, PATH_MAX, "%s/gfxmon", state);
    else
        snprintf(out, PATH_MAX, "%s/.local/state/gfxmon", user ? user->pw_dir : home);
}

void private_capture_directory(char out[PATH_MAX]) {
    char state[PATH_MAX];

    private_state_directory(state);
    path_of_user_state(out, state, STATE_CAPTURES, geteuid());
}

void private_log_path(char out[PATH_MAX]) {
    char state[PATH_MAX];

    private_state_directory(state);
    path_of_log(out, state, 0);
}

static void default_capture_directory(char out[PATH_MAX]) {
    path_of_user_state(out, DEFAULT_STATE_DIRECTORY, STATE_CAPTURES, geteuid());
}

void places_init(Places *places) {
    private_capture_directory(places->captures[PLACE_PRIVATE]);
    private_log_path(places->logs[PLACE_PRIVATE]);
    default_capture_directory(places->captures[PLACE_SYSTEM]);
    path_of_log(places->logs[PLACE_SYSTEM], DEFAULT_LOG_DIRECTORY, geteuid());
}

static bool is_same_file(const char *path, const struct stat *other) {
    struct stat st;

    return stat(path, &st) == 0 && st.st_dev == other->st_dev && st.st_ino == other->st_ino;
}

/* A capture directory is recognised by its layout, because the daemon that knows its state
 * directory may not be running. */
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

    /* Either of these directories may be a link to a larger disk, where the layout differs. */
    default_capture_directory(place);
    private_capture_directory(state);
    return is_same_file(place, &st) || is_same_file(state, &st);
}
