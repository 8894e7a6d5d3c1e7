/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/unwind/runtimes/jvm/vm.h"

#include <string.h>

#define ENTRIES_MAX 8192
#define FLAGS_MAX 8192
#define VARIANTS_MAX 3

/* HotSpot's names for each fact, that of the latest version first. A name without "::" is a type,
 * and stands for its size. A member has the number of bytes given here, unless the VM says that it
 * has 16 bits. */
static const struct {
    const char *name;
    uint8_t bytes;
} names[VM_FACTS][VARIANTS_MAX] = {
    [VM_RELEASE] = {{"Abstract_VM_Version::_s_vm_release", 8}},
    [VM_MAJOR_VERSION] = {{"Abstract_VM_Version::_vm_major_version", 4}},
    [VM_CALL_STUB_RETURN] = {{"StubRoutines::_call_stub_return_address", 8}},
    [VM_HEAPS] = {{"CodeCache::_heaps", 8}, {"CodeCache::_heap", 8}},
    [VM_LIST_LENGTH] = {{"GrowableArrayBase::_len", 4}, {"GenericGrowableArray::_len", 4}},
    [VM_LIST_ITEMS] = {{"GrowableArray<int>::_data", 8}},
    [VM_HEAP_MEMORY] = {{"CodeHeap::_memory"}},
    [VM_HEAP_SEGMENTS] = {{"CodeHeap::_segmap"}},
    [VM_HEAP_SEGMENT_SHIFT] = {{"CodeHeap::_log2_segment_size", 4}},
    [VM_SPACE_START] = {{"VirtualSpace::_low_boundary", 8}},
    [VM_SPACE_END] = {{"VirtualSpace::_high_boundary", 8}},
    [VM_BLOCK_SIZE] = {{"HeapBlock"}},
    [VM_BLOCK_USED] = {{"HeapBlock::Header::_used", 1}},
    [VM_BLOB_NAME] = {{"CodeBlob::_name", 8}},
    [VM_BLOB_CODE] = {{"CodeBlob::_code_offset", 4}, {"CodeBlob::_code_begin", 8}},
    [VM_BLOB_DATA] = {{"CodeBlob::_data_offset", 4}},
    [VM_BLOB_FRAME_WORDS] = {{"CodeBlob::_frame_size", 4}},
    [VM_BLOB_FRAME_COMPLETE] = {{"CodeBlob::_frame_complete_offset", 4}},
    [VM_BLOB_RELOCATION_BYTES] = {{"CodeBlob::_relocation_size", 4}},
    [VM_CODE_METHOD] = {{"nmethod::_method", 8}, {"CompiledMethod::_method", 8}},
    [VM_CODE_ID] = {{"nmethod::_compile_id", 4}},
    [VM_CODE_METADATA] = {{"CodeBlob::_mutable_data", 8}, {"nmethod::_metadata_offset", 4}},
    [VM_CODE_SCOPES] = {{"nmethod::_scopes_data_offset", 4},
                        {"CompiledMethod::_scopes_data_begin", 8}},
    [VM_CODE_POINTS] = {{"nmethod::_scopes_pcs_offset", 4}},
    [VM_CODE_POINTS_END] = {{"nmethod::_dependencies_offset", 4}},
    [VM_CODE_IMMUTABLE] = {{"nmethod::_immutable_data", 8}},
    [VM_CODE_TIER] = {{"nmethod::_comp_level", 1}},
    [VM_POINT_SIZE] = {{"PcDesc"}},
    [VM_POINT_OFFSET] = {{"PcDesc::_pc_offset", 4}},
    [VM_POINT_SCOPE] = {{"PcDesc::_scope_decode_offset", 4}},
    [VM_METHOD_BODY] = {{"Method::_constMethod", 8}},
    [VM_BODY_SIZE] = {{"ConstMethod"}},
    [VM_BODY_POOL] = {{"ConstMethod::_constants", 8}},
    [VM_BODY_FLAGS] = {{"ConstMethod::_flags._flags", 4}, {"ConstMethod::_flags", 2}},
    [VM_BODY_CODE_BYTES] = {{"ConstMethod::_code_size", 2}},
    [VM_BODY_NAME] = {{"ConstMethod::_name_index", 2}},
    [VM_POOL_SIZE] = {{"ConstantPool"}},
    [VM_POOL_CLASS] = {{"ConstantPool::_pool_holder", 8}},
    [VM_POOL_SOURCE] = {{"ConstantPool::_source_file_name_index", 2}},
    [VM_CLASS_NAME] = {{"Klass::_name", 8}},
    [VM_CLASS_SOURCE] = {{"InstanceKlass::_source_file_name_index", 2}},
    [VM_CLASS_POOL] = {{"InstanceKlass::_constants", 8}},
    [VM_CLASS_FIELDS] = {{"InstanceKlass::_fieldinfo_stream", 8}, {"InstanceKlass::_fields", 8}},
    [VM_CLASS_FIELD_COUNT] = {{"InstanceKlass::_java_fields_count", 2}},
    [VM_SYMBOL_LENGTH] = {{"Symbol::_length", 2}},
    [VM_SYMBOL_TEXT] = {{"Symbol::_body"}},
    [VM_THREAD_CLASS] =
        {{"vmClasses::_klasses[static_cast<int>(vmClassID::Thread_klass_knum)]", 8},
         {"SystemDictionary::_well_known_klasses[SystemDictionary::Thread_klass_knum]", 8}},
    [VM_STRING_CLASS] =
        {{"vmClasses::_klasses[static_cast<int>(vmClassID::String_klass_knum)]", 8},
         {"SystemDictionary::_well_known_klasses[SystemDictionary::String_klass_knum]", 8}},
    [VM_THREADS] = {{"ThreadsSMRSupport::_java_thread_list", 8}, {"Threads::_thread_list", 8}},
    [VM_THREADS_LENGTH] = {{"ThreadsList::_length", 4}},
    [VM_THREADS_ITEMS] = {{"ThreadsList::_threads", 8}},
    [VM_THREAD_NEXT] = {{"JavaThread::_next", 8}},
    [VM_THREAD_OBJECT] = {{"JavaThread::_threadObj", 8}},
    [VM_THREAD_STACK_TOP] = {{"JavaThread::_stack_base", 8}},
    [VM_THREAD_STACK_BYTES] = {{"JavaThread::_stack_size", 8}},
    [VM_REFERENCE_BASE] = {{"CompressedOops::_base", 8},
                           {"CompressedOops::_narrow_oop._base", 8},
                           {"Universe::_narrow_oop._base", 8}},
    [VM_REFERENCE_SHIFT] = {{"CompressedOops::_shift", 4},
                            {"CompressedOops::_narrow_oop._shift", 4},
                            {"Universe::_narrow_oop._shift", 4}},
    [VM_FLAGS] = {{"JVMFlag::flags", 8}, {"Flag::flags", 8}},
    [VM_FLAG_COUNT] = {{"JVMFlag::numFlags", 8}, {"Flag::numFlags", 8}},
    [VM_FLAG_SIZE] = {{"JVMFlag"}, {"Flag"}},
    [VM_FLAG_NAME] = {{"JVMFlag::_name", 8}, {"Flag::_name", 8}},
    [VM_FLAG_VALUE] = {{"JVMFlag::_addr", 8}, {"Flag::_addr", 8}},
    [VM_COUNTERS] = {{"PerfMemory::_prologue", 8}},
};

