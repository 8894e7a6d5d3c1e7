/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/unwind/runtimes/mono/layout.h"

#include <string.h>

#include "daemon/common/binary/references.h"
#include "daemon/common/text.h"

#define BUILD_INFO_BYTES 128

enum {
    GET_ROOT_DOMAIN = MEMBERS,
    GET_OBJECT_CLASS,
    GET_DOMAIN_BY_ID,
    ACCESSORS
};

static const char *const accessors[ACCESSORS] = {
    [INFO_METHOD] = "mono_jit_info_get_method",
    [INFO_CODE] = "mono_jit_info_get_code_start",
    [INFO_CODE_BYTES] = "mono_jit_info_get_code_size",
    [METHOD_NAME] = "mono_method_get_name",
    [METHOD_CLASS] = "mono_method_get_class",
    [CLASS_NAME] = "mono_class_get_name",
    [CLASS_NAMESPACE] = "mono_class_get_namespace",
    [CLASS_OUTER] = "mono_class_get_nesting_type",
    [CLASS_IMAGE] = "mono_class_get_image",
    [IMAGE_NAME] = "mono_image_get_name",
    [DOMAIN_ID] = "mono_domain_get_id",
    [GET_ROOT_DOMAIN] = "mono_get_root_domain",
    [GET_OBJECT_CLASS] = "mono_get_object_class",
    [GET_DOMAIN_BY_ID] = "mono_domain_get_by_id",
};

static size_t size_of(Member member) {
    return member == INFO_CODE_BYTES || member == DOMAIN_ID ? sizeof(uint32_t) : sizeof(uint64_t);
}

static uint64_t find_function(const Image *image, const char *name) {
    Symbol symbol = {name};

    image_find_symbols(image, &symbol, 1);
    return symbol.address;
}

bool layout_is_in(const Image *image) {
    return find_function(image, accessors[GET_ROOT_DOMAIN]);
}

/* The version is one of the texts that mono_get_runtime_build_info() puts together. */
void layout_write_version(const Image *image, char *out, size_t size) {
    uint64_t function = find_function(image, "mono_get_runtime_build_info"), address;
    References references = references_within(image, function, function + BUILD_INFO_BYTES);

    out[0] = '\0';
    while (!out[0] && references_next_data(&references, &address)) {
        const char *text = image_text_at(image, address);

        if (text && text_matches("[0-9]*.[0-9]*", text))
            snprintf(out, size, "%.*s", (int)strspn(text, "0123456789."), text);
    }
}

static void find_domains(Layout *layout, const Image *image, uint64_t function, uint64_t bias) {
    size_t count = accessor_list_variables(image, function, sizeof(uint64_t), layout->domains,
                                           COUNT_OF(layout->domains));

    FOREACH_ARRAY (address, layout->domains, count)
        *address += bias;
    if (accessor_list_variables(image, function, sizeof(uint16_t), &layout->domain_count, 1))
        layout->domain_count += bias;
}

static int refuse(Reason *why, const char *accessor) {
    return reason_set(why, REASON_RUNTIME_UNREADABLE,
                      "This Mono has no %s() in a form that gfxmon knows", accessor);
}

int layout_open(Layout *layout, int memory, const Image *image, uint64_t bias, Reason *why) {
    Variable *variables[] = {&layout->root_domain, &layout->object_class};
    Symbol symbols[ACCESSORS], interprets = {"mono_use_interpreter"};

    if (image->is_32bit)
        return reason_set(why, REASON_RUNTIME_UNREADABLE, "This Mono is a 32-bit build");
    for (int i = 0; i < ACCESSORS; i++)
        symbols[i] = (Symbol){accessors[i]};
    image_find_symbols(image, symbols, ACCESSORS);

    *layout = (Layout){memory};
    for (Member member = 0; member < MEMBERS; member++) {
        layout->offsets[member] = accessor_member(image, symbols[member].address, size_of(member));
        if (layout->offsets[member] < 0)
            return refuse(why, accessors[member]);
    }
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        *variables[i] = accessor_variable(image, symbols[GET_ROOT_DOMAIN + i].address);
        if (!variables[i]->address)
            return refuse(why, accessors[GET_ROOT_DOMAIN + i]);
        variables[i]->address += bias;
    }
    find_domains(layout, image, symbols[GET_DOMAIN_BY_ID].address, bias);
    image_find_variables(image, &interprets, 1);
    layout->interprets = interprets.address ? interprets.address + bias : 0;
    return 0;
}

uint64_t layout_peek(const Layout *layout, uint64_t address, size_t bytes) {
    uint64_t value = 0;

    return pread(layout->memory, &value, bytes, (off_t)address) == (ssize_t)bytes ? value : 0;
}

uint64_t layout_variable(const Layout *layout, Variable variable) {
    if (variable.is_indirect)
        variable.address = layout_peek(layout, variable.address, sizeof(uint64_t));
    return layout_peek(layout, variable.address + variable.offset, sizeof(uint64_t));
}

uint64_t layout_member(const Layout *layout, uint64_t base, Member member) {
    return layout_peek(layout, base + layout->offsets[member], size_of(member));
}

bool layout_text(const Layout *layout, uint64_t address, char out[MONO_NAME_SIZE]) {
    ssize_t size = pread(layout->memory, out, MONO_NAME_SIZE - 1, (off_t)address);

    out[MAX(size, 0)] = '\0';
    for (const char *at = out; *at; at++)
        if ((unsigned char)*at < ' ')
            return false;
    return size > 0;
}

static bool member_is(const Layout *layout, uint64_t base, Member member, const char *expected) {
    char text[MONO_NAME_SIZE];

    return layout_text(layout, layout_member(layout, base, member), text) &&
           strcmp(text, expected) == 0;
}

bool layout_is_right(const Layout *layout) {
    uint64_t class = layout_variable(layout, layout->object_class);

    return member_is(layout, class, CLASS_NAME, "Object") &&
           member_is(layout, class, CLASS_NAMESPACE, "System") &&
           member_is(layout, layout_member(layout, class, CLASS_IMAGE), IMAGE_NAME, "mscorlib") &&
           !layout_member(layout, class, CLASS_OUTER);
}
