/* SPDX-License-Identifier: MIT */
#include "agent/report/json.h"

#include <math.h>

#include "agent/history/store.h"
#include "agent/report/annotations.h"
#include "agent/report/collections.h"
#include "agent/report/compute.h"
#include "agent/report/groups.h"
#include "agent/report/json-causes.h"
#include "agent/report/locks.h"
#include "agent/report/machine.h"
#include "agent/report/opening.h"
#include "agent/report/screens.h"
#include "agent/report/worst-dips.h"
#include "daemon/common/bus-json.h"
#include "daemon/common/clock.h"
#include "daemon/common/text.h"

cJSON *json_of_head(const CaptureHead *head) {
    char time[TEXT_TIME_SIZE], path[4 * PATH_MAX];
    cJSON *object = cJSON_CreateObject();

    text_from_time(time, head->info.start_unix_ns);
    text_escape(path, sizeof(path), head->path);
    cJSON_AddStringToObject(object, "id", head->info.id);
    json_add_unless_zero(object, "pid", head->info.pid);
    cJSON_AddStringToObject(object, "name", head->info.name);
    cJSON_AddStringToObject(object, "title", head->info.title);
    json_add_text(object, "label", head->label);
    cJSON_AddBoolToObject(object, "pinned", head->pinned);
    json_add_text(object, "executable", head->info.executable);
    json_add_origin(object, &head->info.origin);
    json_add_apis(object, head->apis);
    cJSON_AddStringToObject(object, "state", head->recording ? "recording" : "finished");
    json_add_text(object, "via", via_name(head->info.via));
    cJSON_AddStringToObject(object, "start_time", time);
    cJSON_AddNumberToObject(object, "frames", (double)head->frames);
    cJSON_AddNumberToObject(object, "launches", (double)head->launches);
    json_add_text(object, "end_code", head->end_code);
    cJSON_AddStringToObject(object, "path",
                            dbus_validate_utf8(head->path, NULL) ? head->path : path);
    return object;
}

static void add_rates(cJSON *object, const FrameStats *stats) {
    double figures[RUN_FIGURES];

    run_figures_of_rates(figures, stats);
    for (RunFigure figure = 0; figure < RUN_FIGURES; figure++)
        if (run_figure_info(figure).subject == OF_RATE)
            json_add_figure(object, run_figure_info(figure).key, figures[figure]);
}

static void add_without_freezes(cJSON *object, const SurfaceSummary *surface) {
    if (!surface->freezes) {
        cJSON_AddNullToObject(object, "without_freezes");
        return;
    }
    object = cJSON_AddObjectToObject(object, "without_freezes");
    cJSON_AddNumberToObject(object, "freezes", (double)surface->freezes);
    json_add_figure(object, "seconds", surface->frozen_ms / 1000);
    add_rates(object, &surface->without_freezes);
}

static void add_exit(cJSON *object, const ProgramExit *exit) {
    object = cJSON_AddObjectToObject(object, "exit");
    cJSON_AddNumberToObject(object, "status",
                            exit->time_ns && !exit->signal ? (double)exit->status : NAN);
    json_add_unless_zero(object, "signal", exit->signal);
}

static void add_displayed(cJSON *object, const Displayed *displayed) {
    if (!displayed->frames && !displayed->dropped) {
        cJSON_AddNullToObject(object, "displayed");
        return;
    }
    object = cJSON_AddObjectToObject(object, "displayed");
    cJSON_AddNumberToObject(object, "frames", (double)displayed->frames);
    cJSON_AddNumberToObject(object, "dropped", (double)displayed->dropped);
    json_add_figure(object, "avg_fps", displayed->average_fps);
}

static void add_absence(cJSON *object, const char *key, ReasonCode code, const char *details) {
    Reason why = {code};

    if (!details)
        return;
    FORMAT(why.message, "%s: %s", reason_info(code)->text, details);
    json_add_reason(cJSON_AddObjectToObject(object, key), &why);
}

