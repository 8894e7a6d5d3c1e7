/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/unwind/runtimes/jvm/methods.h"

#include <fnmatch.h>

#include "daemon/common/binary/memory.h"

#define HAS_LINES 1
#define LINES_MAX 65536
#define LONG_STEP 0xff

typedef struct Method {
    uint64_t address;
    Lifetime lifetime;
    uint64_t code, code_bytes;
    bool has_lines;
    const Label *label; /* it has no line; NULL if there is no method at the address */
    void *spots;        /* a tree of Line */
} Method;

typedef struct Line {
    uint64_t index;
    Spot *spot;
} Line;

static int compare_numbers(const void *a, const void *b) {
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* System code is the JDK, the usual bindings of graphics APIs, and the classes that the VM
 * generates to call a lambda. */
static CodeRole role_of_class(const char *name) {
    static const char system[] =
        "@(java.*|javax.*|jdk.internal.*|sun.*|org.lwjgl.*|jogamp.*|com.jogamp.*|*$$Lambda)";

    return fnmatch(system, name, FNM_EXTMATCH) == 0 ? CODE_SYSTEM : CODE_OWN;
}

/* Turns the VM's name of a class into Java's. A generated class loses its serial number or address,
 * which differs from run to run. */
static void tidy_class_name(char *name) {
    char *lambda = strstr(name, "$$Lambda"), *address = strstr(name, "+0x");

    if (lambda)
        lambda[strlen("$$Lambda")] = '\0';
    else if (address)
        *address = '\0';
    while ((name = strchr(name, '/')))
        *name = '.';
}

static const Label *read_label(const Methods *methods, uint64_t body) {
    const Vm *vm = methods->vm;
    uint64_t pool = vm_get(vm, body, VM_BODY_POOL), class = vm_get(vm, pool, VM_POOL_CLASS);
    char class_name[VM_TEXT_SIZE], own_name[VM_TEXT_SIZE], file[VM_TEXT_SIZE];
    char name[2 * VM_TEXT_SIZE];

    vm_symbol(vm, vm_get(vm, class, VM_CLASS_NAME), class_name);
    vm_pool_symbol(vm, pool, vm_get(vm, body, VM_BODY_NAME), own_name);
    vm_pool_symbol(vm, pool, vm_get(vm, pool, VM_POOL_SOURCE) ?: vm_get(vm, class, VM_CLASS_SOURCE),
                   file);
    if (!class_name[0] || !own_name[0])
        return NULL;

    tidy_class_name(class_name);
    FORMAT(name, "%s.%s", class_name, own_name);
    return space_label(methods->space,
                       &(Label){name, "[Java]", file, .role = role_of_class(class_name)})
        ->label;
}

/* Returns the method at @address, which is read again for each new stack: when a class is unloaded,
 * another method can take the address of one of its own. */
static Method *get_method(Methods *methods, uint64_t address) {
    const Vm *vm = methods->vm;
    bool added;
    Method *method =
        intern(&methods->tree, &(Method){address}, sizeof(Method), compare_numbers, &added);
    const Label *label;
    uint64_t body;

    if (TAKE_AS(method->lifetime.read_ns, methods->now_ns) == methods->now_ns ||
        !(body = vm_get(vm, address, VM_METHOD_BODY)) || !(label = read_label(methods, body)))
        return method;

    Method now = {address,
                  method->lifetime,
                  body + vm_place(vm, VM_BODY_SIZE),
                  vm_get(vm, body, VM_BODY_CODE_BYTES),
                  vm_get(vm, body, VM_BODY_FLAGS) & HAS_LINES,
                  label};
    if (label != method->label)
        lifetime_replace(&now.lifetime, &method->lifetime, methods);
    else if (now.code == method->code)
        now.spots = TAKE(method->spots);
    now.lifetime.seen_ns = methods->now_ns;
    tdestroy(method->spots, free);
    *method = now;
    return method;
}

static uint32_t read_signed(VmStream *stream) {
    uint32_t number = vm_stream_number(stream);

    return number >> 1 ^ -(number & 1);
}

/* Returns the source line of the bytecode at index @wanted. The line table follows the bytecode,
 * and each of its entries adds to the index and to the line. */
static int find_line(const Vm *vm, const Method *method, uint64_t wanted) {
    VmStream stream = {vm, method->code + method->code_bytes};
    uint32_t index = 0, line = 0, best_index = 0, best_line = 0;
    uint8_t step;

    for (int i = 0; i < LINES_MAX && (step = vm_stream_byte(&stream)); i++) {
        index += step == LONG_STEP ? read_signed(&stream) : step >> 3;
        line += step == LONG_STEP ? read_signed(&stream) : step & 7;
        if (index <= wanted && index >= best_index) {
            best_index = index;
            best_line = line;
        }
    }
    return (uint16_t)best_line;
}

Spot *methods_find(Methods *methods, uint64_t address, Position position) {
    Method *method = get_method(methods, address);
    uint64_t index = position < method->code ? position : position - method->code;
    bool added;

    if (!method->label || !lifetime_covers_stack(&method->lifetime, methods))
        return NULL;

    Line *line = intern(&method->spots, &(Line){MIN(index, method->code_bytes)}, sizeof(Line),
                        compare_numbers, &added);
    if (added) {
        Label label = *method->label;

        if (method->has_lines && index < method->code_bytes)
            label.line = find_line(methods->vm, method, index);
        line->spot = space_label(methods->space, &label);
    }
    return line->spot;
}

bool methods_is_within(Methods *methods, uint64_t address, Position position) {
    const Method *method = get_method(methods, address);

    return position - method->code < method->code_bytes;
}
