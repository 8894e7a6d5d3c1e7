/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/record/compute/tracer.h"

#include <string.h>

void tracer_init(Tracer *tracer, Writer *writer, bool profile) {
    *tracer = (Tracer){{writer, profile}};
    TAILQ_INIT(&tracer->open);
    TAILQ_INIT(&tracer->payloads);
}

static bool prepare(Tracer *tracer) {
    if (!tracer->signatures && (tracer->signatures = calloc(CALL_FUNCTIONS_MAX, sizeof(Signature))))
        for (size_t i = 0; call_at(i); i++)
            signature_parse(&tracer->signatures[i], i);
    tracer->totals = tracer->totals ?: calloc(CALL_FUNCTIONS_MAX, sizeof(FunctionTotals));
    return tracer->signatures && tracer->totals;
}

static Payload *find_payload(const Tracer *tracer, uint32_t tid) {
    Payload *payload;

    TAILQ_FOREACH (payload, &tracer->payloads, link)
        if (payload->tid == tid)
            break;
    return payload;
}

/* If a piece is missing, the data stays too short, and claim_data() then rejects it. */
static void take_piece(Tracer *tracer, const DataEvent *piece) {
    size_t size = piece->head.size - sizeof(CallHead);
    Payload *payload = find_payload(tracer, piece->head.tid);

    if (!payload && (payload = calloc(1, sizeof(*payload)))) {
        payload->tid = piece->head.tid;
        TAILQ_INSERT_HEAD(&tracer->payloads, payload, link);
    }
    if (!payload || (piece->head.data && piece->head.data != payload->data.size))
        return;

    char *bytes = realloc(payload->data.bytes, piece->head.data + size + 1);
    if (bytes) {
        *(char *)mempcpy(bytes + piece->head.data, piece->bytes, size) = '\0';
        payload->data = (Data){bytes, piece->head.data + size};
    }
}

static Data claim_data(Tracer *tracer, const CallHead *head) {
    _cleanup_(freep) Payload *payload = find_payload(tracer, head->tid);
    Data data = payload ? payload->data : (Data){};

    if (payload)
        TAILQ_REMOVE(&tracer->payloads, payload, link);
    if (data.size && data.size == head->data)
        return data;
    free(data.bytes);
    return (Data){.is_broken = head->data != 0};
}

static void follow(ComputeState *state, const ApiCall *call) {
    bool failed = call_has_failed(call);
    Object *made = failed ? NULL : objects_follow(state, call);

    if (call_get_verb(call) == VERB_BUILD)
        kernels_follow_build(state, call, made);
    if (failed) {
        if (call->queue)
            queues_withdraw(state, call);
        return;
    }

    (call_get_api(call) == API_VULKAN ? command_buffers_follow : commands_follow)(state, call);
    kernels_follow(state, call, made);
    queues_follow(state, call, made);
}

static void discard(Tracer *tracer, ApiCall *call) {
    TAILQ_REMOVE(&tracer->open, call, link);
    free(call->data.bytes);
    free(call);
}

static void complete(Tracer *tracer, ApiCall *call) {
    FunctionTotals *totals = &tracer->totals[call->function];
    char result[CALL_RESULT_SIZE], arguments[ROW_TEXT_SIZE];
    bool failed = call_has_failed(call);

    totals->calls++;
    totals->returns += call->end_ns != 0;
    totals->errors += failed;
    totals->total_ns += call->end_ns ? call->end_ns - call->start_ns : 0;
    totals->changed = true;

    if (tracer->state.profile) {
        call_write_result(call, result);
        call_write_arguments(call, arguments);
        writer_add(tracer->state.writer,
                   ROW(calls, .id = call->id, .function = call->function + 1, .tid = call->tid,
                       .start_ns = call->start_ns, .end_ns = call->end_ns,
                       .queue = call->queue ? call->queue->id : 0,
                       .blocking = call_is_blocking(call), .failed = failed, .result = result,
                       .arguments = arguments));
    }
    if (call->signature->plan.data_kind == DATA_STRINGS && call->data.is_broken && !failed)
        WRITER_NOTE(tracer->state.writer, REASON_SOURCE_NOT_RECORDED, "%s", "");
    follow(&tracer->state, call);
    discard(tracer, call);
}

/* Returns the thread's innermost open call. The list has the latest call first. */
static ApiCall *find_open(const Tracer *tracer, uint32_t tid) {
    ApiCall *call;

    TAILQ_FOREACH (call, &tracer->open, link)
        if (call->tid == tid)
            break;
    return call;
}

