/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/unwind/runtimes/jvm/collectors.h"

#include <fnmatch.h>
#include <string.h>

#include "daemon/common/clock.h"

#define READ_PAUSE_NS (5 * NS_PER_MS)
#define MANAGERS_MAX 16
#define POOLS_MAX 64
#define COUNTERS_MAX 4096
#define COLLECTIONS_PER_ROW_MAX 1000000

/* The VM's tables do not describe a GCMemoryManager, so its members are given here, in words. Its
 * count is followed by a timer: the total in nanoseconds, the last start, and whether it runs. */
#define MANAGER_NAME 12 /* Java 8 has none */
static const struct { int count, last_record; } manager_layouts[] = {{15, 19}, {14, 18}, {13, 20}};

/* This word of a GCStatInfo has the number of memory pools. */
#define RECORD_POOLS 5

/* These are the headers of the performance counters and of one counter, as jstat reads them. */
typedef struct CountersHeader {
    uint8_t other[24];
    uint32_t first, count;
} CountersHeader;

typedef struct CounterHeader {
    uint32_t size, name, length, traits, value;
} CounterHeader;

static uint64_t word_at(const Vm *vm, uint64_t base, int index) {
    return vm_peek(vm, base + 8 * (uint64_t)index, 8);
}

static uint32_t count_pools(const Vm *vm, uint64_t manager, int record) {
    return (uint32_t)word_at(vm, word_at(vm, manager, record), RECORD_POOLS);
}

/* Returns the address of a manager's count, or 0 if it collects no garbage or has an unknown
 * layout. A layout fits if it leads to the records of both the last collection and the current one.
 */
static uint64_t find_count(const Vm *vm, uint64_t manager) {
    FOREACH_ARRAY (layout, manager_layouts, COUNT_OF(manager_layouts)) {
        uint32_t pools = count_pools(vm, manager, layout->last_record);

        if ((vm->version == 8) == (layout->count == MANAGER_NAME + 1) && pools &&
            pools <= POOLS_MAX && pools == count_pools(vm, manager, layout->last_record + 2))
            return manager + 8 * (uint64_t)layout->count;
    }
    return 0;
}

/* ZGC and Shenandoah work while the program runs. They have one manager for their cycles, which
 * are counted, and another for the short pauses within those, which are timed. */
static void add_managers(Collectors *collectors, bool is_concurrent) {
    const Vm *vm = collectors->vm;
    uint64_t list = vm->managers ? vm_peek(vm, vm->managers, 8) : 0;
    uint64_t length = vm_get(vm, list, VM_LIST_LENGTH), items = vm_get(vm, list, VM_LIST_ITEMS);

    for (int i = 0; i < (int)MIN(length, MANAGERS_MAX) && collectors->count < COLLECTORS_MAX; i++) {
        uint64_t manager = word_at(vm, items, i), count = find_count(vm, manager);
        Collector collector = {count, count + 8, count + 24};
        char name[VM_TEXT_SIZE];

        vm_text(vm, word_at(vm, manager, MANAGER_NAME), name);
        if (strstr(name, " Cycles"))
            collector.time_at = 0;
        else if (strstr(name, " Pauses"))
            collector.count_at = 0;
        else if (is_concurrent)
            continue;
        if (count)
            collectors->list[collectors->count++] = collector;
    }
}

static void add_counters(Collectors *collectors) {
    const Vm *vm = collectors->vm;
    uint64_t at = vm_get(vm, 0, VM_COUNTERS);
    CountersHeader all = {};
    CounterHeader one;

    vm_copy(vm, at, &all, sizeof(all));
    at += all.first;
    for (uint32_t i = 0; i < MIN(all.count, COUNTERS_MAX) && collectors->count < COLLECTORS_MAX &&
                         vm_copy(vm, at, &one, sizeof(one));
         i++, at += one.size) {
        char name[VM_TEXT_SIZE];

        vm_text(vm, at + one.name, name);
        if (fnmatch("sun.gc.collector.?.invocations", name, 0) == 0)
            collectors->list[collectors->count++] = (Collector){.count_at = at + one.value};
        else if (fnmatch("sun.gc.collector.?.time", name, 0) == 0)
            collectors->list[collectors->count++] = (Collector){.time_at = at + one.value};
    }
}

