/* SPDX-License-Identifier: MIT */
/* The commands list, pin, unpin, name, import and rm manage the user's captures. */
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "agent/capture/labels.h"
#include "agent/capture/reader.h"
#include "agent/cli/bar.h"
#include "agent/cli/command.h"
#include "agent/client/finder.h"
#include "agent/client/removal.h"
#include "agent/import/import.h"
#include "agent/report/json.h"
#include "agent/report/table.h"
#include "daemon/common/text.h"

static void write_list(const Catalog *catalog) {
    _cleanup_(table_clear) TextTable table = {"llrllrrllll"};

    table_add_heading(&table, "ID STARTED PID NAME API FRAMES LAUNCHES VIA STATE LABEL TITLE");
    FOREACH_ARRAY (head, catalog->heads, catalog->count) {
        char time[TEXT_TIME_SIZE], apis[API_LIST_SIZE];

        text_from_time(time, head->info.start_unix_ns);
        api_list(apis, head->apis);
        table_add(&table, "%s", head->info.id);
        table_add(&table, "%.10s %.8s", time, time + 11);
        table_add(&table, head->info.pid ? "%d" : "-", head->info.pid);
        table_add(&table, "%s", head->info.name);
        table_add(&table, "%s", apis[0] ? apis : "-");
        table_add(&table, "%" PRId64, head->frames);
        table_add(&table, "%" PRId64, head->launches);
        table_add(&table, "%s", via_name(head->info.via));
        table_add(&table, "%s%s", head->recording ? "recording" : "finished",
                  head->pinned ? ", pinned" : "");
        table_add(&table, "%s", head->label);
        table_add(&table, "%s",
                  strcmp(head->info.title, head->info.name) != 0 ? head->info.title : "");
    }
    table_write(&table, stdout);
}

