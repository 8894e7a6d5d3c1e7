/* SPDX-License-Identifier: MIT */
/* The input is the memory of a process with a Vulkan loader or glvnd's libEGL. The walker may
 * answer only with pointers that are in that memory, and only for the functions that it was asked
 * for. */
#include <string.h>

#include "daemon/helpers/inspect/pointers.h"
#include "tests/fuzz/fuzz.h"

/* The input's memory begins with this struct. */
typedef struct Loader {
    uint8_t is_32bit, is_egl;
    uint16_t present_offset;
    uint16_t offsets[30];
    uint64_t globals[16];
} Loader;

static bool has_word(const uint8_t *bytes, size_t size, uint64_t value, size_t word) {
    uint8_t edge[2 * sizeof(value)] = {};

    memcpy(edge + word, bytes, word);
    return memmem(bytes, size, &value, word) || memmem(edge, 2 * word, &value, word);
}

bool fuzz_read(const uint8_t *bytes, size_t size) {
    Loader loader;
    Sites sites = {};

    if (size < sizeof(loader))
        return false;
    memcpy(&loader, bytes, sizeof(loader));

    _cleanup_(closep) int memory = fuzz_open_memory(bytes, size);
    Image image = {.is_32bit = loader.is_32bit & 1,
                   .segments = {{PT_LOAD, PF_X, .p_filesz = 1},
                                {PT_LOAD, PF_W, .p_vaddr = offsetof(Loader, globals),
                                 .p_memsz = sizeof(loader.globals)}},
                   .segment_count = 2};
    Question question = {ASK_POINTERS, loader.is_egl & 1 ? LIBRARY_EGL : LIBRARY_VULKAN,
                         FUZZ_ADDRESS, .vulkan_present_offset = loader.present_offset};

    memcpy(question.vulkan_offsets, loader.offsets,
           MIN(sizeof(loader.offsets), sizeof(question.vulkan_offsets)));
    pointers_find(&image, memory, &question, &sites);

    REQUIRE(sites_valid(&sites));
    FOREACH_ARRAY (site, sites.items, sites.count) {
        const Function *function = function_at(site->function);

        REQUIRE(function->library == question.library && function->lookup == LOOKUP_POINTER);
        REQUIRE(site->entry < FUZZ_ADDRESS + size);
        REQUIRE(has_word(bytes, size, site->entry, image_word_size(&image)));
    }
    FOREACH_ARRAY (call, sites.calls, sites.call_count) {
        REQUIRE(!(loader.is_egl & 1) && call->function < VULKAN_CALLS &&
                question.vulkan_offsets[call->function]);
        REQUIRE(call->entry && has_word(bytes, size, call->entry, image_word_size(&image)));
    }
    return sites.count >= 2;
}
