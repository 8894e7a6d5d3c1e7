/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/inspect/references.h"

#include "daemon/common/binary/references.h"
#include "daemon/common/macros.h"

#define FUNCTION_ALIGNMENT 16

static bool code_takes_address(const Image *image, uint64_t address) {
    FOREACH_ARRAY (segment, image->segments, image->segment_count) {
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X) || image->is_32bit)
            continue;

        References references =
            references_within(image, segment->p_vaddr, segment->p_vaddr + segment->p_filesz);
        for (uint64_t taken; references_next_data(&references, &taken);)
            if (taken == address)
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
