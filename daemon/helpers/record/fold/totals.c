/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/record/fold/totals.h"

#include <math.h>
#include <search.h>
#include <string.h>

#include "daemon/common/clock.h"

int64_t totals_read_last(const Compactor *compactor, const char *kind, int64_t subject,
                         const char *scope) {
    sqlite3_stmt *statement =
        writer_prepare(compactor->writer,
                       "SELECT last FROM minutes WHERE subject = ? AND kind = ? AND scope = ? "
                       "ORDER BY minute DESC LIMIT 1",
                       subject);

    if (!statement)
        return 0;
    sqlite3_bind_text(statement, 2, kind, -1, SQLITE_STATIC);
    sqlite3_bind_text(statement, 3, scope, -1, SQLITE_STATIC);
    return writer_run(compactor->writer, statement);
}

static void write_total(Writer *writer, const Total *total) {
    if (total->count || total->measured)
        writer_add(writer, ROW(minutes, .kind = total->kind, .subject = &(Value){total->subject},
                               .scope = &(Value){.text = total->scope}, .minute = total->minute,
                               .count = total->count, .measured = optional(total->measured),
                               .total = total->total_ns, .least = NAN, .most = total->most_ns,
                               .last = total->last_ns ? &(Value){total->last_ns} : NULL,
                               .bytes = total->bytes, .measured_bytes = total->measured_bytes,
                               .bounded = optional(total->bounded)));
}

static int compare_subjects(const void *left, const void *right) {
    const Total *a = left, *b = right;

    return COMPARE(a->subject, b->subject) ?: strcmp(a->kind, b->kind) ?: strcmp(a->scope, b->scope);
}

static Total *add_total(Totals *totals, const Total *key) {
    Total *total = malloc(sizeof(*total));

    if (total) {
        *total = *key;
        total->last_ns = totals_read_last(totals->compactor, key->kind, key->subject, key->scope);
        if (tsearch(total, &totals->tree, compare_subjects))
            return total;
    }
    free(total);
    reason_write(&totals->compactor->writer->failure, REASON_OUT_OF_RESOURCES, 0, "%s", "");
    return NULL;
}

Total *totals_get(Totals *totals, const char *kind, int64_t subject, const char *scope,
                  int64_t time_ns) {
    Total fresh = {kind, scope, subject,
                   .minute = MAX(time_ns - totals->compactor->start_ns, 0) / NS_PER_MINUTE};
    Total **found = tfind(&fresh, &totals->tree, compare_subjects);

    if (!found)
        return add_total(totals, &fresh);
    if ((*found)->minute != fresh.minute) {
        write_total(totals->compactor->writer, *found);
        fresh.last_ns = (*found)->last_ns;
        **found = fresh;
    }
    return *found;
}

static void write_node(const void *node, VISIT visit, void *writer) {
    if (visit == postorder || visit == leaf)
        write_total(writer, *(const Total *const *)node);
}

void totals_finish(Totals *totals) {
    twalk_r(totals->tree, write_node, totals->compactor->writer);
    tdestroy(TAKE(totals->tree), free);
}
