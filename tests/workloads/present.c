/* SPDX-License-Identifier: MIT */
/* Stands in for a GPU's driver on X11, as no driver uses the Present extension on Xvfb. It has the
 * present functions of GLX and Vulkan in its own symbol table, and sends pixmaps as Mesa does: for
 * GLX within the call, and for Vulkan from a queue's thread.
 *
 * For each frame that the server completes, it prints the window's number, the time of the present
 * call, and the time at which the frame was displayed or else "dropped". Its own steps:
 *
 *   vulkan      present through Vulkan
 *   mailbox     do not wait for the frame before, so that the server drops some
 *   tearing     present without vsync
 *   together=N  present N frames to all windows with one call each
 *   in-turn=N   present N frames to each window in turn
 *   settle      wait until the server has completed all frames
 *   redirect    redirect all windows, as a compositing manager does
 *   cover       cover the window with another
 */
#define VK_USE_PLATFORM_XCB_KHR
#include <GL/glx.h>
#include <err.h>
#include <inttypes.h>
#include <string.h>
#include <vulkan/vk_icd.h>
#include <xcb/composite.h>
#include <xcb/present.h>

#include "daemon/common/clock.h"
#include "daemon/common/macros.h"
#include "tests/workloads/head-start.h"
#include "tests/workloads/script.h"

/* The compiler must call a weak function just as it is written. */
#define REAL_CALLS __attribute__((noinline, weak))

#define IMAGES 4
#define TIMES_KEPT 4096

typedef struct Chain {
    VkIcdSurfaceXcb surface;
    VkSwapchainKHR handle;
    xcb_pixmap_t pixmaps[IMAGES];
    uint32_t called, sent, completed; /* how many frames have come so far */
    int64_t called_ns[TIMES_KEPT];    /* by serial number */
} Chain;

static xcb_connection_t *connection;
static Chain chains[WINDOWS_MAX];
static int chain_count;
static bool vulkan, mailbox, tearing;
static VK_LOADER_DATA device = {ICD_LOADER_MAGIC};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;

#define AWAIT(condition)                         \
    ({                                           \
        LOCK_SCOPE(&mutex);                      \
        while (!(condition))                     \
            pthread_cond_wait(&changed, &mutex); \
    })

static void advance(uint32_t *count) {
    LOCK_SCOPE(&mutex);
    ++*count;
    pthread_cond_broadcast(&changed);
}

static Chain *chain_of(uint64_t window_or_handle) {
    FOREACH_ARRAY (chain, chains, WINDOWS_MAX)
        if (chain->surface.window == window_or_handle ||
            (uint64_t)chain->handle == window_or_handle)
            return chain;
    errx(1, "there is no such window");
}

static void *log_completions(void *data) {
    for (xcb_generic_event_t *event; (event = xcb_wait_for_event(connection)); free(event)) {
        const xcb_present_complete_notify_event_t *complete = (void *)event;

        if (event->response_type != XCB_GE_GENERIC)
            errx(1, "the server has sent the event %d", event->response_type);

        Chain *chain = chain_of(complete->window);
        int64_t called_ns = chain->called_ns[complete->serial % TIMES_KEPT];
        if (complete->mode == XCB_PRESENT_COMPLETE_MODE_SKIP)
            printf("%td %" PRId64 " dropped\n", chain - chains, called_ns);
        else
            printf("%td %" PRId64 " %" PRIu64 "000\n", chain - chains, called_ns, complete->ust);
        advance(&chain->completed);
    }
    errx(1, "the server has ended");
}

static void send_frame(Chain *chain) {
    AWAIT(mailbox || chain->completed == chain->sent);
    xcb_present_pixmap(connection, chain->surface.window, chain->pixmaps[chain->sent % IMAGES],
                       chain->sent + 1, 0, 0, 0, 0, 0, 0, 0, tearing ? XCB_PRESENT_OPTION_ASYNC : 0,
                       0, 0, 0, 0, NULL);
    xcb_flush(connection);
    advance(&chain->sent);
}

static void *run_queue(void *data) {
    Chain *chain = data;

    for (;;) {
        AWAIT(chain->called > chain->sent);
        send_frame(chain);
    }
    return NULL;
}

REAL_CALLS Bool glXQueryVersion(Display *display, int *major, int *minor) {
    *major = *minor = 1;
    return True;
}

REAL_CALLS void glXSwapBuffers(Display *display, GLXDrawable drawable) {
    Chain *chain = chain_of(drawable);

    advance(&chain->called);
    send_frame(chain);
}

REAL_CALLS PFN_vkVoidFunction vk_icdGetInstanceProcAddr(VkInstance instance, const char *name) {
    return NULL;
}

REAL_CALLS VkResult vkCreateSwapchainKHR(VkDevice unused, const VkSwapchainCreateInfoKHR *info,
                                         const VkAllocationCallbacks *allocator,
                                         VkSwapchainKHR *swapchain) {
    *swapchain = malloc(1);
    return VK_SUCCESS;
}