/* These are the entries of gHotSpotVMStructs and gHotSpotVMTypes. */
typedef struct MemberEntry {
    uint64_t type, name, own_type;
    int32_t is_static;
    uint64_t offset, address;
} MemberEntry;

typedef struct TypeEntry {
    uint64_t name, parent;
    int32_t traits[3];
    uint64_t size;
} TypeEntry;

bool vm_copy(const Vm *vm, uint64_t address, void *out, size_t bytes) {
    return pread(vm->memory, out, bytes, (off_t)address) == (ssize_t)bytes;
}

uint64_t vm_peek(const Vm *vm, uint64_t address, size_t bytes) {
    uint64_t value = 0;

    return bytes && vm_copy(vm, address, &value, bytes) ? value : 0;
}

uint64_t vm_get(const Vm *vm, uint64_t base, Fact fact) {
    return vm_peek(vm, base + vm->facts[fact].place, vm->facts[fact].bytes);
}

uint64_t vm_follow(const Vm *vm, uint64_t base, Fact fact, uint64_t origin) {
    return vm_get(vm, base, fact) + (vm->facts[fact].bytes == sizeof(uint64_t) ? 0 : origin);
}

static void read_text(const Vm *vm, uint64_t address, size_t bytes, char out[VM_TEXT_SIZE]) {
    ssize_t size = pread(vm->memory, out, MIN(bytes, VM_TEXT_SIZE - 1), (off_t)address);

    out[MAX(size, 0)] = '\0';
}

void vm_text(const Vm *vm, uint64_t address, char out[VM_TEXT_SIZE]) {
    read_text(vm, address, VM_TEXT_SIZE, out);
}

void vm_symbol(const Vm *vm, uint64_t symbol, char out[VM_TEXT_SIZE]) {
    read_text(vm, symbol + vm_place(vm, VM_SYMBOL_TEXT), vm_get(vm, symbol, VM_SYMBOL_LENGTH), out);
}

/* Up to Java 11, the lowest bit of an entry in the constant pool is a flag. */
void vm_pool_symbol(const Vm *vm, uint64_t pool, uint64_t index, char out[VM_TEXT_SIZE]) {
    vm_symbol(vm, vm_peek(vm, pool + vm_place(vm, VM_POOL_SIZE) + 8 * index, 8) & ~UINT64_C(1),
              out);
}

