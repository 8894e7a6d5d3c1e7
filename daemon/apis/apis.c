/* SPDX-License-Identifier: MIT */
#include "daemon/apis/apis.h"

#include <string.h>

#include "daemon/common/text.h"
#include "include/itt.h"
#include "include/vulkan-layer.h"

/* libGL is not listed: glvnd's only forwards to libGLX, and SDL2 does not go through it. */
static const struct {
    const char *pattern;
    Library library;
} names[] = {
    {"libGLX.so*", LIBRARY_GLX},
    {"libGLX_*.so*", LIBRARY_GLX_VENDOR},
    {"libEGL.so*", LIBRARY_EGL},
    {"libEGL_*.so*", LIBRARY_EGL_VENDOR},
    {"libwayland-egl.so*", LIBRARY_WAYLAND_EGL},
    {"libvulkan.so*", LIBRARY_VULKAN},
    {"libvulkan_*.so*", LIBRARY_VULKAN_DRIVER},
    {"amdvlk*.so*", LIBRARY_VULKAN_DRIVER},
    {"libvk_swiftshader.so*", LIBRARY_VULKAN_DRIVER},
    {VULKAN_LAYER, LIBRARY_VULKAN_LAYER},
    {ITT_COLLECTOR, LIBRARY_ITT},
    {"libOpenCL*.so*", LIBRARY_OPENCL}, /* Python wheels add a hash to the name */
    {"libpocl.so*", LIBRARY_OPENCL_DRIVER | LIBRARY_POCL},
    {"libMesaOpenCL.so*", LIBRARY_OPENCL_DRIVER},
    {"libRusticlOpenCL.so*", LIBRARY_OPENCL_DRIVER},
    {"libamdocl*.so*", LIBRARY_OPENCL_DRIVER},
    {"libnvidia-opencl.so*", LIBRARY_OPENCL_DRIVER},
    {"libigdrcl.so*", LIBRARY_OPENCL_DRIVER},
    {"libintelocl.so*", LIBRARY_OPENCL_DRIVER},
    {OPENCL_LAYER, LIBRARY_OPENCL_LAYER},
    {"libcuda.so*", LIBRARY_CUDA},
    {"libxcb-present.so*", LIBRARY_XCB_PRESENT},
    {"libwayland-client.so*", LIBRARY_WAYLAND_CLIENT},
    {"libX11.so*", LIBRARY_XLIB},
    {"libXext.so*", LIBRARY_X11_PICTURES},
    {"libxcb.so*", LIBRARY_X11_PICTURES},
    {"libxcb-shm.so*", LIBRARY_X11_PICTURES},
};

/* Wine presents child windows with glXSwapBuffersMscOML or glXCopySubBufferMESA. */
static const Function glx_functions[] = {
    {"glXSwapBuffers", LIBRARY_GLX, ROLE_PRESENT, .required = true},
    {"glXSwapBuffersMscOML", LIBRARY_GLX_VENDOR, ROLE_PRESENT},
    {"glXCopySubBufferMESA", LIBRARY_GLX_VENDOR, ROLE_PRESENT},
    {"glXCreateContext", LIBRARY_GLX, ROLE_CONTEXT_CREATE},
    {"glXCreateNewContext", LIBRARY_GLX, ROLE_CONTEXT_CREATE},
    {"glXCreateContextAttribsARB", LIBRARY_GLX, ROLE_CONTEXT_CREATE},
    {"glXSwapIntervalEXT", LIBRARY_GLX_VENDOR, ROLE_INTERVAL_DRAWABLE},
    {"glXSwapIntervalMESA", LIBRARY_GLX_VENDOR, ROLE_INTERVAL},
    {"glXSwapIntervalSGI", LIBRARY_GLX_VENDOR, ROLE_INTERVAL},
};

/*
 * libEGL does not export the swap functions with damage. eglGetProcAddress() hands out a vendor's
 * stub, which calls the vendor's function. Where that function can be found in the driver's file,
 * it is probed before the program can call it. Otherwise, and where there are several vendors, the
 * stub is probed too, once the program has fetched it. bpf/egl-damage.h counts a present only once
 * if it passes both.
 */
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

/*
 * The entries of the dispatch table are probed, not the loader's exports. A program that fetches
 * pointers never enters the loader's vkQueuePresentKHR, and one that does call it goes on through
 * the same table. The exceptions are vkGetDeviceQueue and vkDestroySurfaceKHR, for which the loader
 * hands out its own functions to everyone.
 */
static const Function vulkan_functions[] = {
    {"vkQueuePresentKHR", LIBRARY_VULKAN, ROLE_PRESENT_VULKAN, LOOKUP_POINTER},
    {"vkGetSwapchainImagesKHR", LIBRARY_VULKAN, ROLE_SWAPCHAIN_IMAGES, LOOKUP_POINTER,
     .before_present = 2},
    {"vkDestroySwapchainKHR", LIBRARY_VULKAN, ROLE_SWAPCHAIN_DESTROY, LOOKUP_POINTER,
     .before_present = 3},
    {"vkCreateSwapchainKHR", LIBRARY_VULKAN, ROLE_SWAPCHAIN_CREATE, LOOKUP_POINTER,
     .before_present = 4},
    {"vkGetDeviceQueue", LIBRARY_VULKAN, ROLE_DEVICE_QUEUE, .required = true},
    {"vkGetDeviceQueue2", LIBRARY_VULKAN, ROLE_DEVICE_QUEUE},
    {"vkDestroySurfaceKHR", LIBRARY_VULKAN, ROLE_WINDOW_DESTROY},

    /* These are for a program that calls a driver directly, without the loader. */
    {"vkQueuePresentKHR", LIBRARY_VULKAN_DRIVER, ROLE_PRESENT_VULKAN},
    {"vkGetSwapchainImagesKHR", LIBRARY_VULKAN_DRIVER, ROLE_SWAPCHAIN_IMAGES, .before_present = 2},
    {"vkDestroySwapchainKHR", LIBRARY_VULKAN_DRIVER, ROLE_SWAPCHAIN_DESTROY, .before_present = 3},
    {"vkCreateSwapchainKHR", LIBRARY_VULKAN_DRIVER, ROLE_SWAPCHAIN_CREATE, .before_present = 4},
    {"vkCreateDevice", LIBRARY_VULKAN_DRIVER, ROLE_CONTEXT_CREATE},

    {VULKAN_LAYER_PRESENT, LIBRARY_VULKAN_LAYER, ROLE_PRESENT_VULKAN},
    {MARKER_FUNCTION, LIBRARY_VULKAN_LAYER, ROLE_GPU_REPORT},
};

