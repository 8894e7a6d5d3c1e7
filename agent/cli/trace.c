/* SPDX-License-Identifier: MIT */
/* The command trace prints the compute calls of a capture, one on each line. */
#include <math.h>

#include "agent/analysis/summary.h"
#include "agent/capture/trace.h"
#include "agent/cli/command.h"
#include "agent/client/finder.h"
#include "agent/report/json.h"
#include "daemon/common/clock.h"

typedef struct Printer {
    const Invocation *invocation;
    int64_t start_ns;
    size_t lines;
    Reason failure;
} Printer;

static cJSON *json_of_line(const TraceLine *line, double time_s) {
    cJSON *object = cJSON_CreateObject();

    json_add_unless_zero(object, "call", line->id);
    json_add_figure(object, "time_s", time_s);
    json_add_figure(object, "duration_ms", span_ns(line->span) / NS_PER_MS);
    json_add_unless_zero(object, "thread", line->tid);
    json_add_text(object, "function", line->function);
    json_add_text(object, "arguments", line->arguments);
    json_add_text(object, "result", line->result);
    cJSON_AddItemToObject(object, "failed",
                          line->span.end_ns ? cJSON_CreateBool(line->failed) : cJSON_CreateNull());
    json_add_unless_zero(object, "queue", line->queue);
    json_add_text(object, "kernels", line->kernels);
    json_add_unless_zero(object, "launches", line->launches);
    json_add_text(object, "direction", line->direction);
    json_add_figure(object, "bytes", line->bytes < 0 ? NAN : (double)line->bytes);
    json_add_text(object, "timing", timing_names[line->timing]);
    json_add_figure(object, "device_ms",
                    line->timing == TIMING_NONE ? NAN : (double)line->device_ns / NS_PER_MS);
    return object;
}

static bool print_line(void *data, const TraceLine *line) {
    Printer *printer = data;
    double time_s = (double)(line->span.start_ns - printer->start_ns) / NS_PER_S;

    if (printer->invocation->json) {
        json_write(json_of_line(line, time_s), stdout, &printer->failure);
    } else {
        if (!printer->lines)
            printf("%11s %8s %12s  %s\n", "AT-S", "THREAD", "TOOK-MS", "CALL");
        printf("%11.6f %8u ", time_s, line->tid);
        printf(line->span.end_ns ? "%12.4f" : "           -", span_ns(line->span) / NS_PER_MS);
        printf("  %s\n", line->text);
    }
    return ++printer->lines != (size_t)printer->invocation->count && !printer->failure.code &&
           !ferror(stdout);
}

int command_trace(const Invocation *invocation, Reason *why) {
    TraceFilter filter = {invocation->pattern, invocation->ignores_case, invocation->kernels,
                          invocation->transfers, invocation->failed};
    char path[PATH_MAX];
    CaptureHead head;

    if (finder_resolve(invocation->operands[0], path, why) < 0 ||
        capture_read_head(&head, path, why) < 0)
        return -ECANCELED;

    Printer printer = {invocation, head.info.start_ns};
    if (trace_read(path, &filter, print_line, &printer, why) < 0)
        return -ECANCELED;
    if (summary_note_folding(&head, why))
        reason_print(why, stderr);
    if (!printer.lines) {
        reason_set_plain(why, REASON_NO_CALLS);
        reason_print(why, stderr);
    }
    *why = printer.failure;
    return why->code ? -ECANCELED : 0;
}
