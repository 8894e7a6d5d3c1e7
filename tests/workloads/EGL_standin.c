/* SPDX-License-Identifier: MIT */
/* Stands in for the EGL driver of a GPU that is not here, and that has no table of its functions
 * for gfxmon to find. Listed before Mesa, it supplies glvnd's dispatch stubs for the damage
 * variants: KHR's goes on to Mesa, as on a machine with two GPUs, and EXT's is this driver's own.
 */
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <glvnd/libeglabi.h>
#include <string.h>

static const __EGLapiExports *glvnd;
static int khr_index;

static EGLBoolean swap_khr(EGLDisplay display, EGLSurface surface, const EGLint *boxes,
                           EGLint count) {
    return ((PFNEGLSWAPBUFFERSWITHDAMAGEKHRPROC)glvnd->fetchDispatchEntry(
        glvnd->getVendorFromDisplay(display), khr_index))(display, surface, boxes, count);
}

static EGLBoolean swap_ext(EGLDisplay display, EGLSurface surface, const EGLint *boxes,
                           EGLint count) {
    return glvnd->getVendorFromDisplay(display) != NULL;
}

static void *get_stub(const char *name) {
    if (!strcmp(name, "eglSwapBuffersWithDamageKHR"))
        return (void *)swap_khr;
    return strcmp(name, "eglSwapBuffersWithDamageEXT") ? NULL : (void *)swap_ext;
}

static void set_index(const char *name, int index) {
    if (get_stub(name) == (void *)swap_khr)
        khr_index = index;
}

static void *nothing(void) {
    return NULL;
}

static void *get_function(const char *name) {
    return (void *)nothing;
}

static EGLDisplay get_display(EGLenum platform, void *native, const EGLAttrib *attributes) {
    return EGL_NO_DISPLAY;
}

static EGLBoolean supports(EGLenum api) {
    return EGL_TRUE;
}

EGLBoolean __egl_Main(uint32_t version, const __EGLapiExports *exports, __EGLvendorInfo *vendor,
                      __EGLapiImports *imports) {
    glvnd = exports;
    *imports = (__EGLapiImports){get_display, supports, NULL, get_function, get_stub, set_index};
    return EGL_TRUE;
}