static const Function itt_functions[] = {
    {MARKER_FUNCTION, LIBRARY_ITT, ROLE_MARKER, .required = true}};

static const Function display_functions[] = {
    {"xcb_present_pixmap", LIBRARY_XCB_PRESENT, ROLE_X11_PIXMAP},
    {"xcb_present_pixmap_checked", LIBRARY_XCB_PRESENT, ROLE_X11_PIXMAP},
    {"xcb_present_pixmap_synced", LIBRARY_XCB_PRESENT, ROLE_X11_PIXMAP_SYNCED},
    {"xcb_present_pixmap_synced_checked", LIBRARY_XCB_PRESENT, ROLE_X11_PIXMAP_SYNCED},
    {"wl_proxy_marshal_array_flags", LIBRARY_WAYLAND_CLIENT, ROLE_WAYLAND_REQUEST},
    {"wl_proxy_add_listener", LIBRARY_WAYLAND_CLIENT, ROLE_WAYLAND_LISTEN},
    {"wl_proxy_add_dispatcher", LIBRARY_WAYLAND_CLIENT, ROLE_WAYLAND_LISTEN},
    {"ffi_call", LIBRARY_WAYLAND_CLIENT, ROLE_WAYLAND_EVENT, LOOKUP_IMPORT},
    {"_XDeq", LIBRARY_XLIB, ROLE_XLIB_EVENT},

    /* Mesa shows a front buffer with the first in software, and with the second on a GPU. */
    {"XShmPutImage", LIBRARY_X11_PICTURES, ROLE_PICTURE},
    {"xcb_copy_area_checked", LIBRARY_X11_PICTURES, ROLE_PICTURE},
    {"xcb_put_image", LIBRARY_X11_PICTURES, ROLE_PICTURE},
    {"xcb_shm_put_image", LIBRARY_X11_PICTURES, ROLE_PICTURE},
};

/* The last row has the functions that belong to no API. */
static const struct {
    Library libraries;
    const Function *functions;
    size_t count;
} tables[API_COUNT + 1] = {
    [API_GLX] = {LIBRARY_GLX | LIBRARY_GLX_VENDOR, glx_functions, COUNT_OF(glx_functions)},
    [API_EGL] = {LIBRARY_EGL | LIBRARY_EGL_VENDOR | LIBRARY_WAYLAND_EGL, egl_functions,
                 COUNT_OF(egl_functions)},
    [API_VULKAN] = {LIBRARY_VULKAN | LIBRARY_VULKAN_DRIVER | LIBRARY_VULKAN_LAYER, vulkan_functions,
                    COUNT_OF(vulkan_functions)},
    [API_ITT] = {LIBRARY_ITT, itt_functions, COUNT_OF(itt_functions)},
    [API_OPENCL] = {LIBRARY_OPENCL | LIBRARY_OPENCL_DRIVER | LIBRARY_POCL | LIBRARY_OPENCL_LAYER},
    [API_CUDA] = {LIBRARY_CUDA},
    [API_COUNT] = {LIBRARY_DISPLAY_CLIENTS | LIBRARY_X11_PICTURES, display_functions,
                   COUNT_OF(display_functions)},
};

Library library_from_name(const char *name) {
    FOREACH_ARRAY (known, names, COUNT_OF(names))
        if (text_matches(known->pattern, name))
            return known->library;
    return 0;
}

bool library_is_libgl(const char *name) {
    return text_matches("libGL.so*", name);
}

unsigned library_apis(Library libraries) {
    unsigned apis = 0;

    for (Api api = 0; api < API_COUNT; api++)
        if (libraries & tables[api].libraries)
            apis |= 1U << api;
    return apis;
}

Api function_api(const Function *function) {
    return ffs((int)library_apis(function->library) | 1 << API_COUNT) - 1;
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
           role == ROLE_PRESENT_VULKAN || role == ROLE_MARKER;
}

unsigned role_argument_count(Role role) {
    switch (role) {
    case ROLE_CONTEXT_CREATE:
    case ROLE_PICTURE:
        return 0;
    case ROLE_INTERVAL:
    case ROLE_DEVICE_QUEUE:
    case ROLE_PROC_ADDRESS:
    case ROLE_MARKER:
    case ROLE_WAYLAND_LISTEN:
    case ROLE_GPU_REPORT:
        return 1;
    case ROLE_SURFACE_CREATE:
    case ROLE_WINDOW_RESIZE:
    case ROLE_INTERVAL_DRAWABLE:
    case ROLE_XLIB_EVENT:
        return 3;
    case ROLE_X11_PIXMAP:
    case ROLE_X11_PIXMAP_SYNCED:
    case ROLE_WAYLAND_EVENT:
        return 4;
    case ROLE_WAYLAND_REQUEST:
        return 6;
    default:
        return 2;
    }
}
