/* SPDX-License-Identifier: MIT */
/* The input is Mono's library. It is refused with a reason, or gives offsets that lie within a
 * structure. */
#include <string.h>

#include "daemon/helpers/unwind/runtimes/mono/landmarks.h"
#include "daemon/helpers/unwind/runtimes/mono/layout.h"
#include "tests/fuzz/fuzz.h"

static bool is_layout_of_seed(const Layout *layout) {
    bool is_same = layout->domains[0] && layout->domain_count && !layout->root_domain.is_indirect &&
                   layout->object_class.is_indirect && layout->object_class.offset == 8;

    for (int i = 0; i < MEMBERS; i++) {
        REQUIRE(layout->offsets[i] >= 0 && layout->offsets[i] < PAGE_BYTES);
        is_same &= layout->offsets[i] == 8 * (i + 1);
    }
    return is_same;
}

bool fuzz_read(const uint8_t *bytes, size_t size) {
    _cleanup_(freep) char *copy = fuzz_copy(bytes, size);
    _cleanup_(image_close) Image image = {};
    Landmarks landmarks = {};
    char version[16];
    Layout layout;
    Reason why;

    elf_version(EV_CURRENT);
    if (!image_adopt(&image, elf_memory(copy, size)) || !layout_is_in(&image))
        return false;

    layout_write_version(&image, version, sizeof(version));
    require_escaped(version);
    landmarks_find(&landmarks, &image);
    if (layout_open(&layout, -1, &image, 0, &why) < 0) {
        require_reason(&why);
        return false;
    }
    return is_layout_of_seed(&layout) && landmarks.count == 1 && strcmp(version, "6.13.0") == 0;
}
