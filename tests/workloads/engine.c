/* SPDX-License-Identifier: MIT */
/* A small game engine that stutters on purpose. Its steps:
 *
 *   play=N         run N frames as the steps before it say, and print "FRAME PLANT" for each stall
 *   period=US      the frame cap, 4000 at first; 0 for none
 *   work=US        the CPU time of a frame, 500 at first
 *   coarse         that work seldom reads the clock, so that it cannot pass for a frame limiter
 *   plant=A,B...   the stalls, which take turns; see plants[]
 *   stall=MS       their length, 40 at first
 *   every=N        one in so many frames has one, 30 at first
 *   renderer[=N]   present, render and game are threads, and the game has a pool of N, or 3
 *   sleepers=N     start so many more threads, which wake ten times a second
 *   pairs[=N]      present twice or N times in each frame, as frame generation does
 *   beside=N       from now on, another thread presents to window N every 5 ms, with no context.
 *                  The plant `lock` holds it up too
 *   realtime=N     give this thread the real-time priority N, and keep it on its CPU
 *   blind          present with no context current, so that the driver returns at once
 *   useful         print the nanoseconds of CPU time that its work has had since the last time
 *   code=FILE      the library whose plugin_stall() the plant `plugin` loads, runs and unloads
 */
#include "tests/workloads/script.h"

#include <GLES2/gl2.h>
#include <dirent.h>
#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "daemon/common/macros.h"
#include "tests/workloads/spin.h"

#define APART __attribute__((noinline))
#define JOBS 3
#define LEVEL_BYTES (8 << 20)
#define PAGE 4096

typedef void Stall(int64_t end_ns);

typedef struct Plant {
    const char *name;
    Stall *stall;
    void (*prepare)(void);
    bool on_presenter; /* it needs the graphics context */
} Plant;

static struct {
    int64_t period_ns, work_ns, stall_ns;
    long every, pool, generated;
    int other_window;
    bool blind, coarse;
    const char *code;
    const Plant *plants[16];
    size_t plant_count;
} plan = {4 * NS_PER_MS, NS_PER_MS / 2, 40 * NS_PER_MS, 30};

static long frames, presented;
static int64_t job_frame, stall_end_ns, useful_ns;
static sem_t simulated, rendered, may_simulate, jobs, jobs_done, asset_wanted, asset_locked;
static pthread_mutex_t assets = PTHREAD_MUTEX_INITIALIZER;
static int level = -1, hog[2];
static Display *grabber;

static int64_t now(void) {
    return clock_ns(CLOCK_MONOTONIC);
}

static inline __attribute__((always_inline)) void spin(int64_t end_ns) {
    __atomic_fetch_add(&useful_ns, spin_until(end_ns), __ATOMIC_RELAXED);
}

static inline __attribute__((always_inline)) void nap(int64_t end_ns) {
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
                    &(struct timespec){end_ns / NS_PER_S, end_ns % NS_PER_S}, NULL);
}

static pthread_t start_thread(const char *name, void *(*function)(void *)) {
    pthread_t thread;

    if (pthread_create(&thread, NULL, function, NULL) != 0)
        errx(1, "cannot start a thread");
    pthread_setname_np(thread, name);
    return thread;
}

/* Each of these functions has a constant of its own, or the compiler would merge them. */
APART static void update_world(int64_t end_ns) {
    if (plan.coarse)
        work_for(end_ns - now());
    spin(end_ns + 1);
}

APART static void find_paths(int64_t end_ns) {
    spin(end_ns + 2);
}

APART static void inflate_textures(int64_t end_ns) {
    spin(end_ns + 3);
}

APART static void back_off(int64_t end_ns) {
    nap(end_ns + 1);
}

APART static void limit_rate(int64_t end_ns) {
    nap(end_ns + 2);
}

static void *load_assets(void *unused) {
    while (sem_wait(&asset_wanted) == 0) {
        pthread_mutex_lock(&assets);
        sem_post(&asset_locked);
        inflate_textures(stall_end_ns);
        pthread_mutex_unlock(&assets);
    }
    return NULL;
}

static void start_loader(void) {
    start_thread("asset-loader", load_assets);
}

APART static void wait_for_assets(int64_t end_ns) {
    stall_end_ns = end_ns;
    sem_post(&asset_wanted);
    sem_wait(&asset_locked);
    pthread_mutex_lock(&assets);
    if (pthread_mutex_unlock(&assets) != 0)
        abort();
}

