/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/unwind/core/compilers.h"

#include <fnmatch.h>
#include <string.h>

#include "daemon/common/macros.h"

#define FUNCTION_BYTES_MAX 65536

static bool is_compile_message(const Image *image, uint64_t address) {
    static const char *const calls[] = {"glCompileShader", "glLinkProgram", "glCreateShaderProgram",
                                        "glSpecializeShader"};
    size_t size;
    const uint8_t *text = image_at(image, address, PF_R, &size);

    if (!text)
        return false;
    FOREACH_ARRAY (call, calls, COUNT_OF(calls))
        if (size >= strlen(*call) && memcmp(text, *call, strlen(*call)) == 0)
            return true;
    return false;
}

/* Distributions strip Mesa of its symbols. But a function that does the work of a GL call names
 * that call in its error messages, and loads their addresses with `lea disp32(%rip), %reg`. */
static bool has_compile_message(const Image *image, uint64_t start, uint64_t end) {
    const size_t lea_bytes = 7;
    size_t size = 0;
    const uint8_t *code = image->is_32bit ? NULL : image_at(image, start, PF_X, &size);

    for (size_t at = 0; code && at + lea_bytes <= MIN(MIN(size, end - start), FUNCTION_BYTES_MAX);
         at++) {
        int32_t distance;

        if ((code[at] & 0xfb) != 0x48 || code[at + 1] != 0x8d || (code[at + 2] & 0xc7) != 0x05)
            continue;
        memcpy(&distance, code + at + 3, sizeof(distance));
        if (is_compile_message(image, start + at + lea_bytes + distance))
            return true;
    }
    return false;
}

bool role_is_compiler(const Image *image, const char *name, uint64_t start, uint64_t end) {
    return (name && fnmatch("@(nir_|aco::|llvm::|brw_compile_|spirv_to_nir|_mesa_glsl_)*", name,
                            FNM_EXTMATCH) == 0) ||
           has_compile_message(image, start, end);
}
