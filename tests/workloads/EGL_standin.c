/* SPDX-License-Identifier: MIT */
/* Stands in for the EGL driver of a GPU that is not here. Listed before Mesa, it supplies glvnd's
 * dispatch stubs for the damage variants. KHR's goes on to Mesa, as on a machine with two GPUs, and
 * stands in a table of names, as NVIDIA's does. EXT's is this driver's own, and is in no table. */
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

/* Behind the bytes that a hook takes, the only instruction that Linux emulates is a call. */
EGLBoolean swap_ext(EGLDisplay display, EGLSurface surface, const EGLint *boxes, EGLint count);
__asm__(".pushsection .text\n"
        ".globl swap_ext\n"
        ".hidden swap_ext\n"
        "swap_ext:\n"
        "    .cfi_startproc\n"
        "    sub $8, %rsp\n"
        "    .cfi_adjust_cfa_offset 8\n"
        "    .rept 5\n"
        "    mov %rdi, %rax\n"
        "    .endr\n"
        "    call succeed\n"
        "    add $8, %rsp\n"
        "    .cfi_adjust_cfa_offset -8\n"
        "    ret\n"
        "    .cfi_endproc\n"
        ".popsection");

static __attribute__((used)) EGLBoolean succeed(void) {
    return EGL_TRUE;
}

static const volatile struct {
    const char *name;
    void *function;
} listed = {"eglSwapBuffersWithDamageKHR", (void *)swap_khr};

static void *get_stub(const char *name) {
    if (!strcmp(name, listed.name))
        return listed.function;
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
