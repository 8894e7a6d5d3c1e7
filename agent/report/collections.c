/* SPDX-License-Identifier: MIT */
#include "agent/report/collections.h"

#include "agent/report/json.h"
#include "daemon/common/clock.h"

/* A pause may have begun just before the time that was read, so the share has to be limited. */
double collections_percent(const Summary *summary) {
    double pause_s = summary->capture->evidence.collections.pause_ns / NS_PER_S;

    return pause_s > 0 ? 100 * pause_s / MAX(summary->duration_s, pause_s) : 0;
}

void collections_list_fact(const Summary *summary, FactHandler *handler, void *data) {
    const Collections *collections = &summary->capture->evidence.collections;
    char text[160] = "no collection", time[UNIT_TEXT_SIZE];

    if (collections->count > 0 || collections->pause_ns > 0)
        FORMAT(text, "%.0f collection%s paused the program for %s, which is %.1f%% of the time",
               collections->count, PLURAL(collections->count),
               units_of_time(time, collections->pause_ns), collections_percent(summary));
    if (collections->are_measured)
        handler(data, "Garbage", text);
}

void json_add_collections(cJSON *report, const Summary *summary) {
    const Collections *collections = &summary->capture->evidence.collections;

    if (!collections->are_measured) {
        cJSON_AddNullToObject(report, "gc");
        return;
    }

    cJSON *object = cJSON_AddObjectToObject(report, "gc");
    cJSON_AddNumberToObject(object, "collections", collections->count);
    json_add_figure(object, "total_ms", collections->pause_ns / NS_PER_MS);
    json_add_figure(object, "percent", collections_percent(summary));
}
