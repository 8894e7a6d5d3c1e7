/* SPDX-License-Identifier: MIT */
/* The input is a library. Every place where the inspector would put a probe must be code. */
#include <search.h>

#include "daemon/helpers/inspect/lookup.h"
#include "daemon/helpers/unwind/core/compilers.h"
#include "daemon/helpers/unwind/dispatch.h"
#include "tests/fuzz/fuzz.h"

static bool is_in_code(const Image *image, uint64_t offset, uint64_t size) {
    FOREACH_ARRAY (segment, image->segments, image->segment_count)
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X && offset >= segment->p_offset &&
            offset + size - segment->p_offset <= segment->p_filesz)
            return offset + size <= image->size;
    return false;
}

static void check_sites(const Image *image, const Sites *sites) {
    REQUIRE(sites_valid(sites));
    FOREACH_ARRAY (site, sites->items, sites->count) {
        REQUIRE(site->point.length);
        REQUIRE(is_in_code(image, site->entry, site->point.skip + site->point.length));
        REQUIRE(
            is_in_code(image, site->entry, site->without_call.skip + site->without_call.length));
    }
    FOREACH_ARRAY (call, sites->calls, sites->call_count) {
        REQUIRE(call->alone.length);
        REQUIRE(is_in_code(image, call->entry, call->alone.skip + call->alone.length));
        REQUIRE(is_in_code(image, call->entry, call->paired.skip + call->paired.length));
        REQUIRE(is_in_code(image, call->entry,
                           call->alone_without_call.skip + call->alone_without_call.length));
        REQUIRE(!call->paired.length ||
                (call->paired.skip != call->alone.skip &&
                 call->paired.skip != call->alone_without_call.skip && call->paired.stack == 0));
    }
}

/* The daemon has the file confirm a pointer, and places the probe where the answer says. */
static bool is_confirmed(const Image *image, Ask ask, Site site) {
    Sites sites = {};

    lookup_sites(image, -1, &(Question){ask, .site = site}, &sites);
    check_sites(image, &sites);
    REQUIRE(sites.count + sites.call_count <= 1);
    REQUIRE(!sites.count || sites.items->entry == site.entry);
    REQUIRE(!sites.call_count || sites.calls->entry == site.entry);
    return sites.count || sites.call_count;
}

/* A return address may be anything, so this tries each of a function's first bytes. */
static void try_returns(const Image *image, uint64_t entry) {
    for (uint64_t offset = entry; offset <= entry + POINT_SKIP_MAX; offset++) {
        Sites sites = {};

        lookup_sites(image, -1, &(Question){ASK_VERIFY_RETURN, .site.entry = offset}, &sites);
        check_sites(image, &sites);
        REQUIRE(!sites.count || sites.items->entry + sites.items->point.skip == offset);
    }
}

/* The unwinder searches a driver for its compiler. No small input has NIR's tables, so the second
 * search is given one that nothing refers to, and follows every call. */
static void search_as_driver(const Image *image) {
    Compiler compilers[] = {{}, {true, {{1, 2}}}};

    FOREACH_ARRAY (compiler, compilers, COUNT_OF(compilers)) {
        FOREACH_ARRAY (segment, image->segments, image->segment_count)
            compiler_has_function(compiler, image, "",
                                  (Extent){segment->p_vaddr, segment->p_vaddr + segment->p_filesz});
        tdestroy(compiler->callees, free);
    }
    dispatch_find_slot(image, "eglSwapBuffersWithDamageKHR");
}

bool fuzz_read(const uint8_t *bytes, size_t size) {
    _cleanup_(freep) char *copy = fuzz_copy(bytes, size);
    _cleanup_(image_close) Image image;
    Sites kinds = {}, sites = {};
    bool confirmed = false;

    elf_version(EV_CURRENT);
    if (!image_adopt(&image, elf_memory(copy, size)))
        return false;

    search_as_driver(&image);
    lookup_sites(&image, -1, &(Question){ASK_KINDS}, &kinds);
    REQUIRE(sites_valid(&kinds) && !kinds.count && !kinds.call_count);

    lookup_sites(&image, -1, &(Question){ASK_NAMES, LIBRARY_ALL}, &sites);
    check_sites(&image, &sites);
    FOREACH_ARRAY (site, sites.items, sites.count)
        confirmed |= is_confirmed(&image, ASK_VERIFY, *site);
    if (sites.count)
        try_returns(&image, sites.items->entry);
    FOREACH_ARRAY (call, sites.calls, sites.call_count)
        is_confirmed(&image, ASK_VERIFY_CALL, (Site){call->entry, call->function});
    return confirmed && kinds.libraries && sites.vulkan_present_offset;
}
