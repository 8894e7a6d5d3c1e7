/* SPDX-License-Identifier: MIT */
#include "agent/analysis/advice.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

#include "daemon/common/clock.h"
#include "daemon/common/text.h"

#define CASES_PER_RULE 5

/* A pattern of calls must repeat this often before it is worth advice. */
#define REPEATS_MIN 10

#define SHORT_KERNEL_NS NS_PER_MS
#define GPU_ITEMS_PER_UNIT 64
#define ITEMS_FOR_ANY_GPU 256
#define FILLED_MIN 0.75
#define TRANSFER_TIME_MIN_NS (10 * NS_PER_MS)

/* A QueueState remembers the latest calls on one queue. */
typedef struct QueueState {
    const TracedCall *last;
    int64_t in_a_row; /* consecutive launches, not counting a finish after them */
    bool is_drained;
} QueueState;

/* These count the wasteful sequences of calls, over all queues. */
typedef struct WastefulCalls {
    int64_t idle_finishes, blocked_writes, lone_launches;
} WastefulCalls;

typedef struct PoorSizes {
    int64_t small;
    const DeviceCommand *small_launch, *odd_group_launch;
} PoorSizes;

typedef struct Adviser {
    AdviceList *list;
    const Computed *computed;
    const ComputeSummary *summary;
    WastefulCalls wasteful;
    PoorSizes *poor_sizes; /* one for each kernel */
    const char *rule;
    size_t cases;
} Adviser;

static _printf_(2) void advise(Adviser *adviser, const char *format, ...) {
    va_list arguments;

    if (adviser->cases++ >= CASES_PER_RULE || adviser->list->count == ADVICE_MAX)
        return;

    Advice *advice = &adviser->list->items[adviser->list->count++];
    advice->rule = adviser->rule;
    va_start(arguments, format);
    vsnprintf(advice->message, sizeof(advice->message), format, arguments);
    va_end(arguments);
}

static void check_failures(Adviser *adviser) {
    FOREACH_ARRAY (function, adviser->computed->functions, adviser->computed->function_count)
        if (function->errors)
            advise(adviser,
                   "%s failed in %" PRId64 " of %" PRId64 " call%s, %swith %s. "
                   "`gfxmon trace CAPTURE --failed` shows the arguments.",
                   function->name, function->errors, function->calls, PLURAL(function->calls),
                   function->errors > 1 ? "most often " : "", function->usual_error);
}

static void check_leaks(Adviser *adviser) {
    char bytes[UNIT_TEXT_SIZE];

    FOREACH_ARRAY (function, adviser->computed->functions, adviser->computed->function_count)
        if (function->leaked)
            advise(adviser, "%" PRId64 " %s%s from %s%s%s %s never released.", function->leaked,
                   function->leaked_type, PLURAL(function->leaked), function->name,
                   function->leaked_bytes ? " with " : "",
                   function->leaked_bytes ? units_of_bytes(bytes, (double)function->leaked_bytes)
                                          : "",
                   function->leaked == 1 ? "was" : "were");
}

static void check_deprecated(Adviser *adviser) {
    FOREACH_ARRAY (function, adviser->computed->functions, adviser->computed->function_count)
        if (function->is_deprecated)
            advise(adviser, "%s is deprecated%s%s.", function->name,
                   function->successor[0] ? ": later versions have " : "", function->successor);
}

static void check_blocking(Adviser *adviser) {
    if (adviser->wasteful.blocked_writes >= REPEATS_MIN)
        advise(adviser,
               "%" PRId64 " times the program waited for a write and then gave the same queue a "
               "kernel, which would have waited by itself. Make the write non-blocking, "
               "unless the program changes that memory at once.",
               adviser->wasteful.blocked_writes);
}

static void check_synchronisation(Adviser *adviser) {
    const DeviceTime *time = &adviser->summary->all_kernels;

    if (adviser->wasteful.idle_finishes >= REPEATS_MIN)
        advise(adviser,
               "%" PRId64 " times the program waited for a queue that it had already waited "
               "for, with nothing enqueued since. Remove those waits.",
               adviser->wasteful.idle_finishes);
    if (adviser->wasteful.lone_launches >= REPEATS_MIN &&
        time->total_ns / time->timed < SHORT_KERNEL_NS)
        advise(adviser,
               "%" PRId64 " times the program waited for a single short launch and then made "
               "the next, so the device was idle in between. Wait once for several.",
               adviser->wasteful.lone_launches);
}

static void check_small_launches(Adviser *adviser) {
    for (size_t i = 0; i < adviser->computed->kernel_count; i++) {
        const PoorSizes *poor_sizes = &adviser->poor_sizes[i];

        if (poor_sizes->small >= REPEATS_MIN)
            advise(adviser,
                   "%" PRId64 " launches of %.200s are too small to fill the device, such as one "
                   "of %" PRId64 " work-item%s. Give each more work, in more groups.",
                   poor_sizes->small, poor_sizes->small_launch->kernel->name,
                   poor_sizes->small_launch->items, PLURAL(poor_sizes->small_launch->items));
    }
}

