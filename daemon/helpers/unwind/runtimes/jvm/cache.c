/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/unwind/runtimes/jvm/cache.h"

#include "daemon/common/binary/memory.h"
#include "daemon/helpers/unwind/runtimes/jvm/prologue.h"

#define SEGMENT_FREE 0xff
#define SEGMENT_HOPS_MAX 4096
#define INLINED_MAX 64
#define FRAME_WORDS_MAX 32768
#define TIER_C2 4
#define OPCODE_JUMP 0xe9
#define OPCODE_SHORT_JUMP 0xeb

/* This is the name of a blob that only calls a method's native code. */
#define NATIVE_METHOD "native nmethod"

/* A blob is HotSpot's word for a piece of generated code with its header. The generation counts how
 * often another blob has been found at the same address. */
typedef struct Blob {
    uint64_t address;
    Lifetime lifetime;
    uint64_t name, id;
    unsigned generation;
} Blob;

static void add_heap(CodeCache *cache, uint64_t heap) {
    const Vm *vm = cache->methods->vm;
    uint64_t memory = heap + vm_place(vm, VM_HEAP_MEMORY);

    cache->heaps[cache->heap_count++] =
        (CodeHeap){{vm_get(vm, memory, VM_SPACE_START), vm_get(vm, memory, VM_SPACE_END)},
                   vm_get(vm, heap + vm_place(vm, VM_HEAP_SEGMENTS), VM_SPACE_START),
                   vm_get(vm, heap, VM_HEAP_SEGMENT_SHIFT) % 32};
}

void cache_open(CodeCache *cache, Methods *methods) {
    const Vm *vm = methods->vm;
    uint64_t heaps = vm_get(vm, 0, VM_HEAPS);
    uint64_t count = vm->version > 8 ? vm_get(vm, heaps, VM_LIST_LENGTH) : 0;

    *cache = (CodeCache){methods, .has_all_points = vm_flag(vm, "DebugNonSafepoints", false)};
    if (vm->version == 8)
        add_heap(cache, heaps);
    for (uint64_t i = 0; i < MIN(count, CODE_HEAPS_MAX); i++)
        add_heap(cache, vm_peek(vm, vm_get(vm, heaps, VM_LIST_ITEMS) + 8 * i, 8));
}

static const CodeHeap *find_heap(const CodeCache *cache, uint64_t address) {
    FOREACH_ARRAY (heap, cache->heaps, cache->heap_count)
        if (address >= heap->extent.start && address < heap->extent.end)
            return heap;
    return NULL;
}

bool cache_contains(const CodeCache *cache, uint64_t address) {
    return find_heap(cache, address);
}

/* Returns the blob that holds @address, or 0 if that memory is free. The heap is divided into
 * segments, and a map has one byte for each, which says how far back to look for the first segment
 * of its block. */
static uint64_t find_blob_address(const CodeCache *cache, uint64_t address) {
    const Vm *vm = cache->methods->vm;
    const CodeHeap *heap = find_heap(cache, address);

    if (!heap)
        return 0;

    uint64_t segment = (address - heap->extent.start) >> heap->segment_shift;
    uint8_t back = SEGMENT_FREE;

    for (int hops = 0; hops < SEGMENT_HOPS_MAX && vm_copy(vm, heap->segments + segment, &back, 1) &&
                       back && back != SEGMENT_FREE && back <= segment;
         hops++)
        segment -= back;

    uint64_t block = heap->extent.start + (segment << heap->segment_shift);
    return !back && vm_get(vm, block, VM_BLOCK_USED) ? block + vm_place(vm, VM_BLOCK_SIZE) : 0;
}

static SiteKind kind_of_name(const char *name) {
    if (strcmp(name, "nmethod") == 0 || strcmp(name, NATIVE_METHOD) == 0)
        return SITE_METHOD;
    return strcmp(name, "Interpreter") == 0 ? SITE_INTERPRETER : name[0] ? SITE_STUB : SITE_NONE;
}

/* Looks whether another blob has taken this one's place, by its name and compile id. A stub has no
 * compile id, but the bytes at that offset tell stubs apart just as well. */
static void refresh_blob(const CodeCache *cache, Blob *blob) {
    const Methods *methods = cache->methods;

    if (TAKE_AS(blob->lifetime.read_ns, methods->now_ns) == methods->now_ns ||
        find_blob_address(cache, blob->address) != blob->address)
        return;

    uint64_t name = vm_get(methods->vm, blob->address, VM_BLOB_NAME),
             id = vm_get(methods->vm, blob->address, VM_CODE_ID);
    if (name != blob->name || id != blob->id) {
        blob->generation++;
        lifetime_replace(&blob->lifetime, &blob->lifetime, methods);
    }
    blob->name = name;
    blob->id = id;
    blob->lifetime.seen_ns = methods->now_ns;
}