static void add_unknown(cJSON *object, const SurfaceSummary *surface) {
    object = cJSON_AddObjectToObject(object, "unknown");
    FOREACH_FRAME_FIGURE (figure)
        add_absence(object, frame_figure_infos[figure].key, frame_figure_infos[figure].absence,
                    surface->why_absent[figure]);
    add_absence(object, "present_mode", REASON_NO_PRESENT_MODE, surface->why_no_mode);
}

static void fill_surface(cJSON *object, const SurfaceSummary *surface) {
    const Series *series = surface->series;
    const FrameStats *stats = &surface->stats;

    cJSON_AddNumberToObject(object, "id", (double)series->id);
    cJSON_AddStringToObject(object, "api", series->api);
    json_add_text(object, "domain", series->domain ?: "");
    json_add_unless_zero(object, "width", series->width);
    json_add_unless_zero(object, "height", series->height);
    json_add_text(object, "present_mode", series->mode);
    json_add_text(object, "requested_present_mode", series->requested_mode);
    json_add_text(object, "present_mode_variable", series->mode_variable ?: "");
    cJSON_AddNumberToObject(object, "frames", (double)series_frames(series));
    cJSON_AddNumberToObject(object, "folded_frames", (double)series->folded.count);
    add_rates(object, stats);
    add_without_freezes(object, surface);

    FOREACH_FRAME_FIGURE (figure)
        json_add_statistics(object, figure, surface->statistics[figure]);
    add_displayed(object, &surface->displayed);
    add_unknown(object, surface);

    cJSON *measured = cJSON_AddObjectToObject(object, "measured_frames");
    FOREACH_FRAME_FIGURE (figure)
        cJSON_AddNumberToObject(measured, frame_figure_infos[figure].key,
                                (double)surface->measured[figure]);

    cJSON *histogram = cJSON_AddArrayToObject(object, "histogram");
    FOREACH_ARRAY (bin, stats->bins, stats->bin_count) {
        cJSON *element = json_add_object(histogram);

        json_add_figure(element, "from_ms", bin->from_ms);
        json_add_figure(element, "to_ms", bin->to_ms);
        cJSON_AddNumberToObject(element, "frames", (double)bin->frames);
    }
}

static void fill_machine(cJSON *object, const Machine *machine) {
    json_add_text(object, "os", machine->os);
    json_add_text(object, "kernel", machine->linux_release);
    json_add_text(object, "cpu", machine->cpu);
    json_add_unless_zero(object, "cpus", machine->cpus);
    json_add_unless_zero(object, "memory_mb", machine->memory_mb);
    json_add_text(object, "gpus", machine->gpus);
}

static void add_marks_and_builds(cJSON *object, const Capture *capture) {
    cJSON *array = cJSON_AddArrayToObject(object, "marks");
    FOREACH_ARRAY (mark, capture->marks, capture->mark_count) {
        cJSON *element = json_add_object(array);

        json_add_figure(element, "time_s", seconds_into(capture, mark->time_ns));
        cJSON_AddStringToObject(element, "text", mark->text);
    }

    array = cJSON_AddArrayToObject(object, "builds");
    FOREACH_ARRAY (build, capture->builds, capture->build_count) {
        cJSON *element = json_add_object(array);

        json_add_text(element, "role", build->is_driver ? BUILD_DRIVER : BUILD_PROGRAM);
        json_add_text(element, "file", build->file);
        json_add_text(element, "version", build->version);
        json_add_text(element, "build_id", build->id);
    }
}

static void add_translators(cJSON *object, const Translators *translators) {
    cJSON *array = translators->are_known ? cJSON_AddArrayToObject(object, "translators")
                                          : cJSON_AddNullToObject(object, "translators");

    for (TranslatorKind kind = 0; kind < TRANSLATOR_KINDS; kind++) {
        if (!translators->of[kind].is_used)
            continue;

        cJSON *element = json_add_object(array);
        json_add_text(element, "name", translator_infos[kind].name);
        json_add_text(element, "version", translators->of[kind].version);
    }
}

