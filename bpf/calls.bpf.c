/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * The probes on compute calls (OpenCL, CUDA, Vulkan compute) and on their returns.
 *
 * This code knows no API. The daemon derives a CallPlan for each function from the tables in
 * daemon/apis, and the plan says which arguments to copy into the event. The recorder interprets
 * them.
 */
#include "bpf/call-data.h"
#include "bpf/own-stack.h"

#define NS_PER_S 1000000000ULL
#define VK_PIPELINE_BIND_POINT_COMPUTE 1

/* Calls can nest: a runtime may call back into the program, which may call the runtime again. */
#define OPEN_CALLS_MAX 4

const volatile CallPlan call_plans[CALL_FUNCTIONS_MAX];

/*
 * A call that has not returned yet, with the addresses to read when it does. By then the runtime
 * has written to them, or has had them paged in.
 */
typedef struct OpenCall {
    __u64 stack, function;
    __u64 out, status, data, count, lengths;
} OpenCall;

/* The state of one calling thread. It cannot be kept per CPU, because a probe may be preempted. */
typedef struct Caller {
    CallEvent event;
    /* With this padding, the verifier need not relate a fetch's offset to its size. */
    __u64 margin[CALL_WORDS_MAX];
    OpenCall open[OPEN_CALLS_MAX];
    OpenCall unreturned; /* a call without a return probe, whose result is read at the next call */
    __u64 name;
    DataSender sender;
} Caller;

TASK_STORAGE(Caller) callers SEC(".maps");

typedef struct Hit {
    CallCookie cookie;
    Slot *slot;
    void *ring;
    Caller *caller;
    const volatile CallPlan *plan;
} Hit;

static __always_inline Caller *get_caller(void) {
    return bpf_task_storage_get(&callers, bpf_get_current_task_btf(), NULL,
                                BPF_LOCAL_STORAGE_GET_F_CREATE);
}

static __always_inline bool hit_init(Hit *hit, struct pt_regs *registers) {
    __u64 now = bpf_ktime_get_ns();
    const struct task_struct *task = bpf_get_current_task_btf();

    hit->cookie.value = bpf_get_attach_cookie(registers);

    __u32 index = hit->cookie.slot;
    __u64 function = hit->cookie.function;
    hit->slot = bpf_map_lookup_elem(&slots, &index);
    hit->ring = bpf_map_lookup_elem(&rings, &index);
    barrier_var(function);
    if (!hit->slot || !hit->ring || function >= CALL_FUNCTIONS_MAX || !hit->slot->enabled ||
        hit->cookie.generation != hit->slot->calls.generation ||
        !same_program(hit->slot, index, task))
        return false;
    hit->plan = &call_plans[function];
    if (!(hit->caller = get_caller())) {
        slot_lose(hit->slot, 1);
        return false;
    }
    hit->caller->sender.slot = index;
    hit->caller->event.head = (CallHead){now, .tid = thread_id(task), .api = hit->plan->api,
                                         .function = function, .paired = hit->cookie.paired};
    return true;
}

static __always_inline void emit(Hit *hit, Role role, __u64 word_count) {
    CallEvent *event = &hit->caller->event;
    __u64 size = __builtin_offsetof(CallEvent, words) + (word_count & 63) * sizeof(__u64);

    event->head.role = role;
    event->head.size = size;
    slot_emit(hit->slot, hit->ring, (Event *)event, size);
}

/*
 * Limits the rate of calls in watch depth, as a leaky bucket: each call moves paid_until forward.
 * Once that is a second ahead, the daemon is asked to take the probes out for a while.
 */
static __always_inline bool is_within_rate_limit(Hit *hit) {
    Calls *calls = &hit->slot->calls;
    __u64 now = hit->caller->event.head.time, paid_until = calls->paid_until;

    if (calls->backed_off)
        return false;
    calls->paid_until =
        (paid_until > now ? paid_until : now) +
        NS_PER_S / WATCHED_CALLS_PER_S * (hit->cookie.is_slow ? SLOW_CALL_WEIGHT : 1);
    if (paid_until < now + NS_PER_S)
        return true;

    calls->backed_off = true;
    slot_notify(hit->slot, hit->cookie.slot, NOTICE_CALLS);
    emit(hit, ROLE_BACK_OFF, 0);
    return false;
}

