/* SPDX-License-Identifier: MIT */
#include "daemon/attach/apis.h"

#include <fnmatch.h>
#include <string.h>

#include "daemon/common/macros.h"

/* libGL is not here: it only forwards to libGLX, and SDL2 does not go through it. */
static const LibraryInfo libraries[LIBRARY_COUNT] = {
    [LIBRARY_GLX] = {API_GLX, .front_end = true, .patterns = {"libGLX.so*"}},
    [LIBRARY_GLX_VENDOR] = {API_GLX, .driver = true, .patterns = {"libGLX_*.so*"}},
    [LIBRARY_EGL] = {API_EGL, .front_end = true, .patterns = {"libEGL.so*"}},
    [LIBRARY_EGL_VENDOR] = {API_EGL, .driver = true, .patterns = {"libEGL_*.so*"}},
    [LIBRARY_WAYLAND_EGL] = {API_EGL, .patterns = {"libwayland-egl.so*"}},
    [LIBRARY_VULKAN] = {API_VULKAN, .front_end = true, .patterns = {"libvulkan.so*"}},
    [LIBRARY_VULKAN_DRIVER] = {API_VULKAN, .driver = true,
                               .patterns = {"libvulkan_*.so*", "amdvlk*.so*",
                                            "libvk_swiftshader.so*", "libnvidia-vulkan*.so*"}},
};

static const Function glx_functions[] = {
    {"glXSwapBuffers", LIBRARY_GLX, ROLE_PRESENT, .required = true},
    {"glXCreateContext", LIBRARY_GLX, ROLE_CONTEXT_CREATE},
    {"glXCreateNewContext", LIBRARY_GLX, ROLE_CONTEXT_CREATE},
    {"glXCreateContextAttribsARB", LIBRARY_GLX, ROLE_CONTEXT_CREATE},
    {"glXSwapIntervalEXT", LIBRARY_GLX_VENDOR, ROLE_INTERVAL_DRAWABLE},
    {"glXSwapIntervalMESA", LIBRARY_GLX_VENDOR, ROLE_INTERVAL},
    {"glXSwapIntervalSGI", LIBRARY_GLX_VENDOR, ROLE_INTERVAL},
};

/* libEGL does not have the damage variants: eglGetProcAddress() hands out a vendor's stub, which
 * calls the vendor's function. Where that function can be found in the file, it is probed before
 * the program can call it. Otherwise the stub is, once the program has fetched it. */
static const Function egl_functions[] = {
    {"eglSwapBuffers", LIBRARY_EGL, ROLE_PRESENT, .required = true},
    {"eglSwapBuffersWithDamageKHR", LIBRARY_EGL_VENDOR, ROLE_PRESENT_VENDOR},
    {"eglSwapBuffersWithDamageEXT", LIBRARY_EGL_VENDOR, ROLE_PRESENT_VENDOR},
    {"eglSwapBuffersWithDamageKHR", LIBRARY_EGL, ROLE_PRESENT_STUB, LOOKUP_POINTER},
    {"eglSwapBuffersWithDamageEXT", LIBRARY_EGL, ROLE_PRESENT_STUB, LOOKUP_POINTER},
    {"eglGetProcAddress", LIBRARY_EGL, ROLE_PROC_ADDRESS},
    {"eglCreateContext", LIBRARY_EGL, ROLE_CONTEXT_CREATE},
    {"eglCreateWindowSurface", LIBRARY_EGL, ROLE_SURFACE_CREATE},
    {"eglCreatePlatformWindowSurface", LIBRARY_EGL, ROLE_SURFACE_CREATE},
    {"eglCreatePlatformWindowSurfaceEXT", LIBRARY_EGL_VENDOR, ROLE_SURFACE_CREATE},
    {"eglDestroySurface", LIBRARY_EGL, ROLE_SURFACE_DESTROY},
    {"eglSwapInterval", LIBRARY_EGL, ROLE_INTERVAL_DISPLAY},
    {"wl_egl_window_resize", LIBRARY_WAYLAND_EGL, ROLE_WINDOW_RESIZE},
};

/* A program that fetches pointers never enters the loader's vkQueuePresentKHR, and one that calls
 * it goes on through the same dispatch table, so the table's entries are what is probed. The loader
 * hands out its own vkGetDeviceQueue and vkDestroySurfaceKHR to everyone. */
static const Function vulkan_functions[] = {
    {"vkQueuePresentKHR", LIBRARY_VULKAN, ROLE_PRESENT_VULKAN, LOOKUP_POINTER},
    {"vkGetSwapchainImagesKHR", LIBRARY_VULKAN, ROLE_SWAPCHAIN_IMAGES, LOOKUP_POINTER,
     .table_index = -2},
    {"vkDestroySwapchainKHR", LIBRARY_VULKAN, ROLE_SWAPCHAIN_DESTROY, LOOKUP_POINTER,
     .table_index = -3},
    {"vkCreateSwapchainKHR", LIBRARY_VULKAN, ROLE_SWAPCHAIN_CREATE, LOOKUP_POINTER,
     .table_index = -4},
    {"vkGetDeviceQueue", LIBRARY_VULKAN, ROLE_DEVICE_QUEUE, .required = true},
    {"vkGetDeviceQueue2", LIBRARY_VULKAN, ROLE_DEVICE_QUEUE},
    {"vkDestroySurfaceKHR", LIBRARY_VULKAN, ROLE_WINDOW_DESTROY},
};

static const struct {
    const Function *functions;
    size_t count;
} tables[API_COUNT] = {
    [API_GLX] = {glx_functions, COUNT_OF(glx_functions)},
    [API_EGL] = {egl_functions, COUNT_OF(egl_functions)},
    [API_VULKAN] = {vulkan_functions, COUNT_OF(vulkan_functions)},
};

const LibraryInfo *library_info(Library library) {
    return &libraries[library];
}

Library library_from_path(const char *path) {
    const char *name = basename(path);

    for (Library library = 0; library < LIBRARY_COUNT; library++)
        for (const char *const *pattern = libraries[library].patterns; *pattern; pattern++)
            if (fnmatch(*pattern, name, 0) == 0)
                return library;
    return LIBRARY_NONE;
}

unsigned driver_apis(const char *path) {
    const LibraryInfo *info = library_info(library_from_path(path));

    return info->driver ? 1U << info->api : 0;
}

const Function *function_at(size_t index) {
    FOREACH_ARRAY (table, tables, COUNT_OF(tables)) {
        if (index < table->count)
            return &table->functions[index];
        index -= table->count;
    }
    return NULL;
}

bool role_is_present(Role role) {
    return role == ROLE_PRESENT || role == ROLE_PRESENT_STUB || role == ROLE_PRESENT_VENDOR ||
           role == ROLE_PRESENT_VULKAN;
}
