/* SPDX-License-Identifier: MIT */
#include "agent/history/history.h"

#include <dirent.h>
#include <fnmatch.h>
#include <libgen.h>
#include <string.h>

#include "agent/capture/catalog.h"
#include "agent/history/store.h"
#include "daemon/common/text.h"

static const char *directory_of(char out[PATH_MAX], const char *path) {
    snprintf(out, PATH_MAX, "%s", path);
    return dirname(out);
}

/* A resumed capture gets a record even if it is empty, because it links the captures before and
 * after it. */
static bool is_worth_a_record(const CaptureHead *head) {
    return !head->recording && (head->frames || head->launches || head->info.continues[0]);
}

/* Stores the record of a finished capture in the history of its directory. */
static int history_remember(const char *path, Progress *progress, Reason *why) {
    _cleanup_(freep) RunDigest *digest = malloc(sizeof(*digest));
    char directory[PATH_MAX];

    if (!digest)
        return reason_out_of_memory(why);
    if (digest_read(digest, path, NULL, NULL, progress, why) < 0)
        return -ECANCELED;
    return is_worth_a_record(&digest->head)
               ? history_store_add(directory_of(directory, path), &digest->record, why)
               : 0;
}

static int add_run(void *data, const RunRecord *record) {
    History *history = data;
    PastRun *run = ARRAY_APPEND(history->runs, history->count);

    if (run)
        run->record = *record;
    return run ? 0 : -ENOMEM;
}

static PastRun *find_run(const History *history, const char *id) {
    FOREACH_ARRAY (run, history->runs, history->count)
        if (strcmp(run->record.id, id) == 0)
            return run;
    return NULL;
}

static bool is_of_one_capture(const Reason *failure) {
    return failure->code == REASON_CAPTURE_UNREADABLE || failure->code == REASON_NO_SUCH_CAPTURE;
}

int history_keep(const char *path, Reason *why) {
    char directory[PATH_MAX], id[CAPTURE_ID_SIZE];
    CaptureHead head;

    /* A listed capture's file is named after its id. */
    COPY_STRING(id, strrchr(path, '/') + 1);
    if (history_store_has(directory_of(directory, path), id) ||
        capture_read_head(&head, path, why) < 0 || !is_worth_a_record(&head))
        return 0;
    return history_remember(path, NULL, why) < 0 && !is_of_one_capture(why) ? -ECANCELED : 0;
}

int history_renew(const char *path, Reason *why) {
    char directory[PATH_MAX], id[CAPTURE_ID_SIZE];

    COPY_STRING(id, strrchr(path, '/') + 1);
    return history_store_has(directory_of(directory, path), id) ? history_remember(path, NULL, why)
                                                                : 0;
}

void history_catch_up(const char *directory) {
    _cleanup_(closedirp) DIR *files = opendir(directory);
    char path[PATH_MAX];

    for (const struct dirent *entry; files && (entry = readdir(files));)
        if (fnmatch("*" CAPTURE_SUFFIX, entry->d_name, 0) == 0) {
            FORMAT(path, "%s/%s", directory, entry->d_name);
            if (history_keep(path, &(Reason){}) < 0)
                return;
        }
}

static int read_places(History *history, const char *name, Reason *why) {
    const Places *places = &history->places;

    free(TAKE(history->runs));
    history->count = 0;
    for (int place = 0; place < PLACE_COUNT; place++) {
        size_t first = history->count;

        if (place && strcmp(places->captures[place], places->captures[0]) == 0)
            continue;
        if (history_store_read(places->captures[place], name, add_run, history, why) < 0)
            return -ECANCELED;
        while (first < history->count)
            history->runs[first++].place = place;
    }
    return 0;
}

/* A Steam game or a Flatpak may also have run under other names than @name. */
static bool may_be_asked_for(const CaptureInfo *info, const char *name) {
    char key[PROGRAM_KEY_SIZE];

    if (!name || text_compare_caseless(name, info->name) == 0 ||
        text_compare_caseless(name, info->title) == 0 || info->origin.steam_app_id ||
        info->origin.flatpak_id[0])
        return true;
    program_key_make(key, info);
    return strcasecmp(name, key) == 0;
}

/* Adds the missing records, and returns how many captures have a record that @history lacks. That
 * includes records which another process has added since @history was read. A capture that is
 * damaged or gone is skipped. */
static int add_missing(const History *history, const Catalog *catalog, const char *name,
                       Progress *progress, Reason *why) {
    char directory[PATH_MAX];
    int added = 0;

    FOREACH_ARRAY (head, catalog->heads, catalog->count) {
        const PastRun *run = find_run(history, head->info.id);

        /* A record made under the first rule does not say whether its log was sampled. */
        bool is_outdated =
            run && head->info.via == VIA_IMPORT && run->record.rule == FIGURES_RULE_FIRST;
        bool is_missing = !run && is_worth_a_record(head) && may_be_asked_for(&head->info, name);
        if (!is_outdated && !is_missing)
            continue;

        progress_step(progress, head - catalog->heads, catalog->count);
        if ((is_missing && history_store_has(directory_of(directory, head->path), head->info.id)) ||
            history_remember(head->path, progress, why) >= 0)
            added++;
        else if (!is_of_one_capture(why))
            return -ECANCELED;
    }
    return added;
}

static int compare_runs(const void *left, const void *right) {
    const RunRecord *a = left, *b = right;

    return COMPARE(a->start_unix_ns, b->start_unix_ns) ?: strcmp(a->id, b->id);
}

int history_load(History *history, const Places *places, const char *name, Progress *progress,
                 Reason *why) {
    _cleanup_(catalog_clear) Catalog catalog = {};
    char escaped[PROGRAM_KEY_SIZE];

    *history = (History){.places = *places};
    text_escape(escaped, sizeof(escaped), name ?: "");
    name = name ? escaped : NULL;
    if (catalog_load(&catalog, &history->places, NULL, why) < 0 ||
        read_places(history, name, why) < 0)
        return -ECANCELED;

    int added = add_missing(history, &catalog, name, progress, why);
    if (added < 0 || (added && read_places(history, name, why) < 0))
        return -ECANCELED;
    if (history->count)
        qsort(history->runs, history->count, sizeof(PastRun), compare_runs);

    FOREACH_ARRAY (head, catalog.heads, catalog.count) {
        PastRun *run = find_run(history, head->info.id);

        if (run) {
            run->has_capture = true;
            COPY_STRING(run->label, head->label);
        }
    }
    if (history_join_resumed(history) < 0 || history_link_programs(history) < 0)
        return reason_out_of_memory(why);
    history_find_trends(history);
    return 0;
}

void history_clear(History *history) {
    FOREACH_ARRAY (run, history->runs, history->count)
        free(run->captures);
    free(TAKE(history->runs));
    history->count = 0;
}

int history_forget(const History *history, Reason *why) {
    int count = 0;

    for (int place = 0; place < PLACE_COUNT; place++) {
        _cleanup_(cJSON_Deletep) cJSON *ids = cJSON_CreateArray();
        int before = count;

        FOREACH_ARRAY (run, history->runs, history->count)
            if (run->place == place && !run->has_capture) {
                FOREACH_ARRAY (id, run->captures, run->capture_count)
                    cJSON_AddItemToArray(ids, cJSON_CreateString(*id));
                count++;
            }
        if (count > before && history_store_remove(history->places.captures[place], ids, why) < 0)
            return -ECANCELED;
    }
    return count;
}