/*
 * Tells the program's own calls from internal ones. Drivers build some functions on others, and
 * each Vulkan layer has its own version of every function.
 */
static __always_inline bool called_by_program(const Hit *hit, __u64 address) {
    const CallEvent *event = &hit->caller->event;
    const Calls *calls = &hit->slot->calls;
    __u64 function = hit->cookie.function;

    if (hit->plan->api == API_OPENCL)
        return true;

    __u64 caller = word_at(event->stack);
    for (int i = 0; i < DRIVER_CODE_RANGES; i++)
        if (caller >= calls->driver_code[i].start && caller < calls->driver_code[i].end)
            return false;
    barrier_var(function);
    return function >= VULKAN_CALLS ||
           (!calls->draws &&
            word_at(word_at(event->words[0]) + calls->vulkan_offsets[function]) == address);
}

/*
 * Runs one Fetch of a plan. It is a global function so that the verifier checks it only once. On
 * Linux 6.1 it fails while a preempted thread on this CPU is in the middle of a look-up in task
 * storage.
 */
__noinline int run_fetch(__u32 kind, __u32 argument, __u32 at, __u32 count) {
    Caller *caller = get_caller();

    if (!caller)
        return -1;

    __u64 pointer = caller->event.words[argument % CALL_WORDS_MAX];
    __u64 *words = &caller->event.words[at % CALL_WORDS_MAX];
    if (kind == FETCH_POCL_QUEUE) {
        words[0] = pocl_last_serial(pointer);
    } else if (kind == FETCH_POCL_KERNEL) {
        caller->name = pocl_read_kernel(pointer, (PoclKernel *)words);
    } else if (kind == FETCH_POCL_EVENT) {
        pocl_read_event(pointer, (PoclEvent *)words);
    } else if (!pointer) {
        words[0] = words[1] = words[2] = 0;
    } else if (bpf_probe_read_user(words, count % CALL_WORDS_MAX * sizeof(__u64),
                                   (const void *)pointer) < 0) {
        /* The read may have failed because a list of only one or two sizes ends with its page. */
        words[0] = word_at(pointer);
        words[1] = word_at(pointer + sizeof(__u64));
    }
    return 0;
}

static __always_inline __u64 argument_at(const Hit *hit, __u32 number) {
    return number ? hit->caller->event.words[(number - 1) % CALL_WORDS_MAX] : 0;
}

static __always_inline OpenCall describe(const Hit *hit) {
    const volatile CallPlan *plan = hit->plan;
    __u32 data = plan->data;

    return (OpenCall){hit->caller->event.stack,
                      hit->cookie.function,
                      argument_at(hit, plan->out),
                      argument_at(hit, plan->status),
                      argument_at(hit, data),
                      hit->caller->event.words[(data - 2) % CALL_WORDS_MAX],
                      hit->caller->event.words[data % CALL_WORDS_MAX]};
}

/*
 * Finds the entry for a new open call. Stacks grow down, so an entry at or below the new call's
 * stack pointer is of a call that is over, whether or not its return was seen.
 */
static __always_inline OpenCall *find_room(Caller *caller) {
    for (int i = 0; i < OPEN_CALLS_MAX - 1; i++)
        if (caller->open[i].stack <= caller->event.stack)
            return &caller->open[i];
    return &caller->open[OPEN_CALLS_MAX - 1];
}

static __always_inline void emit_return(Hit *hit, OpenCall *open, __u64 value) {
    CallEvent *event = &hit->caller->event;

    event->stack = open->stack;
    event->words[RETURN_VALUE] = value;
    event->words[RETURN_OUT] = open->out ? word_at(open->out) : 0;
    event->words[RETURN_STATUS] = 0;
    if (open->status)
        bpf_probe_read_user(&event->words[RETURN_STATUS], sizeof(__u32),
                            (const void *)open->status);
    emit(hit, ROLE_RETURN, RETURN_WORDS);
    open->stack = 0;
}

