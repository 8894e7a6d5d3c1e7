/* SPDX-License-Identifier: MIT */
#include "agent/report/locks.h"

#include <math.h>

#include "agent/report/causes.h"
#include "daemon/common/clock.h"
#include "daemon/common/text.h"

#define LOCKS_SHOWN 5
#define LOCKS_LISTED 50
#define NAME_BYTES_SHOWN 60

/* The table leaves out a lock whose waits add up to less than this part of the time. */
#define SHARE_SHOWN_MIN 0.001

static const char *name_of(const CaptureEvidence *evidence, FunctionId function) {
    return function ? evidence->functions[function].name : "";
}

static double holder_percent(const Lock *lock) {
    return lock->holder ? 100 * lock->holder_ms / lock->seen_ms : NAN;
}

static void add_row(TextTable *table, const CaptureEvidence *evidence, const Lock *lock) {
    char words[SENTENCE_SIZE];

    table_add(table, "%s", units_of_time((char[UNIT_TEXT_SIZE]){0}, lock->waited_ms * NS_PER_MS));
    table_add(table, "%.0f", lock->waits);
    words_for_call(words, evidence, lock->waiter);
    table_add_name(table, words, NAME_BYTES_SHOWN);
    table_add_name(table, name_of(evidence, lock->callee), NAME_BYTES_SHOWN);

    FORMAT(words, "%s", lock->holder ? name_of(evidence, lock->holder) : "not seen");
    if (holder_percent(lock) < 90)
        say(words, ", for %.0f%% of it", holder_percent(lock));
    table_add_name(table, words, NAME_BYTES_SHOWN);
}

bool locks_list_table(const Summary *summary, TableHandler *handler, void *data) {
    _cleanup_(table_clear) TextTable table = {"rrlll"};
    size_t shown = 0;

    table_add_heading(&table, "WAITED WAITS WAITER CALLING HOLDER");
    FOREACH_ARRAY (lock, summary->locks.items, MIN(summary->locks.count, LOCKS_SHOWN))
        if (lock->waited_ms >= SHARE_SHOWN_MIN * 1000 * summary_detail_s(summary)) {
            add_row(&table, &summary->capture->evidence, lock);
            shown++;
        }
    if (shown)
        handler(data, "Contended locks, with the waits of all threads added up", &table);
    return shown;
}

void json_add_locks(cJSON *report, const Summary *summary) {
    const CaptureEvidence *evidence = &summary->capture->evidence;
    cJSON *list = capture_has_waits(summary->capture) ? cJSON_AddArrayToObject(report, "locks")
                                                      : cJSON_AddNullToObject(report, "locks");

    FOREACH_ARRAY (lock, summary->locks.items, MIN(summary->locks.count, LOCKS_LISTED)) {
        cJSON *object = json_add_object(list);

        json_add_text(object, "function", name_of(evidence, lock->waiter->function));
        json_add_text(object, "module", evidence->functions[lock->waiter->function].module);
        json_add_text(object, "file", lock->waiter->file ?: "");
        json_add_unless_zero(object, "line", lock->waiter->line);
        json_add_text(object, "callee", name_of(evidence, lock->callee));
        json_add_text(object, "holder_function", name_of(evidence, lock->holder));
        json_add_figure(object, "holder_percent", holder_percent(lock));
        cJSON_AddNumberToObject(object, "waits", round(lock->waits));
        json_add_figure(object, "waited_ms", lock->waited_ms);
        json_add_figure(object, "longest_ms", lock->longest_ms);
    }
}