int command_list(const Invocation *invocation, Reason *why) {
    _cleanup_(catalog_clear) Catalog catalog = {};
    Places places;

    places_find(&places);
    if (catalog_load(&catalog, &places, stderr, why) < 0)
        return -ECANCELED;

    if (invocation->json) {
        cJSON *list = cJSON_CreateArray();

        if (!list)
            return reason_out_of_memory(why);
        FOREACH_ARRAY (head, catalog.heads, catalog.count)
            cJSON_AddItemToArray(list, json_of_head(head));
        if (json_write(list, stdout, why) < 0)
            return -ECANCELED;
    } else if (catalog.count) {
        write_list(&catalog);
    } else if (!catalog.incomplete) {
        fputs("You have no captures. Record one with `gfxmon run -- PROGRAM`. If you expected one, "
              "`gfxmon log` says why it is missing.\n",
              stderr);
    }
    return catalog.incomplete ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int set_pinned(const Invocation *invocation, bool pinned, Reason *why) {
    int status = EXIT_SUCCESS;
    char path[PATH_MAX];

    FOREACH_ARRAY (word, invocation->operands, invocation->operand_count)
        if (finder_resolve(*word, path, why) < 0 ||
            capture_read_head(&(CaptureHead){}, path, why) < 0 ||
            labels_set_pinned(path, pinned, why) < 0) {
            reason_print(why, stderr);
            status = EXIT_FAILURE;
        }
    return status;
}

int command_pin(const Invocation *invocation, Reason *why) {
    return set_pinned(invocation, true, why);
}

int command_unpin(const Invocation *invocation, Reason *why) {
    return set_pinned(invocation, false, why);
}

int command_name(const Invocation *invocation, Reason *why) {
    const char *label = invocation->operands[1], *problem = labels_find_problem(label);
    char path[PATH_MAX];

    if (problem)
        return usage_error("name", "%s", problem);
    return finder_resolve(invocation->operands[0], path, why)
               ?: capture_read_head(&(CaptureHead){}, path, why)
               ?: labels_set_name(path, label, why);
}

/* The import warns at once about what the log lacks. Every report repeats the warning. */
static void on_note(Reader *reader) {
    Reason note = {reason_from_name(reader_raw_text(reader, 0))};

    READER_TEXT(note.message, reader, 1);
    if (note.code == REASON_IMPORT_SAMPLED || note.code == REASON_IMPORT_INCOMPLETE)
        reason_print(&note, stderr);
}

int command_import(const Invocation *invocation, Reason *why) {
    _cleanup_(imported_clear) Imported imported = {};
    Bar bar;

    bar_begin(&bar, "Importing");
    int r = import_file(&imported, invocation->operands[0], &bar.progress, why);
    bar_end(&bar);
    if (r < 0)
        return -ECANCELED;

    FOREACH_ARRAY (capture, imported.captures, imported.count)
        fprintf(stderr, "%s, with %s, %s capture %s.\n", capture->head.info.name,
                WORK_WORDS(capture->head.frames, capture->head.launches),
                capture->is_new ? "was imported as" : "is already your", capture->head.info.id);

    const CaptureHead *head = &imported.captures->head;
    if (capture_query(head->path, "SELECT code, message FROM notes", on_note, NULL, why) < 0)
        return -ECANCELED;
    return invocation->json ? json_write(json_of_head(head), stdout, why) : 0;
}

static int prepare(CaptureRemoval *removal, CaptureFinder *finder, const char *word, bool force,
                   Reason *why) {
    CaptureMatch match;

    if (finder_match(finder, word, &match, why) < 0)
        return -ECANCELED;
    if (match.doubt.code && !force) {
        *why = match.doubt;
        return -ECANCELED;
    }
    return removal_prepare(removal, match.path, force ? REMOVE_PINNED | REMOVE_WITHOUT_HISTORY : 0,
                           why);
}

static void print_removed(const CaptureRemoval *removal, cJSON *list) {
    const CaptureHead *head = &removal->head;
    char path[PATH_MAX], time[TEXT_TIME_SIZE];

    text_escape(path, sizeof(path), head->path);
    text_from_time(time, head->info.start_unix_ns);
    if (list && removal->is_readable)
        cJSON_AddItemToArray(list, json_of_head(head));
    else if (list)
        json_add_text(json_add_object(list), "path", path);
    else if (removal->is_readable)
        printf("Removed %s: %s%s%s, %.10s %.8s, %s.\n",
               places_contain(head->path) ? head->info.id : path, head->label,
               head->label[0] ? ", " : "", head->info.name, time, time + 11,
               WORK_WORDS(head->frames, head->launches));
    else
        printf("Removed %s, which could not be read.\n", path);

    if (removal->unkept.code)
        fprintf(stderr, "The run of %s may be missing from the history. %s\n", path,
                removal->unkept.message);
}

int command_rm(const Invocation *invocation, Reason *why) {
    _cleanup_(freep) CaptureRemoval *removals =
        calloc(invocation->operand_count, sizeof(*removals));
    _cleanup_(cJSON_Deletep) cJSON *list = invocation->json ? cJSON_CreateArray() : NULL;
    _cleanup_(finder_clear) CaptureFinder finder = {};
    int status = EXIT_SUCCESS;

    if (!removals || (invocation->json && !list))
        return reason_out_of_memory(why);
    for (int i = 0; i < invocation->operand_count; i++)
        if (prepare(&removals[i], &finder, invocation->operands[i], invocation->force, why) < 0) {
            reason_print(why, stderr);
            status = EXIT_FAILURE;
        }
    if (status != EXIT_SUCCESS) {
        fputs("Nothing was removed.\n", stderr);
        return status;
    }

    FOREACH_ARRAY (removal, removals, invocation->operand_count) {
        /* Several operands may name the same capture. */
        if (lstat(removal->head.path, &(struct stat){}) < 0 && errno == ENOENT)
            continue;
        if (removal_finish(removal, why) >= 0) {
            print_removed(removal, list);
        } else {
            reason_print(why, stderr);
            status = EXIT_FAILURE;
        }
    }
    return list && json_write(TAKE(list), stdout, why) < 0 ? -ECANCELED : status;
}
