/* SPDX-License-Identifier: MIT */
#include "agent/about/driver-files.h"

#include <elf.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <glob.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>

#include "agent/about/facts.h"

#define DIRECTORIES "/usr/lib/x86_64-linux-gnu:/usr/lib64:/usr/lib:/run/opengl-driver/lib"

static LibraryKind kind_of(const char *path) {
    _cleanup_(closep) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    unsigned char head[EI_NIDENT];

    if (fd < 0 || pread(fd, head, sizeof(head), 0) != sizeof(head) ||
        memcmp(head, ELFMAG, SELFMAG) != 0)
        return LIBRARY_MISSING;
    return head[EI_CLASS] == ELFCLASS64 ? LIBRARY_64_BIT : LIBRARY_32_BIT;
}

static bool search(const char *name, char path[PATH_MAX]) {
    char directories[PATH_MAX], pattern[PATH_MAX];

    FORMAT(directories, "%s:" DIRECTORIES, getenv("LD_LIBRARY_PATH") ?: "");
    for (char *rest, *next = strtok_r(directories, ":", &rest); next;
         next = strtok_r(NULL, ":", &rest)) {
        _cleanup_(globfree) glob_t found = {};

        FORMAT(pattern, "%s/%s", next, name);
        glob(pattern, GLOB_BRACE, NULL, &found);
        FOREACH_ARRAY (file, found.gl_pathv, found.gl_pathc)
            if (kind_of(*file) == LIBRARY_64_BIT && realpath(*file, path))
                return true;
    }
    return false;
}

/* Most Mesa drivers contain their version as a single string, such as "Mesa 23.1.4". */
static void find_mesa_version(cJSON *driver, const char *path, size_t size) {
    _cleanup_(closep) int fd = open(path, O_RDONLY | O_CLOEXEC);
    char *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);

    if (bytes == MAP_FAILED)
        return;

    for (char *at = bytes, *end = bytes + size; (at = memmem(at, end - at, "Mesa ", 5)); at++) {
        char words[32] = {}, major[4], minor[4], patch[4];

        memcpy(words, at, MIN(sizeof(words) - 1, (size_t)(end - at)));
        if (sscanf(words, "Mesa %3[0-9].%3[0-9].%3[0-9]", major, minor, patch) == 3) {
            fact_format(driver, "version", "Mesa %s.%s.%s", major, minor, patch);
            break;
        }
    }
    munmap(bytes, size);
}

LibraryKind library_describe(cJSON *driver, const char *name) {
    char path[PATH_MAX], date[16];
    struct stat status;
    struct tm day;

    fact_set(driver, "version", NULL);
    fact_set(driver, "date", NULL);
    fact_set(driver, "library", name);
    if (!(name[0] == '/' ? realpath(name, path) != NULL : search(name, path)) ||
        stat(path, &status) < 0)
        return LIBRARY_MISSING;

    /* Packages preserve the time at which a file was built, but OSTree and Nix set it to 1970. */
    fact_set(driver, "library", path);
    if (gmtime_r(&status.st_mtime, &day) && day.tm_year > 70 &&
        strftime(date, sizeof(date), "%F", &day))
        fact_set(driver, "date", date);

    LibraryKind kind = kind_of(path);
    if (fnmatch("*nvidia*.so.[1-9][0-9][0-9]*.*", basename(path), 0) == 0)
        fact_set(driver, "version", strstr(basename(path), ".so.") + strlen(".so."));
    else if (kind != LIBRARY_MISSING)
        find_mesa_version(driver, path, status.st_size);
    return kind;
}

#define MANIFEST_SIZE_MAX (1 << 20)

/* The value of each key is the file's device and inode. The path is not resolved, because relative
 * paths in a manifest start from where it was found. */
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

const char *getenv_or(const char *variable, const char *otherwise) {
    const char *value = getenv(variable);

    return value && value[0] ? value : otherwise;
}
