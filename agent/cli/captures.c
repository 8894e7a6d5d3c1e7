/* SPDX-License-Identifier: MIT */
/* list, report, export, rm and import. */
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "agent/cli/command.h"
#include "agent/cli/result.h"
#include "agent/client/catalog.h"
#include "agent/export/folded.h"
#include "agent/export/frames.h"
#include "agent/export/json.h"
#include "agent/export/kernels.h"
#include "agent/export/table.h"
#include "daemon/common/text.h"

static void write_list(const Catalog *catalog) {
    _cleanup_(table_clear) TextTable table = {"llrllrrll"};

    table_add_heading(&table, "ID STARTED PID NAME API FRAMES LAUNCHES VIA STATE");
    FOREACH_ARRAY (head, catalog->heads, catalog->count) {
        char time[TEXT_TIME_SIZE], apis[API_LIST_SIZE];

        text_from_time(time, head->info.start_unix_ns);
        api_list(apis, head->apis);
        table_add(&table, "%s", head->info.id);
        table_add(&table, "%.10s %.8s", time, time + 11);
        table_add(&table, "%d", head->info.pid);
        table_add(&table, "%s", head->info.name);
        table_add(&table, "%s", apis[0] ? apis : "-");
        table_add(&table, "%" PRId64, head->frames);
        table_add(&table, "%" PRId64, head->launches);
        table_add(&table, "%s", via_name(head->info.via));
        table_add(&table, "%s", head->recording ? "recording" : "finished");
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

        FOREACH_ARRAY (head, catalog.heads, list ? catalog.count : 0)
            cJSON_AddItemToArray(list, json_of_head(head));
        if (json_write(list, stdout, why) < 0)
            return -ECANCELED;
    } else if (catalog.count) {
        write_list(&catalog);
    } else if (!catalog.incomplete) {
        fputs(
            "You have no captures. `gfxmon run -- PROGRAM` makes one, and `gfxmon log` says why a "
            "program has none.\n",
            stderr);
    }
    return catalog.incomplete ? EXIT_FAILURE : EXIT_SUCCESS;
}

int command_report(const Invocation *invocation, Reason *why) {
    char path[PATH_MAX];

    return catalog_resolve(invocation->words[0], path, why)
               ?: result_report(path, invocation->json, stdout, why);
}

static bool same_file(const char *a, const char *b) {
    struct stat first, second;

    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

int command_export(const Invocation *invocation, Reason *why) {
    static const struct {
        const char *name;
        int (*write)(const Capture *capture, bool json, FILE *out, Reason *why);
        ReasonCode if_empty;
    } formats[] = {{"frames", frames_write, REASON_NO_FRAMES},
                   {"kernels", kernels_export, REASON_NO_CALLS},
                   {"folded", folded_write, REASON_NO_SAMPLES}};
    const char *name =
        invocation->output && strcmp(invocation->output, "-") != 0 ? invocation->output : NULL;
    _cleanup_(capture_clear) Capture capture = {};
    typeof(&formats[0]) format = NULL;
    char path[PATH_MAX];

    FOREACH_ARRAY (known, formats, COUNT_OF(formats))
        if (strcasecmp(known->name, invocation->format ?: "") == 0)
            format = known;
    if (!format)
        return usage_error("export", "export needs --format frames, kernels or folded");

    if (catalog_resolve(invocation->words[0], path, why) < 0 ||
        capture_read(&capture, path, why) < 0)
        return -ECANCELED;
    if (name && same_file(name, path))
        return reason_set(why, REASON_FILE_UNWRITABLE, "%s is the capture itself", name);

    _cleanup_(fclosep) FILE *file = name ? fopen(name, "we") : NULL;
    if (name && !file)
        return reason_set_errno(why, REASON_FILE_UNWRITABLE, errno, "%s", name);
    if (format->write(&capture, invocation->json, file ?: stdout, why) < 0)
        return -ECANCELED;
    if (file && (ferror(file) || fclose(TAKE(file)) != 0))
        return reason_set_errno(why, REASON_FILE_UNWRITABLE, errno, "%s", name);

    const bool is_empty[COUNT_OF(formats)] = {!capture.head.frames, !capture.head.launches,
                                              !capture.evidence.sample_count};
    if (is_empty[format - formats]) {
        reason_set_plain(why, format->if_empty);
        reason_print(why, stderr);
    }
    return 0;
}

static int remove_capture(const char *word, Reason *why) {
    char path[PATH_MAX];

    return catalog_resolve(word, path, why) ?: catalog_remove(path, strcmp(path, word) != 0, why);
}

int command_rm(const Invocation *invocation, Reason *why) {
    int status = EXIT_SUCCESS;

    FOREACH_ARRAY (word, invocation->words, invocation->word_count)
        if (remove_capture(*word, why) < 0) {
            reason_print(why, stderr);
            status = EXIT_FAILURE;
        }
    return status;
}

int command_import(const Invocation *invocation, Reason *why) {
    CaptureHead head;

    if (catalog_import(invocation->words[0], &head, why) < 0)
        return -ECANCELED;
    fprintf(stderr, "%s is your capture %s.\n", head.info.name, head.info.id);
    return invocation->json ? json_write(json_of_head(&head), stdout, why) : 0;
}
