/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/unwind/listings.h"

#include <Zydis/Zydis.h>
#include <fnmatch.h>
#include <string.h>

/* This matches a library in PoCL's cache, such as .../KERNEL/64-1-1-goffs0/KERNEL.so. */
#define LIBRARY_PATTERN "*/+([0-9])-+([0-9])-+([0-9])*([!/])/+([!/]).so"
#define LINES_MAX 300000

static void write_code(Listings *listings, const Code *code, Row row, Outbox *outbox) {
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    ZydisDecodedInstruction instruction;
    ZydisFormatter formatter;
    ZydisDecoder decoder;
    char words[256], line[sizeof(words) + 32];

    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_INTEL);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, false);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
                              ZYDIS_PADDING_DISABLED);
    row.listings.line = line;
    for (size_t at = code->entry;
         at < code->end && ZYAN_SUCCESS(ZydisDecoderDecodeFull(
                               &decoder, code->bytes + at, code->end - at, &instruction, operands));
         at += instruction.length) {
        ZydisFormatterFormatInstruction(&formatter, &instruction, operands,
                                        instruction.operand_count_visible, words, sizeof(words), at,
                                        NULL);
        FORMAT(line, "%6zx:  %s", at,
               ++listings->lines < LINES_MAX ? words : "; the rest is left out");
        outbox_add(outbox, &row);
        if (listings->lines >= LINES_MAX)
            break;
    }
}

static void write_listing(Listings *listings, const Region *region, Outbox *outbox) {
    const char *path = region->module->path, *file = basename(path);
    const char *variant = (char *)memrchr(path, '/', file - 1 - path) + 1;
    char kernel[NAME_MAX + 1], function[sizeof(kernel) + 32], heading[ROW_TEXT_SIZE];
    _cleanup_(image_close) Image image = {};
    Symbol symbol = {function};
    Code code;

    FORMAT(kernel, "%.*s", (int)(strlen(file) - strlen(".so")), file);
    FORMAT(function, "_pocl_kernel_%s_workgroup", kernel);
    if (!image_open(&image, region->module->fd) || image.is_32bit)
        return;
    image_find_symbols(&image, &symbol, 1);
    if (!image_code(&image, symbol.address, &code))
        return;

    FORMAT(heading, "; %s, as it ran: %.*s", function, (int)(file - 1 - variant), variant);
    Row row = *ROW(listings, .time_ns = region->since_ns, .kernel = kernel, .line = heading);
    outbox_add(outbox, &row);
    code.end = code.end ?: code.size;
    write_code(listings, &code, row, outbox);
}

static bool is_first_of_module(const Space *space, const Region *region) {
    const Region *first = space->regions;

    while (first->module != region->module)
        first++;
    return first == region;
}

void listings_catch_up(Listings *listings, const Space *space, Outbox *outbox) {
    while (listings->regions_seen < space->region_count && listings->lines < LINES_MAX) {
        const Region *region = &space->regions[listings->regions_seen++];

        if (region->module && region->module->fd >= 0 &&
            fnmatch(LIBRARY_PATTERN, region->module->path, FNM_EXTMATCH) == 0 &&
            is_first_of_module(space, region))
            write_listing(listings, region, outbox);
    }
}