bool vm_flag(const Vm *vm, const char *name, bool otherwise) {
    uint64_t flag = vm_get(vm, 0, VM_FLAGS);
    char text[VM_TEXT_SIZE];

    for (uint64_t left = vm_get(vm, 0, VM_FLAG_COUNT) % FLAGS_MAX; left--;
         flag += vm_place(vm, VM_FLAG_SIZE)) {
        vm_text(vm, vm_get(vm, flag, VM_FLAG_NAME), text);
        if (strcmp(text, name) == 0)
            return vm_peek(vm, vm_get(vm, flag, VM_FLAG_VALUE), 1);
    }
    return otherwise;
}

uint8_t vm_stream_byte(VmStream *stream) {
    if (!stream->left) {
        memset(stream->buffer, 0, sizeof(stream->buffer));
        vm_copy(stream->vm, stream->address, stream->buffer, sizeof(stream->buffer));
        stream->address += stream->left = sizeof(stream->buffer);
    }
    return stream->buffer[sizeof(stream->buffer) - stream->left--];
}

/* The encoding is Pack200's UNSIGNED5, in which a byte of 192 or more is followed by another. Since
 * Java 20, each byte is stored plus 1. */
uint32_t vm_stream_number(VmStream *stream) {
    uint32_t number = 0, byte = UINT8_MAX;

    for (int i = 0; i < 5 && byte >= 192; i++)
        if ((byte = vm_stream_byte(stream)))
            number += (byte - (stream->vm->version >= 20)) << 6 * i;
    return number;
}

static bool has_16_bits(const Vm *vm, uint64_t type) {
    char name[VM_TEXT_SIZE];

    vm_text(vm, type, name);
    return strcmp(name, "u2") == 0 || strstr(name, "int16_t");
}

static void learn(Vm *vm, const char *name, uint64_t place, uint64_t own_type) {
    for (Fact fact = 0; fact < VM_FACTS; fact++)
        for (int i = 0; i < (vm->facts[fact].variant ?: VARIANTS_MAX) && names[fact][i].name; i++)
            if (strcmp(names[fact][i].name, name) == 0) {
                vm->facts[fact].place = place;
                vm->facts[fact].bytes = has_16_bits(vm, own_type) ? 2 : names[fact][i].bytes;
                vm->facts[fact].variant = i + 1;
            }
}

static void read_entries(Vm *vm) {
    uint64_t members = vm_peek(vm, vm->members, 8), types = vm_peek(vm, vm->types, 8);
    char type[VM_TEXT_SIZE], member[VM_TEXT_SIZE], name[2 * VM_TEXT_SIZE];
    MemberEntry entry;
    TypeEntry size;

    for (size_t i = 0;
         i < ENTRIES_MAX && vm_copy(vm, members + i * sizeof(entry), &entry, sizeof(entry)) &&
         entry.type;
         i++) {
        vm_text(vm, entry.type, type);
        vm_text(vm, entry.name, member);
        FORMAT(name, "%s::%s", type, member);
        learn(vm, name, entry.is_static ? entry.address : entry.offset, entry.own_type);
    }
    for (size_t i = 0;
         i < ENTRIES_MAX && vm_copy(vm, types + i * sizeof(size), &size, sizeof(size)) && size.name;
         i++) {
        vm_text(vm, size.name, type);
        learn(vm, type, size.size, 0);
    }
}

static const char *find_missing(const Vm *vm) {
    for (Fact fact = 0; fact < VM_FACTS_NEEDED; fact++)
        if (!vm_has(vm, fact))
            return names[fact][0].name;
    return NULL;
}

/* The tables are read once more when the VM has begun its work, since only then are they certain to
 * be complete. */
int vm_read_tables(Vm *vm, Reason *why) {
    if (find_missing(vm))
        read_entries(vm);
    if (find_missing(vm))
        return reason_set(why, REASON_JVM_UNREADABLE, "it does not describe its %s",
                          find_missing(vm));
    if (!vm_get(vm, 0, VM_CALL_STUB_RETURN))
        return 0;

    read_entries(vm);

    /* Java 8 gives HotSpot's own version, 25. It is recognised by having a single code heap. */
    vm->version = vm->facts[VM_HEAPS].variant == 1 ? (int)vm_get(vm, 0, VM_MAJOR_VERSION) : 8;
    return 0;
}

int vm_open(Vm *vm, int memory, const Image *library, uint64_t bias, Reason *why) {
    Symbol symbols[] = {
        {"gHotSpotVMStructs"}, {"gHotSpotVMTypes"}, {"_ZN13MemoryService14_managers_listE"}};

    image_find_variables(library, symbols, COUNT_OF(symbols));
    *vm = (Vm){memory, bias + symbols[0].address, bias + symbols[1].address};
    vm->managers = symbols[2].address ? bias + symbols[2].address : 0;
    if (library->is_32bit)
        return reason_set(why, REASON_JVM_UNREADABLE, "it is a 32-bit one");
    if (!symbols[0].address || !symbols[1].address)
        return reason_set(why, REASON_JVM_UNREADABLE, "it is not HotSpot, or lacks its tables");
    return 0;
}
