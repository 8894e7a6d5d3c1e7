/* SPDX-License-Identifier: MIT */
/* A game whose late frames wait in ways that Linux does not report as a wait for a thread or a
 * disk.
 *
 *     waiter ROUNDS PLANT...
 *
 * It plants each stall once per round, and prints the number of its frame and its name. The plants
 * on a file use $SLOW_FILE, and stop the FUSE server $SLOW_SERVER meanwhile. */
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <dirent.h>
#include <err.h>
#include <fcntl.h>
#include <libgen.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "daemon/common/macros.h"
#include "tests/workloads/head-start.h"
#include "tests/workloads/spin.h"
#include "tests/workloads/spinning_driver.h"

#define STALL_NS (50 * NS_PER_MS)
#define FRAME_US 4000
#define FRAMES_BETWEEN 30

/* A function that a test looks for on a stack must keep its frame until it is done. */
#define NAMED __attribute__((noinline)) static void
#define KEEP_FRAME() __asm__ volatile("")

/* These are from <linux/ntsync.h>, which only recent systems have. */
typedef struct NtsyncWait {
    uint64_t timeout_ns, objects;
    uint32_t count, index, flags, owner, alert, padding;
} NtsyncWait;
#define NTSYNC_WAIT_ANY _IOWR('N', 0x82, NtsyncWait)
#define NTSYNC_CREATE_EVENT _IOW('N', 0x87, uint64_t)
#define NTSYNC_EVENT_SET _IOR('N', 0x88, uint32_t)

typedef void Job(void);

static sem_t job_posted, job_taken;
static Job *job;
static atomic_bool done;
static int event;

static int64_t stall_end_ns(void) {
    return clock_ns(CLOCK_MONOTONIC) + STALL_NS;
}

static void *run_jobs(void *unused) {
    while (sem_wait(&job_posted) == 0) {
        Job *taken = job;

        sem_post(&job_taken);
        taken();
    }
    return NULL;
}

static void post(Job *next) {
    done = false;
    job = next;
    sem_post(&job_posted);
    sem_wait(&job_taken);
}

NAMED bake_lightmap(void) {
    work_for(STALL_NS);
    done = true;
}

NAMED pause_for_worker(void) {
    post(bake_lightmap);
    while (!done)
        __builtin_ia32_pause();
}

NAMED yield_for_worker(void) {
    post(bake_lightmap);
    while (!done)
        sched_yield();
}

NAMED poll_for_worker(void) {
    post(bake_lightmap);
    while (!done)
        continue;
}

NAMED mix_sound(void) {
    work_for(STALL_NS * 3 / 2);
}

/* The worker is busy all the while, but this thread does not wait for it. */
NAMED yield_beside_worker(void) {
    post(mix_sound);
    for (int64_t end_ns = stall_end_ns(); clock_ns(CLOCK_MONOTONIC) < end_ns;)
        sched_yield();
}

/* This is work, in a loop as short as a spin's. The worker happens to end with it. */
NAMED walk_list(void) {
    static void *ring = &ring;

    post(bake_lightmap);
    for (void *volatile *node = ring; !done;)
        node = *node;
}

NAMED yield_in_driver(void) {
    driver_yield_until(stall_end_ns());
    KEEP_FRAME();
}

NAMED pause_in_driver(void) {
    driver_pause_until(stall_end_ns());
    KEEP_FRAME();
}

NAMED work_in_driver(void) {
    driver_work_until(stall_end_ns());
    KEEP_FRAME();
}

static const char *setting(const char *name) {
    const char *value = getenv(name);

    if (!value)
        errx(EXIT_FAILURE, "%s is not set", name);
    return value;
}

static void signal_server(int signal) {
    if (kill((pid_t)strtol(setting("SLOW_SERVER"), NULL, 10), signal) < 0)
        err(EXIT_FAILURE, "kill");
}

static void resume_server(void) {
    usleep(STALL_NS / NS_PER_US);
    signal_server(SIGCONT);
}

/* Opens the slow file with nothing of it in memory, and stops its server for one stall. */
static int open_then_stall(void) {
    int fd = open(setting("SLOW_FILE"), O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        err(EXIT_FAILURE, "open");
    posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
    signal_server(SIGSTOP);
    post(resume_server);
    return fd;
}

NAMED read_file(void) {
    _cleanup_(closep) int fd = open_then_stall();

    if (read(fd, &(char){0}, 1) != 1)
        err(EXIT_FAILURE, "read");
}

NAMED map_file(void) {
    _cleanup_(closep) int fd = open_then_stall();
    char *bytes = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, fd, 0);

    if (bytes == MAP_FAILED)
        err(EXIT_FAILURE, "mmap");
    (void)*(volatile char *)bytes;
    munmap(bytes, 1);
}

