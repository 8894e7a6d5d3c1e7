/* SPDX-License-Identifier: MIT */
#include "agent/report/screens.h"

#include <inttypes.h>

#include "agent/analysis/screens.h"
#include "include/screens.h"

int screens_check_updates(const Capture *capture, Reason *why) {
    const Reason *note = capture_figure_note(capture, REASON_NO_SCREEN_UPDATES);

    if (readings_find(&capture->readings, READING_SCREEN_UPDATES))
        return 0;
    if (note) {
        *why = *note;
        return -ECANCELED;
    }
    return reason_set(why, REASON_NO_SCREEN_UPDATES, "%s",
                      capture->head.info.via == VIA_IMPORT ? "an imported log does not have them"
                      : capture_predates_figures(capture)  ? PREDATES_FIGURES
                                                           : SCREENS_TOO_BRIEF);
}

static void list_screen(const ScreenSummary *screen, FactHandler *handler, void *data) {
    const ReadingSeries *updates = screen->updates;
    char text[512];

    FORMAT(text, screen->is_variable ? "%s, variable up to %.2f Hz" : "%s, %.2f Hz", screen->name,
           1000 / screen->period_ms);
    if (screen->shortest_ms != screen->longest_ms)
        text_list_add(text, sizeof(text), "in modes from %.2f to %.2f Hz",
                      1000 / screen->longest_ms, 1000 / screen->shortest_ms);
    if (updates)
        text_list_add(text, sizeof(text), "%.1f updates a second (%.0f to %.0f) over %" PRId64 " s",
                      reading_average(updates), updates->least, updates->most, updates->seconds);
    handler(data, "Screen", text);
}

void screens_list_facts(const Summary *summary, FactHandler *handler, void *data) {
    Screens screens = screens_summarize(summary->capture);
    bool has_windows = summary->surface_count > summary->domain_count;
    char text[REASON_MESSAGE_SIZE];
    Reason why;

    FOREACH_ARRAY (screen, screens.list, screens.count)
        list_screen(screen, handler, data);
    if (!has_windows || screens_check_updates(summary->capture, &why) >= 0)
        return;
    FORMAT(text, "updates not measured: %s", reason_details(&why));
    handler(data, "Screen", text);
}

static void add_updates(cJSON *object, const ReadingSeries *updates) {
    if (!updates) {
        cJSON_AddNullToObject(object, "updates_per_s");
        return;
    }
    object = cJSON_AddObjectToObject(object, "updates_per_s");
    json_add_figure(object, "avg", reading_average(updates));
    json_add_figure(object, "min", updates->least);
    json_add_figure(object, "max", updates->most);
    cJSON_AddNumberToObject(object, "seconds", (double)updates->seconds);
}

void json_add_screens(cJSON *report, const Summary *summary) {
    Screens screens = screens_summarize(summary->capture);
    cJSON *list = cJSON_AddArrayToObject(report, "screens");
    Reason why;

    FOREACH_ARRAY (screen, screens.list, screens.count) {
        cJSON *object = json_add_object(list);

        json_add_text(object, "name", screen->name);
        json_add_figure(object, "refresh_ms", screen->period_ms);
        json_add_figure(object, "refresh_hz", 1000 / screen->period_ms);
        cJSON_AddBoolToObject(object, "variable_refresh", screen->is_variable);
        cJSON_AddBoolToObject(object, "mode_changed", screen->shortest_ms != screen->longest_ms);
        add_updates(object, screen->updates);
    }

    if (screens_check_updates(summary->capture, &why) < 0)
        json_add_reason(cJSON_AddObjectToObject(report, "no_screen_updates"), &why);
    else
        cJSON_AddNullToObject(report, "no_screen_updates");
}
