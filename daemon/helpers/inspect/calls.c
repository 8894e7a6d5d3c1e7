/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/inspect/calls.h"

#include "daemon/apis/signature.h"

void calls_add_site(Sites *sites, const Code *code, size_t function) {
    CallSite site = {code->entry, function};
    unsigned wanted = 0;
    Signature signature;

    signature_parse(&signature, function);
    for (unsigned i = 0; i < signature.plan.argument_count; i++)
        wanted |= signature.parameters[i].name[0] == '_' ? 0 : 1U << i;
    code_call_points(code, wanted, call_is_watched(function) || call_is_internal(function), &site);
    sites_add_call(sites, site);
}

void calls_find(const Image *image, Sites *sites) {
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
            calls_add_site(sites, &code, numbers[i]);
    }
}
