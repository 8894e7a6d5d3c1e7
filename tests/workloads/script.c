/* SPDX-License-Identifier: MIT */
/* The steps, which are taken in the order of the command line:
 *
 *   load           load the driver; `open` does so too
 *   open[=WxH]     open another window, and use it
 *   unmanaged      keep later X11 windows from the window manager, which may resize them
 *   splash=N       present N frames through GLX, whatever the API, in a window of their own
 *   use=N          use window N, counted from 0
 *   resize=WxH     resize it
 *   pace=US        sleep so long before each later frame
 *   frames=N       present N frames
 *   relay=N        present N frames, each on a thread of its own
 *   burst=N        call the present function N times with nothing to show, and print "ns" per call
 *   parts=N        call it N times in that way, between uneven work and sleep. After each call,
 * print the thread's nanoseconds on a CPU and waiting for one hook[=whole]   hook the present
 * function, with libhook.so copy-code      replace the code of the present function's library with
 * an anonymous copy drop-code      discard the pages of that code, so that they are read from the
 * file again times          print the time of each later present wait           print "waiting",
 * and read a line repeat         go back to the last `wait` leave          end this thread, and go
 * on with the steps on a new one leave-after=N  go on on a new thread, and end this one when that
 * has presented N frames hold=TEXT      keep TEXT on the stack from now on, backwards fork go on in
 * a child, and print its pid name=TEXT      rename the process uid=N          become another user
 *   hide           forbid debugging
 *   dlopen=FILE    load a library
 *   plugins=N      load and unload libplugin.so N times, 3 ms apart
 *   burn=MS        work for so long without a frame, in rebuild_navmesh()
 *   nap=MS         sleep for so long without a frame, in await_server()
 *   exit=N         end with this status
 *   signal=N       end by this signal
 *   trap           run into a breakpoint of its own
 *   exec           replace the process with the rest of the command line
 */
#include "tests/workloads/script.h"

#include <GL/glx.h>
#include <dlfcn.h>
#include <err.h>
#include <inttypes.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "daemon/common/clock.h"
#include "daemon/common/macros.h"
#include "tests/workloads/spin.h"

typedef struct Script {
    char **next, **last_wait;
    bool loaded, print_times;
    int windows, window;
    long pace_us, frames_until_leaving;
    sem_t may_leave;
} Script;

static bool unmanaged;

Display *x11_display(void) {
    static Display *display;

    if (!display && (!XInitThreads() || !(display = XOpenDisplay(NULL))))
        errx(1, "cannot open the display");
    return display;
}

Window x11_window(int width, int height) {
    Display *display = x11_display();
    Window window =
        XCreateSimpleWindow(display, DefaultRootWindow(display), 0, 0, width, height, 0, 0, 0);

    XChangeWindowAttributes(display, window, CWOverrideRedirect,
                            &(XSetWindowAttributes){.override_redirect = unmanaged});
    XMapWindow(display, window);
    XSync(display, False);
    return window;
}

void *library_symbol(const char *library, const char *name) {
    void *handle = dlopen(library, RTLD_NOW);
    void *symbol = handle ? dlsym(handle, name) : NULL;

    if (!symbol)
        errx(1, "%s", dlerror());
    return symbol;
}

static void present(Script *script, long count) {
    api_bind(script->window);
    for (long i = 0; i < count; i++) {
        if (script->pace_us)
            usleep(script->pace_us);

        int64_t time_ns = clock_ns(CLOCK_MONOTONIC);
        api_present(script->window);
        if (script->print_times)
            printf("%" PRId64 "\n", time_ns);
        if (--script->frames_until_leaving == 0)
            sem_post(&script->may_leave);
    }
    api_bind(-1);
}

static void *present_one(void *script) {
    present(script, 1);
    return NULL;
}

/* With no context current, the driver returns at once. */
static void burst(const Script *script, long count) {
    int64_t start_ns = clock_ns(CLOCK_MONOTONIC);

    for (long i = 0; i < count; i++)
        api_present(script->window);
    printf("ns %.1f\n", (double)(clock_ns(CLOCK_MONOTONIC) - start_ns) / (double)count);
}

/* Reading its CPU time makes Linux bring the thread's total up to date. That therefore comes just
 * after the present, where it cannot help a probe that takes the total as it is. It can also cost
 * the thread its CPU, so the waiting time is read just before. */