static void add_runtimes(cJSON *object, const UsedRuntimes *runtimes) {
    const UsedRuntime *java = runtimes_find(runtimes, RUNTIME_JAVA);
    cJSON *array = cJSON_AddArrayToObject(object, "runtimes");

    FOREACH_ARRAY (runtime, runtimes->list, runtimes->count) {
        cJSON *element = json_add_object(array);

        json_add_text(element, "name", runtime->name);
        json_add_text(element, "version", runtime->version);
    }
    json_add_text(object, "java_version", java ? java->version : "");
}

static void fill_variables(cJSON *object, const Variables *variables) {
    for (Variable variable = 0; variable < VARIABLE_COUNT; variable++)
        if (variables->values[variable][0])
            json_add_text(object, variable_names[variable], variables->values[variable]);
}

cJSON *json_of_summary(const Summary *summary) {
    const Capture *capture = summary->capture;
    cJSON *object = json_of_head(&capture->head);
    Opening opening;

    opening_compose(&opening, summary);
    json_add_opening(object, &opening);
    add_runtimes(object, &capture->runtimes);
    fill_variables(cJSON_AddObjectToObject(object, "variables"),
                   &capture->head.info.origin.variables);
    json_add_figure(object, "from_s", summary->from_s);
    json_add_figure(object, "duration_s", summary->duration_s);
    json_add_figure(object, "detail_from_s", summary->detail_from_s);
    json_add_figure(object, "cpu_percent", summary->cpu_percent);
    json_add_figure(object, "peak_memory_mb", summary->peak_memory_mb);
    cJSON_AddNumberToObject(object, "lost_events", summary->lost_events);
    cJSON_AddBoolToObject(object, "started_late", capture->head.started_late);
    add_exit(object, &capture->head.exit);
    cJSON_AddBoolToObject(object, "crashed", exit_is_crash(&capture->head.exit));
    json_add_figure(object, "after_last_frame_s", summary->after_last_frame_s);
    json_add_figure(object, "between_windows_s", summary->longest_blank_s);

    cJSON *surfaces = cJSON_AddArrayToObject(object, "surfaces");
    FOREACH_ARRAY (surface, summary->surfaces, summary->surface_count)
        fill_surface(json_add_object(surfaces), surface);

    cJSON *gaps = cJSON_AddArrayToObject(object, "gaps");
    FOREACH_ARRAY (gap, capture->gaps, capture->gap_count) {
        cJSON *element = json_add_object(gaps);

        cJSON_AddStringToObject(element, "kind", gap->kind);
        json_add_figure(element, "start_s", seconds_into(capture, gap->start_ns));
        json_add_figure(element, "duration_ms", (double)(gap->end_ns - gap->start_ns) / NS_PER_MS);
        json_add_unless_zero(element, "lost_events", gap->lost);
    }

    add_marks_and_builds(object, capture);
    json_add_groups(object, summary, &opening.compiles);
    add_translators(object, &capture->translators);
    json_add_causes(object, summary);
    json_add_dip_remedies(object, summary, &opening.compiles);
    json_add_collections(object, summary);
    json_add_annotations(object, summary);
    json_add_locks(object, summary);
    json_add_compute(object, summary);
    json_add_gpus(object, &capture->gpus);
    json_add_screens(object, summary);
    json_add_readings(object, capture);

    cJSON *notes = cJSON_AddArrayToObject(object, "notes");
    FOREACH_ARRAY (note, summary->notes, summary->note_count)
        json_add_reason(json_add_object(notes), note);

    fill_machine(cJSON_AddObjectToObject(object, "machine"), &capture->head.info.machine);
    return object;
}

int json_write(cJSON *value, FILE *out, Reason *why) {
    _cleanup_(freep) char *text = cJSON_PrintUnformatted(value);

    cJSON_Delete(value);
    if (!text)
        return reason_out_of_memory(why);
    fprintf(out, "%s\n", text);
    return 0;
}
