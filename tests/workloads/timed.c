/* SPDX-License-Identifier: MIT */
/* Steps that print "call BEGIN END" for each present call, with an END of 0 if it never returned.
 *
 *   timed=N       present N frames
 *   sites=N       let later frames take turns at N call sites, at most 4
 *   first-site=N  begin those turns at the site N, counted from 0
 *   strays=N      after each later frame, call another function N times from the same site
 *   time-vulkan   print each later call of vkQueuePresentKHR; all Vulkan programs need this
 *   registers     take every hardware breakpoint that this thread can get, and print "registers N"
 *   release       give those back
 *
 * These are for EGL. They present with no current context, and act in EGL's error callback:
 *
 *   coroutines=N  two coroutines present N times each, and switch within every third call
 *   abandon=N     present N times, and leave every other call by longjmp()
 *   forge=N       present N times with each of several false return addresses
 *   exit-inside   end the process in the middle of a call
 */
#define VK_NO_PROTOTYPES
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <inttypes.h>
#include <linux/hw_breakpoint.h>
#include <setjmp.h>
#include <string.h>
#include <ucontext.h>
#include <vulkan/vulkan.h>

#include "daemon/base/perf-event.h"
#include "daemon/common/clock.h"
#include "daemon/common/macros.h"
#include "tests/workloads/script.h"

#define COROUTINE_STACK_BYTES (256 * 1024)
#define PAUSE_US 200

typedef void Function(int window);

/* This is volk's pointer, which only the Vulkan workload has. */
extern PFN_vkQueuePresentKHR vkQueuePresentKHR __attribute__((weak));

static PFN_vkQueuePresentKHR real_vulkan_present;
static long site_count = 1, first_site, stray_count, coroutine_frames;
static void (*inside_call)(void);
static jmp_buf way_out;
static ucontext_t coroutines[2];
static int running, finished, registers[8], register_count;

static void print_call(int64_t begin_ns, int64_t end_ns) {
    printf("call %" PRId64 " %" PRId64 "\n", begin_ns, end_ns);
}

/* Each site differs from the others, so that the compiler keeps them apart. */
#define DEFINE_SITE(number)                                                               \
    static __attribute__((noinline)) void site_##number(Function *function, int window) { \
        Function *volatile hidden = function;                                             \
        hidden(window);                                                                   \
        __asm__ volatile("" ::"r"(number));                                               \
    }
DEFINE_SITE(0)
DEFINE_SITE(1)
DEFINE_SITE(2)
DEFINE_SITE(3)

static void (*const volatile sites[])(Function *, int) = {site_0, site_1, site_2, site_3};

static void time_call(long site, Function *function, int window) {
    int64_t begin_ns = clock_ns(CLOCK_MONOTONIC);

    sites[site](function, window);
    if (!real_vulkan_present)
        print_call(begin_ns, clock_ns(CLOCK_MONOTONIC));
}

static void do_nothing(int window) {
}

static void present_timed(long count, int window) {
    api_bind(window);
    for (long i = 0; i < count; i++) {
        long site = (first_site + i % site_count) % (long)COUNT_OF(sites);

        time_call(site, api_present, window);
        for (long stray = 0; stray < stray_count; stray++)
            sites[site](do_nothing, window);
        usleep(PAUSE_US);
    }
    api_bind(-1);
}

static VkResult time_vulkan_present(VkQueue queue, const VkPresentInfoKHR *info) {
    int64_t begin_ns = clock_ns(CLOCK_MONOTONIC);
    VkResult result = real_vulkan_present(queue, info);

    print_call(begin_ns, clock_ns(CLOCK_MONOTONIC));
    return result;
}

static void on_egl_error(EGLenum error, const char *command, EGLint type, EGLLabelKHR thread,
                         EGLLabelKHR object, const char *message) {
    usleep(PAUSE_US);
    if (inside_call)
        inside_call();
}

static void run_inside_calls(void (*function)(void)) {
    ((PFNEGLDEBUGMESSAGECONTROLKHRPROC)CALL("libEGL.so.1", eglGetProcAddress,
                                            "eglDebugMessageControlKHR"))(on_egl_error, NULL);
    inside_call = function;
}