static void log_parts(const Script *script, long count) {
    for (long i = 0; i < count; i++) {
        long long waited_ns = 0;

        usleep(i % 3 * 400);
        spin_until(clock_ns(CLOCK_MONOTONIC) + (300 + i % 7 * 250) * NS_PER_US);

        _cleanup_(fclosep) FILE *file = fopen("/proc/thread-self/schedstat", "re");
        if (!file || fscanf(file, "%*d %lld", &waited_ns) != 1)
            err(1, "schedstat");
        api_present(script->window);
        printf("%" PRId64 " %lld\n", clock_ns(CLOCK_THREAD_CPUTIME_ID), waited_ns);
    }
}

static void wait_for_line(Script *script) {
    char line[16];

    script->last_wait = script->next - 1;
    puts("waiting");
    fflush(stdout);
    if (!fgets(line, sizeof(line), stdin))
        exit(0);
}

static void *run(void *data);

static void leave(Script *script, long after_frames) {
    pthread_t thread;

    script->frames_until_leaving = after_frames;
    pthread_create(&thread, NULL, run, script);
    if (after_frames)
        sem_wait(&script->may_leave);
    pthread_exit(NULL);
}

/* The text is kept backwards, so that it differs from the copy in the command line. */
static void hold_on_stack(Script *script, const char *text) {
    volatile char held[64];
    size_t length = strnlen(text, sizeof(held));

    for (size_t i = 0; i < length; i++)
        held[i] = text[length - 1 - i];
    run(script);
    (void)held[0];
}

static void go_on_in_child(void) {
    int status = 0;

    fflush(stdout);
    if (fork() > 0)
        _exit(wait(&status) < 0 || status != 0);
    printf("pid %d\n", getpid());
}

static __attribute__((noinline)) void rebuild_navmesh(long time_ms) {
    spin_until(clock_ns(CLOCK_MONOTONIC) + time_ms * NS_PER_MS);
}

/* The barrier keeps the compiler from leaving this function by a jump, so it stays on the stack. */
static __attribute__((noinline)) void await_server(long time_ms) {
    usleep(time_ms * US_PER_MS);
    __asm__ volatile("");
}

/* This skips the driver's exit handlers, which expect its objects to have been destroyed. */
static __attribute__((noreturn)) void end_with_status(int status) {
    fflush(stdout);
    _exit(status);
}

static void end_by_signal(int number) {
    fflush(stdout);
    setrlimit(RLIMIT_CORE, &(struct rlimit){});
    signal(number, SIG_DFL);
    raise(number);
}

static void show_splash(long count) {
    Display *display = x11_display();
    Window window = x11_window(32, 32);
    XVisualInfo *visual =
        CALL("libGLX.so.0", glXChooseVisual, display, 0, (int[]){GLX_RGBA, GLX_DOUBLEBUFFER, None});

    CALL("libGLX.so.0", glXMakeCurrent, display, window,
         CALL("libGLX.so.0", glXCreateContext, display, visual, NULL, True));
    while (count-- > 0)
        CALL("libGLX.so.0", glXSwapBuffers, display, window);
    CALL("libGLX.so.0", glXMakeCurrent, display, None, NULL);
}

static void churn_plugins(long count) {
    while (count-- > 0) {
        void *plugin = dlopen("libplugin.so", RTLD_NOW);

        if (!plugin)
            errx(1, "%s", dlerror());
        usleep(3 * US_PER_MS);
        dlclose(plugin);
    }
}

static void end_by_breakpoint(void) {
    fflush(stdout);
    setrlimit(RLIMIT_CORE, &(struct rlimit){});
    __asm__ volatile("int3");
}

/* The mapping that holds the present function. */
static char *present_code(size_t *size) {
    _cleanup_(fclosep) FILE *maps = fopen("/proc/self/maps", "re");
    char *function = api_present_function();
    void *start, *end;

    while (maps && fscanf(maps, "%p-%p%*[^\n]", &start, &end) == 2)
        if (function >= (char *)start && function < (char *)end) {
            *size = (char *)end - (char *)start;
            return start;
        }
    errx(1, "cannot find the present function's code");
}

