/* SPDX-License-Identifier: MIT */
#include "agent/client/catalog.h"

#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>

#include "daemon/common/capture-file.h"
#include "daemon/common/clock.h"
#include "daemon/common/paths.h"
#include "daemon/common/text.h"

static int compare_starts(const void *a, const void *b) {
    return COMPARE(((const CaptureHead *)a)->info.start_unix_ns,
                   ((const CaptureHead *)b)->info.start_unix_ns);
}

int catalog_add_directory(Catalog *catalog, const char *directory, FILE *complaints, Reason *why) {
    _cleanup_(closedirp) DIR *files = opendir(directory);

    if (!files && errno != ENOENT && errno != ENOTDIR && complaints) {
        reason_set_errno(why, REASON_CAPTURE_UNREADABLE, errno, "%s", directory);
        reason_print(why, complaints);
        catalog->incomplete = true;
    }

    for (const struct dirent *entry; files && (entry = readdir(files));) {
        CaptureHead head, *place;
        char path[PATH_MAX];

        if (fnmatch("*" CAPTURE_SUFFIX, entry->d_name, 0) != 0)
            continue;
        FORMAT(path, "%s/%s", directory, entry->d_name);
        if (capture_read_head(&head, path, why) < 0) {
            if (complaints && why->code != REASON_NO_SUCH_CAPTURE)
                reason_print(why, complaints);
        } else if ((place = ARRAY_APPEND(catalog->heads, catalog->count))) {
            *place = head;
        } else {
            return reason_out_of_memory(why);
        }
    }

    if (catalog->count)
        qsort(catalog->heads, catalog->count, sizeof(CaptureHead), compare_starts);
    return 0;
}

int catalog_load(Catalog *catalog, const Places *places, FILE *complaints, Reason *why) {
    int r = catalog_add_directory(catalog, places->captures[PLACE_SYSTEM], complaints, why);

    if (r >= 0 && strcmp(places->captures[PLACE_SYSTEM], places->captures[PLACE_PRIVATE]) != 0)
        r = catalog_add_directory(catalog, places->captures[PLACE_PRIVATE], complaints, why);
    return r;
}

void catalog_clear(Catalog *catalog) {
    free(catalog->heads);
    *catalog = (Catalog){};
}

const CaptureHead *catalog_best_of_run(const Catalog *catalog, const char *run) {
    const CaptureHead *best = NULL;

    FOREACH_ARRAY (head, catalog->heads, catalog->count)
        if (strcmp(head->info.run, run) == 0 &&
            (!best || head->frames + head->launches >= best->frames + best->launches))
            best = head;
    return best;
}

/* A log counts from its import, however old it is. */
static int64_t arrival_of(const CaptureHead *head) {
    struct stat st;

    return head->info.via == VIA_IMPORT && stat(head->path, &st) == 0
               ? MIN(st.st_mtim.tv_sec, UINT32_MAX) * NS_PER_S + st.st_mtim.tv_nsec
               : head->info.start_unix_ns;
}

static const CaptureHead *find_last(const Catalog *catalog) {
    const CaptureHead *last = NULL;

    FOREACH_ARRAY (head, catalog->heads, catalog->count)
        if (!last || arrival_of(head) >= arrival_of(last))
            last = head;
    return last && last->info.run[0] ? catalog_best_of_run(catalog, last->info.run) : last;
}

static const CaptureHead *find(const Catalog *catalog, const char *word) {
    char name[PROCESS_NAME_SIZE];
    uint64_t pid;
    bool is_pid = text_to_number(word, INT32_MAX, &pid) && pid;

    text_escape(name, sizeof(name), word);
    for (size_t i = catalog->count; i-- > 0 && name[0];)
        if (strcmp(name, catalog->heads[i].label) == 0)
            return &catalog->heads[i];
    if (strcmp(word, "last") == 0)
        return find_last(catalog);
    for (size_t i = catalog->count; i-- > 0;) {
        const CaptureHead *head = &catalog->heads[i];

        if (strcmp(name, head->info.name) == 0 || (is_pid && pid == (uint64_t)head->info.pid))
            return head;
    }
    return NULL;
}

int catalog_resolve(const char *word, char path[PATH_MAX], Reason *why) {
    _cleanup_(catalog_clear) Catalog catalog = {};
    Places places;

    snprintf(path, PATH_MAX, "%s", word);
    if (strchr(word, '/'))
        return 0;

    /* By its file's name, so that a capture that is damaged can still be named. */
    places_find(&places);
    FOREACH_ARRAY (directory, places.captures, PLACE_COUNT) {
        path_of_capture(path, *directory, word);
        if (access(path, F_OK) == 0)
            return 0;
    }

    /* A program's name comes before a file's, which is often that very program. */
    if (catalog_load(&catalog, &places, NULL, why) < 0)
        return -ECANCELED;
    const CaptureHead *head = find(&catalog, word);
    snprintf(path, PATH_MAX, "%s", head ? head->path : word);
    if (head || access(word, F_OK) == 0)
        return 0;
    if (catalog.count == 0)
        return reason_set(why, REASON_NO_SUCH_CAPTURE,
                          "\"%s\" is no file, and there are no captures in %s or %s", word,
                          places.captures[PLACE_SYSTEM], places.captures[PLACE_PRIVATE]);
    return reason_set(why, REASON_NO_SUCH_CAPTURE,
                      "\"%s\" is no capture's id, name, program or file", word);
}

int catalog_remove(const char *path, bool is_listed, Reason *why) {
    CaptureHead head;

    if (capture_read_head(&head, path, why) < 0 && !is_listed)
        return -ECANCELED;
    if (head.recording)
        return reason_set(why, REASON_CAPTURE_IN_USE, "%s, of process %d", head.info.id,
                          head.info.pid);

    int r = capture_file_delete(path);
    return r < 0 ? reason_set_errno(why, REASON_FILE_UNWRITABLE, r, "%s", path) : 0;
}
