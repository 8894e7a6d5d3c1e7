/* SPDX-License-Identifier: MIT */
/* An EGL program that logs what its display server tells it. Its arguments are steps:
 *
 *   wayland, x11  connect, and load the driver
 *   xinput        X11: take keys through XInput2
 *   detectable    X11: have a held key repeat without releases
 *   no-releases   X11: select only presses, as glxgears does, and take each for a new one
 *   feedback      Wayland: bind wp_presentation, and ask for feedback on each frame from now on
 *   window        open one more window
 *   interval=N    eglSwapInterval, for all windows
 *   nap=US        sleep this long before each present
 *   frames=N      draw N frames in each window
 *   play          print "playing", and draw until a line comes
 *   burst=N       draw N frames, and print the thread's CPU time for each, in nanoseconds
 *   wait          print "waiting", and wait for a line
 *
 * At its end it prints a line for each frame: the window, the time just before the present, the
 * time of its display (0 if unknown, -1 if dropped), and the server's stamp of the first key press
 * that was taken since the frame before (-1 if none). Times are in nanoseconds of CLOCK_MONOTONIC.
 */
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GLES2/gl2.h>
#include <X11/XKBlib.h>
#include <X11/extensions/XInput2.h>
#include <dlfcn.h>
#include <err.h>
#include <inttypes.h>
#include <poll.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <wayland-egl.h>

#include "protocols/presentation-time.h"
#include "protocols/xdg-shell.h"
#include "tests/workloads/head-start.h"

#define WINDOWS_MAX 4
#define FRAMES_MAX 1000000
#define SIDE 64

typedef struct Frame {
    int window;
    int64_t time_ns, displayed_ns, key_ms;
} Frame;

static Frame frames[FRAMES_MAX];
static int frame_count, window_count, unanswered;
static int64_t key_ms = -1;
static long nap_us;

static EGLDisplay display;
static EGLConfig config;
static EGLContext context;
static EGLSurface windows[WINDOWS_MAX];

static struct wl_display *wayland;
static struct wl_registry *registry;
static struct wl_compositor *compositor;
static struct xdg_wm_base *shell;
static struct wp_presentation *presentation;
static struct wl_surface *surfaces[WINDOWS_MAX];
static uint32_t presentation_name;
static clockid_t presentation_clock;

static Display *x11;
static Window x11_window;
static bool takes_no_releases;

