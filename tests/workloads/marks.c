/* SPDX-License-Identifier: MIT */
/* marks STEP...: a program on Intel's own ittnotify. A step is a name, with or without =NUMBER. */
#include <ittnotify.h>
#include <legacy/ittnotify.h>
#include <pthread.h>
#include <string.h>
#include <sys/wait.h>

#include "daemon/common/macros.h"
#include "tests/workloads/spin.h"

#define NAMED __attribute__((noinline))
#define SIDE 128
#define STALL_EVERY 40
#define STALL_NS (60 * NS_PER_MS)

static __itt_domain *domain;
static volatile double left[SIDE][SIDE], right[SIDE][SIDE], product[SIDE][SIDE];
static volatile int64_t sink;

NAMED static void multiply(void) {
    for (int i = 0; i < SIDE; i++)
        for (int j = 0; j < SIDE; j++)
            for (int k = 0; k < SIDE; k++)
                product[i][j] += left[i][k] * right[k][j];
}

NAMED static void simulate(int64_t time_ns) {
    sink += work_for(time_ns);
}

NAMED static void find_paths(int64_t time_ns) {
    sink -= work_for(time_ns);
}

NAMED static void back_off(void) {
    sink += usleep(STALL_NS / NS_PER_US);
}

static void frame(__itt_domain *in, int64_t time_ns) {
    __itt_frame_begin_v3(in, NULL);
    simulate(time_ns);
    __itt_frame_end_v3(in, NULL);
}

static void matrices(long count) {
    for (long i = 0; i < count; i++) {
        __itt_frame_begin_v3(domain, NULL);
        multiply();
        __itt_frame_end_v3(domain, NULL);
        find_paths(NS_PER_MS / 2);
    }
}

static void frames(long count) {
    for (long i = 0; i < count; i++)
        frame(domain, 3 * NS_PER_MS);
}

static void quick(long count) {
    for (long i = 0; i < count; i++)
        frame(domain, 0);
}

/* Some frames run long, and the others sleep. There is more time between frames than in them. */
static void *stall_in(void *in) {
    for (int i = 1; i <= 8 * STALL_EVERY + 10; i++) {
        __itt_frame_begin_v3((__itt_domain *)in, NULL);
        simulate(NS_PER_MS);
        if (i % (2 * STALL_EVERY) == 0)
            back_off();
        else if (i % STALL_EVERY == 0)
            find_paths(STALL_NS);
        __itt_frame_end_v3((__itt_domain *)in, NULL);
        usleep(8000);
    }
    return NULL;
}

/* Another thread goes on with frames of its own meanwhile. */
static void stalls(long unused) {
    __itt_domain *other = __itt_domain_create("audio");
    pthread_t thread;

    pthread_create(&thread, NULL, stall_in, domain);
    while (pthread_tryjoin_np(thread, NULL) != 0) {
        frame(other, 0);
        usleep(2000);
    }
}

static void submit(long count) {
    for (long i = 1; i <= count; i++) {
        __itt_timestamp begin = __itt_get_timestamp();

        simulate(3 * NS_PER_MS);
        if (i % STALL_EVERY == 0)
            find_paths(STALL_NS);
        __itt_frame_submit_v3(domain, NULL, begin,
                              i % 2 ? __itt_get_timestamp() : __itt_timestamp_none);
    }
}

static void *end_frame(void *id) {
    __itt_frame_end_v3(domain, (__itt_id *)id);
    return NULL;
}

/* Each frame ends on another thread, after the next has begun. Times within it are printed. */
static void overlap(long count) {
    __itt_id ids[2];
    int64_t begun_ns[2];
    pthread_t thread;

    for (long i = 0; i <= count; i++) {
        ids[i % 2] = __itt_id_make(ids, i);
        if (i < count)
            __itt_frame_begin_v3(domain, &ids[i % 2]);
        begun_ns[i % 2] = clock_ns(CLOCK_MONOTONIC);
        usleep(2000);
        if (i == 0)
            continue;
        printf("%ld %ld\n", begun_ns[(i - 1) % 2], clock_ns(CLOCK_MONOTONIC));
        pthread_create(&thread, NULL, end_frame, &ids[(i - 1) % 2]);
        pthread_join(thread, NULL);
    }
}

static void *work(void *count) {
    __itt_thread_set_name("a worker with a long name");
    for (long i = 0; i < *(long *)count; i++) {
        __itt_id id = __itt_id_make(count, i);

        __itt_task_begin(domain, __itt_null, __itt_null, __itt_string_handle_create("update"));
        __itt_task_begin_overlapped(domain, id, __itt_null, __itt_string_handle_create("load"));
        __itt_task_begin(domain, __itt_null, __itt_null, __itt_string_handle_create("physics"));
        simulate(2 * NS_PER_MS);
        __itt_task_end(domain);
        simulate(NS_PER_MS);
        __itt_task_end(domain);
        __itt_task_end_overlapped(domain, id);
    }
    return NULL;
}

