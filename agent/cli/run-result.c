/* SPDX-License-Identifier: MIT */
#include "agent/cli/run-result.h"

#include <string.h>

#include "agent/capture/catalog.h"
#include "agent/client/private-daemon.h"
#include "agent/launch/collector.h"
#include "daemon/common/arrivals.h"
#include "include/itt.h"

/* Its first mark would have loaded the collector, and the daemon would have noticed that. */
static ReasonCode explain_silence(const Child *child) {
    const char *collector = environment_get(&child->environment, ITT_COLLECTOR_VARIABLE) ?: "";

    if (!collector_suits(child->directory, child->executable.path))
        return REASON_NO_GRAPHICS;
    return strcmp(basename(collector), ITT_COLLECTOR) == 0 ? REASON_ITT_NOT_CALLED
                                                           : REASON_ITT_INACTIVE;
}

/* So that `last` never gives an older run's capture, and the report says why it is empty. */
static int make_empty_capture(Launch *launch, const Child *child, char path[PATH_MAX],
                              Reason *why) {
    _cleanup_(capture_file_close) CaptureFile file = CAPTURE_FILE_INIT;
    ReasonCode end = launch->problem ?: explain_silence(child);

    if (!launch->problem) {
        reason_set(why, end, "%s or its children", launch->info.name);
        private_log_add(VIA_RUN, launch->info.pid, why);
    }

    machine_describe(&launch->info.machine, "");
    if (capture_id_generate(launch->info.id) < 0)
        return reason_out_of_memory(why);
    if (capture_file_create(&file, launch->directory, &launch->info, why) < 0)
        return -ECANCELED;
    if (capture_file_set_number(&file, "end_ns", clock_ns(CLOCK_MONOTONIC)) != SQLITE_OK ||
        capture_file_set_text(&file, "end_code", reason_info(end)->name) != SQLITE_OK)
        return capture_file_error(&file, why);
    snprintf(path, PATH_MAX, "%s", file.path);
    return 0;
}

int run_result_show(Launch *launch, const Child *child, const Output *output, bool json,
                    Reason *why) {
    _cleanup_(catalog_clear) Catalog catalog = {};
    char path[PATH_MAX];

    if (catalog_add_directory(&catalog, launch->directory, NULL, why) < 0)
        return -ECANCELED;

    const CaptureHead *best = catalog_best_of_run(&catalog, launch->info.run);
    if (best) {
        COPY_STRING(path, best->path);
    } else if (make_empty_capture(launch, child, path, why) < 0) {
        missing_capture_note(launch->directory, &launch->info, clock_ns(CLOCK_REALTIME), why->code);
        return -ECANCELED;
    }

    /* Standard output is the program's, unless data was asked for. */
    if (output_report(output, path, launch->status != 0, json, json ? stdout : stderr, why) < 0)
        return -ECANCELED;
    FOREACH_ARRAY (head, catalog.heads, catalog.count)
        if (head != best && strcmp(head->info.run, launch->info.run) == 0)
            fprintf(stderr, "Also recorded: %s (pid %d), %s, in capture %s.\n", head->info.name,
                    head->info.pid, WORK_WORDS(head->frames, head->launches), head->info.id);
    return 0;
}
