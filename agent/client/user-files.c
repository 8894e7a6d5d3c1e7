/* SPDX-License-Identifier: MIT */
#include "agent/client/user-files.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <libgen.h>
#include <pwd.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "agent/history/store.h"
#include "daemon/common/arrivals.h"
#include "daemon/common/log-file.h"
#include "daemon/common/paths.h"

#define CHOICES_DIRECTORY DEFAULT_STATE_DIRECTORY "/" STATE_PREFERENCES

typedef struct Removal {
    KeptHandler *handler;
    void *data;
} Removal;

static bool is_beside_capture(const char *name) {
    return fnmatch("*" CAPTURE_SUFFIX "?*", name, 0) == 0 ||
           strcmp(name, MISSING_CAPTURE_FILE) == 0;
}

/* A recorder holds a lock on its capture, or on the capture's draft. */
static bool is_being_recorded(int directory, const char *name) {
    const char *suffix = strstr(name, CAPTURE_SUFFIX "-");
    char capture[NAME_MAX + 1];

    FORMAT(capture, "%.*s", (int)(suffix ? suffix - name + strlen(CAPTURE_SUFFIX) : NAME_MAX),
           name);
    _cleanup_(closep) int fd =
        openat(directory, capture, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
    return fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) < 0 && errno == EWOULDBLOCK;
}

/* A user owns their log file but not its directory, so the log can only be emptied. */
static int remove_file(const FileGroup *group, int directory, const char *name, Reason *why) {
    if (strstr(name, CAPTURE_SUFFIX) && is_being_recorded(directory, name))
        return reason_set(why, REASON_CAPTURE_IN_USE, "%s/%s", group->directory, name);
    if (unlinkat(directory, name, 0) == 0 || errno == ENOENT)
        return 0;

    int error = errno;
    _cleanup_(closep) int fd =
        strcmp(group->kind, "log") == 0
            ? openat(directory, name, O_WRONLY | O_TRUNC | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC)
            : -1;
    return fd >= 0 ? 0
                   : reason_set_errno(why, REASON_FILE_UNWRITABLE, error, "%s/%s", group->directory,
                                      name);
}

static void visit_file(FileGroup *group, int directory, const char *name, const Removal *removal) {
    struct stat st;
    Reason why;

    if (fstatat(directory, name, &st, AT_SYMLINK_NOFOLLOW) < 0 || S_ISDIR(st.st_mode) ||
        st.st_uid != geteuid())
        return;
    if (!removal || remove_file(group, directory, name, &why) >= 0) {
        group->count += !is_beside_capture(name);
        group->bytes += st.st_size;
    } else if (why.code != REASON_CAPTURE_IN_USE || !is_beside_capture(name)) {
        removal->handler(removal->data, &why);
    }
}

/* Counts the files of @group, and removes them if @removal is given. A name without a wildcard is
 * looked up directly, because users may not list root's directories. */