static void tasks(long count) {
    pthread_t thread;

    pthread_create(&thread, NULL, work, &count);
    pthread_join(thread, NULL);
}

static void flood(long count) {
    __itt_string_handle *name = __itt_string_handle_create("tiny");

    for (long i = 0; i < count; i++) {
        __itt_task_begin(domain, __itt_null, __itt_null, name);
        __itt_task_end(domain);
    }
}

static void ask_microseconds(__itt_clock_info *clock, void *data) {
    *clock = (__itt_clock_info){1000000, 7000000};
}

static void clocked(long time_us) {
    __itt_clock_domain *clock = __itt_clock_domain_create(ask_microseconds, NULL);

    __itt_task_begin_fn_ex(domain, clock, 7000000, __itt_null, __itt_null, (void *)usleep);
    __itt_task_end_ex(domain, clock, 7000000 + time_us);
}

static void counters(long count) {
    __itt_counter enemies = __itt_counter_create("enemies", "world");
    __itt_counter heat = __itt_counter_create_typed("heat", "world", __itt_metadata_float);

    for (long i = 0; i < count; i++) {
        __itt_counter_inc_delta(enemies, 3);
        __itt_counter_dec(enemies);
        __itt_counter_set_value(heat, &(float){0.5F - (float)i});
        __itt_counter_inc_v3(domain, __itt_string_handle_create("calls"));
    }
}

static void paused(long count) {
    __itt_pause();
    for (long i = 0; i < count; i++) {
        __itt_frame_begin_v3(domain, NULL);
        find_paths(5 * NS_PER_MS);
        __itt_frame_end_v3(domain, NULL);
    }
    __itt_resume();
}

static void legacy(long count) {
    __itt_frame old = __itt_frame_create("old");

    for (long i = 0; i < count; i++) {
        __itt_frame_begin(old);
        __itt_frame_end(old);
    }
}

static void domains(long count) {
    char name[32];

    for (long i = 0; i < 2 * count; i++) {
        FORMAT(name, "domain %ld", i % count);
        frame(__itt_domain_create(name), 0);
    }
}

static void enable(long flags) {
    if (domain)
        domain->flags = (int)flags;
}

static void begin(long unused) {
    __itt_frame_begin_v3(domain, NULL);
}

static void end(long unused) {
    __itt_frame_end_v3(domain, NULL);
}

static void pause_all(long unused) {
    __itt_pause();
}

static void resume(long unused) {
    __itt_resume();
}

static void hidden_work(long time_ms) {
    find_paths(time_ms * NS_PER_MS);
}

static void open_task(long unused) {
    __itt_task_begin(domain, __itt_null, __itt_null, __itt_string_handle_create("open"));
}

static void wrong_clock(long unused) {
    __itt_frame_submit_v3(domain, NULL, __itt_get_timestamp(), INT64_MAX);
}

/* The child outlasts the time after which a daemon looks at it. */
static void child(long count) {
    pid_t pid = fork();

    if (pid == 0) {
        quick(count);
        usleep(300000);
        _exit(EXIT_SUCCESS);
    }
    waitpid(pid, NULL, 0);
}

static void release(long unused) {
    __itt_release_resources();
}

static void await_line(long unused) {
    puts("waiting");
    fflush(stdout);
    getchar();
}

static void burst(long count) {
    int64_t start_ns = clock_ns(CLOCK_MONOTONIC);

    for (long i = 0; i < count; i++) {
        __itt_frame_begin_v3(domain, NULL);
        __itt_frame_end_v3(domain, NULL);
    }
    printf("%f\n", (double)(clock_ns(CLOCK_MONOTONIC) - start_ns) / (double)(2 * count));
}

static const struct {
    const char *name;
    void (*take)(long number);
} steps[] = {
    {"matrices", matrices}, {"frames", frames},     {"quick", quick},    {"stalls", stalls},
    {"submit", submit},     {"overlap", overlap},   {"tasks", tasks},    {"flood", flood},
    {"clocked", clocked},   {"counters", counters}, {"paused", paused},  {"legacy", legacy},
    {"domains", domains},   {"enable", enable},     {"begin", begin},    {"end", end},
    {"release", release},   {"wait", await_line},   {"burst", burst},    {"pause", pause_all},
    {"resume", resume},     {"work", hidden_work},  {"task", open_task}, {"clock", wrong_clock},
    {"child", child},
};

int main(int argc, char **argv) {
    domain = __itt_domain_create("main loop");
    FOREACH_ARRAY (word, argv + 1, argc - 1) {
        char *value = *word, *name = strsep(&value, "=");
        bool known = strcmp(name, "domain") == 0;

        if (known)
            domain = __itt_domain_create(value);
        FOREACH_ARRAY (step, steps, COUNT_OF(steps))
            if (strcmp(step->name, name) == 0) {
                step->take(strtol(value ?: "", NULL, 10));
                known = true;
            }
        if (!known)
            return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
