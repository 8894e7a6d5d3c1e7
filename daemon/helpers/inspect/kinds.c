/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/inspect/kinds.h"

#include "daemon/common/macros.h"

enum {
    GLX_SWAP,
    GLX_VERSION,
    GLX_VENDOR,
    GLX_FORWARDER,
    EGL_SWAP,
    EGL_INITIALIZE,
    EGL_VENDOR,
    GLVND,
    VULKAN_PRESENT,
    VULKAN_QUEUE,
    VULKAN_DRIVER,
    OPENCL_DRIVER,
    SYMBOL_COUNT,
};

/*
 * Classifies a file for GLX or EGL. An overlay has a swap function too, but not the rest of the
 * API. An unstripped vendor library has the whole API, and is still behind glvnd. A file with the
 * whole API and without glvnd is both front end and driver.
 */
static Library gl_kinds(const Symbol *glvnd, bool has_api, bool is_vendor, Library front_end,
                        Library vendor) {
    if (is_vendor)
        return has_api && glvnd->address ? front_end | vendor : vendor;
    if (!has_api)
        return 0;
    return glvnd->address || glvnd->imported ? front_end : front_end | vendor;
}

/*
 * Returns whether the file has Go code, which moves its stacks, or coroutines, which leave theirs
 * in the middle of a call. OpenSSL's coroutines do not count, because they call nothing but
 * OpenSSL.
 */
static bool switches_stacks(const Image *image) {
    Symbol symbols[] = {{"ASYNC_start_job"}, {"swapcontext"}, {"jump_fcontext"},
                        {"co_switch"},       {"co_swap"},     {"PyInit__greenlet"},
                        {"aco_resume"},      {"mco_resume"},  {"coro_transfer"}};
    bool found = image_has_section(image, ".go.buildinfo");

    image_find_symbols(image, symbols, COUNT_OF(symbols));
    FOREACH_ARRAY (symbol, symbols + 2, COUNT_OF(symbols) - 2)
        found |= symbol->address != 0;
    return found || (symbols[1].imported && !symbols[0].address);
}

Library kinds_find(const Image *image) {
    Symbol symbols[SYMBOL_COUNT] = {
        [GLX_SWAP] = {"glXSwapBuffers"},
        [GLX_VERSION] = {"glXQueryVersion"},
        [GLX_VENDOR] = {"__glx_Main"},
        [GLX_FORWARDER] = {"__glXGLLoadGLXFunction"}, /* glvnd's libGL calls it */
        [EGL_SWAP] = {"eglSwapBuffers"},
        [EGL_INITIALIZE] = {"eglInitialize"},
        [EGL_VENDOR] = {"__egl_Main"},
        [GLVND] = {"__glDispatchInit"},
        [VULKAN_PRESENT] = {"vkQueuePresentKHR"},
        [VULKAN_QUEUE] = {"vkGetDeviceQueue"},
        [VULKAN_DRIVER] = {"vk_icdGetInstanceProcAddr"},
        [OPENCL_DRIVER] = {"clIcdGetPlatformIDsKHR"},
    };
    Code present;

    image_find_symbols(image, symbols, COUNT_OF(symbols));
    Library libraries =
        gl_kinds(&symbols[GLVND],
                 symbols[GLX_SWAP].address && symbols[GLX_VERSION].address &&
                     !symbols[GLX_FORWARDER].imported,
                 symbols[GLX_VENDOR].address, LIBRARY_GLX, LIBRARY_GLX_VENDOR) |
        gl_kinds(&symbols[GLVND], symbols[EGL_SWAP].address && symbols[EGL_INITIALIZE].address,
                 symbols[EGL_VENDOR].address, LIBRARY_EGL, LIBRARY_EGL_VENDOR);

    libraries |= (symbols[OPENCL_DRIVER].address ? LIBRARY_OPENCL_DRIVER : 0) |
                 (switches_stacks(image) ? LIBRARY_STACK_SWITCHER : 0);
    if (symbols[VULKAN_DRIVER].address)
        return libraries | LIBRARY_VULKAN_DRIVER;
    if (!symbols[VULKAN_QUEUE].address ||
        !image_code(image, symbols[VULKAN_PRESENT].address, &present))
        return libraries;
    return libraries | (code_table_offset(&present) ? LIBRARY_VULKAN : LIBRARY_VULKAN_DRIVER);
}
