/* SPDX-License-Identifier: MIT */
/* Tells by its name whether a function of a driver belongs to the shader compiler. The unwinder and
 * `gfxmon symbolize` must agree on that. */
#pragma once

#include <fnmatch.h>
#include <stdbool.h>

static inline bool name_is_compilers(const char *name) {
    return fnmatch("@(nir_|aco::|llvm::|brw_compile_|spirv_to_nir|_mesa_glsl_)*", name,
                   FNM_EXTMATCH) == 0;
}
