/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/unwind/runtimes/mono/landmarks.h"

#include <string.h>

#include "daemon/common/binary/references.h"
#include "daemon/common/macros.h"

#define OPCODE_MOVE_CONSTANT 0xb8

/* Each text is how a message begins. */
static const struct {
    const char *text;
    Chore chore;
} messages[] = {
    /* SGen */
    {"Minor overflow", CHORE_COLLECTING},
    {"Why are we stopping a stopped world?", CHORE_COLLECTING},
    {"Why are we restarting a running world?", CHORE_COLLECTING},

    /* Boehm's collector, in the old copy within Mono and in the later one that Unity uses */
    {"GC_try_to_collect_inner: finishing", CHORE_COLLECTING},
    {"Initiating full world-stop collection", CHORE_COLLECTING},
    {"\n--> Marking for collection", CHORE_COLLECTING},
    {"Starting mark helper", CHORE_COLLECTING},
    {"GC_mark_some: bad state", CHORE_COLLECTING},

    {"converting %s%s%smethod %s", CHORE_COMPILING},
};

static void add(Landmarks *landmarks, const Image *image, uint64_t address, Chore chore) {
    Extent function;

    if (landmarks->count < LANDMARKS_MAX && !landmarks_chore_at(landmarks, address) &&
        image_function_around(image, address, &function.start, &function.end))
        landmarks->items[landmarks->count++] = (typeof(*landmarks->items)){function, chore};
}

/* Returns the address of @text, or 0. */
static uint64_t find_text(const Image *image, const char *text) {
    FOREACH_ARRAY (segment, image->segments, image->segment_count) {
        size_t size = 0;
        const uint8_t *bytes = segment->p_type == PT_LOAD && !(segment->p_flags & PF_W)
                                   ? image_at(image, segment->p_vaddr, PF_R, &size)
                                   : NULL;
        const uint8_t *found = bytes ? memmem(bytes, size, text, strlen(text)) : NULL;

        if (found)
            return segment->p_vaddr + (found - bytes);
    }
    return 0;
}

/* A program that is loaded at a fixed address moves a text's address into a register as it is. */
static void search_constants(Landmarks *landmarks, const References *code, uint32_t text,
                             Chore chore) {
    for (const uint8_t *at = code->code, *end = at + code->size;
         end - at > 1 && (at = memmem(at + 1, end - at - 1, &text, sizeof(text)));)
        if ((at[-1] & ~7) == OPCODE_MOVE_CONSTANT)
            add(landmarks, code->image, code->start + (at - code->code), chore);
}

static void search_code(Landmarks *landmarks, References code, const uint64_t *texts) {
    GElf_Ehdr header;
    bool is_fixed = gelf_getehdr(code.image->elf, &header) && header.e_type == ET_EXEC;

    for (size_t i = 0; is_fixed && code.code && i < COUNT_OF(messages); i++)
        if (texts[i])
            search_constants(landmarks, &code, texts[i], messages[i].chore);
    for (uint64_t address; references_next_data(&code, &address);)
        for (size_t i = 0; i < COUNT_OF(messages); i++)
            if (address && address == texts[i])
                add(landmarks, code.image, code.start + code.at, messages[i].chore);
}

void landmarks_find(Landmarks *landmarks, const Image *image) {
    Symbol collectors[] = {{"mono_gc_collect"}, {"mono_gc_collect_a_little"}};
    uint64_t texts[COUNT_OF(messages)];

    image_find_symbols(image, collectors, COUNT_OF(collectors));
    FOREACH_ARRAY (symbol, collectors, COUNT_OF(collectors))
        if (symbol->address)
            add(landmarks, image, symbol->address, CHORE_COLLECTING);

    for (size_t i = 0; i < COUNT_OF(messages); i++)
        texts[i] = find_text(image, messages[i].text);
    FOREACH_ARRAY (segment, image->segments, image->segment_count)
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X)
            search_code(
                landmarks,
                references_within(image, segment->p_vaddr, segment->p_vaddr + segment->p_filesz),
                texts);
}

Chore landmarks_chore_at(const Landmarks *landmarks, uint64_t address) {
    FOREACH_ARRAY (item, landmarks->items, landmarks->count)
        if (address >= item->function.start && address < item->function.end)
            return item->chore;
    return CHORE_NONE;
}