static int64_t now_ns(clockid_t clock) {
    struct timespec now;

    clock_gettime(clock, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

/* The two clocks are read again if the thread was preempted between them. */
static int64_t to_monotonic(int64_t time_ns) {
    for (;;) {
        int64_t before_ns = now_ns(CLOCK_MONOTONIC), other_ns = now_ns(presentation_clock);

        if (now_ns(CLOCK_MONOTONIC) - before_ns < 50000)
            return time_ns + before_ns - other_ns;
    }
}

static void press(uint32_t time_ms) {
    if (key_ms < 0)
        key_ms = time_ms;
}

/* Real programs, too, have one function for all the events that they do not care about. */
static void ignore(void) {
}

static void on_key(void *data, struct wl_keyboard *keyboard, uint32_t serial, uint32_t time_ms,
                   uint32_t key, uint32_t state) {
    if (state == WL_KEYBOARD_KEY_STATE_PRESSED)
        press(time_ms);
}

static void on_capabilities(void *data, struct wl_seat *seat, uint32_t capabilities) {
    static const struct wl_keyboard_listener listener = {(void *)ignore, (void *)ignore,
                                                         (void *)ignore, on_key, (void *)ignore};

    if (capabilities & WL_SEAT_CAPABILITY_KEYBOARD)
        wl_keyboard_add_listener(wl_seat_get_keyboard(seat), &listener, NULL);
}

static void on_global(void *data, struct wl_registry *from, uint32_t name, const char *interface,
                      uint32_t version) {
    static const struct wl_seat_listener seat_listener = {on_capabilities};

    if (!strcmp(interface, "wl_compositor"))
        compositor = wl_registry_bind(from, name, &wl_compositor_interface, 1);
    else if (!strcmp(interface, "xdg_wm_base"))
        shell = wl_registry_bind(from, name, &xdg_wm_base_interface, 1);
    else if (!strcmp(interface, "wp_presentation"))
        presentation_name = name;
    else if (!strcmp(interface, "wl_seat"))
        wl_seat_add_listener(wl_registry_bind(from, name, &wl_seat_interface, 1), &seat_listener,
                             NULL);
}

static void on_clock(void *data, struct wp_presentation *from, uint32_t clock) {
    presentation_clock = (clockid_t)clock;
}

static void on_discarded(void *frame, struct wp_presentation_feedback *feedback) {
    ((Frame *)frame)->displayed_ns = -1;
    wp_presentation_feedback_destroy(feedback);
    unanswered--;
}

static void on_presented(void *frame, struct wp_presentation_feedback *feedback, uint32_t high,
                         uint32_t low, uint32_t ns, uint32_t refresh, uint32_t count_high,
                         uint32_t count_low, uint32_t flags) {
    on_discarded(frame, feedback);
    ((Frame *)frame)->displayed_ns = to_monotonic(((int64_t)high << 32 | low) * 1000000000 + ns);
}

static void on_configure(void *data, struct xdg_surface *surface, uint32_t serial) {
    xdg_surface_ack_configure(surface, serial);
}

static void load_driver(EGLenum platform, void *connection) {
    const EGLint wanted[] = {EGL_RENDERABLE_TYPE, EGL_OPENGL_ES2_BIT, EGL_RED_SIZE, 8, EGL_NONE};
    EGLint count = 0;

    display = eglGetPlatformDisplay(platform, connection, NULL);
    if (!connection || !eglInitialize(display, NULL, NULL) ||
        !eglChooseConfig(display, wanted, &config, 1, &count) || !count)
        errx(1, "no EGL configuration");
    give_head_start();
    context = eglCreateContext(display, config, EGL_NO_CONTEXT,
                               (EGLint[]){EGL_CONTEXT_CLIENT_VERSION, 2, EGL_NONE});
}

static void connect_to_wayland(void) {
    static const struct wl_registry_listener listener = {on_global, (void *)ignore};

    if (!(wayland = wl_display_connect(NULL)))
        errx(1, "no compositor");
    wl_registry_add_listener(registry = wl_display_get_registry(wayland), &listener, NULL);
    wl_display_roundtrip(wayland);
    load_driver(EGL_PLATFORM_WAYLAND_KHR, wayland);
}

static void bind_presentation(void) {
    static const struct wp_presentation_listener listener = {on_clock};

    presentation = wl_registry_bind(registry, presentation_name, &wp_presentation_interface, 1);
    wp_presentation_add_listener(presentation, &listener, NULL);
    wl_display_roundtrip(wayland);
}

static EGLNativeWindowType open_wayland_window(void) {
    static const struct xdg_surface_listener listener = {on_configure};
    struct wl_surface *surface = surfaces[window_count] = wl_compositor_create_surface(compositor);
    struct xdg_surface *role = xdg_wm_base_get_xdg_surface(shell, surface);

    xdg_surface_add_listener(role, &listener, NULL);
    xdg_surface_get_toplevel(role);
    wl_surface_commit(surface);
    wl_display_roundtrip(wayland);
    return (EGLNativeWindowType)wl_egl_window_create(surface, SIDE, SIDE);
}

static EGLNativeWindowType open_x11_window(void) {
    x11_window = XCreateSimpleWindow(x11, DefaultRootWindow(x11), 0, 0, SIDE, SIDE, 0, 0, 0);
    XSelectInput(x11, x11_window, KeyPressMask | KeyReleaseMask);
    XMapWindow(x11, x11_window);
    XSetInputFocus(x11, x11_window, RevertToNone, CurrentTime);
    XSync(x11, False);
    return x11_window;
}

static void select_xinput(void) {
    void *library = dlopen("libXi.so.6", RTLD_NOW);
    typeof(&XIQueryVersion) query = dlsym(library, "XIQueryVersion");
    typeof(&XISelectEvents) select = dlsym(library, "XISelectEvents");
    unsigned char mask = XI_KeyPressMask | XI_KeyReleaseMask;

    if (!library)
        errx(1, "%s", dlerror());
    query(x11, &(int){2}, &(int){2});
    select(x11, x11_window, &(XIEventMask){XIAllMasterDevices, 1, &mask}, 1);
    XSync(x11, False);
}

/* Unlike gfxmon, the program knows the keys, and so which of them are down already. */
static void take_x11_key(unsigned key, bool is_press, Time time) {
    static struct {
        bool is_down;
        Time released;
    } keys[256];

    if (is_press && (takes_no_releases || !keys[key].is_down) && keys[key].released != time)
        press(time);
    keys[key].is_down = is_press;
    keys[key].released = is_press ? 0 : time;
}

static void take_events(void) {
    XEvent event;

    if (wayland)
        wl_display_roundtrip(wayland);
    while (x11 && XPending(x11)) {
        XNextEvent(x11, &event);
        if (event.type == KeyPress || event.type == KeyRelease) {
            take_x11_key(event.xkey.keycode, event.type == KeyPress, event.xkey.time);
        } else if (XGetEventData(x11, &event.xcookie)) {
            const XIDeviceEvent *data = event.xcookie.data;

            take_x11_key(data->detail, data->evtype == XI_KeyPress, data->time);
            XFreeEventData(x11, &event.xcookie);
        }
    }
}

static void bind_window(int window) {
    if (eglGetCurrentSurface(EGL_DRAW) != windows[window] &&
        !eglMakeCurrent(display, windows[window], windows[window], context))
        errx(1, "eglMakeCurrent failed");
}

/* All windows' feedback is asked for before any of them presents. */
static void draw(void) {
    static const struct wp_presentation_feedback_listener listener = {(void *)ignore, on_presented,
                                                                      on_discarded};
    if (frame_count + window_count > FRAMES_MAX)
        errx(1, "too many frames");

    take_events();
    for (int i = window_count - 1; presentation && i >= 0; i--, unanswered++)
        wp_presentation_feedback_add_listener(wp_presentation_feedback(presentation, surfaces[i]),
                                              &listener, &frames[frame_count + i]);
    for (int i = 0; i < window_count; i++) {
        bind_window(i);
        glClear(GL_COLOR_BUFFER_BIT);
        if (nap_us)
            usleep(nap_us);
        frames[frame_count++] = (Frame){i, now_ns(CLOCK_MONOTONIC), 0, key_ms};
        eglSwapBuffers(display, windows[i]);
    }
    key_ms = -1;
}

static void draw_frames(long count, bool prints_cost) {
    int64_t before_ns = now_ns(CLOCK_THREAD_CPUTIME_ID);

    for (long i = 0; i < count; i++)
        draw();
    if (prints_cost)
        printf("%" PRId64 "\n", (now_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns) / count);
    while (unanswered)
        if (wl_display_dispatch(wayland) < 0)
            errx(1, "the compositor has gone");
}

static void await_line(bool draws) {
    char byte = 0;

    puts(draws ? "playing" : "waiting");
    fflush(stdout);
    while (draws && !poll(&(struct pollfd){0, POLLIN}, 1, 0))
        draw();
    while (byte != '\n' && read(0, &byte, 1) == 1)
        continue;
}

static void take_step(const char *name, long number) {
    if (!strcmp(name, "wayland")) {
        connect_to_wayland();
    } else if (!strcmp(name, "x11")) {
        load_driver(EGL_PLATFORM_X11_KHR, x11 = XOpenDisplay(NULL));
    } else if (!strcmp(name, "xinput")) {
        select_xinput();
    } else if (!strcmp(name, "detectable")) {
        XkbSetDetectableAutoRepeat(x11, True, NULL);
    } else if (!strcmp(name, "no-releases")) {
        takes_no_releases = true;
        XSelectInput(x11, x11_window, KeyPressMask);
        XSync(x11, False);
    } else if (!strcmp(name, "feedback")) {
        bind_presentation();
    } else if (!strcmp(name, "window") && window_count < WINDOWS_MAX) {
        EGLNativeWindowType window = wayland ? open_wayland_window() : open_x11_window();

        windows[window_count++] = eglCreateWindowSurface(display, config, window, NULL);
    } else if (!strcmp(name, "interval")) {
        for (int i = 0; i < window_count; i++) {
            bind_window(i);
            eglSwapInterval(display, (int)number);
        }
    } else if (!strcmp(name, "nap")) {
        nap_us = number;
    } else if (!strcmp(name, "frames") || !strcmp(name, "burst")) {
        draw_frames(number, !strcmp(name, "burst"));
    } else if (!strcmp(name, "play") || !strcmp(name, "wait")) {
        await_line(!strcmp(name, "play"));
    } else {
        errx(2, "unknown step %s", name);
    }
}

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        const char *name = strsep(&argv[i], "=");

        take_step(name, strtol(argv[i] ?: "0", NULL, 10));
    }
    for (const Frame *frame = frames; frame < frames + frame_count; frame++)
        printf("%d %" PRId64 " %" PRId64 " %" PRId64 "\n", frame->window, frame->time_ns,
               frame->displayed_ns, frame->key_ms);
    return 0;
}