/* Programs copy their code like this to put it on huge pages. */
static void copy_code(void) {
    size_t size;
    char *code = present_code(&size);
    void *copy = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (copy == MAP_FAILED || mprotect(memcpy(copy, code, size), size, PROT_READ | PROT_EXEC) < 0 ||
        mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, code) == MAP_FAILED)
        err(1, "copy-code");
}

static void drop_code(void) {
    size_t size;
    char *code = present_code(&size);

    if (madvise(code, size, MADV_DONTNEED) < 0)
        err(1, "drop-code");
}

static bool draw_step(Script *script, const char *name, const char *value, long number) {
    int width = 64, height = 48;
    pthread_t thread;

    sscanf(value, "%dx%d", &width, &height);
    if ((!strcmp(name, "load") || !strcmp(name, "open")) && !TAKE_AS(script->loaded, true))
        api_load();

    if (!strcmp(name, "open"))
        api_open(script->window = script->windows++, width, height);
    else if (!strcmp(name, "unmanaged"))
        unmanaged = true;
    else if (!strcmp(name, "splash"))
        show_splash(number);
    else if (!strcmp(name, "use"))
        script->window = (int)number;
    else if (!strcmp(name, "resize"))
        api_resize(script->window, width, height);
    else if (!strcmp(name, "pace"))
        script->pace_us = number;
    else if (!strcmp(name, "frames"))
        present(script, number);
    else if (!strcmp(name, "burst"))
        burst(script, number);
    else if (!strcmp(name, "parts"))
        log_parts(script, number);
    else if (!strcmp(name, "hook"))
        CALL("libhook.so", hook_install, api_present_function(), value[0]);
    else if (!strcmp(name, "copy-code"))
        copy_code();
    else if (!strcmp(name, "drop-code"))
        drop_code();
    else if (!strcmp(name, "times"))
        script->print_times = true;
    else if (!strcmp(name, "relay"))
        while (number-- > 0 && pthread_create(&thread, NULL, present_one, script) == 0)
            pthread_join(thread, NULL);
    else
        return !strcmp(name, "load");
    return true;
}

static bool process_step(Script *script, const char *name, const char *value, long number) {
    if (!strcmp(name, "wait"))
        wait_for_line(script);
    else if (!strcmp(name, "repeat"))
        script->next = script->last_wait;
    else if (!strcmp(name, "leave") || !strcmp(name, "leave-after"))
        leave(script, number);
    else if (!strcmp(name, "hold"))
        hold_on_stack(script, value);
    else if (!strcmp(name, "fork"))
        go_on_in_child();
    else if (!strcmp(name, "name"))
        prctl(PR_SET_NAME, value);
    else if (!strcmp(name, "uid"))
        return setgid(number) == 0 && setuid(number) == 0 && prctl(PR_SET_DUMPABLE, 1) == 0;
    else if (!strcmp(name, "hide"))
        prctl(PR_SET_DUMPABLE, 0);
    else if (!strcmp(name, "dlopen"))
        return dlopen(value, RTLD_NOW);
    else if (!strcmp(name, "plugins"))
        churn_plugins(number);
    else if (!strcmp(name, "burn"))
        rebuild_navmesh(number);
    else if (!strcmp(name, "nap"))
        await_server(number);
    else if (!strcmp(name, "exit"))
        end_with_status((int)number);
    else if (!strcmp(name, "signal"))
        end_by_signal((int)number);
    else if (!strcmp(name, "trap"))
        end_by_breakpoint();
    else if (!strcmp(name, "exec"))
        return execv(script->next[0], script->next) == 0;
    else
        return false;
    return true;
}

static void *run(void *data) {
    Script *script = data;

    while (*script->next) {
        const char *step = *script->next++;
        const char *value = strchr(step, '=') ? strchr(step, '=') + 1 : "";
        long number = strtol(value, NULL, 10);
        char name[32];

        FORMAT(name, "%.*s", (int)strcspn(step, "="), step);
        if (!draw_step(script, name, value, number) && !process_step(script, name, value, number) &&
            !engine_step(name, value, number, script->window) &&
            !timed_step(name, number, script->window) && !api_step(name, value, script->window))
            errx(2, "cannot take the step %s", step);
    }
    end_with_status(0);
}

int main(int argc, char **argv) {
    static Script script;

    script.next = argv + 1;
    sem_init(&script.may_leave, 0, 0);
    run(&script);
}