static void visit(FileGroup *group, const Removal *removal) {
    bool is_pattern = strchr(group->pattern, '*');
    _cleanup_(closep) int directory = open(group->directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
    _cleanup_(closedirp) DIR *files = is_pattern ? opendir(group->directory) : NULL;
    char rotated[NAME_MAX + 1];
    Reason why;

    group->count = group->bytes = 0;
    if (removal && (is_pattern ? !files : directory < 0) && errno != ENOENT && errno != ENOTDIR) {
        reason_set_errno(&why, REASON_FILE_UNWRITABLE, errno, "%s/%s", group->directory,
                         group->pattern);
        removal->handler(removal->data, &why);
    }
    for (const struct dirent *entry; files && (entry = readdir(files));)
        if (fnmatch(group->pattern, entry->d_name, FNM_EXTMATCH) == 0)
            visit_file(group, directory, entry->d_name, removal);
    if (is_pattern)
        return;

    FORMAT(rotated, "%s" LOG_ROTATED_SUFFIX, group->pattern);
    visit_file(group, directory, group->pattern, removal);
    if (strcmp(group->kind, "log") == 0)
        visit_file(group, directory, rotated, removal);
}

static void add(UserFiles *files, const char *kind, const char *title, const char *directory,
                const char *pattern) {
    FileGroup *group = &files->items[files->count++];

    *group = (FileGroup){kind, title};
    COPY_STRING(group->directory, directory);
    COPY_STRING(group->pattern, pattern);
    visit(group, NULL);
}

static void add_file(UserFiles *files, const char *kind, const char *title, const char *path) {
    char directory[PATH_MAX];

    COPY_STRING(directory, path);
    add(files, kind, title, dirname(directory), (strrchr(path, '/') ?: "/") + 1);
}

/* This gives the same paths as GLib does in the tray and the window. */
static void path_of_desktop_file(char out[PATH_MAX], const char *variable, const char *in_home,
                                 const char *name) {
    const char *base = getenv(variable) ?: "", *home = getenv("HOME") ?: "";
    const struct passwd *user = base[0] || home[0] ? NULL : getpwuid(geteuid());

    if (base[0])
        snprintf(out, PATH_MAX, "%s/%s", base, name);
    else
        snprintf(out, PATH_MAX, "%s/%s/%s", user ? user->pw_dir : home, in_home, name);
}

static void path_of_agent_settings(char out[PATH_MAX]) {
    path_of_desktop_file(out, "XDG_CONFIG_HOME", ".config", AGENT_SETTINGS_FILE);
}

/* The icons in $XDG_RUNTIME_DIR are left alone: they vanish with the session, and its tray may be
 * showing them. */
static void path_of_cached_icons(char out[PATH_MAX]) {
    path_of_desktop_file(out, "XDG_CACHE_HOME", ".cache", AGENT_ICONS_DIRECTORY);
}

void user_files_find(UserFiles *files, const Places *places, bool has_daemon) {
    char state[PATH_MAX], path[PATH_MAX];

    files->count = 0;
    for (int place = 0; place < PLACE_COUNT; place++) {
        const char *directory = places->captures[place];

        if (place > 0 && strcmp(directory, places->captures[0]) == 0)
            continue;
        add(files, "captures", "captures, pinned ones too", directory,
            "@(*" CAPTURE_SUFFIX "?([-.]*)|" MISSING_CAPTURE_FILE ")");
        add(files, "history", "the history of runs", directory, HISTORY_FILE "*");
    }

    private_state_directory(state);
    path_of_user_state(path, state, STATE_OFFSETS, geteuid());
    add(files, "offsets", "the library cache of private daemons", path, "[0-9]*");
    add_file(files, "log", "the log of private daemons", places->logs[PLACE_PRIVATE]);
    path_of_agent_settings(path);
    add_file(files, "settings", "notification settings", path);
    path_of_cached_icons(path);
    add(files, "icons", "the tray's icons", path, "*.svg");

    /* Root's log holds the entries of all users, so it stays. */
    if (!has_daemon && geteuid() != 0)
        add_file(files, "log", "your log", places->logs[PLACE_SYSTEM]);
    if (!has_daemon && geteuid() == 0)
        add(files, "choices", "your auto-detect setting and ignore list", CHOICES_DIRECTORY, "0");
}

/* Only empty directories are removed. */
static void remove_directories(void) {
    static const char *const folders[] = {STATE_CAPTURES, STATE_OFFSETS, STATE_PREFERENCES};
    char state[PATH_MAX], path[PATH_MAX];

    private_state_directory(state);
    FOREACH_ARRAY (folder, folders, COUNT_OF(folders)) {
        path_of_user_state(path, state, *folder, geteuid());
        rmdir(path);
        rmdir(dirname(path));
    }
    rmdir(state);
    path_of_agent_settings(path);
    rmdir(dirname(path));
    path_of_cached_icons(path);
    rmdir(path);
}

void user_files_remove(UserFiles *files, KeptHandler *handler, void *data) {
    FOREACH_ARRAY (group, files->items, files->count)
        visit(group, &(Removal){handler, data});
    remove_directories();
}

bool user_files_may_have_choices(void) {
    return geteuid() != 0 && access(CHOICES_DIRECTORY, F_OK) == 0;
}
