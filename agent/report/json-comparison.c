/* SPDX-License-Identifier: MIT */
/* Writes the JSON of `gfxmon compare`. */
#include <math.h>

#include "agent/history/store.h"
#include "agent/report/comparison.h"

void json_add_difference(cJSON *object, const Difference *difference) {
    cJSON_AddStringToObject(object, "finding", finding_names[difference->finding]);
    json_add_figure(object, "change_percent", difference->change_percent);
    json_add_figure(object, "noise_percent", difference->noise_percent);
}

static void add_rows(cJSON *object, const Comparison *comparison, size_t side) {
    cJSON *array = cJSON_AddArrayToObject(object, "kernels");
    FOREACH_ARRAY (row, comparison->kernels, comparison->kernel_count) {
        cJSON *kernel = json_add_object(array);

        cJSON_AddStringToObject(kernel, "name", row->name);
        json_add_figure(kernel, "launch_ms", row->values[side]);
        if (side)
            json_add_difference(kernel, &row->differences[side]);
    }

    array = cJSON_AddArrayToObject(object, "hotspots");
    FOREACH_ARRAY (row, comparison->hotspots, comparison->hotspot_count) {
        cJSON *hotspot = json_add_object(array);

        cJSON_AddStringToObject(hotspot, "function", row->name);
        json_add_figure(hotspot, "self_percent", row->values[side]);
    }
}

static void add_remarks(cJSON *object, const Side *side) {
    cJSON *array = cJSON_AddArrayToObject(object, "remarks");

    for (RemarkKind kind = 0; kind < REMARK_KINDS; kind++) {
        if (!side->remarks[kind].text[0])
            continue;

        cJSON *remark = json_add_object(array);
        cJSON_AddStringToObject(remark, "kind", remark_kind_names[kind]);
        cJSON_AddStringToObject(remark, "message", side->remarks[kind].text);
    }
}

static void fill_side(cJSON *object, const Comparison *comparison, size_t index, MetricSet chosen) {
    const Side *side = &comparison->sides[index];
    char words[SIDE_WORDS_SIZE], message[METRICS * SIDE_WORDS_SIZE] = "", *end = message;

    FOREACH_METRIC (metric, index ? chosen : 0)
        end = stpcpy(stpcpy(end, end > message ? " " : ""),
                     comparison_verdict(words, comparison, side, metric));
    json_add_text(object, "message", message);
    add_remarks(object, side);
    json_add_run_figures(object, side->figures, side->stutters);

    cJSON *metrics = cJSON_AddObjectToObject(object, "metrics");
    for (Metric metric = 0; metric < METRICS; metric++) {
        cJSON *each = cJSON_AddObjectToObject(metrics, metric_infos[metric].name);

        json_add_figure(each, "value", side->pools[metric].runs ? side->pools[metric].value : NAN);
        if (index)
            json_add_difference(each, &side->differences[metric]);
    }
    add_rows(object, comparison, index);

    cJSON *runs = cJSON_AddArrayToObject(object, "runs");
    FOREACH_ARRAY (run, side->runs, side->count)
        json_add_record(json_add_object(runs), &run->record);
}

cJSON *json_of_comparison(const Comparison *comparison, MetricSet chosen) {
    MetricSet metrics = comparison_metrics(comparison, chosen);
    cJSON *object = cJSON_CreateObject();

    cJSON_AddStringToObject(object, "metric", metric_infos[ffs((int)metrics) - 1].name);

    cJSON *array = cJSON_AddArrayToObject(object, "differences");
    for (Aspect aspect = 0; array && aspect < ASPECTS; aspect++)
        if (comparison->aspects >> aspect & 1)
            cJSON_AddItemToArray(array, cJSON_CreateString(aspect_infos[aspect].name));

    array = cJSON_AddArrayToObject(object, "sides");
    for (size_t i = 0; i < comparison->count; i++)
        fill_side(json_add_object(array), comparison, i, metrics);
    return object;
}