/* The level's file lies in /var/tmp, because /tmp may be in memory. */
static void make_level(void) {
    static char bytes[LEVEL_BYTES];

    memset(bytes, 1, sizeof(bytes));
    if (level < 0 && ((level = open("/var/tmp", O_TMPFILE | O_RDWR, 0600)) < 0 ||
                      write(level, bytes, sizeof(bytes)) < 0 || fsync(level) < 0))
        err(1, "/var/tmp");
}

/* A thread that reads is woken hundreds of times. Without this, on a busy machine it would wait
 * longer for a CPU than for the disk. Another user than root stays at its ordinary priority. */
static void hurry(bool on) {
    sched_setscheduler(0, on ? SCHED_FIFO : SCHED_OTHER, &(struct sched_param){on});
}

APART static void read_level(int64_t end_ns) {
    static char block[64 * PAGE] __attribute__((aligned(PAGE)));

    fcntl(level, F_SETFL, O_DIRECT);
    hurry(true);
    for (size_t at = 0; now() < end_ns; at += sizeof(block))
        if (pread(level, block, sizeof(block), (off_t)(at % LEVEL_BYTES)) < 0)
            err(1, "reading");
    hurry(false);
}

APART static void touch_textures(int64_t end_ns) {
    hurry(true);
    while (now() < end_ns) {
        posix_fadvise(level, 0, 0, POSIX_FADV_DONTNEED);

        volatile char *bytes = mmap(NULL, LEVEL_BYTES, PROT_READ, MAP_SHARED, level, 0);
        madvise((void *)bytes, LEVEL_BYTES, MADV_RANDOM);
        for (size_t at = 0; at < LEVEL_BYTES && now() < end_ns; at += PAGE)
            (void)bytes[at];
        munmap((void *)bytes, LEVEL_BYTES);
    }
    hurry(false);
}

static void pin(pid_t thread, int cpu) {
    cpu_set_t set;

    CPU_ZERO(&set);
    CPU_SET(cpu, &set);
    sched_setaffinity(thread, sizeof(set), &set);
}

static pid_t hog_pid;

static void start_hog(void) {
    int64_t end_ns;

    if (pipe(hog) < 0 || (hog_pid = fork()) < 0)
        err(1, "no hog");
    if (hog_pid)
        return;
    close(hog[1]);
    prctl(PR_SET_NAME, "hog");
    if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){1}) < 0 ||
        setuid(strtol(getenv("HOG_UID") ?: "0", NULL, 10)) < 0)
        err(1, "no hog");
    while (read(hog[0], &end_ns, sizeof(end_ns)) > 0)
        spin(end_ns);
    _exit(0);
}

static void confine_other_threads(const cpu_set_t *cpus) {
    DIR *threads = opendir("/proc/self/task");
    pid_t tid;

    if (!threads)
        err(1, "/proc/self/task");
    for (struct dirent *thread; (thread = readdir(threads));)
        if ((tid = (pid_t)strtol(thread->d_name, NULL, 10)) && tid != gettid())
            sched_setaffinity(tid, sizeof(*cpus), cpus);
    closedir(threads);
}

/* The other threads leave the hog's CPU, or on a busy machine they would wait for it too. */
APART static void move_particles(int64_t end_ns) {
    int cpu = sched_getcpu();
    cpu_set_t all, others;

    sched_getaffinity(0, sizeof(all), &all);
    others = all;
    CPU_CLR(cpu, &others);
    confine_other_threads(&others);
    pin(0, cpu);
    pin(hog_pid, cpu);
    if (write(hog[1], &end_ns, sizeof(end_ns)) < 0)
        err(1, "no hog");
    sched_setaffinity(0, sizeof(all), &all);
    confine_other_threads(&all);
}

APART static void build_shaders(int64_t end_ns) {
    while (now() < end_ns)
        api_compile();
}

static void open_grabber(void) {
    x11_display();
    grabber = XOpenDisplay(NULL);
}

static void *release_display(void *unused) {
    nap(stall_end_ns);
    XUngrabServer(grabber);
    XFlush(grabber);
    return NULL;
}

APART static void sync_display(int64_t end_ns) {
    stall_end_ns = end_ns;
    XGrabServer(grabber);
    XSync(grabber, False);
    pthread_detach(start_thread("grabber", release_display));
    if (!XSync(x11_display(), False))
        abort();
}

#define GL(...) CALL("libGLESv2.so.2", __VA_ARGS__)

