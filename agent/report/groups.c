/* SPDX-License-Identifier: MIT */
#include "agent/report/groups.h"

#include <string.h>

#include "daemon/common/text.h"

void words_for_group(char out[SENTENCE_SIZE], const Capture *capture, const StutterGroup *group) {
    const StutterKind *kind = &group->kind;

    words_for_cause_in(out, capture, kind->cause, kind->named);
    if (kind->is_in_driver)
        say(out, kind->named ? ", inside the graphics driver" : " inside the graphics driver");
    if (kind->has_own_rivals)
        say(out, " while its other threads ran");
    else if (kind->rival)
        say_rival(out, capture, kind->rival);
    else if (group->is_rest && !kind->named && kind->cause)
        say(out, " (the rest)");
}

const char *words_for_group_loss(char out[SENTENCE_SIZE], const StutterGroup *group) {
    snprintf(out, SENTENCE_SIZE, "%zu stutter%s, %.0f ms lost", group->count, PLURAL(group->count),
             group->lost_ms);
    say_second_cause(out, group->kind.cause, group->shares_ms, group->lost_ms);
    return out;
}

Remedy remedy_to_show(const Summary *summary, const Recurrence *compiles,
                      const StutterGroup *group) {
    Remedy remedy = remedy_for_group(summary, compiles, group);

    FOREACH_ARRAY (larger, summary->groups.items, group - summary->groups.items)
        if (strcmp(remedy_for_group(summary, compiles, larger).text, remedy.text) == 0)
            return (Remedy){};
    return remedy;
}

void json_add_groups(cJSON *report, const Summary *summary, const Recurrence *compiles) {
    const StackFunction *functions = summary->capture->evidence.functions;
    cJSON *list = cJSON_AddArrayToObject(report, "stutter_groups");

    FOREACH_ARRAY (group, summary->groups.items, summary->groups.count) {
        Remedy remedy = remedy_for_group(summary, compiles, group);
        cJSON *object = json_add_object(list);
        char title[SENTENCE_SIZE];

        words_for_group(title, summary->capture, group);
        cJSON_AddStringToObject(object, "cause", cause_names[group->kind.cause]);
        json_add_text(object, "function", group->function ? functions[group->function].name : "");
        json_add_text(object, "module", group->function ? functions[group->function].module : "");
        json_add_text(object, "rival", group->kind.rival ?: "");
        cJSON_AddStringToObject(object, "title", title);
        cJSON_AddNumberToObject(object, "stutters", (double)group->count);
        json_add_figure(object, "lost_ms", group->lost_ms);
        cJSON_AddNumberToObject(object, "worst_frame", (double)hitch_number(group->worst));
        json_add_remedy(object, &remedy, remedy_info(remedy.code)->party);
    }
}