static void check_group_sizes(Adviser *adviser) {
    for (size_t i = 0; i < adviser->computed->kernel_count; i++) {
        const DeviceCommand *one = adviser->poor_sizes[i].odd_group_launch;

        if (one)
            advise(adviser,
                   "%.200s runs in work-groups of %" PRId64 ", and the device works on %" PRId64
                   " items at a time. Use a multiple of that.",
                   one->kernel->name, one->group_items, one->kernel->group_multiple);
    }
}

/* Only transfers that the device timed count here, because an upper bound would prove nothing. */
static void check_transfer_time(Adviser *adviser) {
    const ComputeSummary *summary = adviser->summary;
    char texts[3][UNIT_TEXT_SIZE];
    double ns = 0, bytes = 0;

    FOREACH_ARRAY (time, summary->transfers, DIRECTION_ON_DEVICE)
        if (time->timing == TIMING_DEVICE) {
            ns += time->total_ns;
            bytes += time->timed_bytes;
        }
    if (ns >= TRANSFER_TIME_MIN_NS && ns > summary->all_kernels.total_ns)
        advise(adviser,
               "Moving %s to and from the device took %s, and the kernels only %s. Keep data on "
               "the device from one kernel to the next.",
               units_of_bytes(texts[0], bytes), units_of_time(texts[1], ns),
               units_of_time(texts[2], summary->all_kernels.total_ns));
}

static bool is_kind(const TracedCall *call, CallKind kind) {
    return call && call->function->kind == kind;
}

static void follow_call(WastefulCalls *wasteful, QueueState *state, const TracedCall *call) {
    CallKind kind = call->function->kind;

    if (kind == CALL_FINISH) {
        wasteful->idle_finishes += TAKE_AS(state->is_drained, true);
    } else if (kind == CALL_LAUNCH || kind == CALL_TRANSFER || kind == CALL_ENQUEUE) {
        state->is_drained = false;
    } else {
        return;
    }
    if (kind == CALL_LAUNCH && is_kind(state->last, CALL_TRANSFER))
        wasteful->blocked_writes +=
            state->last->blocking && strstr(state->last->function->name, "Write");
    wasteful->lone_launches +=
        kind == CALL_LAUNCH && is_kind(state->last, CALL_FINISH) && state->in_a_row == 1;

    state->in_a_row = kind == CALL_LAUNCH
                          ? (is_kind(state->last, CALL_LAUNCH) ? state->in_a_row : 0) + 1
                      : kind == CALL_FINISH ? state->in_a_row
                                            : 0;
    state->last = call;
}

static bool is_too_small(const DeviceCommand *command) {
    const ComputeQueue *queue = command->call->queue;
    int64_t units = queue ? MIN(queue->compute_units, INT32_MAX) : 0;

    if (!command->items)
        return false;
    if (command->items / (command->group_items ?: 1) < units)
        return true;
    if (queue && queue->is_gpu)
        return command->items < MAX(units * GPU_ITEMS_PER_UNIT, ITEMS_FOR_ANY_GPU);
    return !units && command->items == 1;
}

static void follow_launch(PoorSizes *poor_sizes, const DeviceCommand *command) {
    int64_t size = command->group_items, multiple = command->kernel->group_multiple;

    if (is_too_small(command)) {
        poor_sizes->small++;
        poor_sizes->small_launch = command;
    }
    if (size && multiple && size < command->items &&
        (double)size < FILLED_MIN * (double)roundup(size, multiple))
        poor_sizes->odd_group_launch = command;
}

int advice_give(AdviceList *list, const Computed *computed, const ComputeSummary *summary) {
    static const struct {
        const char *name;
        void (*check)(Adviser *adviser);
    } rules[] = {
        {"failing-call", check_failures},         {"leaked-object", check_leaks},
        {"deprecated-call", check_deprecated},    {"needless-blocking", check_blocking},
        {"needless-sync", check_synchronisation}, {"small-launch", check_small_launches},
        {"work-group-size", check_group_sizes},   {"transfer-time", check_transfer_time},
    };
    _cleanup_(freep) QueueState *states = calloc(computed->queue_count + 1, sizeof(*states));
    _cleanup_(freep) PoorSizes *poor_sizes =
        calloc(computed->kernel_count + 1, sizeof(*poor_sizes));
    Adviser adviser = {list, computed, summary, .poor_sizes = poor_sizes};

    if (!states || !poor_sizes)
        return -ENOMEM;
    FOREACH_ARRAY (call, computed->calls, computed->call_count)
        if (call->queue && !call->failed)
            follow_call(&adviser.wasteful, &states[call->queue - computed->queues], call);
    FOREACH_ARRAY (command, computed->commands, computed->command_count)
        if (command->kernel)
            follow_launch(&poor_sizes[command->kernel - computed->kernels], command);

    list->count = 0;
    FOREACH_ARRAY (rule, rules, COUNT_OF(rules)) {
        adviser.rule = rule->name;
        adviser.cases = 0;
        rule->check(&adviser);
    }
    return 0;
}