static void switch_coroutine(void) {
    running = !running;
    swapcontext(&coroutines[!running], &coroutines[running]);
}

static void switch_now_and_then(void) {
    static int calls;

    if (++calls % 3 == 0)
        switch_coroutine();
}

/* A coroutine that has finished lets the other one run, until that has finished too. */
static void play_coroutine(void) {
    for (long i = 0; i < coroutine_frames; i++)
        time_call(0, api_present, 0);
    for (finished++; finished < 2 || running;)
        switch_coroutine();
}

/* The caller is the first coroutine. */
static void play_coroutines(long count) {
    static char stack[COROUTINE_STACK_BYTES];

    coroutine_frames = count;
    finished = 0;
    run_inside_calls(switch_now_and_then);
    getcontext(&coroutines[1]);
    coroutines[1].uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof(stack)};
    makecontext(&coroutines[1], play_coroutine, 0);
    play_coroutine();
}

static void jump_out(void) {
    longjmp(way_out, 1);
}

static void abandon_one(Function *function) {
    int64_t begin_ns = clock_ns(CLOCK_MONOTONIC);

    run_inside_calls(jump_out);
    if (!setjmp(way_out))
        sites[0](function, 0);
    print_call(begin_ns, 0);
}

static void abandon(long count) {
    for (long i = 0; i < count; i += 2) {
        abandon_one(api_present);
        run_inside_calls(NULL);
        time_call(0, api_present, 0);
    }
}

static uintptr_t false_address;

/* This relies on api_present() leaving by a jump. */
static void present_with_false_address(int window) {
#ifdef __x86_64__
    __asm__ volatile("and $-16, %%rsp; push %0; jmp *%1" ::"r"(false_address), "r"(api_present),
                     "D"(window));
#endif
}

/* They are the middle of an instruction that runs in each frame, no memory, and Linux's own. */
static void forge(long count) {
    const uintptr_t addresses[] = {(uintptr_t)print_call + 1, 1, (uintptr_t)-0x7f000000};

    FOREACH_ARRAY (address, addresses, COUNT_OF(addresses)) {
        false_address = *address;
        for (long i = 0; i < count; i++)
            abandon_one(present_with_false_address);
    }
}

static void end_process(void) {
    print_call(0, 0);
    fflush(stdout);
    _exit(0);
}

static void take_registers(void) {
    const struct perf_event_attr attributes = {.type = PERF_TYPE_BREAKPOINT,
                                               .bp_type = HW_BREAKPOINT_W,
                                               .bp_addr = (uintptr_t)&first_site,
                                               .bp_len = 1,
                                               .exclude_kernel = true};

    while (register_count < (int)COUNT_OF(registers) &&
           (registers[register_count] = perf_event_open(attributes, 0, -1)) >= 0)
        register_count++;
    printf("registers %d\n", register_count);
}

static bool egl_step(const char *name, long number) {
    if (!strcmp(name, "coroutines")) {
        play_coroutines(number);
    } else if (!strcmp(name, "abandon")) {
        abandon(number);
    } else if (!strcmp(name, "forge")) {
        forge(number);
    } else if (!strcmp(name, "exit-inside")) {
        run_inside_calls(end_process);
        sites[0](api_present, 0);
    } else {
        return false;
    }
    return true;
}

bool timed_step(const char *name, long number, int window) {
    if (!strcmp(name, "timed"))
        present_timed(number, window);
    else if (!strcmp(name, "sites"))
        site_count = number;
    else if (!strcmp(name, "first-site"))
        first_site = number;
    else if (!strcmp(name, "strays"))
        stray_count = number;
    else if (!strcmp(name, "time-vulkan") && &vkQueuePresentKHR)
        real_vulkan_present = TAKE_AS(vkQueuePresentKHR, time_vulkan_present);
    else if (!strcmp(name, "registers"))
        take_registers();
    else if (!strcmp(name, "release"))
        while (register_count)
            close(registers[--register_count]);
    else
        return egl_step(name, number);
    return true;
}
