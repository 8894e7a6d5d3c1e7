/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/inspect/lookup.h"

#include "daemon/helpers/inspect/calls.h"
#include "daemon/helpers/inspect/kinds.h"
#include "daemon/helpers/inspect/pointers.h"

static void add_site(Sites *sites, const Code *code, size_t function) {
    Role role = function_at(function)->role;
    Site site = {code->entry, function};

    code_frame_points(code, role_argument_count(role), role_is_present(role), &site);
    sites_add(sites, site);
}

static void find_names(const Image *image, Sites *sites) {
    Symbol symbols[SITES_MAX];
    size_t count = 0;

    for (; count < SITES_MAX && function_at(count); count++)
        symbols[count] = (Symbol){function_at(count)->name};
    image_find_symbols(image, symbols, count);

    for (size_t i = 0; i < count; i++) {
        const Function *function = function_at(i);
        uint64_t address = symbols[i].address;
        Code code;

        if (!(function->library & sites->libraries))
            continue;
        if (!address && function->lookup == LOOKUP_NAME && function_api(function) != API_VULKAN)
            address = image_find_listed(image, function->name);
        if (!image_code(image, address, &code))
            continue;

        if (function->lookup == LOOKUP_NAME)
            add_site(sites, &code, i);
        else if (function->role == ROLE_PRESENT_VULKAN)
            sites->vulkan_present_offset = code_table_offset(&code);
    }
}

/*
 * Adds the site in question only if a function begins there: a breakpoint within an instruction
 * would corrupt the program. Where segments overlap, converting the offset to an address and back
 * may end elsewhere, so that is checked too.
 */
static void verify(const Image *image, const Question *question, Sites *sites) {
    uint64_t address;
    Code code;

    if (image_address_of_code(image, question->site.entry, &address) &&
        image_code(image, address, &code) && code.end && code.entry == question->site.entry)
        (question->ask == ASK_VERIFY ? add_site : calls_add_site)(sites, &code,
                                                                  question->site.function);
}

void lookup_sites(const Image *image, int memory, const Question *question, Sites *sites) {
    sites->is_32bit = image->is_32bit;
    if (question->ask == ASK_VERIFY || question->ask == ASK_VERIFY_CALL)
        verify(image, question, sites);
    else if (question->ask == ASK_POINTERS)
        pointers_find(image, memory, question, sites);
    else
        sites->libraries = question->library | kinds_find(image);

    if (question->ask == ASK_NAMES) {
        find_names(image, sites);
        calls_find(image, sites);
    }
}
