/* SPDX-License-Identifier: MIT */
/* Reads the memory of a HotSpot VM. The VM describes its own structures to debuggers in two tables,
 * so no offset is built in here. It keeps running while it is read, so any value may be stale or
 * nonsense. */
#pragma once

#include "daemon/common/binary/image.h"
#include "daemon/common/reason.h"

/* A Fact is one entry of those tables: a member's offset, a variable's address, or a type's size.
 * vm.c lists HotSpot's names for each. */
typedef enum Fact {
    VM_RELEASE,
    VM_MAJOR_VERSION,
    VM_CALL_STUB_RETURN,
    VM_HEAPS,
    VM_LIST_LENGTH,
    VM_LIST_ITEMS,
    VM_HEAP_MEMORY,
    VM_HEAP_SEGMENTS,
    VM_HEAP_SEGMENT_SHIFT,
    VM_SPACE_START,
    VM_SPACE_END,
    VM_BLOCK_SIZE,
    VM_BLOCK_USED,
    VM_BLOB_NAME,
    VM_BLOB_CODE,
    VM_BLOB_DATA,
    VM_BLOB_FRAME_WORDS,
    VM_BLOB_FRAME_COMPLETE,
    VM_CODE_METHOD,
    VM_CODE_ID,
    VM_CODE_METADATA,
    VM_CODE_SCOPES,
    VM_CODE_POINTS,
    VM_POINT_SIZE,
    VM_POINT_OFFSET,
    VM_POINT_SCOPE,
    VM_METHOD_BODY,
    VM_BODY_SIZE,
    VM_BODY_POOL,
    VM_BODY_FLAGS,
    VM_BODY_CODE_BYTES,
    VM_BODY_NAME,
    VM_POOL_SIZE,
    VM_POOL_CLASS,
    VM_CLASS_NAME,
    VM_SYMBOL_LENGTH,
    VM_SYMBOL_TEXT,
    VM_FACTS_NEEDED,

    /* The rest are optional: some versions lack them, or no stack needs them. */
    VM_CODE_POINTS_END = VM_FACTS_NEEDED,
    VM_CODE_IMMUTABLE,
    VM_CODE_TIER,
    VM_BLOB_RELOCATION_BYTES,
    VM_POOL_SOURCE,
    VM_CLASS_SOURCE,
    VM_CLASS_POOL,
    VM_CLASS_FIELDS,
    VM_CLASS_FIELD_COUNT,
    VM_THREAD_CLASS,
    VM_STRING_CLASS,
    VM_THREADS,
    VM_THREADS_LENGTH,
    VM_THREADS_ITEMS,
    VM_THREAD_NEXT,
    VM_THREAD_OBJECT,
    VM_THREAD_STACK_TOP,
    VM_THREAD_STACK_BYTES,
    VM_REFERENCE_BASE,
    VM_REFERENCE_SHIFT,
    VM_FLAGS,
    VM_FLAG_COUNT,
    VM_FLAG_SIZE,
    VM_FLAG_NAME,
    VM_FLAG_VALUE,
    VM_COUNTERS,
    VM_FACTS,
} Fact;

typedef struct Vm {
    int memory;
    uint64_t members, types; /* the addresses of the VM's pointers to the two tables */
    struct {
        uint64_t place;
        uint8_t bytes;
        uint8_t variant; /* which of its names this VM uses, from 1; 0 if it is missing */
    } facts[VM_FACTS];
    uint64_t managers; /* the address of its pointer to the memory managers, or 0 if unknown */
    int version;       /* the Java version, such as 8 or 17; 0 until the VM has started */
} Vm;

/* Finds the two tables. @library is libjvm.so, and @bias is what the loader added to its
 * addresses. */
int vm_open(Vm *vm, int memory, const Image *library, uint64_t bias, Reason *why);

/* Reads the tables, and sets the version once the VM has generated its first code. This fails if a
 * needed fact is missing, which is also the case for a moment while the library is being loaded. */
int vm_read_tables(Vm *vm, Reason *why);

static inline bool vm_has(const Vm *vm, Fact fact) {
    return vm->facts[fact].variant;
}

static inline uint64_t vm_place(const Vm *vm, Fact fact) {
    return vm->facts[fact].place;
}

/* Returns a member of the structure at @base, or a variable if @base is 0. What cannot be read is
 * returned as 0. */
uint64_t vm_get(const Vm *vm, uint64_t base, Fact fact);

/* Returns the address that a member refers to. Some versions store a pointer there, and others an
 * offset from @origin. */
uint64_t vm_follow(const Vm *vm, uint64_t base, Fact fact, uint64_t origin);

uint64_t vm_peek(const Vm *vm, uint64_t address, size_t bytes);
bool vm_copy(const Vm *vm, uint64_t address, void *out, size_t bytes);

/* These functions cut a long text short, and give an empty one if it cannot be read. */
#define VM_TEXT_SIZE 240
void vm_text(const Vm *vm, uint64_t address, char out[VM_TEXT_SIZE]);
void vm_symbol(const Vm *vm, uint64_t symbol, char out[VM_TEXT_SIZE]);
void vm_pool_symbol(const Vm *vm, uint64_t pool, uint64_t index, char out[VM_TEXT_SIZE]);

/* Returns the value of a boolean -XX option, or @otherwise if the VM has no such option. */
bool vm_flag(const Vm *vm, const char *name, bool otherwise);

/* A VmStream reads HotSpot's packed numbers one after another. Unreadable memory reads as zeros. */
typedef struct VmStream {
    const Vm *vm;
    uint64_t address; /* of the first byte that is not in the buffer yet */
    uint8_t buffer[64];
    size_t left;
} VmStream;

uint8_t vm_stream_byte(VmStream *stream);
uint32_t vm_stream_number(VmStream *stream);

static inline bool vm_has_ended(const Vm *vm) {
    return !vm_peek(vm, vm->members, 8);
}
