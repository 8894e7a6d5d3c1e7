/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/record/fold/totals.h"

#include <search.h>
#include <string.h>

#include "daemon/common/clock.h"

static void bind_subject(sqlite3_stmt *statement, const Total *total) {
    sqlite3_bind_text(statement, 1, total->kind, -1, SQLITE_STATIC);
    sqlite3_bind_int64(statement, 2, total->subject);
    sqlite3_bind_text(statement, 3, total->scope, -1, SQLITE_STATIC);
}

int64_t totals_read_last(const Compactor *compactor, const char *kind, int64_t subject,
                         const char *scope) {
    sqlite3_stmt *statement = writer_prepare(
        compactor->writer, "SELECT last FROM minutes WHERE kind = ? AND subject = ? AND scope = ? "
                           "ORDER BY minute DESC LIMIT 1");

    if (!statement)
        return 0;
    bind_subject(statement, &(Total){kind, scope, subject});
    return writer_run(compactor->writer, statement);
}

static void write_total(Writer *writer, const Total *total) {
    sqlite3_stmt *statement = writer_prepare(
        writer, ADD_TO_MINUTES("measured, last, bounded, total, most, bytes, measured_bytes",
                               "VALUES (?, ?, ?, ?, ?, ?, nullif(?, 0), ?, ?, ?, ?, ?)"));
    const int64_t numbers[] = {total->minute, total->count, total->measured, total->last_ns,
                               total->bounded};
    const double sums[] = {total->total_ns, total->most_ns, total->bytes, total->measured_bytes};
    int parameter = 3;

    if (!statement || !(total->count || total->measured))
        return;
    bind_subject(statement, total);
    FOREACH_ARRAY (number, numbers, COUNT_OF(numbers))
        sqlite3_bind_int64(statement, ++parameter, *number);
    FOREACH_ARRAY (sum, sums, COUNT_OF(sums))
        sqlite3_bind_double(statement, ++parameter, *sum);
    writer_run(writer, statement);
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
