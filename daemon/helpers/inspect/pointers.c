/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/inspect/pointers.h"

#include <string.h>

#include "daemon/common/macros.h"

/* Since version 1.2.200, the Vulkan loader has tagged its objects with these numbers. */
#define VULKAN_INSTANCE_MAGIC UINT64_C(0x10ADED010110ADED)
#define VULKAN_DEVICE_MAGIC UINT64_C(0x10ADED040410ADED)

/*
 * The offsets of the links between the loader's objects change with every version. The links lie
 * within this many words of an object's start, and are recognised by what they point to.
 */
#define OBJECT_WORDS 2048
#define OBJECTS_MAX 256
#define GLOBAL_WORDS_MAX 65536
#define DISPATCH_LIST_MAX 512

typedef struct Walk {
    int memory;
    size_t word; /* the size of a pointer */
    const Question *question;
    Sites *sites;
    uint64_t visited[OBJECTS_MAX];
    size_t visited_count;
} Walk;

/*
 * A visitor is called with the @address that a word holds, and with the object that the word is in.
 */
typedef void Visitor(Walk *walk, uint64_t address, uint64_t parent);

/* Returns the number of bytes read, which falls short at the end of a mapping. */
static size_t peek(const Walk *walk, uint64_t address, void *out, size_t size) {
    ssize_t length = pread(walk->memory, out, size, (off_t)address);

    return MAX(length, 0);
}

static uint64_t peek_number(const Walk *walk, uint64_t address, size_t size) {
    uint64_t number = 0;

    return peek(walk, address, &number, size) == size ? number : 0;
}

static uint64_t peek_word(const Walk *walk, uint64_t address) {
    return peek_number(walk, address, walk->word);
}

static bool has_magic(const Walk *walk, uint64_t address, uint64_t magic) {
    return peek_number(walk, address, sizeof(magic)) == magic;
}

static bool may_be_object(uint64_t address) {
    return address >= 0x10000 && address < UINT64_C(1) << 47 && address % 8 == 0;
}

static void visit_words(Walk *walk, uint64_t start, size_t count, Visitor *visitor,
                        uint64_t parent) {
    _cleanup_(freep) char *words = calloc(count + 1, walk->word);

    count = words ? peek(walk, start, words, count * walk->word) / walk->word : 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t word = 0;

        memcpy(&word, words + i * walk->word, walk->word);
        if (may_be_object(word))
            visitor(walk, word, parent);
    }
}

static bool first_visit(Walk *walk, uint64_t address) {
    FOREACH_ARRAY (visited, walk->visited, walk->visited_count)
        if (*visited == address)
            return false;
    if (walk->visited_count == OBJECTS_MAX)
        return false;
    walk->visited[walk->visited_count++] = address;
    return true;
}

static bool is_wanted(const Walk *walk, const Function *function) {
    return function->library == walk->question->library && function->lookup == LOOKUP_POINTER;
}

static void add_site(Walk *walk, size_t function, uint64_t address) {
    if (address <= INT64_MAX && peek_word(walk, address))
        sites_add(walk->sites, (Site){address, function});
}

static void read_dispatch_table(Walk *walk, uint64_t table) {
    uint64_t present = table + walk->question->vulkan_present_offset;
    const Function *function;

    for (size_t i = 0; (function = function_at(i)); i++)
        if (is_wanted(walk, function))
            add_site(walk, i, peek_word(walk, present - function->before_present * walk->word));

    for (size_t i = 0; i < VULKAN_CALLS; i++) {
        uint64_t offset = walk->question->vulkan_offsets[i];
        uint64_t address = offset ? peek_word(walk, table + offset) : 0;

        if (address && address <= INT64_MAX)
            sites_add_call(walk->sites, (CallSite){address, i});
    }
}

/* A device begins with its dispatch table, and links to the driver's next device. */
static void visit_device(Walk *walk, uint64_t device, uint64_t parent) {
    if (!has_magic(walk, device, VULKAN_DEVICE_MAGIC) || !first_visit(walk, device))
        return;
    read_dispatch_table(walk, device);
    visit_words(walk, device, OBJECT_WORDS, visit_device, 0);
}

/*
 * The second word of an instance is its magic number. The second word of a driver's record points
 * back to the instance, and the third to the driver's first device. Each object links to the next
 * of its kind.
 */
static void visit_instance_or_driver(Walk *walk, uint64_t object, uint64_t instance) {
    uint64_t second = object + walk->word;

    if (has_magic(walk, second, VULKAN_INSTANCE_MAGIC) && first_visit(walk, object)) {
        visit_words(walk, object, OBJECT_WORDS, visit_instance_or_driver, object);
    } else if (instance && peek_word(walk, second) == instance && first_visit(walk, object)) {
        visit_device(walk, peek_word(walk, second + walk->word), 0);
        visit_words(walk, object, OBJECT_WORDS / 4, visit_instance_or_driver, instance);
    }
}

/* glvnd keeps the stubs that it has handed out in an array of {name, function}. */
static void visit_dispatch_list(Walk *walk, uint64_t list, uint64_t parent) {
    for (size_t n = 0; n < DISPATCH_LIST_MAX; n++) {
        uint64_t entry = list + 2 * n * walk->word;
        const Function *function;
        char name[64] = {};

        peek(walk, peek_word(walk, entry), name, sizeof(name) - 1);
        if (strncmp(name, "egl", 3) != 0)
            return;
        for (size_t i = 0; (function = function_at(i)); i++)
            if (is_wanted(walk, function) && strcmp(function->name, name) == 0)
                add_site(walk, i, peek_word(walk, entry + walk->word));
    }
}

void pointers_find(const Image *image, int memory, const Question *question, Sites *sites) {
    Walk walk = {memory, image_word_size(image), question, sites};
    bool vulkan = question->library == LIBRARY_VULKAN;
    uint64_t code;

    if (!image_address_of_code(image, question->code_offset, &code))
        return;
    FOREACH_ARRAY (segment, image->segments, image->segment_count)
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_W)
            visit_words(&walk, roundup(question->code_address - code + segment->p_vaddr, walk.word),
                        MIN(segment->p_memsz / walk.word, GLOBAL_WORDS_MAX),
                        vulkan ? visit_instance_or_driver : visit_dispatch_list, 0);
}
