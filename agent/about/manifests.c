/* SPDX-License-Identifier: MIT */
#include "agent/about/manifests.h"

#include <glob.h>
#include <sys/stat.h>

#include "agent/about/facts.h"

#define MANIFEST_SIZE_MAX (1 << 20)

/* Each key's value is the file's identity. The path stays as found: a manifest's relative paths
 * start there. */
static void add_file(cJSON *found, const char *path) {
    struct stat status;
    char identity[48];

    if (stat(path, &status) < 0 || !S_ISREG(status.st_mode) || status.st_size > MANIFEST_SIZE_MAX)
        return;

    FORMAT(identity, "%lu:%lu", status.st_dev, status.st_ino);
    FOREACH_JSON (other, found)
        if (strcmp(other->valuestring, identity) == 0)
            return;
    cJSON_AddStringToObject(found, path, identity);
}

void manifests_find(cJSON *found, const char *places, const char *folder, const char *suffix) {
    _cleanup_(freep) char *copy = strdup(places);
    char path[PATH_MAX];

    for (char *rest = copy, *place; (place = strsep(&rest, ":"));) {
        _cleanup_(globfree) glob_t files = {};

        if (!place[0])
            continue;

        FORMAT(path, "%s%s", place, folder);
        add_file(found, path);
        FORMAT(path, "%s%s/*%s", place, folder, suffix);
        glob(path, 0, NULL, &files);
        FOREACH_ARRAY (file, files.gl_pathv, files.gl_pathc)
            add_file(found, *file);
    }
}

cJSON *manifest_parse(const char *path) {
    _cleanup_(fclosep) FILE *file = fopen(path, "re");
    _cleanup_(freep) char *text = NULL;
    size_t size = 0;

    return file && getdelim(&text, &size, '\0', file) > 0 ? cJSON_Parse(text) : NULL;
}

const char *manifests_setting(const char *variable, const char *otherwise) {
    const char *value = getenv(variable);

    return value && value[0] ? value : otherwise;
}