/* The addresses of a compiled method's debug information. Java 23 moved the points and scopes out
 * of the code cache, and Java 25 the metadata too. */
typedef struct Tables {
    uint64_t points, points_end, scopes, metadata;
} Tables;

static Tables find_tables(const Vm *vm, uint64_t blob) {
    uint64_t immutable = vm_get(vm, blob, VM_CODE_IMMUTABLE), origin = immutable ?: blob;
    Tables tables = {
        vm_follow(vm, blob, VM_CODE_POINTS, origin),
        vm_follow(vm, blob, immutable ? VM_CODE_SCOPES : VM_CODE_POINTS_END, origin),
        vm_follow(vm, blob, VM_CODE_SCOPES, origin),
        vm_follow(vm, blob, VM_CODE_METADATA,
                  immutable ? vm_follow(vm, blob, VM_BLOB_DATA, blob) : blob),
    };

    if (vm->facts[VM_CODE_METADATA].variant == 1)
        tables.metadata += vm_get(vm, blob, VM_BLOB_RELOCATION_BYTES);
    return tables;
}

/* Returns the address of the first point at or after @offset in the code, or 0 if there is none. */
static uint64_t find_point(const Vm *vm, const Tables *tables, uint64_t offset) {
    uint64_t size = MAX(vm_place(vm, VM_POINT_SIZE), 1), low = 0;
    uint64_t count = tables->points < tables->points_end
                         ? (uint32_t)(tables->points_end - tables->points) / size
                         : 0;

    for (uint64_t high = count; low < high;) {
        uint64_t middle = low + (high - low) / 2;

        if ((int32_t)vm_get(vm, tables->points + middle * size, VM_POINT_OFFSET) < (int64_t)offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low < count ? tables->points + low * size : 0;
}

/* The compiler C1 puts a slow path, such as that of releasing a contended monitor, at the end of
 * the method: a call, and a jump back. Returns how far back that goes from @site, or else 0. */
static uint64_t find_way_back(const Vm *vm, const CodeSite *site) {
    uint64_t code = vm_peek(vm, site->address, 5);
    int64_t distance = (uint8_t)code == OPCODE_JUMP         ? (int32_t)(code >> 8) + INT64_C(5)
                       : (uint8_t)code == OPCODE_SHORT_JUMP ? (int8_t)(code >> 8) + 2
                                                            : 0;

    return distance < 0 && vm_get(vm, site->blob->address, VM_CODE_TIER) < TIER_C2 ? -distance : 0;
}

/* Returns the scope of @site, which is at @offset, or 0 if that is not known. The compiler records
 * a point where the thread can be stopped, as after most calls. Only with -XX:+DebugNonSafepoints
 * does it also record one wherever the scope changes, so that a point stands for the code before
 * it. */
static uint64_t find_scope(const CodeCache *cache, const CodeSite *site, const Tables *tables,
                           uint64_t offset) {
    const Vm *vm = cache->methods->vm;
    uint64_t point = find_point(vm, tables, offset + (cache->has_all_points && !site->is_return));

    if (!point || vm_get(vm, point, VM_POINT_OFFSET) != offset) {
        if (!cache->has_all_points)
            return 0;
        if (site->is_return)
            point = find_point(vm, tables, offset - find_way_back(vm, site));
    }
    return point ? vm_get(vm, point, VM_POINT_SCOPE) : 0;
}

static void add_spot(CodeSite *site, Spot *spot) {
    if (spot)
        *(Spot **)must(ARRAY_APPEND(site->spots, site->spot_count)) = spot;
    site->is_partial |= !spot;
}

/* Adds the method that was compiled, for code without a scope. That code may be of any method which
 * it inlines, and a call on top of it says so. That call is not the program's own code, so the
 * method has one name in causes and in trees, however it ran. */
static void add_whole_method(const CodeCache *cache, CodeSite *site, bool may_inline) {
    Methods *methods = cache->methods;
    Spot *method = methods_find(methods, vm_get(methods->vm, site->blob->address, VM_CODE_METHOD),
                                POSITION_UNKNOWN);
    char name[3 * VM_TEXT_SIZE];

    if (method && may_inline) {
        FORMAT(name, "%s with what it inlines", method->label->name);
        add_spot(site, space_label(methods->space,
                                   &(Label){name, method->label->module, .role = CODE_SYSTEM}));
    }
    add_spot(site, method);
}

/* Adds the methods that are inlined at @offset, the innermost first. A scope is three numbers: its
 * caller's scope, the index of its method plus 1, and the index of its bytecode plus 1. */
static void add_methods(const CodeCache *cache, CodeSite *site, uint64_t offset, bool is_native) {
    const Vm *vm = cache->methods->vm;
    Tables tables = find_tables(vm, site->blob->address);
    uint64_t scope = find_scope(cache, site, &tables, offset);

    for (int depth = 0; scope && depth < INLINED_MAX; depth++) {
        VmStream stream = {vm, tables.scopes + scope};

        scope = vm_stream_number(&stream);
        uint64_t method = vm_peek(vm, tables.metadata + 8 * (vm_stream_number(&stream) - 1UL), 8);
        uint32_t index = vm_stream_number(&stream);
        add_spot(site, methods_find(cache->methods, method, index ? index - 1 : 0));
    }
    if (!site->spot_count)
        add_whole_method(cache, site, !is_native && !cache->has_all_points);
}

/* Returns the value for CodeSite.frame_bytes. A method that was interrupted in its prologue or
 * epilogue has a smaller frame than its header says. */
static int64_t find_frame_bytes(const Vm *vm, const CodeSite *site, uint64_t code) {
    uint64_t blob = site->blob->address, words = vm_get(vm, blob, VM_BLOB_FRAME_WORDS);
    int16_t complete = (int16_t)vm_get(vm, blob, VM_BLOB_FRAME_COMPLETE);
    uint8_t bytes[PROLOGUE_BYTES_MAX] = {};
    size_t offset = site->address - code;

    if (!words || words > FRAME_WORDS_MAX || (!site->is_return && complete < 0))
        return -1;
    if (!site->is_return && offset < (size_t)complete)
        return offset <= sizeof(bytes) && vm_copy(vm, code, bytes, offset)
                   ? prologue_bytes_pushed(bytes, offset)
                   : -1;

    vm_copy(vm, site->address, bytes, sizeof(bytes));
    int64_t left = epilogue_bytes_left(bytes, sizeof(bytes));
    return left < 0 ? (int64_t)(8 * (words - 1)) : left;
}

static void read_site(const CodeCache *cache, CodeSite *site, Blob *blob) {
    const Vm *vm = cache->methods->vm;
    uint64_t code = vm_follow(vm, blob->address, VM_BLOB_CODE, blob->address);
    char name[VM_TEXT_SIZE];

    vm_text(vm, blob->name, name);
    free(site->spots);
    *site = (CodeSite){site->address, site->is_return, blob, blob->generation,
                       site->address < code ? SITE_NONE : kind_of_name(name)};
    site->frame_bytes = find_frame_bytes(vm, site, code);

    if (site->kind == SITE_METHOD)
        add_methods(cache, site, site->address - code, strcmp(name, NATIVE_METHOD) == 0);
    else if (site->kind)
        add_spot(site,
                 space_label(cache->methods->space, &(Label){name, "[JVM]", .role = CODE_SYSTEM}));
}

static int compare_blobs(const void *a, const void *b) {
    return COMPARE(((const Blob *)a)->address, ((const Blob *)b)->address);
}

static int compare_sites(const void *left, const void *right) {
    const CodeSite *a = left, *b = right;

    return COMPARE(a->address, b->address) ?: COMPARE(a->is_return, b->is_return);
}

static bool is_current(const CodeCache *cache, const CodeSite *site) {
    if (!site->blob)
        return false;
    refresh_blob(cache, site->blob);
    return site->generation == site->blob->generation && !site->is_partial &&
           site->blob->lifetime.seen_ns == cache->methods->now_ns;
}

const CodeSite *cache_find(CodeCache *cache, uint64_t address, bool is_return) {
    static const CodeSite unknown;
    bool added;
    CodeSite *site = intern(&cache->sites, &(CodeSite){address, is_return}, sizeof(CodeSite),
                            compare_sites, &added);
    uint64_t start = is_current(cache, site) ? 0 : find_blob_address(cache, address);

    if (start) {
        Blob *blob = intern(&cache->blobs, &(Blob){start}, sizeof(Blob), compare_blobs, &added);

        refresh_blob(cache, blob);
        if (added && site->blob)
            lifetime_replace(&blob->lifetime, &site->blob->lifetime, cache->methods);
        read_site(cache, site, blob);
    }
    return site->blob && site->generation == site->blob->generation &&
                   lifetime_covers_stack(&site->blob->lifetime, cache->methods)
               ? site
               : &unknown;
}
