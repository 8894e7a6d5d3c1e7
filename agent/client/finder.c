/* SPDX-License-Identifier: MIT */
#include "agent/client/finder.h"

#include <string.h>

#include "agent/analysis/program.h"
#include "agent/client/link.h"
#include "daemon/common/arrivals.h"
#include "daemon/common/capture/file.h"
#include "daemon/common/paths.h"

#define IDS_SHOWN 10

void places_find(Places *places) {
    _cleanup_(cJSON_Deletep) cJSON *properties = NULL;
    _cleanup_(link_close) Link link;
    Reason why;

    places_init(places);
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

static int64_t arrival_of_head(const CaptureHead *head) {
    return arrival_of(head->path, head->info.via == VIA_IMPORT ? 0 : head->info.start_unix_ns);
}

/* If one `gfxmon run` has made several captures, the one with the most frames represents them. */
static const CaptureHead *find_newest(const Catalog *catalog) {
    const CaptureHead *newest = NULL;
    int64_t newest_ns = 0;

    FOREACH_ARRAY (head, catalog->heads, catalog->count) {
        int64_t arrival_ns = arrival_of_head(head);

        if (arrival_ns >= newest_ns) {
            newest = head;
            newest_ns = arrival_ns;
        }
    }
    return newest && newest->info.run[0] && !arrival_was_renewed(newest->path)
               ? catalog_best_of_run(catalog, newest->info.run)
               : newest;
}

static bool was_being_recorded(const CaptureHead *head, int64_t unix_ns) {
    return head->recording || (head->end_ns && unix_ns - head->info.start_unix_ns <
                                                   head->end_ns - head->info.start_ns);
}

static MissingCapture find_missing(const Places *places) {
    MissingCapture newest = {}, missing;

    FOREACH_ARRAY (directory, places->captures, PLACE_COUNT) {
        missing_capture_read(&missing, *directory);
        if (missing.arrival_ns > newest.arrival_ns)
            newest = missing;
    }
    return newest;
}

/* The path stays empty if the user has no captures. */
static int match_last(const CaptureFinder *finder, CaptureMatch *match, Reason *why) {
    const Catalog *catalog = &finder->catalog;
    const CaptureHead *head = find_newest(catalog);
    const MissingCapture missing = find_missing(&finder->places);
    int64_t arrival_ns = head ? arrival_of_head(head) : 0;

    if (catalog->incomplete)
        return reason_set(why, REASON_CAPTURE_UNREADABLE,
                          "the last one may be in a directory that `gfxmon list` cannot read");

    /* An unreadable capture is still the last one. Opening it tells the user what is wrong. */
    if (catalog->unreadable_arrival_ns > MAX(arrival_ns, missing.arrival_ns)) {
        COPY_STRING(match->path, catalog->unreadable);
        return 0;
    }

    COPY_STRING(match->path, head ? head->path : "");
    if (missing.arrival_ns <= arrival_ns)
        return 0;

    char before[PROCESS_NAME_SIZE + 64] = "";
    if (head)
        FORMAT(before, "; the previous capture is %s (%s)", head->info.id, head->info.name);
    reason_set(why, REASON_LAST_CAPTURE_MISSING, "the recording of %s ended with %s%s",
               missing.name[0] ? missing.name : "a program",
               reason_info(missing.code ?: REASON_CAPTURE_UNWRITABLE)->name, before);
    if (!head || !was_being_recorded(head, missing.arrival_ns))
        return -ECANCELED;

    /* A recording that failed while a game was running is seldom the one that the user means. */
    match->doubt = *why;
    match->is_surprising = true;
    return 0;
}

static void match_name(const Catalog *catalog, const char *word, CaptureMatch *match) {
    const CaptureHead *labelled = NULL, *recorded = NULL;
    char name[PROCESS_NAME_SIZE], ids[REASON_MESSAGE_SIZE / 2] = "";
    uint64_t pid;
    bool is_pid = text_to_number(word, INT32_MAX, &pid) && pid;
    size_t count = 0;

    text_escape(name, sizeof(name), word);
    for (size_t i = catalog->count; i-- > 0 && name[0];) {
        const CaptureHead *head = &catalog->heads[i];

        if (strcmp(name, head->label) == 0)
            labelled = labelled ?: head;
        else if (strcmp(name, head->info.name) == 0 || (is_pid && pid == (uint64_t)head->info.pid))
            recorded = recorded ?: head;
        else
            continue;
        if (count++ < IDS_SHOWN)
            text_list_add(ids, sizeof(ids), "%s", head->info.id);
    }

    if (count)
        COPY_STRING(match->path, (labelled ?: recorded)->path);
    if (count > 1)
        reason_set(&match->doubt, REASON_CAPTURE_AMBIGUOUS, "\"%s\" matches %s%s", word, ids,
                   count > IDS_SHOWN ? " and more" : "");
}

/* An imported log has no key, and may be of any program. */
static int match_title(const Catalog *catalog, const char *word, CaptureMatch *match, Reason *why) {
    char title[CAPTURE_TITLE_SIZE], key[PROGRAM_KEY_SIZE], newest_key[PROGRAM_KEY_SIZE] = "";
    const CaptureHead *keyed = NULL;

    text_escape(title, sizeof(title), word);
    for (size_t i = catalog->count; i-- > 0 && title[0];) {
        const CaptureHead *head = &catalog->heads[i];

        if (text_compare_caseless(title, head->info.title) != 0)
            continue;
        program_key_make(key, &head->info);
        if (keyed && key[0] && strcasecmp(key, newest_key) != 0)
            return reason_set(
                why, REASON_CAPTURE_AMBIGUOUS,
                "\"%s\" is the title of different programs: %s is of %s, and %s of %s", title,
                keyed->info.id, newest_key, head->info.id, key);
        if (!keyed && key[0]) {
            keyed = head;
            COPY_STRING(newest_key, key);
        }
        if (match->path[0])
            reason_set(&match->doubt, REASON_CAPTURE_AMBIGUOUS,
                       "\"%s\" matches %s and later captures", title, head->info.id);
        else
            COPY_STRING(match->path, head->path);
    }
    return 0;
}

static bool is_copy(const char *path, const char *other) {
    CaptureHead head, other_head;
    Reason why;

    return capture_read_head(&head, path, &why) >= 0 &&
           capture_read_head(&other_head, other, &why) >= 0 &&
           strcmp(head.info.id, other_head.info.id) == 0;
}

/* A file that is not a capture is the last resort, because it is often the very program whose name
 * was given. */
static void match_file(const char *word, bool comes_first, CaptureMatch *match) {
    if (match->path[0] && capture_file_is_one(word)) {
        reason_set(&match->doubt, REASON_CAPTURE_AMBIGUOUS,
                   "\"%s\" is a file here and also matches %s; the %s takes precedence", word,
                   match->path, comes_first ? "file here" : "stored capture");
        match->is_surprising = !is_copy(word, match->path);
        if (comes_first)
            COPY_STRING(match->path, word);
    } else if (!match->path[0] && access(word, F_OK) == 0) {
        COPY_STRING(match->path, word);
    }
}

/* An id is matched by the file name, so that a damaged capture can still be named. */
static bool match_id(const Places *places, const char *word, CaptureMatch *match) {
    FOREACH_ARRAY (directory, places->captures, PLACE_COUNT) {
        path_of_capture(match->path, *directory, word);
        if (access(match->path, F_OK) == 0)
            return true;
    }
    match->path[0] = '\0';
    return false;
}

int finder_match(CaptureFinder *finder, const char *word, CaptureMatch *match, Reason *why) {
    const Places *places = &finder->places;
    bool is_last = strcmp(word, "last") == 0;

    *match = (CaptureMatch){};
    if (strchr(word, '/')) {
        COPY_STRING(match->path, word);
        return 0;
    }

    if (!TAKE_AS(finder->has_places, true))
        places_find(&finder->places);
    bool is_id = match_id(places, word, match);
    if (!is_id && !TAKE_AS(finder->has_catalog, true) &&
        catalog_load(&finder->catalog, places, NULL, why) < 0)
        return -ECANCELED;
    if (is_last && match_last(finder, match, why) < 0)
        return -ECANCELED;
    if (!is_id && !is_last)
        match_name(&finder->catalog, word, match);
    if (!match->path[0] && !is_last && !capture_file_is_one(word) &&
        match_title(&finder->catalog, word, match, why) < 0)
        return -ECANCELED;
    match_file(word, !is_id && !is_last, match);

    if (match->path[0])
        return 0;
    if (finder->catalog.count == 0)
        return reason_set(why, REASON_NO_SUCH_CAPTURE,
                          "\"%s\" is not a file, and there are no captures in %s or %s", word,
                          places->captures[PLACE_SYSTEM], places->captures[PLACE_PRIVATE]);
    return reason_set(why, REASON_NO_SUCH_CAPTURE,
                      "\"%s\" matches no id, capture name, program, title or file", word);
}

void finder_clear(CaptureFinder *finder) {
    catalog_clear(&finder->catalog);
}

int finder_resolve(const char *word, char path[PATH_MAX], Reason *why) {
    _cleanup_(finder_clear) CaptureFinder finder = {};
    CaptureMatch match;

    if (finder_match(&finder, word, &match, why) < 0)
        return -ECANCELED;
    if (match.is_surprising)
        reason_print(&match.doubt, stderr);
    snprintf(path, PATH_MAX, "%s", match.path);
    return 0;
}