static __always_inline void note_activity(Hit *hit) {
    Slot *slot = hit->slot;
    __u32 flags = hit->plan->flags, api = 1U << hit->plan->api;
    bool is_first = !slot->calls.hits && !(flags & PLAN_INTERNAL);

    /* The daemon may have put off the return probes until the first call, so it is told of that. */
    slot->calls.hits += !(flags & PLAN_INTERNAL);
    if (is_first && !hit->cookie.paired && !slot->calls.in_watch_depth)
        slot_notify(slot, hit->cookie.slot, NOTICE_CALLS);
    if (flags & PLAN_BEGINS)
        __sync_fetch_and_or(&slot->begun, api);
    if (flags & PLAN_LAUNCHES)
        slot_check_lateness(slot, hit->cookie.slot, api, slot->calls.probed_late);

    /* A filling ring also starts the recording, because nothing empties the ring before then. */
    if (!slot->calls.computing && (flags & PLAN_LAUNCHES || ring_is_filling(hit->ring))) {
        slot->calls.computing = true;
        slot_notify(slot, hit->cookie.slot, NOTICE_FIRST_FRAME);
    }
}

static __always_inline void read_call(Hit *hit, const struct pt_regs *registers) {
    CallEvent *event = &hit->caller->event;
    __u64 on_stack = hit->plan->argument_count - CALL_REGISTER_ARGUMENTS;

    event->stack = registers->rsp + hit->cookie.stack;
    read_registers(registers, hit->cookie.registers, event->words, CALL_REGISTER_ARGUMENTS);
    barrier_var(on_stack);
    if (on_stack - 1 < CALL_ARGUMENTS_MAX - CALL_REGISTER_ARGUMENTS)
        bpf_probe_read_user(&event->words[CALL_REGISTER_ARGUMENTS], (on_stack & 15) * sizeof(__u64),
                            (const void *)(event->stack + sizeof(__u64)));
}

/* Before it loads the next two programs, the daemon sets the kind of link that they are for. */
SEC("uprobe")
int on_compute_call(struct pt_regs *registers) {
    Hit hit;

    keep_own_stack(registers);
    if (!hit_init(&hit, registers) ||
        (hit.slot->calls.in_watch_depth && !is_within_rate_limit(&hit)))
        return 0;

    const volatile CallPlan *plan = hit.plan;
    Caller *caller = hit.caller;
    CallEvent *event = &caller->event;
    if (caller->unreturned.stack)
        emit_return(&hit, &caller->unreturned, 0);

    read_call(&hit, registers);
    if (!called_by_program(&hit, registers->rip - hit.cookie.skip) ||
        (plan->flags & PLAN_BINDS && (__u32)event->words[1] != VK_PIPELINE_BIND_POINT_COMPUTE))
        return 0;
    note_activity(&hit);

    caller->name = 0;
    for (int i = 0; i < CALL_FETCHES_MAX && plan->fetches[i].kind; i++)
        if (run_fetch(plan->fetches[i].kind, plan->fetches[i].argument, plan->fetches[i].at,
                      plan->fetches[i].count) < 0) {
            slot_lose(hit.slot, 1);
            return 0;
        }

    OpenCall open = describe(&hit);
    if (hit.cookie.paired)
        *find_room(caller) = open;
    else if (plan->flags & PLAN_READS_OUTPUT)
        caller->unreturned = open;
    event->head.data =
        send_data(&caller->sender, &event->head, caller->name ? DATA_STRING : plan->data_kind,
                  caller->name ?: (hit.cookie.paired ? 0 : open.data), open.count, open.lengths);
    emit(&hit, ROLE_CALL, plan->word_count);
    return 0;
}

SEC("uprobe")
int on_compute_return(struct pt_regs *registers) {
    OpenCall *open = NULL;
    Hit hit;

    keep_own_stack(registers);
    if (!hit_init(&hit, registers))
        return 0;

    Caller *caller = hit.caller;
    for (int i = OPEN_CALLS_MAX - 1; i >= 0; i--)
        if (caller->open[i].stack == registers->rsp - sizeof(__u64) &&
            caller->open[i].function == hit.cookie.function)
            open = &caller->open[i];
    if (!open)
        return 0;

    caller->event.head.data = send_data(&caller->sender, &caller->event.head, hit.plan->data_kind,
                                        open->data, open->count, open->lengths);
    emit_return(&hit, open, registers->rax);
    return 0;
}