APART static void draw_shadows(int64_t end_ns) {
    static GLuint buffer, target;

    if (!target) {
        GL(glGenRenderbuffers, 1, &buffer);
        GL(glGenFramebuffers, 1, &target);
        GL(glBindRenderbuffer, GL_RENDERBUFFER, buffer);
        GL(glRenderbufferStorage, GL_RENDERBUFFER, GL_RGB565, 2048, 4096);
    }
    GL(glBindFramebuffer, GL_FRAMEBUFFER, target);
    GL(glFramebufferRenderbuffer, GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, buffer);
    while (now() < end_ns) {
        GL(glClear, GL_COLOR_BUFFER_BIT);
        GL(glFinish);
    }
    GL(glBindFramebuffer, GL_FRAMEBUFFER, 0);
    if (GL(glGetError))
        errx(1, "cannot draw");
}

static void *send_event(void *unused) {
    Window window = XCreateSimpleWindow(grabber, DefaultRootWindow(grabber), 0, 0, 1, 1, 0, 0, 0);

    nap(stall_end_ns);
    XDestroyWindow(grabber, window);
    XFlush(grabber);
    return NULL;
}

APART static void await_input(int64_t end_ns) {
    Display *display = x11_display();
    XEvent event = {};

    XSelectInput(display, DefaultRootWindow(display), SubstructureNotifyMask);
    XSync(display, True);
    stall_end_ns = end_ns;
    pthread_detach(start_thread("user", send_event));
    while (event.type != DestroyNotify)
        XNextEvent(display, &event);
}

APART static void run_plugin(int64_t end_ns) {
    void *library = dlopen(plan.code, RTLD_NOW);
    Stall *stall = library ? dlsym(library, "plugin_stall") : NULL;

    if (!stall)
        errx(1, "%s", dlerror());
    stall(end_ns);
    dlclose(library);
}

APART static void run_systems(int64_t end_ns) {
    int64_t part_ns = (end_ns - now()) / 3;

    update_world(end_ns - 2 * part_ns);
    find_paths(end_ns - part_ns);
    inflate_textures(end_ns);
    if (!part_ns)
        abort();
}

APART static void poll_assets(int64_t end_ns) {
    stall_end_ns = end_ns;
    sem_post(&asset_wanted);
    sem_wait(&asset_locked);
    for (int64_t due_ns = now(); (due_ns += 15 * NS_PER_MS);)
        if (pthread_mutex_clocklock(&assets, CLOCK_MONOTONIC,
                                    &(struct timespec){due_ns / NS_PER_S, due_ns % NS_PER_S}) ==
                0 &&
            pthread_mutex_unlock(&assets) == 0)
            return;
}

static void *crowd_in(void *unused) {
    spin(now() + 20 * NS_PER_MS);
    return NULL;
}

static void crowd_cpus(int64_t end_ns) {
    pthread_t threads[24];

    while (now() < end_ns) {
        FOREACH_ARRAY (thread, threads, COUNT_OF(threads))
            *thread = start_thread("crowd", crowd_in);
        FOREACH_ARRAY (thread, threads, COUNT_OF(threads))
            pthread_join(*thread, NULL);
    }
}

static const Plant plants[] = {
    {"cpu", find_paths},
    {"lock", wait_for_assets, start_loader},
    {"sleep", back_off},
    {"read", read_level, make_level},
    {"fault", touch_textures, make_level},
    {"scheduling", move_particles, start_hog},
    {"compile", build_shaders, .on_presenter = true},
    {"present", draw_shadows, .on_presenter = true},
    {"display", sync_display, open_grabber, true},
    {"input", await_input, open_grabber, true},
    {"plugin", run_plugin},
    {"systems", run_systems},
    {"timeouts", poll_assets, start_loader},
    {"crowd", crowd_cpus},
};

static const Plant *plant_of(long frame) {
    return plan.plant_count && frame % plan.every == plan.every - 1
               ? plan.plants[frame / plan.every % plan.plant_count]
               : NULL;
}

static void stall_in(long frame, bool on_presenter) {
    const Plant *plant = plant_of(frame);

    if (plant && plant->on_presenter == on_presenter)
        plant->stall(now() + plan.stall_ns);
}

static void *do_jobs(void *unused) {
    while (sem_wait(&jobs) == 0) {
        long frame = __atomic_exchange_n(&job_frame, -1, __ATOMIC_SEQ_CST);

        update_world(now() + plan.work_ns / JOBS);
        if (frame >= 0)
            stall_in(frame, false);
        sem_post(&jobs_done);
    }
    return NULL;
}

static void *doze(void *unused) {
    for (;;)
        usleep(100000);
    return NULL;
}

APART static void wait_for_jobs(long frame) {
    job_frame = frame;
    for (int i = 0; i < JOBS; i++)
        sem_post(&jobs);
    for (int i = 0; i < JOBS; i++)
        if (sem_wait(&jobs_done) < 0)
            abort();
}

