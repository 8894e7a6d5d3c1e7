/* SPDX-License-Identifier: MIT */
/* EGL, loaded with dlopen(). Its own steps:
 *
 *   wayland         use Wayland instead of X11
 *   device=N        use no window system: draw to pbuffers on EGL's device N, counted from 0
 *   identify        print GL_RENDERER, a tab and GL_VERSION
 *   interval=N      eglSwapInterval
 *   damage=KHR|EXT  present with that eglSwapBuffersWithDamage from now on
 */
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wayland-client.h>
#include <wayland-egl.h>

#include "tests/workloads/head-start.h"
#include "tests/workloads/script.h"
#include "tests/workloads/shader.h"

#define EGL(...) CALL("libEGL.so.1", __VA_ARGS__)

static struct wl_display *wayland;
static struct wl_compositor *compositor;
static EGLDeviceEXT device;
static EGLDisplay display;
static EGLConfig config;
static EGLContext context;
static EGLNativeWindowType windows[WINDOWS_MAX];
static struct wl_egl_window *wayland_windows[WINDOWS_MAX];
static EGLSurface surfaces[WINDOWS_MAX];
static typeof(&eglSwapBuffers) swap;
static PFNEGLSWAPBUFFERSWITHDAMAGEKHRPROC swap_with_damage;

static void on_global(void *data, struct wl_registry *registry, uint32_t name,
                      const char *interface, uint32_t version) {
    if (!strcmp(interface, "wl_compositor"))
        compositor = wl_registry_bind(registry, name, &wl_compositor_interface, 1);
}

static bool connect_to_wayland(void) {
    static const struct wl_registry_listener listener = {on_global};

    if (!(wayland = wl_display_connect(NULL)))
        return false;
    wl_registry_add_listener(wl_display_get_registry(wayland), &listener, NULL);
    return wl_display_roundtrip(wayland) >= 0;
}

static void *find_function(const char *name) {
    return (void *)EGL(eglGetProcAddress, name);
}

static bool choose_device(long index) {
    PFNEGLQUERYDEVICESEXTPROC query = find_function("eglQueryDevicesEXT");
    EGLDeviceEXT devices[64];
    EGLint count;

    return query && query(64, devices, &count) && index < count && (device = devices[index]);
}

/* A GPU's driver may list deeper colours first, which a window of the default visual lacks. */
static bool choose_config(void) {
    const EGLint surface = device ? EGL_PBUFFER_BIT : EGL_WINDOW_BIT;
    const EGLint wanted[] = {EGL_RENDERABLE_TYPE,
                             EGL_OPENGL_ES2_BIT,
                             EGL_SURFACE_TYPE,
                             surface,
                             EGL_RED_SIZE,
                             8,
                             EGL_NONE};
    EGLConfig configs[256];
    EGLint count = 0, red = 0;

    EGL(eglChooseConfig, display, wanted, configs, 256, &count);
    for (int i = 0; i < count && red != 8; i++)
        EGL(eglGetConfigAttrib, display, config = configs[i], EGL_RED_SIZE, &red);
    return red == 8;
}

void api_load(void) {
    const EGLint version[] = {EGL_CONTEXT_CLIENT_VERSION, 2, EGL_NONE};

    if (device)
        display = EGL(eglGetPlatformDisplay, EGL_PLATFORM_DEVICE_EXT, device, NULL);
    else if (wayland)
        display = EGL(eglGetPlatformDisplay, EGL_PLATFORM_WAYLAND_KHR, wayland, NULL);
    else
        display = EGL(eglGetPlatformDisplay, EGL_PLATFORM_X11_KHR, x11_display(), NULL);
    if (!EGL(eglInitialize, display, NULL, NULL) || !choose_config())
        errx(1, "no EGL configuration");
    give_head_start();
    context = EGL(eglCreateContext, display, config, EGL_NO_CONTEXT, version);
    swap = library_symbol("libEGL.so.1", "eglSwapBuffers");
}

void api_open(int window, int width, int height) {
    const EGLint size[] = {EGL_WIDTH, width, EGL_HEIGHT, height, EGL_NONE};

    if (device) {
        surfaces[window] = EGL(eglCreatePbufferSurface, display, config, size);
        return;
    }
    if (wayland)
        wayland_windows[window] =
            wl_egl_window_create(wl_compositor_create_surface(compositor), width, height);
    windows[window] =
        wayland ? (EGLNativeWindowType)wayland_windows[window] : x11_window(width, height);
    surfaces[window] = EGL(eglCreateWindowSurface, display, config, windows[window], NULL);
}

void api_resize(int window, int width, int height) {
    if (wayland)
        wl_egl_window_resize(wayland_windows[window], width, height, 0, 0);
    else
        XResizeWindow(x11_display(), (Window)windows[window], width, height);
}

void api_bind(int window) {
    EGLSurface surface = window < 0 ? EGL_NO_SURFACE : surfaces[window];

    if (!EGL(eglMakeCurrent, display, surface, surface, window < 0 ? EGL_NO_CONTEXT : context))
        errx(1, "eglMakeCurrent failed");
}

void api_present(int window) {
    if (swap_with_damage)
        swap_with_damage(display, surfaces[window], (EGLint[]){0, 0, 8, 8}, 1);
    else
        swap(display, surfaces[window]);
}

void api_compile(void) {
    draw_with_new_shader(find_function);
}

void *api_present_function(void) {
    return (void *)swap;
}

bool api_step(const char *name, const char *value, int window) {
    char function[64];

    if (!strcmp(name, "wayland"))
        return connect_to_wayland();
    if (!strcmp(name, "device"))
        return choose_device(strtol(value, NULL, 10));
    if (!strcmp(name, "identify")) {
        api_bind(window);
        return print_renderer(find_function);
    }
    if (!strcmp(name, "interval")) {
        api_bind(window);
        return EGL(eglSwapInterval, display, (int)strtol(value, NULL, 10));
    }

    snprintf(function, sizeof(function), "eglSwapBuffersWithDamage%s", value);
    return !strcmp(name, "damage") && (swap_with_damage = (PFNEGLSWAPBUFFERSWITHDAMAGEKHRPROC)EGL(
                                           eglGetProcAddress, function));
}
