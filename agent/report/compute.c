/* SPDX-License-Identifier: MIT */
#include "agent/report/compute.h"

#include <inttypes.h>
#include <math.h>

#include "agent/report/style.h"
#include "daemon/common/text.h"

#define NAME_BYTES_SHOWN 60

static void add_time(TextTable *table, double ns) {
    table_add(table, "%s", units_of_time((char[UNIT_TEXT_SIZE]){0}, ns));
}

static void add_bytes(TextTable *table, double bytes) {
    table_add(table, "%s", units_of_bytes((char[UNIT_TEXT_SIZE]){0}, bytes < 0 ? NAN : bytes));
}

static void add_count(TextTable *table, double count) {
    table_add(table, isnan(count) ? "-" : "%.0f", count);
}

static void add_rate(TextTable *table, double rate, Timing timing) {
    table_add(table, isnan(rate) ? "-" : "%s%s/s", timing == TIMING_DEVICE ? "" : "≥ ",
              units_of_bytes((char[UNIT_TEXT_SIZE]){0}, rate));
}

static void add_name(TextTable *table, const char *name) {
    table_add_name(table, name, NAME_BYTES_SHOWN);
}

static void add_timing(TextTable *table, const DeviceTime *time, int64_t count) {
    if (time->timing != TIMING_NONE && time->timed < (double)count)
        table_add(table, "%s, of %.0f", timing_names[time->timing], time->timed);
    else
        table_add(table, "%s", timing_names[time->timing]);
}

static void add_start(TextTable *table, const Summary *summary, int64_t time_ns) {
    table_add(table, "%.6f s", seconds_into(summary->capture, time_ns));
}

static size_t fill_kernels(TextTable *table, const Summary *summary) {
    size_t count = summary->capture->computed.kernel_count;

    FOREACH_ARRAY (each, summary->compute.kernels, MIN(count, WORST_COUNT)) {
        const ComputeKernel *kernel = each->kernel;
        const LaunchShape *shape = kernel->shapes;

        table_add(table, "%" PRId64, kernel->id);
        add_name(table, kernel->name);
        table_add(table, "%" PRId64, kernel->launches);
        add_time(table, each->time.total_ns);
        add_time(table, each->time.total_ns / each->time.timed);
        add_timing(table, &each->time, kernel->launches);
        table_add(table, "%s%s%s%s",
                  shape->global[0]   ? shape->global
                  : shape->groups[0] ? shape->groups
                                     : "-",
                  shape->local[0]    ? " / "
                  : shape->groups[0] ? " groups"
                                     : "",
                  shape->local, kernel->shape_count > 1 ? ", …" : "");
        add_bytes(table, (double)kernel->local_bytes);
    }
    return count;
}

static size_t fill_kernel_samples(TextTable *table, const Summary *summary) {
    size_t count = summary->capture->computed.kernel_count, shown = 0;

    FOREACH_ARRAY (each, summary->compute.kernels, MIN(count, WORST_COUNT)) {
        char counts[256] = "";

        if (!(each->samples > 0))
            continue;
        for (int i = 1; i < COUNTER_COUNT; i++)
            if (!isnan(each->counts[i]))
                text_list_add(counts, sizeof(counts), "%.0f %s", each->counts[i], counter_names[i]);
        table_add(table, "%" PRId64, each->kernel->id);
        add_name(table, each->kernel->name);
        add_count(table, each->samples);
        table_add(table, "%.1f%%", 100 * each->samples / (double)summary->profile.samples);
        table_add(table, "%s", counts[0] ? counts : "-");
        shown++;
    }
    return shown;
}

static size_t fill_transfers(TextTable *table, const Summary *summary) {
    size_t shown = 0;

    for (Direction direction = 0; direction < DIRECTIONS; direction++) {
        const Transfers *totals = &summary->capture->computed.transfers[direction];
        const DeviceTime *time = &summary->compute.transfers[direction];
        char bytes[UNIT_TEXT_SIZE];

        if (!totals->calls)
            continue;
        table_add(table, "%s", direction_names[direction]);
        table_add(table, "%" PRId64, totals->calls);
        table_add(table, totals->unsized ? "%s, and %" PRId64 " of unknown size" : "%s",
                  units_of_bytes(bytes, (double)totals->bytes), totals->unsized);
        add_time(table, time->total_ns);
        add_rate(table, rate_of(time->timed_bytes, time->total_ns), time->timing);
        add_timing(table, time, totals->calls);
        shown++;
    }
    return shown;
}

static size_t fill_functions(TextTable *table, const Summary *summary) {
    size_t count = summary->capture->computed.function_count;

    FOREACH_ARRAY (each, summary->compute.functions, MIN(count, WORST_COUNT)) {
        table_add(table, "%s", each->function->name);
        table_add(table, "%" PRId64, each->function->calls);
        add_count(table, each->errors);
        add_time(table, each->total_ns);
        add_time(table, each->max_ns);
    }
    return count;
}

