/* SPDX-License-Identifier: MIT */
#include "agent/analysis/program.h"

#include <inttypes.h>
#include <regex.h>

/* The first group of each pattern matches a part of a path that differs between runs of one
 * program. */
static const char *const changing_parts[] = {
    "/\\.mount_[^/]*([^/]{6})/",      /* an AppImage is mounted under a random name */
    "^/snap/[^/]+/(x?[0-9]+)/",       /* a snap's revision */
    "^/[a-z]+/store/([0-9a-z]{32})-", /* the hash of a package of Nix or Guix */
    "([0-9]+(\\.[0-9]+)+)",           /* a version, as in game-1.2.3 */
};

/* Replaces each such part of @path with a question mark. */
static void blank_changing_parts(char *path) {
    FOREACH_ARRAY (pattern, changing_parts, COUNT_OF(changing_parts)) {
        regmatch_t groups[2];
        regex_t regex;

        if (regcomp(&regex, *pattern, REG_EXTENDED) != 0)
            continue;
        for (char *rest = path;
             regexec(&regex, rest, COUNT_OF(groups), groups, rest > path ? REG_NOTBOL : 0) == 0;) {
            const char *after = rest + groups[1].rm_eo;

            rest += groups[1].rm_so;
            *rest++ = '?';
            memmove(rest, after, strlen(after) + 1);
        }
        regfree(&regex);
    }
}

/* Under Wine, a path has backslashes. */
static bool ends_in_name(const char *path, const char *name) {
    const char *last = strrchr(path, '\\');

    return strcasecmp(basename(last ? last + 1 : path), name) == 0;
}

void program_key_make(char key[PROGRAM_KEY_SIZE], const CaptureInfo *info) {
    const Origin *origin = &info->origin;
    const char *file = origin->program_path[0] ? origin->program_path : info->executable;
    char path[PROCESS_PATH_SIZE];

    /* A project stays the same program whichever copy of its engine runs it. */
    if (info->project[0]) {
        snprintf(key, PROGRAM_KEY_SIZE, "%s", info->project);
        blank_changing_parts(key);
        return;
    }
    if (origin->steam_app_id) {
        snprintf(key, PROGRAM_KEY_SIZE, "steam:%" PRId64, origin->steam_app_id);
        return;
    }

    /* A Flatpak's own files are under /app. Any other file is a game that the Flatpak has launched,
     * as Heroic and Bottles do. */
    if (origin->flatpak_id[0] && (!file[0] || text_matches("/app/*", file))) {
        snprintf(key, PROGRAM_KEY_SIZE, "flatpak:%s", origin->flatpak_id);
        return;
    }

    key[0] = '\0';
    if (!file[0])
        return;

    /* One executable can be several programs, as Java is with each main class. */
    bool has_other_name = !ends_in_name(file, info->name);
    COPY_STRING(path, file);
    blank_changing_parts(path);
    snprintf(key, PROGRAM_KEY_SIZE, "%s%s%s%s%s", path, has_other_name ? " as " : "",
             has_other_name ? info->name : "", origin->flatpak_id[0] ? " in flatpak:" : "",
             origin->flatpak_id);
}
