/* SPDX-License-Identifier: MIT */
#include "agent/cli/run-result.h"

#include <string.h>

#include "agent/capture/catalog.h"
#include "agent/client/private-daemon.h"
#include "agent/launch/collector.h"
#include "daemon/common/arrivals.h"
#include "daemon/common/capture/writer.h"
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
    ReasonCode end = launch->problem ?: explain_silence(child);

    if (!launch->problem) {
        reason_set(why, end, "%s or its children", launch->info.name);
        private_log_add(VIA_RUN, launch->info.pid, why);
    }

    machine_describe(&launch->info.machine, "");
    if (capture_id_generate(launch->info.id) < 0)
        return reason_out_of_memory(why);

    Writer writer;
    writer_open(&writer, launch->directory, &launch->info);
    writer_set_number(&writer, "end_ns", clock_ns(CLOCK_MONOTONIC));
    writer_set_text(&writer, "end_code", reason_info(end)->name);

    int r = writer_commit(&writer);
    writer_close(&writer);
    if (r < 0)
        *why = writer.failure;
    snprintf(path, PATH_MAX, "%s", writer.file.path);
    return r;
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
