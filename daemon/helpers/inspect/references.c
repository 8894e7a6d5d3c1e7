/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/inspect/references.h"

#include <string.h>

#include "daemon/common/macros.h"

#define FUNCTION_ALIGNMENT 16

/* `lea offset(%rip), register` is a prefix, this opcode, an operand byte and 32 bits of offset. */
#define LEA_OPCODE 0x8d
#define LEA_BYTES 7

static bool is_lea_of(const uint8_t *lea, uint64_t lea_address, uint64_t address) {
    int32_t offset;

    memcpy(&offset, lea + LEA_BYTES - sizeof(offset), sizeof(offset));
    return (lea[0] & 0xfb) == 0x48 && lea[1] == LEA_OPCODE && (lea[2] & 0xc7) == 0x05 &&
           lea_address + LEA_BYTES + offset == address;
}

/* Decoding megabytes would take too long, and these seven bytes hardly occur by chance. */
static bool code_takes_address(const Image *image, uint64_t address) {
    FOREACH_ARRAY (segment, image->segments, image->segment_count) {
        size_t size;
        const uint8_t *code = segment->p_type == PT_LOAD && !image->is_32bit
                                  ? image_at(image, segment->p_vaddr, PF_X, &size)
                                  : NULL;

        for (size_t at = 0; code && at + LEA_BYTES <= size; at++)
            if (code[at + 1] == LEA_OPCODE && is_lea_of(code + at, segment->p_vaddr + at, address))
                return true;
    }
    return false;
}

/*
 * Code also takes the addresses of labels and, in hand-written assembly, of constants. What sets a
 * function apart is that it is aligned, and follows a `ret` or the `int3` that Clang's linker fills
 * gaps with.
 */
bool references_show_function(const Image *image, uint64_t address) {
    const uint8_t ret = 0xc3, int3 = 0xcc;
    size_t size;
    const uint8_t *before = image_at(image, address - 1, PF_X, &size);

    return address % FUNCTION_ALIGNMENT == 0 && before && (*before == ret || *before == int3) &&
           code_takes_address(image, address);
}
