/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/unwind/runtimes/jvm/names.h"

#include <string.h>
#include <uchar.h>

#define THREADS_MAX 4096
#define FIELDS_MAX 1024
#define NAME_UNITS_MAX 128

/* In HotSpot's own arrays of bytes or shorts, the items begin at this offset. */
#define ARRAY_ITEMS 4

/* A field has a further number for each of these flags: initialised, generic, contended. */
#define FIELD_EXTRAS 0x15

typedef struct Field {
    uint64_t name, offset;
} Field;

/* From Java 21 on, a field is five packed numbers: its name, type, offset, modifiers and flags. */
static Field read_packed_field(VmStream *stream) {
    uint32_t numbers[5];

    FOREACH_ARRAY (number, numbers, COUNT_OF(numbers))
        *number = vm_stream_number(stream);
    for (int extras = __builtin_popcount(numbers[4] & FIELD_EXTRAS); extras--;)
        vm_stream_number(stream);
    return (Field){numbers[0], numbers[2]};
}

/* Before Java 21, a field is six shorts. The last two hold its offset above a tag of two bits. */
static Field read_plain_field(const Vm *vm, uint64_t fields, uint64_t index) {
    uint16_t shorts[6] = {};

    vm_copy(vm, fields + index * sizeof(shorts), shorts, sizeof(shorts));
    return (Field){shorts[1], (shorts[4] | (uint32_t)shorts[5] << 16) >> 2};
}

static uint64_t find_field(const Vm *vm, Fact known_class, const char *wanted) {
    uint64_t class = vm_get(vm, 0, known_class);
    uint64_t fields = vm_get(vm, class, VM_CLASS_FIELDS) + ARRAY_ITEMS;
    bool packed = !vm_has(vm, VM_CLASS_FIELD_COUNT);
    VmStream stream = {vm, fields};
    uint64_t count = packed ? vm_stream_number(&stream) : vm_get(vm, class, VM_CLASS_FIELD_COUNT);
    char name[VM_TEXT_SIZE];

    vm_stream_number(&stream); /* skips the number of fields that the VM has injected */
    for (uint64_t i = 0; i < MIN(count, FIELDS_MAX); i++) {
        Field field = packed ? read_packed_field(&stream) : read_plain_field(vm, fields, i);

        vm_pool_symbol(vm, vm_get(vm, class, VM_CLASS_POOL), field.name, name);
        if (strcmp(name, wanted) == 0)
            return field.offset;
    }
    return 0;
}

static bool learn_layout(JavaNames *names) {
    const Vm *vm = names->vm;

    if (names->thread_name)
        return true;
    if (!(names->thread_name = find_field(vm, VM_THREAD_CLASS, "name")))
        return false;

    names->thread_peer = find_field(vm, VM_THREAD_CLASS, "eetop");
    names->string_value = find_field(vm, VM_STRING_CLASS, "value");
    names->string_coder = find_field(vm, VM_STRING_CLASS, "coder");
    names->has_compressed_oops = vm_flag(vm, "UseCompressedOops", false);
    names->array_length = vm_flag(vm, "UseCompactObjectHeaders", false)     ? 8
                          : vm_flag(vm, "UseCompressedClassPointers", true) ? 12
                                                                            : 16;
    names->array_items = roundup(names->array_length + 4, vm->version >= 23 ? 4 : 8);
    return true;
}

static uint64_t read_reference(const JavaNames *names, uint64_t address) {
    const Vm *vm = names->vm;

    if (!names->has_compressed_oops)
        return vm_peek(vm, address, 8);
    return vm_get(vm, 0, VM_REFERENCE_BASE) +
           (vm_peek(vm, address, 4) << vm_get(vm, 0, VM_REFERENCE_SHIFT) % 8);
}

/* In Java 8 a string has an array of UTF-16 units. Later it has an array of bytes, which are
 * Latin-1 if its `coder` is 0 and UTF-16 otherwise. */
static bool read_string(const JavaNames *names, uint64_t string, char *out, size_t size) {
    const Vm *vm = names->vm;
    uint64_t array = read_reference(names, string + names->string_value);
    size_t unit = !names->string_coder || vm_peek(vm, string + names->string_coder, 1) ? 2 : 1;
    size_t count = vm_peek(vm, array + names->array_length, 4) / (names->string_coder ? unit : 1);
    uint8_t bytes[2 * NAME_UNITS_MAX];
    mbstate_t state = {};
    size_t used = 0;

    count = MIN(count, NAME_UNITS_MAX);
    if (!count || !vm_copy(vm, array + names->array_items, bytes, count * unit))
        return false;
    for (size_t i = 0; i < count && used + MB_CUR_MAX < size; i++) {
        size_t length = c16rtomb(
            out + used, unit == 1 ? bytes[i] : bytes[2 * i] | bytes[2 * i + 1] << 8, &state);

        if (length == (size_t)-1)
            return false;
        used += length;
    }
    out[used] = '\0';
    return true;
}

static bool has_stack_at(const Vm *vm, uint64_t thread, uint64_t address) {
    return vm_get(vm, thread, VM_THREAD_STACK_TOP) - address <
           vm_get(vm, thread, VM_THREAD_STACK_BYTES);
}

/* A thread is found by its stack, because the id that the VM has for it may belong to another pid
 * namespace. */
static uint64_t find_thread(const Vm *vm, uint64_t address) {
    uint64_t list = vm_get(vm, 0, VM_THREADS), thread = list;
    bool is_linked = vm->facts[VM_THREADS].variant > 1;
    uint64_t count = is_linked ? THREADS_MAX : vm_get(vm, list, VM_THREADS_LENGTH);
    uint64_t items = vm_get(vm, list, VM_THREADS_ITEMS);

    for (uint64_t i = 0; i < MIN(count, THREADS_MAX) && thread; i++) {
        if (!is_linked)
            thread = vm_peek(vm, items + 8 * (count - 1 - i), 8);
        else if (i)
            thread = vm_get(vm, thread, VM_THREAD_NEXT);
        if (has_stack_at(vm, thread, address))
            return thread;
    }
    return 0;
}

/* Returns a thread's java.lang.Thread. From Java 16 on, a handle lies between the two. */
static uint64_t read_object(const Vm *vm, uint64_t thread) {
    uint64_t reference = vm_get(vm, thread, VM_THREAD_OBJECT);

    return vm->version >= 16 ? vm_peek(vm, reference, 8) : reference;
}

/* The garbage collector may be moving the objects. So a name counts only if its Thread object
 * points back to the VM's thread, and if it reads the same twice. */
bool java_names_find(JavaNames *names, uint64_t address, uint64_t *thread, char *out, size_t size) {
    const Vm *vm = names->vm;
    char readings[2][VM_TEXT_SIZE];

    if (!has_stack_at(vm, *thread, address))
        *thread = find_thread(vm, address);
    if (!*thread || !learn_layout(names))
        return false;

    FOREACH_ARRAY (reading, readings, COUNT_OF(readings)) {
        uint64_t object = read_object(vm, *thread);

        if (vm_peek(vm, object + names->thread_peer, 8) != *thread ||
            !read_string(names, read_reference(names, object + names->thread_name), *reading,
                         MIN(size, VM_TEXT_SIZE)))
            return false;
    }
    if (strcmp(readings[0], readings[1]) != 0)
        return false;
    snprintf(out, size, "%s", readings[0]);
    return true;
}