/* The collectors are complete before the VM starts its second Java thread. */
static bool has_started(const Vm *vm) {
    uint64_t threads = vm_get(vm, 0, VM_THREADS);

    return vm->facts[VM_THREADS].variant > 1 ? vm_get(vm, threads, VM_THREAD_NEXT)
                                             : vm_get(vm, threads, VM_THREADS_LENGTH) > 1;
}

/* The performance counters do not tell a concurrent collector's cycles from its pauses. */
static int find_collectors(Collectors *collectors, Reason *why) {
    const Vm *vm = collectors->vm;
    bool is_concurrent = vm_flag(vm, "UseZGC", false) || vm_flag(vm, "UseShenandoahGC", false);

    add_managers(collectors, is_concurrent);
    if (!collectors->count && !is_concurrent)
        add_counters(collectors);
    if (!collectors->count)
        return reason_set(why, REASON_GC_NOT_MEASURED, "%s, and %s",
                          vm->managers ? "its memory managers cannot be read"
                                       : "its libjvm.so is stripped",
                          is_concurrent ? "its collector is ZGC or Shenandoah"
                                        : "it has no performance counters");

    FOREACH_ARRAY (each, collectors->list, collectors->was_starting ? 0 : collectors->count) {
        each->count = vm_peek(vm, each->count_at, 8);
        each->time_ns = vm_peek(vm, each->time_at, 8);
    }
    return 0;
}

/* Returns how far the number at @address exceeds *@known, which then catches up with it. */
static uint64_t take_growth(const Vm *vm, uint64_t address, uint64_t extra, uint64_t *known) {
    uint64_t value = address ? vm_peek(vm, address, 8) + extra : 0;

    return value > *known ? value - TAKE_AS(*known, value) : 0;
}

/* The VM counts a pause when it ends, and may be gone a moment later. So a pause that is under way
 * is told in advance, as far as it has been seen. No pause is longer than the capture. */
static void read_collector(const Collectors *collectors, Collector *collector, Row *row) {
    const Vm *vm = collectors->vm;
    int64_t now_ns = collectors->read_ns;
    uint64_t longest_ns =
        collectors->was_starting ? INT64_MAX / COLLECTORS_MAX / 2 : now_ns - collectors->found_ns;
    uint64_t ended_ns = take_growth(vm, collector->time_at, 0, &collector->time_ns);
    uint64_t count = take_growth(vm, collector->count_at, 0, &collector->count);

    if (ended_ns) {
        row->collections.pause_ns +=
            MAX((int64_t)MIN(ended_ns, longest_ns) - collector->advance_ns, 0);
        collector->busy_ns = collector->advance_ns = 0;
    } else if (collector->busy_at && vm_peek(vm, collector->busy_at, 1)) {
        int64_t seen_ns =
            collector->time_at && collector->busy_ns ? now_ns - collector->busy_ns : 0;

        count += take_growth(vm, collector->count_at, 1, &collector->count);
        row->collections.pause_ns += seen_ns;
        collector->advance_ns += seen_ns;
        collector->busy_ns = now_ns;
    }
    row->collections.count += (int64_t)MIN(count, COLLECTIONS_PER_ROW_MAX);
}

void collectors_catch_up(Collectors *collectors, Outbox *outbox, int64_t now_ns) {
    Row *row = ROW(collections, .time_ns = now_ns);
    bool is_first = !collectors->found_ns;
    Reason why;

    if (now_ns - collectors->read_ns < READ_PAUSE_NS)
        return;
    collectors->read_ns = now_ns;
    if (is_first && !has_started(collectors->vm)) {
        collectors->was_starting = true;
        return;
    }
    if (is_first) {
        collectors->found_ns = now_ns;
        if (find_collectors(collectors, &why) < 0 && !vm_has_ended(collectors->vm))
            outbox_add_note(outbox, &why);
    }

    FOREACH_ARRAY (collector, collectors->list, collectors->count)
        read_collector(collectors, collector, row);
    if ((is_first && collectors->count) || row->collections.count || row->collections.pause_ns)
        outbox_add(outbox, row);
}
