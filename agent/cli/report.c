/* SPDX-License-Identifier: MIT */
/* The commands report and export read one capture and write it out, as text or JSON, as a page, or
 * in the format of another tool. */
#include "agent/cli/report.h"

#include "agent/cli/bar.h"
#include "agent/cli/command.h"
#include "agent/client/finder.h"
#include "agent/report/json.h"
#include "agent/report/opening.h"
#include "agent/report/report.h"

int load_capture(LoadedCapture *loaded, const char *path, const Part *part, Reason *why) {
    _cleanup_(bar_end) Bar bar;

    *loaded = (LoadedCapture){};
    bar_begin(&bar, "Reading");
    if (capture_read_part(&loaded->capture, path, part, &bar.progress, why) < 0)
        return -ECANCELED;
    return summary_compute(&loaded->summary, &loaded->capture) < 0 ? reason_out_of_memory(why) : 0;
}

void loaded_clear(LoadedCapture *loaded) {
    summary_clear(&loaded->summary);
    capture_clear(&loaded->capture);
}

int print_report(const char *path, const Part *part, bool json, FILE *out, Reason *why) {
    _cleanup_(loaded_clear) LoadedCapture loaded = {};

    if (load_capture(&loaded, path, part, why) < 0)
        return -ECANCELED;
    if (json)
        return json_write(json_of_summary(&loaded.summary), out, why);
    report_write(&loaded.summary, out);
    return 0;
}

/* The tray reads this JSON, which stays small however many stutters there are. */
static int print_brief(const char *path, const Part *part, bool json, Reason *why) {
    _cleanup_(loaded_clear) LoadedCapture loaded = {};
    Opening opening;

    if (load_capture(&loaded, path, part, why) < 0)
        return -ECANCELED;
    if (!json) {
        report_write_brief(&loaded.summary, stdout);
        return 0;
    }

    cJSON *object = json_of_head(&loaded.capture.head);
    opening_compose(&opening, &loaded.summary);
    cJSON_AddBoolToObject(object, "crashed", exit_is_crash(&loaded.capture.head.exit));
    json_add_opening(object, &opening);
    return json_write(object, stdout, why);
}

static bool hides_keys(const Capture *capture) {
    FOREACH_ARRAY (series, capture->series, capture->series_count)
        if (series->hides_keys)
            return true;
    return false;
}

static int export_capture(const Invocation *invocation, const char *path,
                          const ExportFormat *format, const char *name, Reason *why) {
    _cleanup_(capture_clear) Capture capture = {};
    _cleanup_(bar_end) Bar bar = {};
    const Part part = part_for_sharing(invocation);

    bar_begin(&bar, "Exporting");
    if (capture_read_part(&capture, path, &part, &bar.progress, why) < 0)
        return -ECANCELED;

    /* Standard output may reach the terminal, even through a pipe, so the bar is erased first. */
    if (!name || strcmp(name, "-") == 0)
        bar_end(&bar);
    if (export_write(format, &capture, invocation->json, name, why) < 0)
        return -ECANCELED;
    bar_end(&bar);

    ReasonCode emptiness = format->find_emptiness(&capture);
    if (emptiness) {
        reason_set_plain(why, emptiness);
        reason_print(why, stderr);
    }
    if (format->has_figures && hides_keys(&capture)) {
        reason_set_plain(why, REASON_KEY_TIMES_LEFT_OUT);
        reason_print(why, stderr);
    }
    if (!format->has_totals && summary_note_folding(&capture.head, why))
        reason_print(why, stderr);
    return 0;
}

int command_report(const Invocation *invocation, Reason *why) {
    char path[PATH_MAX];

    if (finder_resolve(invocation->operands[0], path, why) < 0 ||
        (invocation->html &&
         export_capture(invocation, path, export_format_find("html"), invocation->html, why) < 0))
        return -ECANCELED;
    if (invocation->brief)
        return print_brief(path, &invocation->part, invocation->json, why);
    return invocation->html && !invocation->json
               ? 0
               : print_report(path, &invocation->part, invocation->json, stdout, why);
}

int command_export(const Invocation *invocation, Reason *why) {
    char path[PATH_MAX];

    if (!invocation->format)
        return usage_error("export", "export needs --format");
    return finder_resolve(invocation->operands[0], path, why)
               ?: export_capture(invocation, path, invocation->format, invocation->output, why);
}
