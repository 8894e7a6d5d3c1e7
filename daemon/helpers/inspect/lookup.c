/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/inspect/lookup.h"

#include "daemon/apis/signature.h"
#include "daemon/helpers/inspect/imports.h"
#include "daemon/helpers/inspect/kinds.h"
#include "daemon/helpers/inspect/pointers.h"
#include "daemon/helpers/inspect/points.h"
#include "daemon/helpers/inspect/references.h"

static void add_site(Sites *sites, const Code *code, size_t function) {
    Role role = function_at(function)->role;
    Site site = {code->entry, function};

    points_for_frames(code, role_argument_count(role), role_is_present(role), &site);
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
        if (function->lookup == LOOKUP_IMPORT)
            imports_find_calls(image, i, sites);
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

static void add_call_site(Sites *sites, const Code *code, size_t function) {
    CallSite site = {code->entry, function};
    unsigned wanted = 0;
    Signature signature;

    signature_parse(&signature, function);
    for (unsigned i = 0; i < signature.plan.argument_count; i++)
        wanted |= signature.parameters[i].name[0] == '_' ? 0 : 1U << i;
    points_for_calls(code, wanted, call_is_watched(function) || call_is_internal(function), &site);
    sites_add_call(sites, site);
}

/* Adds the compute functions of the file or, for a Vulkan loader, their offsets in its table. */
static void find_calls(const Image *image, Sites *sites) {
    Symbol symbols[CALL_FUNCTIONS_MAX];
    size_t numbers[CALL_FUNCTIONS_MAX], count = 0;

    for (size_t number = 0; call_at(number) && !image->is_32bit; number++)
        if (call_table(number)->library & sites->libraries) {
            symbols[count] = (Symbol){call_at(number)->name};
            numbers[count++] = number;
        }
    if (count)
        image_find_symbols(image, symbols, count);

    for (size_t i = 0; i < count; i++) {
        Code code;

        if (!image_code(image, symbols[i].address, &code))
            continue;
        if (numbers[i] < VULKAN_CALLS)
            sites->vulkan_offsets[numbers[i]] = code_table_offset_from(&code, 1);
        else
            add_call_site(sites, &code, numbers[i]);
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
        image_code(image, address, &code) && code.entry == question->site.entry &&
        (code.end || references_show_function(image, address)))
        (question->ask == ASK_VERIFY ? add_site : add_call_site)(sites, &code,
                                                                 question->site.function);
}

static void verify_return(const Image *image, uint64_t offset, Sites *sites) {
    uint64_t address, start, next;
    Code code;
    Site site;

    if (image_address_of_code(image, offset, &address) &&
        image_function_around(image, address, &start, &next) && image_code(image, start, &code) &&
        code.entry + (address - start) == offset && points_for_return(&code, offset, &site))
        sites_add(sites, site);
}

void lookup_sites(const Image *image, int memory, const Question *question, Sites *sites) {
    sites->is_32bit = image->is_32bit;
    if (question->ask == ASK_VERIFY || question->ask == ASK_VERIFY_CALL)
        verify(image, question, sites);
    else if (question->ask == ASK_VERIFY_RETURN)
        verify_return(image, question->site.entry, sites);
    else if (question->ask == ASK_POINTERS)
        pointers_find(image, memory, question, sites);
    else
        sites->libraries = question->library | kinds_find(image);

    if (question->ask == ASK_NAMES) {
        find_names(image, sites);
        find_calls(image, sites);
    }
}
