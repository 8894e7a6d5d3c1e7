/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/unwind/runtimes/mono/methods.h"

#include "daemon/common/binary/memory.h"
#include "daemon/common/clock.h"

/* Methods whose code overlaps count as equal. */
static int compare_methods(const void *left, const void *right) {
    const Extent *a = &((const Method *)left)->entry.code,
                 *b = &((const Method *)right)->entry.code;

    return (a->start >= b->end) - (a->end <= b->start);
}

static Method *find_known(void **tree, Extent code) {
    Method **node = tfind(&(Method){{.code = code}}, tree, compare_methods);

    return node ? *node : NULL;
}

static bool read_method(const Methods *methods, uint64_t address, Method *method) {
    const Layout *layout = methods->layout;
    const Domains *domains = &methods->domains;
    TableEntry *entry = &method->entry;

    while (!domains->items[method->domain].address ||
           !table_find(layout, domains->items[method->domain].address, address, entry))
        if (++method->domain >= domains->count)
            return false;

    size_t size = MIN(entry->code.end - entry->code.start, sizeof(method->prologue));
    if (pread(layout->memory, method->prologue, size, (off_t)entry->code.start) != (ssize_t)size)
        return false;
    method->shape = prologue_read(method->prologue, size);
    method->spot = names_read(layout, methods->space, entry, &method->is_dynamic);
    return method->spot && table_entry_is_unchanged(layout, entry);
}

/* Dynamic methods come and go so fast that each counts only from when it was first seen. */
static const Method *add(Methods *methods, Method *method) {
    if (method->domain)
        domains_update(&methods->domains, methods->layout);
    method->since_ns = method->is_dynamic ? clock_ns(CLOCK_MONOTONIC)
                                          : methods->domains.items[method->domain].since_ns;

    for (Method *old; (old = find_known(&methods->tree, method->entry.code)); free(old)) {
        if (old->is_dynamic && old->spot == method->spot &&
            old->entry.code.start == method->entry.code.start)
            method->since_ns = old->since_ns;
        tdelete(old, &methods->tree, compare_methods);
    }
    return intern(&methods->tree, method, sizeof(*method), compare_methods, &(bool){0});
}

static bool is_valid(const Methods *methods, const Method *method) {
    return method->is_dynamic ? method->read_ns > methods->stack_ns
                              : method->since_ns == methods->domains.items[method->domain].since_ns;
}

void methods_catch_up(Methods *methods, int64_t time_ns) {
    methods->stack_ns = time_ns;
    if (time_ns >= methods->domains.read_ns)
        domains_update(&methods->domains, methods->layout);
}

const Method *methods_get(Methods *methods, uint64_t address) {
    const Method *known = find_known(&methods->tree, (Extent){address, address + 1});

    if (known && is_valid(methods, known))
        return known;

    Method method = {.read_ns = clock_ns(CLOCK_MONOTONIC)};
    return read_method(methods, address, &method) ? add(methods, &method) : NULL;
}