REAL_CALLS VkResult vkGetSwapchainImagesKHR(VkDevice unused, VkSwapchainKHR swapchain,
                                            uint32_t *count, VkImage *images) {
    *count = COUNT_OF(chain_of((uint64_t)swapchain)->pixmaps);
    return VK_SUCCESS;
}

REAL_CALLS VkResult vkQueuePresentKHR(VkQueue queue, const VkPresentInfoKHR *info) {
    FOREACH_ARRAY (swapchain, info->pSwapchains, info->swapchainCount)
        advance(&chain_of((uint64_t)*swapchain)->called);
    return VK_SUCCESS;
}

void api_load(void) {
    pthread_t thread;

    connection = xcb_connect(DisplayString(x11_display()), NULL);
    xcb_prefetch_extension_data(connection, &xcb_present_id);
    pthread_create(&thread, NULL, log_completions, NULL);
    give_head_start();
}

static void settle(void) {
    FOREACH_ARRAY (chain, chains, chain_count)
        AWAIT(chain->completed == chain->called && chain->sent == chain->called);
}

/* As in Mesa, a new swapchain counts from 1 again. */
static void make_swapchain(Chain *chain, int width, int height) {
    const VkSwapchainCreateInfoKHR info = {.surface = (VkSurfaceKHR)&chain->surface,
                                           .imageExtent = {width, height},
                                           .presentMode = VK_PRESENT_MODE_FIFO_KHR,
                                           .oldSwapchain = chain->handle};

    FOREACH_ARRAY (pixmap, chain->pixmaps, IMAGES)
        xcb_create_pixmap(connection, DefaultDepth(x11_display(), 0),
                          *pixmap = xcb_generate_id(connection), chain->surface.window, width,
                          height);
    if (!vulkan)
        return;

    settle();
    LOCK_SCOPE(&mutex);
    chain->called = chain->sent = chain->completed = 0;
    vkCreateSwapchainKHR((VkDevice)&device, &info, NULL, &chain->handle);
    vkGetSwapchainImagesKHR((VkDevice)&device, chain->handle, &(uint32_t){0}, NULL);
}

void api_open(int window, int width, int height) {
    Chain *chain = &chains[chain_count++];
    pthread_t thread;

    chain->surface =
        (VkIcdSurfaceXcb){{VK_ICD_WSI_PLATFORM_XCB}, connection, x11_window(width, height)};
    XMoveWindow(x11_display(), chain->surface.window, 100 * window, 0);
    XSync(x11_display(), False);
    xcb_present_select_input(connection, xcb_generate_id(connection), chain->surface.window,
                             XCB_PRESENT_EVENT_MASK_COMPLETE_NOTIFY);
    make_swapchain(chain, width, height);
    if (vulkan)
        pthread_create(&thread, NULL, run_queue, chain);
}

void api_resize(int window, int width, int height) {
    make_swapchain(&chains[window], width, height);
}

void api_bind(int window) {
}

static void present(Chain *first, int count) {
    VkSwapchainKHR swapchains[WINDOWS_MAX];
    uint32_t images[WINDOWS_MAX];

    for (int i = 0; i < count; i++) {
        AWAIT(first[i].called - first[i].sent < IMAGES - 1);
        swapchains[i] = first[i].handle;
        images[i] = first[i].called % IMAGES;
    }

    int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    FOREACH_ARRAY (chain, first, count)
        chain->called_ns[(chain->called + 1) % TIMES_KEPT] = now_ns;
    if (vulkan)
        vkQueuePresentKHR((VkQueue)&device, &(VkPresentInfoKHR){.swapchainCount = count,
                                                                .pSwapchains = swapchains,
                                                                .pImageIndices = images});
    else
        glXSwapBuffers(x11_display(), first->surface.window);
}

void api_present(int window) {
    present(&chains[window], 1);
}

void *api_present_function(void) {
    return vulkan ? (void *)vkQueuePresentKHR : (void *)glXSwapBuffers;
}

static void redirect(void) {
    free(xcb_request_check(connection, xcb_composite_redirect_subwindows_checked(
                                           connection, DefaultRootWindow(x11_display()),
                                           XCB_COMPOSITE_REDIRECT_MANUAL)));
}

bool api_step(const char *name, const char *value, int window) {
    long number = strtol(value, NULL, 10);

    if (!strcmp(name, "vulkan"))
        vulkan = true;
    else if (!strcmp(name, "mailbox"))
        mailbox = true;
    else if (!strcmp(name, "tearing"))
        tearing = true;
    else if (!strcmp(name, "together"))
        while (number-- > 0)
            present(chains, chain_count);
    else if (!strcmp(name, "in-turn"))
        for (long i = 0; i < number * chain_count; i++)
            present(&chains[i % chain_count], 1);
    else if (!strcmp(name, "settle"))
        settle();
    else if (!strcmp(name, "redirect"))
        redirect();
    else if (!strcmp(name, "cover"))
        x11_window(100 * WINDOWS_MAX, 100);
    else
        return false;
    return true;
}

void api_compile(void) {
    abort();
}
