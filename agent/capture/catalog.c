/* SPDX-License-Identifier: MIT */
#include "agent/capture/catalog.h"

#include <fnmatch.h>
#include <string.h>

#include "daemon/common/arrivals.h"

static int compare_starts(const void *a, const void *b) {
    return COMPARE(((const CaptureHead *)a)->info.start_unix_ns,
                   ((const CaptureHead *)b)->info.start_unix_ns);
}

static void note_unreadable(Catalog *catalog, const char *path, FILE *complaints,
                            const Reason *why) {
    int64_t arrival_ns = arrival_of(path, 0);

    /* The capture was deleted after the directory was read. */
    if (why->code == REASON_NO_SUCH_CAPTURE)
        return;
    if (complaints)
        reason_print(why, complaints);
    if (arrival_ns > catalog->unreadable_arrival_ns) {
        COPY_STRING(catalog->unreadable, path);
        catalog->unreadable_arrival_ns = arrival_ns;
    }
}

int catalog_add_directory(Catalog *catalog, const char *directory, FILE *complaints, Reason *why) {
    _cleanup_(closedirp) DIR *files = opendir(directory);

    if (!files && errno != ENOENT && errno != ENOTDIR) {
        reason_set_errno(why, REASON_CAPTURE_UNREADABLE, errno, "%s", directory);
        if (complaints)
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
            note_unreadable(catalog, path, complaints, why);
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