static ApiCall *open_call(Tracer *tracer, const ApiCall *seen) {
    ApiCall *call = malloc(sizeof(*call));

    if (call) {
        *call = *seen;
        call->id = ++tracer->call_count;
        TAILQ_INSERT_HEAD(&tracer->open, call, link);
        tracer->apis |= 1U << call_get_api(call);
    }
    return call;
}

/* The program's first OpenCL call began before there was a driver to notice, so the layer reports
 * it. The report is not needed if the probes were in place already. */
static void add_first_call(Tracer *tracer, const ApiCall *notice, const LayerReport *report) {
    ApiCall *call =
        tracer->apis & 1U << API_OPENCL
            ? NULL
            : open_call(tracer, &(ApiCall){&tracer->signatures[VULKAN_CALLS], .tid = notice->tid,
                                           .function = VULKAN_CALLS});

    if (!call)
        return;
    call->end_ns = notice->start_ns;
    call->start_ns = call->end_ns - (int64_t)MIN(report->first.start_ago, (uint64_t)call->end_ns);
    call->returned[RETURN_VALUE] = report->first.result;
    memcpy(call->words, report->first.arguments, sizeof(report->first.arguments));
    complete(tracer, call);
}

static void take_notice(Tracer *tracer, const ApiCall *notice) {
    const LayerReport *report = (const void *)call_fetched(notice, MEANS_STRUCTURE);

    if (report && report->kind == LAYER_FIRST_CALL)
        add_first_call(tracer, notice, report);
    else
        queues_take_notice(&tracer->state, notice, find_open(tracer, notice->tid));
    free(notice->data.bytes);
}

static bool take_call(Tracer *tracer, const CallEvent *event) {
    const CallHead *head = &event->head;
    const Signature *signature = &tracer->signatures[head->function];
    ApiCall seen = {signature,
                    .start_ns = (int64_t)head->time,
                    .tid = head->tid,
                    .function = head->function,
                    .paired = head->paired,
                    .stack = event->stack,
                    .data = claim_data(tracer, head)},
            *call;
    Verb verb = signature->function->verb;

    memcpy(seen.words, event->words, signature->plan.word_count * sizeof(uint64_t));
    if (signature->plan.flags & PLAN_INTERNAL) {
        take_notice(tracer, &seen);
        return true;
    }

    /* Stacks grow downwards, so a call that is no higher on the stack than this one will not
     * return. */
    while ((call = find_open(tracer, head->tid)) && (!call->paired || call->stack <= event->stack))
        complete(tracer, call);
    if (!(call = open_call(tracer, &seen)))
        return false;

    call->queue = queues_get(&tracer->state, call, call_queue_handle(call));
    if (call->queue && (verb >= VERB_LAUNCH || verb == VERB_SUBMIT))
        queues_expect(&tracer->state, call);
    if (verb == VERB_RETAIN || verb == VERB_RELEASE)
        objects_count_reference(&tracer->state, call);

    /* A command's call stays open, because the layer may still report on it. */
    if (!call->paired && !(signature->plan.flags & PLAN_READS_OUTPUT) &&
        !(signature->function->command && tracer->state.profile))
        complete(tracer, call);
    return true;
}

static void take_return(Tracer *tracer, const CallEvent *event) {
    Data data = claim_data(tracer, &event->head);
    ApiCall *call;

    while ((call = find_open(tracer, event->head.tid)) && call->stack < event->stack)
        complete(tracer, call);
    if (!call || call->stack != event->stack ||
        (call->paired && call->function != event->head.function)) {
        free(data.bytes);
        return;
    }

    if (event->head.data) {
        free(call->data.bytes);
        call->data = data;
    }
    call->end_ns = call->paired ? MAX((int64_t)event->head.time, call->start_ns) : 0;
    memcpy(call->returned, event->words, sizeof(call->returned));
    complete(tracer, call);
}

/* Once a program presents, its earlier Vulkan calls were just a game's set-up and are deleted,
 * unless it has dispatched compute work. */