static size_t fill_contexts(TextTable *table, const Summary *summary) {
    size_t count = summary->capture->computed.context_count;

    FOREACH_ARRAY (each, summary->compute.contexts, MIN(count, WORST_COUNT)) {
        table_add(table, "%" PRId64, each->context->id);
        table_add(table, "%s", each->context->api);
        table_add(table, "%zu", each->queues);
        table_add(table, "%" PRId64, each->context->buffers);
        add_bytes(table, (double)each->context->buffer_bytes);
        add_count(table, each->kernels.count);
        add_count(table, each->transfers.count);
        add_bytes(table, each->transfers.bytes);
        add_name(table, each->device);
    }
    return count;
}

static size_t fill_programs(TextTable *table, const Summary *summary) {
    const Computed *computed = &summary->capture->computed;

    FOREACH_ARRAY (program, computed->programs, MIN(computed->program_count, WORST_COUNT)) {
        table_add(table, "%" PRId64, program->id);
        add_time(table, program->build_ns ? (double)program->build_ns : NAN);
        add_bytes(table, (double)(program->source_bytes ?: -1));
        add_name(table, program->result);
        add_name(table, program->options);
    }
    return computed->program_count;
}

static size_t fill_longest_calls(TextTable *table, const Summary *summary) {
    size_t count = 0;

    for (const TracedCall *call; (call = summary->compute.longest_calls[count]); count++) {
        add_start(table, summary, call->span.start_ns);
        add_time(table, span_ns(call->span));
        table_add(table, "%u", call->tid);
        table_add(table, "%s", call->function->name);
    }
    return count;
}

static size_t fill_longest(TextTable *table, const Summary *summary,
                           const DeviceCommand *const *commands) {
    size_t count = 0;

    for (const DeviceCommand *command; (command = commands[count]); count++) {
        add_start(table, summary, command->span.start_ns);
        add_time(table, span_ns(command->span));
        table_add(table, "%s", timing_names[command->timing]);
        if (command->kernel) {
            table_add(table, "%" PRId64, command->count);
            add_name(table, command->kernel->name);
        } else {
            table_add(table, "%s", direction_names[command->direction]);
            add_bytes(table, (double)command->bytes);
            add_rate(table, rate_of((double)command->bytes, span_ns(command->span)),
                     command->timing);
        }
    }
    return count;
}

static size_t fill_longest_launches(TextTable *table, const Summary *summary) {
    return fill_longest(table, summary, summary->compute.longest_launches);
}

static size_t fill_longest_transfers(TextTable *table, const Summary *summary) {
    return fill_longest(table, summary, summary->compute.longest_transfers);
}

void compute_list_tables(const Summary *summary, TableHandler *handler, void *data) {
    /* Each fill function returns how many rows the table would have without a limit. */
    static const struct {
        const char *title, *alignments, *heading;
        size_t (*fill)(TextTable *table, const Summary *summary);
    } tables[] = {
        {"Kernels", "rlrrrllr", "# NAME LAUNCHES TOTAL AVERAGE TIMING SIZE LOCAL-MEMORY",
         fill_kernels},
        {"Kernels on the CPU", "rlrrl", "# NAME SAMPLES SHARE COUNTERS", fill_kernel_samples},
        {"Transfers", "lrrrrl", "DIRECTION CALLS BYTES TOTAL RATE TIMING", fill_transfers},
        {"Calls", "lrrrr", "FUNCTION CALLS ERRORS TOTAL LONGEST", fill_functions},
        {"Contexts", "rlrrrrrrl", "# API QUEUES BUFFERS ALLOCATED LAUNCHES TRANSFERS MOVED DEVICE",
         fill_contexts},
        {"Builds", "rrrll", "# TIME SOURCE RESULT OPTIONS", fill_programs},
        {"Longest launches", "rrlrl", "AT TIME TIMING LAUNCHES KERNEL", fill_longest_launches},
        {"Longest transfers", "rrllrr", "AT TIME TIMING DIRECTION BYTES RATE",
         fill_longest_transfers},
        {"Longest calls", "rrrl", "AT TIME THREAD FUNCTION", fill_longest_calls},
    };

    FOREACH_ARRAY (each, tables, COUNT_OF(tables)) {
        _cleanup_(table_clear) TextTable table = {each->alignments};
        char title[128];

        table_add_heading(&table, each->heading);

        size_t count = each->fill(&table, summary);
        FORMAT(title, count > WORST_COUNT ? "%s: %d of %zu" : "%s", each->title, WORST_COUNT,
               count);
        if (count)
            handler(data, title, &table);
    }
}

void compute_write(const Summary *summary, FILE *out) {
    compute_list_tables(summary, table_write_titled, out);
    if (summary->advice.count)
        style_print(out, STYLE_HEADING, "\nAdvice\n");
    FOREACH_ARRAY (advice, summary->advice.items, summary->advice.count)
        fprintf(out, "  %s [%s]\n", advice->message, advice->rule);
}
