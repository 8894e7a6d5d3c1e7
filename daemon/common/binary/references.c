/* SPDX-License-Identifier: MIT */
#include "daemon/common/binary/references.h"

#include <string.h>

#include "daemon/common/macros.h"

#define OPCODE_LEA 0x8d
#define OPCODE_CALL 0xe8
#define OPCODE_JUMP 0xe9

/* Returns the address of the global offset table. */
static uint64_t find_data_base(const Image *image) {
    FOREACH_ARRAY (segment, image->segments, image->segment_count) {
        size_t size = 0;
        const uint8_t *bytes =
            segment->p_type == PT_DYNAMIC ? image_at(image, segment->p_vaddr, PF_R, &size) : NULL;
        Elf32_Dyn entry = {DT_NEEDED};

        for (size_t at = 0; bytes && at + sizeof(entry) <= size && entry.d_tag != DT_NULL;
             at += sizeof(entry)) {
            memcpy(&entry, bytes + at, sizeof(entry));
            if (entry.d_tag == DT_PLTGOT)
                return entry.d_un.d_ptr;
        }
    }
    return 0;
}

References references_within(const Image *image, uint64_t start, uint64_t end) {
    size_t size = 0;
    const uint8_t *code = image_at(image, start, PF_X, &size);

    return (References){image, code, start, MIN(size, end - start),
                        .data_base = image->is_32bit ? find_data_base(image) : 0};
}

/* Returns the displacement that follows @skipped bytes, and moves on behind it. */
static int32_t take_displacement(References *references, size_t skipped) {
    int32_t displacement;

    memcpy(&displacement, references->code + references->at + skipped, sizeof(displacement));
    references->at += skipped + sizeof(displacement);
    return displacement;
}

/* The instruction is `lea disp32(%rip), %reg`, or in 32-bit code `lea disp32(%reg), %reg`. */
bool references_next_data(References *references, uint64_t *address) {
    bool is_32bit = references->image->is_32bit;

    for (; references->at + 2 + sizeof(int32_t) <= references->size; references->at++) {
        const uint8_t *code = references->code + references->at;

        if (code[0] != OPCODE_LEA ||
            (is_32bit ? (code[1] & 0xc0) != 0x80 || (code[1] & 7) == 4 : (code[1] & 0xc7) != 5))
            continue;

        int32_t displacement = take_displacement(references, 2);
        *address =
            (is_32bit ? references->data_base : references->start + references->at) + displacement;
        return true;
    }
    return false;
}

/* A jump counts if it leads to the start of a function, and so is a tail call. */
bool references_next_call(References *references, uint64_t *address) {
    for (; references->at + 1 + sizeof(int32_t) <= references->size; references->at++) {
        References after = *references;
        uint8_t opcode = references->code[references->at];
        uint64_t start, next;

        if (opcode != OPCODE_CALL && opcode != OPCODE_JUMP)
            continue;

        int32_t displacement = take_displacement(&after, 1);
        *address = after.start + after.at + displacement;
        if (image_function_around(references->image, *address, &start, &next) &&
            start == *address) {
            *references = after;
            return true;
        }
    }
    return false;
}
