/* SPDX-License-Identifier: MIT */
/* locker MILLISECONDS: threads contend for two locks, while others wait for work that never comes.
 * At the end it prints how long each function waited for its lock, in milliseconds.
 *
 * rebuild_index() holds the index for long, and three threads queue behind it in look_up(). It ends
 * with its unlock, so the compiler leaves no frame of it on that stack. save_settings() sleeps with
 * a lock that read_settings() wants.
 *
 * The waits are rare and long enough for a profile to keep them all, so their sums have no noise of
 * sampling. */
#include <ittnotify.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/workloads/spin.h"

#define APART static __attribute__((noinline))

static pthread_mutex_t index_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t settings_lock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t has_work = PTHREAD_COND_INITIALIZER;
static _Atomic int64_t look_up_ns, read_settings_ns;
static int64_t end_ns;

APART void rebuild_index(void) {
    pthread_mutex_lock(&index_lock);
    work_for(30 * NS_PER_MS);
    pthread_mutex_unlock(&index_lock);
}

APART void look_up(void) {
    int64_t start_ns = clock_ns(CLOCK_MONOTONIC);

    pthread_mutex_lock(&index_lock);
    look_up_ns += clock_ns(CLOCK_MONOTONIC) - start_ns;
    pthread_mutex_unlock(&index_lock);
}

APART void save_settings(void) {
    pthread_rwlock_wrlock(&settings_lock);
    usleep(30000);
    pthread_rwlock_unlock(&settings_lock);
}

APART void read_settings(void) {
    int64_t start_ns = clock_ns(CLOCK_MONOTONIC);

    pthread_rwlock_rdlock(&settings_lock);
    read_settings_ns += clock_ns(CLOCK_MONOTONIC) - start_ns;
    pthread_rwlock_unlock(&settings_lock);
}

/* Each call is direct, as in an ordinary program. */
#define REPEAT(function, pause_us)                   \
    static void *repeat_##function(void *unused) {   \
        while (clock_ns(CLOCK_MONOTONIC) < end_ns) { \
            function();                              \
            usleep(pause_us);                        \
        }                                            \
        return NULL;                                 \
    }
REPEAT(rebuild_index, 15000)
REPEAT(look_up, 8000)
REPEAT(save_settings, 30000)
REPEAT(read_settings, 8000)

static void *wait_for_work(void *unused) {
    pthread_mutex_lock(&queue_lock);
    for (;;)
        pthread_cond_wait(&has_work, &queue_lock);
    return NULL;
}

int main(int argc, char **argv) {
    void *(*const jobs[])(void *) = {repeat_rebuild_index, repeat_look_up,
                                     repeat_look_up,       repeat_look_up,
                                     repeat_save_settings, repeat_read_settings};
    pthread_t threads[sizeof(jobs) / sizeof(*jobs)];
    __itt_domain *domain = __itt_domain_create("locker");

    __itt_frame_begin_v3(domain, NULL);
    end_ns = clock_ns(CLOCK_MONOTONIC) + (argc > 1 ? atoi(argv[1]) : 1000) * NS_PER_MS;
    pthread_create(&(pthread_t){0}, NULL, wait_for_work, NULL);
    for (size_t i = 0; i < sizeof(jobs) / sizeof(*jobs); i++)
        pthread_create(&threads[i], NULL, jobs[i], NULL);
    for (size_t i = 0; i < sizeof(jobs) / sizeof(*jobs); i++)
        pthread_join(threads[i], NULL);
    __itt_frame_end_v3(domain, NULL);

    printf("{\"look_up\": %.1f, \"read_settings\": %.1f}\n", (double)look_up_ns / NS_PER_MS,
           (double)read_settings_ns / NS_PER_MS);
    return 0;
}