static void take_first_present(Tracer *tracer) {
    tracer->draws = true;
    tracer->state.has_unseen_dispatches = false;
    TAILQ_FOREACH_SAFE (call, &tracer->open, link)
        if (call_get_api(call) == API_VULKAN)
            discard(tracer, call);

    if (tracer->state.launches[API_VULKAN]) {
        WRITER_NOTE(tracer->state.writer, REASON_VULKAN_CALLS_ENDED, "%s", "");
        return;
    }
    tracer_write_totals(tracer);
    writer_execute(
        tracer->state.writer,
        "DELETE FROM calls WHERE function IN (SELECT id FROM api_functions WHERE api = 'vulkan');"
        "DELETE FROM minutes WHERE kind IN ('" MINUTES_CALLS "', '" MINUTES_ERRORS "') AND "
        "subject IN (SELECT id FROM api_functions WHERE api = 'vulkan');"
        "DELETE FROM timings WHERE call NOT IN (SELECT id FROM calls);"
        "DELETE FROM queues WHERE context IN (SELECT id FROM contexts WHERE api = 'vulkan');"
        "DELETE FROM contexts WHERE api = 'vulkan';"
        "DELETE FROM programs WHERE api = 'vulkan';"
        "DELETE FROM api_functions WHERE api = 'vulkan'");
}

bool tracer_take(Tracer *tracer, const CallHead *event, uint64_t lost) {
    if (!prepare(tracer))
        return false;

    /* The lost events may include an open call's return. The next return that fits could then
     * belong to another call, so all open calls are completed here. */
    if (TAKE_AS(tracer->lost, lost) != lost || event->role == ROLE_BACK_OFF) {
        while (!TAILQ_EMPTY(&tracer->open))
            complete(tracer, TAILQ_LAST(&tracer->open, CallList));
        tracer->state.generation++;
    }

    if (event->role == ROLE_DRAWS)
        take_first_present(tracer);
    else if (event->role == ROLE_BACK_OFF)
        WRITER_NOTE(tracer->state.writer, REASON_CALLS_BACKED_OFF, "%s", "");
    else if (event->role == ROLE_DATA)
        take_piece(tracer, (const DataEvent *)event);
    else if (event->role == ROLE_RETURN)
        take_return(tracer, (const CallEvent *)event);
    else if (event->api != API_VULKAN || !tracer->draws)
        return take_call(tracer, (const CallEvent *)event);
    return true;
}

static CallKind kind_of(const Signature *signature) {
    Verb verb = signature->function->verb;

    if (verb >= VERB_TO_DEVICE)
        return CALL_TRANSFER;
    if (verb >= VERB_LAUNCH || verb == VERB_SUBMIT)
        return CALL_LAUNCH;
    if (verb == VERB_FINISH || verb == VERB_FINISH_ALL)
        return CALL_FINISH;
    if (verb == VERB_WAIT || verb == VERB_BUILD)
        return verb == VERB_WAIT ? CALL_WAIT : CALL_BUILD;
    return strstr(signature->function->name, "Enqueue") ||
                   (signature->plan.api == API_CUDA && signature->places[MEANS_QUEUE])
               ? CALL_ENQUEUE
               : CALL_OTHER;
}

void tracer_write_totals(Tracer *tracer) {
    for (int64_t i = 0; tracer->totals && i < CALL_FUNCTIONS_MAX; i++) {
        FunctionTotals *totals = &tracer->totals[i];
        const Signature *signature = &tracer->signatures[i];

        if (TAKE_AS(totals->changed, false))
            writer_add(tracer->state.writer,
                       ROW(api_functions, .id = i + 1, .calls = totals->calls,
                           .returns = totals->returns, .errors = totals->errors,
                           .total_ns = totals->total_ns, .name = signature->function->name,
                           .api = api_name(signature->plan.api),
                           .kind = call_kind_names[kind_of(signature)],
                           .successor = signature->function->successor));
    }
    kernels_write(&tracer->state);
    commands_write_totals(&tracer->state);
}

void tracer_finish(Tracer *tracer, bool seen_to_end) {
    while (!TAILQ_EMPTY(&tracer->open))
        complete(tracer, TAILQ_LAST(&tracer->open, CallList));
    tracer_write_totals(tracer);
    if (seen_to_end && tracer->signatures && !tracer->state.generation)
        objects_write_leaks(&tracer->state, tracer->signatures);
    if (tracer->state.has_unnamed)
        WRITER_NOTE(tracer->state.writer, REASON_KERNEL_NAMES_UNKNOWN, "%s", "");
    if (tracer->state.has_unseen_dispatches)
        WRITER_NOTE(tracer->state.writer, REASON_DISPATCHES_UNSEEN, "%s", "");
}

int64_t tracer_count_launches(const Tracer *tracer, uint32_t *apis) {
    int64_t launches = 0;

    for (Api api = 0; api < API_COUNT; api++) {
        capped_add(&launches, tracer->state.launches[api]);
        *apis |= tracer->state.launches[api] ? 1U << api : 0;
    }
    return launches;
}
