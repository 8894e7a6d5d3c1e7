/* SPDX-License-Identifier: MIT */
/* The simulated GPU's driver for EGL and Vulkan. Mesa's software drivers do the drawing, and this
 * library submits jobs of random lengths at the points where radeonsi and RADV would:
 *
 * - With Vulkan, a frame's jobs all come before the present call.
 * - With GL, the first jobs come at glClear(), and the last is submitted inside the present call,
 *   by a thread that the call waits for.
 *
 * Each job carries the number of its frame, from 0. The frame whose number is in ENDLESS_FRAME has
 * a job that never ends. GRAPHICS_PRIORITY, low or high, picks a scheduler of that name. */
#include <EGL/egl.h>
#include <GLES2/gl2.h>
#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <glvnd/libeglabi.h>
#include <semaphore.h>
#include <string.h>
#include <sys/ioctl.h>
#include <vulkan/vulkan_core.h>

#include "daemon/common/macros.h"
#include "tests/vm/simulated-gpu/interface.h"

VkResult vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t *version);
PFN_vkVoidFunction vk_icdGetInstanceProcAddr(VkInstance instance, const char *name);

static int gpu = -1;
static unsigned frame, seed;
static bool has_begun;
static sem_t flush_wanted, flushed;

static void *(*find_in_mesa)(const char *name);
static PFN_vkGetDeviceProcAddr find_in_lavapipe;
static PFN_vkAcquireNextImageKHR real_acquire;

static void submit(enum simulated_ring ring, unsigned flags, unsigned most_us) {
    const char *priority = getenv("GRAPHICS_PRIORITY");

    if (ring == RING_GRAPHICS && priority)
        ring = strcmp(priority, "high") == 0 ? RING_GRAPHICS_HIGH : RING_GRAPHICS_LOW;
    if (gpu < 0) {
        gpu = open("/dev/" SIMULATED_GPU_NAME, O_RDWR | O_CLOEXEC);
        seed = getpid();
    }

    struct simulated_job job = {ring, flags, frame,
                                most_us / 4 + rand_r(&seed) % (most_us * 3 / 4)};
    if (ioctl(gpu, SIMULATED_GPU_SUBMIT, &job) < 0)
        err(EXIT_FAILURE, "cannot submit a job");
}

static void begin_frame(void) {
    const char *endless = getenv("ENDLESS_FRAME");

    if (TAKE_AS(has_begun, true))
        return;
    submit(RING_COPY, 0, 3000);
    submit(RING_VIDEO, 0, 3000);
    submit(RING_GRAPHICS, JOB_IS_DRIVERS, 1000);
    submit(RING_GRAPHICS, 0, 2000);
    submit(RING_COMPUTE, 0, 4000);
    if (endless && strtoul(endless, NULL, 10) == frame)
        submit(RING_SPARE_COMPUTE, JOB_NEVER_ENDS, 1000);
}

static void end_frame(void) {
    begin_frame();
    submit(RING_GRAPHICS, JOB_ENDS_FRAME, 4000);
    has_begun = false;
    frame++;
}

static void *real_function(const char *library, const char *name) {
    void *handle = dlopen(library, RTLD_NOW);

    if (!handle)
        errx(EXIT_FAILURE, "%s", dlerror());
    return dlsym(handle, name);
}

static void *flush_frames(void *data) {
    while (sem_wait(&flush_wanted) == 0) {
        end_frame();
        sem_post(&flushed);
    }
    return NULL;
}

static void clear(GLbitfield mask) {
    begin_frame();
    ((PFNGLCLEARPROC)find_in_mesa("glClear"))(mask);
}

static EGLBoolean swap(EGLDisplay display, EGLSurface surface) {
    sem_post(&flush_wanted);
    sem_wait(&flushed);
    return ((PFNEGLSWAPBUFFERSPROC)find_in_mesa("eglSwapBuffers"))(display, surface);
}

static void *find_gl_function(const char *name) {
    if (!strcmp(name, "glClear"))
        return (void *)clear;
    return strcmp(name, "eglSwapBuffers") ? find_in_mesa(name) : (void *)swap;
}

EGLBoolean __egl_Main(uint32_t version, const __EGLapiExports *exports, __EGLvendorInfo *vendor,
                      __EGLapiImports *imports) {
    __PFNEGLMAINPROC real_main = real_function("libEGL_mesa.so.0", __func__);
    pthread_t thread;

    if (!real_main(version, exports, vendor, imports))
        return EGL_FALSE;
    find_in_mesa = TAKE_AS(imports->getProcAddress, find_gl_function);
    sem_init(&flush_wanted, 0, 0);
    sem_init(&flushed, 0, 0);
    return pthread_create(&thread, NULL, flush_frames, NULL) == 0;
}

static VkResult acquire(VkDevice device, VkSwapchainKHR swapchain, uint64_t timeout,
                        VkSemaphore semaphore, VkFence fence, uint32_t *index) {
    end_frame();
    return real_acquire(device, swapchain, timeout, semaphore, fence, index);
}

static PFN_vkVoidFunction find_device_function(VkDevice device, const char *name) {
    PFN_vkVoidFunction real = find_in_lavapipe(device, name);

    if (!real || strcmp(name, "vkAcquireNextImageKHR") != 0)
        return real;
    real_acquire = (PFN_vkAcquireNextImageKHR)real;
    return (PFN_vkVoidFunction)acquire;
}

VkResult vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t *version) {
    return ((VkResult(*)(uint32_t *))real_function("libvulkan_lvp.so", __func__))(version);
}

PFN_vkVoidFunction vk_icdGetInstanceProcAddr(VkInstance instance, const char *name) {
    PFN_vkVoidFunction real =
        ((PFN_vkGetInstanceProcAddr)real_function("libvulkan_lvp.so", __func__))(instance, name);

    if (!real || strcmp(name, "vkGetDeviceProcAddr") != 0)
        return real;
    find_in_lavapipe = (PFN_vkGetDeviceProcAddr)real;
    return (PFN_vkVoidFunction)find_device_function;
}