NAMED stat_file(void) {
    int fd = open_then_stall();
    char missing[PATH_MAX];

    FORMAT(missing, "%s.missing", setting("SLOW_FILE"));
    stat(missing, &(struct stat){});
    close(fd);
}

NAMED list_files(void) {
    _cleanup_(freep) char *path = strdup(setting("SLOW_FILE"));
    DIR *directory = opendir(dirname(path));
    int fd = open_then_stall();

    if (!directory || !readdir(directory))
        err(EXIT_FAILURE, "readdir");
    closedir(directory);
    close(fd);
}

NAMED bake_and_signal(void) {
    bake_lightmap();
    ioctl(event, NTSYNC_EVENT_SET, &(uint32_t){0});
}

static inline __attribute__((always_inline)) void await_event(Job *signaller, uint64_t timeout_ns) {
    static int device;

    device = device ?: open("/dev/ntsync", O_RDONLY | O_CLOEXEC);
    event = event ?: ioctl(device, NTSYNC_CREATE_EVENT, &(uint64_t){0});
    if (event < 0)
        err(EXIT_FAILURE, "ntsync");
    if (signaller)
        post(signaller);
    ioctl(device, NTSYNC_WAIT_ANY, &(NtsyncWait){timeout_ns, (uintptr_t)&event, 1, .owner = 1});
}

NAMED time_out_on_event(void) {
    await_event(NULL, stall_end_ns());
}

NAMED wait_for_event(void) {
    await_event(bake_and_signal, UINT64_MAX);
}

static Job *find_plant(const char *name) {
#define PLANT(function) \
    { #function, function }
    static const struct {
        const char *name;
        Job *plant;
    } plants[] = {
        PLANT(pause_for_worker),  PLANT(yield_for_worker),
        PLANT(poll_for_worker),   PLANT(yield_beside_worker),
        PLANT(walk_list),         PLANT(yield_in_driver),
        PLANT(pause_in_driver),   PLANT(work_in_driver),
        PLANT(read_file),         PLANT(map_file),
        PLANT(stat_file),         PLANT(list_files),
        PLANT(time_out_on_event), PLANT(wait_for_event),
    };

    FOREACH_ARRAY (row, plants, COUNT_OF(plants))
        if (strcmp(row->name, name) == 0)
            return row->plant;
    errx(EXIT_FAILURE, "there is no plant %s", name);
}

static void open_surface(void) {
    EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, NULL, NULL);
    EGLConfig config = NULL;

    eglInitialize(display, NULL, NULL);
    eglChooseConfig(display, (EGLint[]){EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_NONE}, &config, 1,
                    &(EGLint){0});
    give_head_start();

    EGLSurface surface =
        eglCreatePbufferSurface(display, config, (EGLint[]){EGL_WIDTH, 8, EGL_HEIGHT, 8, EGL_NONE});
    EGLContext context = eglCreateContext(display, config, NULL,
                                          (EGLint[]){EGL_CONTEXT_CLIENT_VERSION, 2, EGL_NONE});
    if (!eglMakeCurrent(display, surface, surface, context))
        errx(EXIT_FAILURE, "EGL has no surface");
}

/* Returns the number of the next frame. */
static int play(int frames) {
    static int presents;

    for (int i = 0; i < frames; i++, presents++) {
        usleep(FRAME_US);
        eglSwapBuffers(eglGetCurrentDisplay(), eglGetCurrentSurface(EGL_DRAW));
    }
    return presents;
}

int main(int argc, char **argv) {
    sem_init(&job_posted, 0, 0);
    sem_init(&job_taken, 0, 0);
    pthread_create(&(pthread_t){0}, NULL, run_jobs, NULL);
    open_surface();
    play(2 * FRAMES_BETWEEN);
    for (long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 0; rounds > 0; rounds--)
        for (int i = 2; i < argc; i++) {
            printf("%d %s\n", play(FRAMES_BETWEEN), argv[i]);
            find_plant(argv[i])();
        }
    play(FRAMES_BETWEEN);
}
