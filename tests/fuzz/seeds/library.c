/* SPDX-License-Identifier: MIT */
/* A library of a few kilobytes with a function of each kind that the inspector looks for. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

typedef int Entry(void *object, void *argument);

extern Entry swapcontext, ffi_call, __glDispatchInit;

int glXSwapBuffers(void *display, void *drawable) {
    return display ? __glDispatchInit(drawable, display) + swapcontext(display, drawable) : 0;
}

int glXQueryVersion(void *display, int *major) {
    while (swapcontext(display, major))
        ++*major;
    return 1;
}

int vkQueuePresentKHR(Entry ***queue, void *info) {
    return (*queue)[200](queue, info);
}

int vkQueueSubmit(Entry ***queue, void *info) {
    return (*queue)[5](queue, info);
}

int vkGetDeviceQueue(Entry ***device, void *queue) {
    return (*device)[3](device, queue) + swapcontext(device, queue);
}

int clFinish(void *queue) {
    return swapcontext(queue, queue) + ffi_call(0, queue);
}

static int swap_with_damage(void *display, void *surface) {
    return swapcontext(surface, display) + 1;
}

const struct {
    const char *name;
    Entry *function;
} listed[] = {{"eglSwapBuffersWithDamageKHR", swap_with_damage}};