APART static void simulate(long frame) {
    static int64_t due_ns;

    if (plan.period_ns)
        limit_rate(due_ns);
    due_ns = (now() - due_ns > plan.period_ns / 2 ? now() : due_ns) + plan.period_ns;
    if (plan.pool) {
        wait_for_jobs(frame);
    } else {
        stall_in(frame, false);
        update_world(now() + plan.work_ns);
    }
}

static void *run_game(void *unused) {
    for (long frame = 0; frame < frames; frame++) {
        sem_wait(&may_simulate);
        simulate(frame);
        sem_post(&simulated);
    }
    return NULL;
}

APART static void wait_for_game(void) {
    if (sem_wait(&simulated) < 0)
        err(1, "game");
}

APART static void wait_for_render(void) {
    if (sem_wait(&rendered) < 0)
        err(1, "render");
}

static void *run_render(void *unused) {
    for (long frame = 0; frame < frames; frame++) {
        wait_for_game();
        update_world(now() + plan.work_ns / 4);
        sem_post(&rendered);
    }
    return NULL;
}

APART static void show_frame(int window) {
    for (int i = 0; i <= plan.generated; i++, presented++)
        api_present(window);
}

/* The game may be two frames ahead of the display. */
static void play(int window) {
    if (plan.pool) {
        sem_init(&may_simulate, 0, 2);
        pthread_detach(start_thread("game", run_game));
        pthread_detach(start_thread("render", run_render));
    }

    api_bind(plan.blind ? -1 : window);
    for (long frame = 0; frame < frames; frame++) {
        const Plant *plant = plant_of(frame);

        if (plan.pool)
            wait_for_render();
        else
            simulate(frame);
        stall_in(frame, true);
        if (plant)
            printf("%ld %s\n", presented, plant->name);
        show_frame(window);
        sem_post(&may_simulate);
    }
    api_bind(-1);
}

static void *present_beside(void *unused) {
    for (;;) {
        usleep(5 * US_PER_MS);
        pthread_mutex_lock(&assets);
        pthread_mutex_unlock(&assets);
        api_present(plan.other_window);
    }
    return NULL;
}

static void start_other_window(int window) {
    plan.other_window = window;
    start_thread("other-window", present_beside);
}

static void become_real_time(int priority) {
    pin(0, sched_getcpu());
    if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){priority}) < 0)
        err(1, "realtime");
}

static bool choose_plants(const char *names) {
    static bool prepared[COUNT_OF(plants)];

    for (plan.plant_count = 0; *names; names += *names == ',') {
        size_t length = strcspn(names, ","), i = 0;

        while (i < COUNT_OF(plants) && strncmp(plants[i].name, names, length) != 0)
            i++;
        if (i == COUNT_OF(plants) || plan.plant_count == COUNT_OF(plan.plants))
            return false;
        if (plants[i].prepare && !TAKE_AS(prepared[i], true))
            plants[i].prepare();
        plan.plants[plan.plant_count++] = &plants[i];
        names += length;
    }
    return true;
}

bool engine_step(const char *name, const char *value, long number, int window) {
    if (!strcmp(name, "play") && (frames = number))
        play(window);
    else if (!strcmp(name, "period"))
        plan.period_ns = number * NS_PER_US;
    else if (!strcmp(name, "work"))
        plan.work_ns = number * NS_PER_US;
    else if (!strcmp(name, "stall"))
        plan.stall_ns = number * NS_PER_MS;
    else if (!strcmp(name, "every"))
        plan.every = number;
    else if (!strcmp(name, "coarse"))
        plan.coarse = true;
    else if (!strcmp(name, "pairs"))
        plan.generated = (number ?: 2) - 1;
    else if (!strcmp(name, "beside"))
        start_other_window((int)number);
    else if (!strcmp(name, "realtime"))
        become_real_time((int)number);
    else if (!strcmp(name, "blind"))
        plan.blind = true;
    else if (!strcmp(name, "useful"))
        printf("%lld useful\n", (long long)TAKE_AS(useful_ns, 0));
    else if (!strcmp(name, "code"))
        plan.code = value;
    else if (!strcmp(name, "sleepers"))
        while (number-- > 0)
            start_thread("sleeper", doze);
    else if (!strcmp(name, "renderer"))
        for (; plan.pool < (number ?: JOBS); plan.pool++)
            start_thread("worker", do_jobs);
    else
        return !strcmp(name, "plant") && choose_plants(value);
    return true;
}
