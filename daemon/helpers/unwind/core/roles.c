/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/unwind/core/roles.h"

#include <fnmatch.h>
#include <string.h>

#include "daemon/common/macros.h"

#define FUNCTION_BYTES_MAX 65536

/* The first pattern that matches decides. A pattern with a slash is matched against the whole path,
 * and any other against the file's name. */
static const struct {
    const char *pattern;
    CodeRole role;
} files[] = {
    {"lib@(LLVM|igc|amd_comgr|SPIRV-Tools|spirv_to_dxil)*", CODE_COMPILER},
    {"libnvidia-@(glvkspirv|gpucomp|nvvm|ptxjitcompiler)*", CODE_COMPILER},
    {"@(*_dri|amdvlk*|libvk_swiftshader|libgbm|libglapi).so*", CODE_DRIVER},
    {"lib@(GL|GLX|EGL|OpenGL|GLdispatch|GLESv1_CM|GLESv2|vulkan|drm).so*", CODE_DRIVER},
    {"lib@(GLX_|EGL_|vulkan_|drm_|gallium|nvidia-|VkLayer_MESA)*", CODE_DRIVER},
    {"lib@(OpenCL|pocl|MesaOpenCL|RusticlOpenCL|amdocl|igdrcl|intelocl|cuda.so)*", CODE_DRIVER},
    {"gfxmon-vulkan.so*", CODE_DRIVER},
    {"lib@(X11|Xext|xcb|xshmfence|wayland-)*", CODE_DISPLAY},
    {"@(\\[vdso\\]|ld-*.so*)", CODE_SYSTEM},
    {"lib@(c|m|pthread|dl|rt|stdc++|c++|c++abi|gcc_s|SDL2-2.0|SDL3|glfw).so*", CODE_SYSTEM},
    {"@(libomp|libiomp5|libgomp|libtbb|gfxmon-itt|gfxmon-opencl).so*", CODE_SYSTEM},

    {"lib@(jvm|java|jli|jimage|zip|nio|net|verify|awt?(_*)|lwjgl*|jogl*|gluegen*).so", CODE_SYSTEM},

    {"@(d3dcompiler_*|dxcompiler|dxil).dll", CODE_COMPILER},
    {"@(d3d+([0-9])*|dxgi|ddraw|wined3d|libvkd3d*|opengl32|vulkan-1|winevulkan).@(dll|so)",
     CODE_DRIVER},
    {"wine@(x11|wayland).@(drv|so)", CODE_DISPLAY},
    {"@(ucrtbase|msvc[pr]*|vcruntime*|libstdc++-6|libgcc_s_*|libwinpthread-1|SDL[23]).dll",
     CODE_SYSTEM},
    {"*/@(x86_64|i386)-@(windows|unix)/*", CODE_SYSTEM}, /* Wine's own */
    {"*/windows/@(system32|syswow64)/*", CODE_SYSTEM},

    {"?(/run/host)?(/usr)/lib?(32|64)?(/@(x86_64|i386)-linux-gnu)/+([!/])", CODE_SYSTEM},
};

CodeRole role_of_file(const char *path) {
    FOREACH_ARRAY (file, files, COUNT_OF(files))
        if (fnmatch(file->pattern, strchr(file->pattern, '/') ? path : basename(path),
                    FNM_EXTMATCH | FNM_CASEFOLD) == 0)
            return file->role;
    return CODE_OWN;
}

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
