/* SPDX-License-Identifier: MIT */
#include "agent/capture/compute.h"

#include "agent/capture/reader.h"
#include "daemon/common/text.h"

const char *const timing_names[TIMINGS] = {"device", "upper-bound", "none"};

#define COMPUTED (&reader->capture->computed)
#define NUMBER(column) reader_number(reader, column)
#define ADD(name, ...) READER_ADD(reader, COMPUTED->name##s, COMPUTED->name##_count, __VA_ARGS__)
#define APPEND(name) READER_APPEND(reader, COMPUTED->name##s, COMPUTED->name##_count)

/* Finds the element whose id is in @column, or gives NULL. */
#define FIND(name, column) \
    SORTED_FIND_EXACTLY(COMPUTED->name##s, COMPUTED->name##_count, NUMBER(column))

static void on_function(Reader *reader) {
    ApiFunction *function = APPEND(function);

    if (!function)
        return;
    *function = (ApiFunction){
        NUMBER(0),
        NUMBER(1),
        NUMBER(2),
        NUMBER(3),
        NUMBER(4),
        .is_deprecated = NUMBER(9),
        .kind = name_find(call_kind_names, CALL_KINDS, reader_raw_text(reader, 7), CALL_OTHER)};
    READER_TEXT(function->name, reader, 5);
    READER_TEXT(function->api, reader, 6);
    READER_TEXT(function->successor, reader, 8);
}

static void on_error(Reader *reader) {
    ApiFunction *function = FIND(function, 0);

    if (function)
        READER_TEXT(function->usual_error, reader, 1);
}

static void on_leak(Reader *reader) {
    ApiFunction *function = FIND(function, 0);

    if (function) {
        function->leaked = NUMBER(1);
        function->leaked_bytes = NUMBER(2);
        READER_TEXT(function->leaked_type, reader, 3);
    }
}

static void on_context(Reader *reader) {
    ComputeContext *context = APPEND(context);

    if (context) {
        *context = (ComputeContext){NUMBER(0), NUMBER(1), NUMBER(2)};
        READER_TEXT(context->api, reader, 3);
    }
}

static void on_queue(Reader *reader) {
    ComputeQueue *queue = APPEND(queue);

    if (queue) {
        *queue = (ComputeQueue){NUMBER(0), NUMBER(1), FIND(context, 2), NUMBER(3)};
        READER_TEXT(queue->device, reader, 4);
    }
}

static void on_program(Reader *reader) {
    ComputeProgram *program = APPEND(program);

    if (program) {
        *program = (ComputeProgram){NUMBER(0), NUMBER(1), NUMBER(2),
                                    .options = reader_copy_whole_text(reader, 5)};
        READER_TEXT(program->api, reader, 3);
        READER_TEXT(program->result, reader, 4);
    }
}

static void on_kernel(Reader *reader) {
    ComputeKernel *kernel = APPEND(kernel);

    if (kernel) {
        *kernel = (ComputeKernel){NUMBER(0), NUMBER(1),        NUMBER(2),
                                  -1,        FIND(program, 3), reader_copy_text(reader, 4)};
        READER_TEXT(kernel->api, reader, 5);
    }
}

static void on_shape(Reader *reader) {
    ComputeKernel *kernel = FIND(kernel, 0);

    if (!kernel)
        return;
    kernel->local_bytes = MAX(kernel->local_bytes, NUMBER(5) - 1);
    if (kernel->shape_count == SHAPES_KEPT)
        return;

    LaunchShape *shape = &kernel->shapes[kernel->shape_count++];
    READER_TEXT(shape->global, reader, 1);
    READER_TEXT(shape->local, reader, 2);
    READER_TEXT(shape->groups, reader, 3);
    shape->launches = NUMBER(4);
}

static Direction direction_at(const Reader *reader, int column) {
    return name_find(direction_names, DIRECTIONS, reader_raw_text(reader, column),
                     DIRECTION_UNKNOWN);
}

static void on_transfers(Reader *reader) {
    COMPUTED->transfers[direction_at(reader, 0)] = (Transfers){NUMBER(1), NUMBER(2), NUMBER(3)};
}

static void on_call(Reader *reader) {
    const ApiFunction *function = FIND(function, 3);

    if (function)
        ADD(call, NUMBER(0), {NUMBER(1), NUMBER(2) ? MAX(NUMBER(1), NUMBER(2)) : 0}, function,
            FIND(queue, 4), NUMBER(5), NUMBER(6), NUMBER(7));
}

static void on_command(Reader *reader) {
    const TracedCall *call = FIND(call, 0);

    if (call)
        ADD(command, call, FIND(kernel, 1), direction_at(reader, 2),
            name_find(timing_names, TIMINGS, reader_raw_text(reader, 3), TIMING_NONE),
            {NUMBER(4), MAX(NUMBER(4), NUMBER(5))}, NUMBER(6), NUMBER(7) - 1, NUMBER(8), NUMBER(9));
}

void computed_read(Reader *reader) {
    static const Query queries[] = {
        {"SELECT id, calls, returns, errors, total_ns, name, api, kind, successor, "
         "successor NOT NULL FROM api_functions ORDER BY id",
         on_function},
        {"SELECT function, result FROM (SELECT function, result, 1 AS count FROM calls WHERE failed "
         "UNION ALL SELECT subject, scope, count FROM minutes WHERE kind = '" MINUTES_ERRORS "') "
         "GROUP BY 1, 2 ORDER BY total(count)",
         on_error},
        {"SELECT function, count, bytes, type FROM leaks", on_leak},
        {"SELECT id, buffers, buffer_bytes, api FROM contexts "
         "WHERE buffers OR id IN (SELECT context FROM queues) ORDER BY id",
         on_context},
        {"SELECT id, compute_units, context, is_cpu = 0, device FROM queues ORDER BY id", on_queue},
        {"SELECT id, build_ns, (SELECT length(CAST(text AS BLOB)) FROM sources WHERE id = source), api, "
         "result, options FROM programs ORDER BY id",
         on_program},
        {"SELECT id, launches, group_multiple, program, name, api FROM kernels ORDER BY id",
         on_kernel},
        {"SELECT kernel, global_size, local_size, groups, total(count), max(bytes) + 1 FROM commands "
         "WHERE kernel GROUP BY 1, 2, 3, 4 ORDER BY 5 DESC",
         on_shape},
        {"SELECT direction, calls, bytes, unsized FROM transfers", on_transfers},
        {"SELECT id, start_ns, end_ns, function, queue, tid, blocking, failed FROM calls ORDER BY id",
         on_call},
        {"SELECT call, kernel, direction, timing, start_ns, end_ns, count, bytes + 1, items, "
         "group_items FROM commands LEFT JOIN timings USING (call) ORDER BY call",
         on_command},
    };

    FOREACH_ARRAY (query, queries, COUNT_OF(queries))
        reader_query(reader, query->sql, query->handler);
}

void computed_clear(Computed *computed) {
    FOREACH_ARRAY (program, computed->programs, computed->program_count)
        free(program->options);
    FOREACH_ARRAY (kernel, computed->kernels, computed->kernel_count)
        free(kernel->name);
    free(computed->functions);
    free(computed->contexts);
    free(computed->queues);
    free(computed->programs);
    free(computed->kernels);
    free(computed->calls);
    free(computed->commands);
    *computed = (Computed){};
}
