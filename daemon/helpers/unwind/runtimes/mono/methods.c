/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/unwind/runtimes/mono/methods.h"

#include "daemon/common/binary/memory.h"
#include "daemon/common/clock.h"

/* Methods whose code overlaps count as equal. */
static int compare_methods(const void *left, const void *right) {
    const Extent *a = &((const Method *)left)->entry.code, *b = &((const Method *)right)->entry.code;

    return (a->start >= b->end) - (a->end <= b->start);
}

static Method *find_known(void **tree, Extent code) {
    Method **node = tfind(&(Method){{.code = code}}, tree, compare_methods);

    return node ? *node : NULL;
}

static void forget(void **tree, Method *method) {
    tdelete(method, tree, compare_methods);
    free(method);
}

static bool read_prologue(const Layout *layout, Extent code, uint8_t out[PROLOGUE_BYTES_MAX]) {
    size_t size = MIN(code.end - code.start, PROLOGUE_BYTES_MAX);

    return pread(layout->memory, out, size, (off_t)code.start) == (ssize_t)size;
}

static bool read_method(const Layout *layout, Space *space, uint64_t address, Method *method) {
    TableEntry *entry = &method->entry;

    if (!table_find(layout, address, entry) ||
        !read_prologue(layout, entry->code, method->prologue))
        return false;
    method->shape =
        prologue_read(method->prologue, MIN(entry->code.end - entry->code.start, PROLOGUE_BYTES_MAX));
    method->spot = names_read(layout, space, entry, &method->is_dynamic);
    return method->spot && table_entry_is_unchanged(layout, entry);
}

/* This is far quicker than a search. It will not do for dynamic methods, of which a program can make
 * many that differ only in their names. */
static bool looks_unchanged(const Layout *layout, const Method *method) {
    uint8_t prologue[PROLOGUE_BYTES_MAX] = {};

    return !method->is_dynamic && table_entry_is_unchanged(layout, &method->entry) &&
           read_prologue(layout, method->entry.code, prologue) &&
           memcmp(prologue, method->prologue, sizeof(prologue)) == 0;
}

/* Dynamic methods come and go so fast that one counts only from when it was first seen. */
static const Method *add(void **tree, Method *method) {
    if (method->is_dynamic)
        method->since_ns = clock_ns(CLOCK_MONOTONIC);
    for (Method *old; (old = find_known(tree, method->entry.code)); forget(tree, old))
        method->since_ns = old->spot == method->spot && old->entry.code.start == method->entry.code.start
                               ? old->since_ns
                               : clock_ns(CLOCK_MONOTONIC);
    return intern(tree, method, sizeof(*method), compare_methods, &(bool){0});
}

const Method *methods_get(void **tree, const Layout *layout, Space *space, uint64_t address,
                          int64_t time_ns) {
    Method *known = find_known(tree, (Extent){address, address + 1});

    if (known && ((known->entry.is_in_root_domain && !known->is_dynamic) || known->read_ns > time_ns))
        return known;

    Method method = {.read_ns = clock_ns(CLOCK_MONOTONIC)};
    if (known && looks_unchanged(layout, known)) {
        known->read_ns = method.read_ns;
        return known;
    }
    if (read_method(layout, space, address, &method))
        return add(tree, &method);
    return known && !known->is_dynamic && layout_has_ended(layout) ? known : NULL;
}
