/* SPDX-License-Identifier: MIT */
/* wait-mix MS [ROLE[=THREADS]]...: threads that wait in known ways, and log the time that it takes.
 *
 * The program prints "waiting" and reads a line. Then each thread plays its role for MS
 * milliseconds, while the main thread runs a loop of frames. It prints the log, and all that
 * repeats until the input ends. The log has these lines, with times in nanoseconds:
 *
 *   round START END
 *   frame START END                 the main thread's sleep in one frame
 *   function TID NAME CALLS TIME    the time from entering the function to leaving it
 *   useful TIME                     how long the roles `relay` and `crunch` really worked */
#include <err.h>
#include <linux/userfaultfd.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "daemon/common/macros.h"
#include "tests/workloads/spin.h"

#define NAMED __attribute__((noinline))
#define FRAME_NS (4 * NS_PER_MS)
#define STACK_BYTES (256 << 10)

typedef struct Tally {
    const char *function;
    int64_t calls, total_ns;
} Tally;

typedef struct Player {
    void (*step)(struct Player *player);
    int number; /* among those of its role */
    Tally tallies[2];
} Player;

static pthread_barrier_t barrier;
static _Atomic int64_t end_ns, useful_ns;
static int shared_cpu;

static int64_t now_ns(void) {
    return clock_ns(CLOCK_MONOTONIC);
}

#define TIMED(tally, function, ...)                                        \
    do {                                                                   \
        int64_t start_ns = now_ns();                                       \
        function(__VA_ARGS__);                                             \
        (tally).total_ns += now_ns() - start_ns;                           \
        (tally) = (Tally){#function, (tally).calls + 1, (tally).total_ns}; \
    } while (0)

static NAMED void nap(int64_t time_ns) {
    nanosleep(&(struct timespec){time_ns / NS_PER_S, time_ns % NS_PER_S}, NULL);
}

/* These two wait at the same stack pointer and instruction. */
static NAMED void nap_often(int64_t time_ns) {
    nap(time_ns);
}

static NAMED void nap_seldom(int64_t time_ns) {
    nap(time_ns);
}

static void mixed(Player *player) {
    for (int i = 0; i < 1000; i++)
        TIMED(player->tallies[0], nap_often, 5 * NS_PER_US);
    TIMED(player->tallies[1], nap_seldom, 8 * NS_PER_MS);
}

static void nap_until_phase(int64_t phase_ns) {
    int64_t period_ns = 250 * NS_PER_US;

    nap(period_ns - (now_ns() - phase_ns) % period_ns);
}

static NAMED void await_tick(void) {
    nap_until_phase(0);
}

static NAMED void await_tock(void) {
    nap_until_phase(80 * NS_PER_US);
}

/* Each copy of this thread's stack is as large as can be. */
static void deep(Player *player) {
    volatile char buffer[STACK_BYTES / 4];

    buffer[0] = 1;
    TIMED(player->tallies[0], nap_often, buffer[0] * 100 * NS_PER_US);
    work_for(100 * NS_PER_US);
}

static void periodic(Player *player) {
    TIMED(player->tallies[0], await_tick);
    TIMED(player->tallies[1], await_tock);
}

static void pool(Player *player) {
    TIMED(player->tallies[0], nap_often, 100 * NS_PER_MS + player->number * NS_PER_US);
}

static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;

static NAMED void lock_table(void) {
    pthread_mutex_lock(&table_lock);
}

static NAMED void update_table(Player *player) {
    TIMED(player->tallies[0], lock_table);
    nap(300 * NS_PER_US);
    pthread_mutex_unlock(&table_lock);
}

static void lock(Player *player) {
    update_table(player);
    TIMED(player->tallies[1], nap_often, 100 * NS_PER_US);
}

static void share_cpu(void) {
    static _Thread_local bool is_moved;
    cpu_set_t cpus;

    if (TAKE_AS(is_moved, true))
        return;
    CPU_ZERO(&cpus);
    CPU_SET(shared_cpu, &cpus);
    sched_setaffinity(0, sizeof(cpus), &cpus);
}

static NAMED void work(int64_t time_ns) {
    useful_ns += spin_until(now_ns() + time_ns);
}

static void crunch(Player *player) {
    share_cpu();
    TIMED(player->tallies[0], work, NS_PER_MS);
}

static sem_t turns[2];

/* The partner may have ended its round. */
static NAMED void await_turn(int number) {
    struct timespec end = {end_ns / NS_PER_S, end_ns % NS_PER_S};

    sem_clockwait(&turns[number], CLOCK_MONOTONIC, &end);
}

static NAMED void pass_turn(int number) {
    work(48 * NS_PER_US);
    sem_post(&turns[!number]);
}

/* Two threads take turns on one CPU, 20,000 times a second. As batch threads, neither preempts the
 * other, so each turn is one switch. */
static void relay(Player *player) {
    if (!player->tallies[0].calls)
        sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){});
    share_cpu();
    TIMED(player->tallies[0], await_turn, player->number % 2);
    TIMED(player->tallies[1], pass_turn, player->number % 2);
}

static int sockets[2];

static NAMED void await_byte(int socket) {
    recv(socket, &(char){0}, 1, 0);
}

/* Two threads send a byte to and fro, and each waits for a few microseconds. */
static void echo(Player *player) {
    int socket = sockets[player->number % 2];

    if (!player->tallies[0].calls && player->number % 2)
        send(socket, "", 1, 0);
    TIMED(player->tallies[0], await_byte, socket);
    send(socket, "", 1, 0);
}

static int faults;
static char *page;

static void *serve_faults(void *data) {
    for (struct uffd_msg fault; read(faults, &fault, sizeof(fault)) > 0;) {
        nap(NS_PER_MS);
        ioctl(faults, UFFDIO_ZEROPAGE, &(struct uffdio_zeropage){{(uintptr_t)page, PAGE_BYTES}});
    }
    return NULL;
}

static NAMED void touch_page(void) {
    *(volatile char *)page = 1;
}

static void fault(Player *player) {
    if (!page) {
        page = mmap(NULL, PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        faults = (int)syscall(SYS_userfaultfd, UFFD_USER_MODE_ONLY);
        if (ioctl(faults, UFFDIO_API, &(struct uffdio_api){UFFD_API}) < 0 ||
            ioctl(faults, UFFDIO_REGISTER,
                  &(struct uffdio_register){{(uintptr_t)page, PAGE_BYTES},
                                            UFFDIO_REGISTER_MODE_MISSING}) < 0)
            err(1, "userfaultfd");
        pthread_create(&(pthread_t){0}, NULL, serve_faults, NULL);
    }
    TIMED(player->tallies[0], touch_page);
    madvise(page, PAGE_BYTES, MADV_DONTNEED);
}

static void *run_errand(void *data) {
    Player *player = data;

    TIMED(player->tallies[1], nap_seldom, 200 * NS_PER_US);
    return NULL;
}

static NAMED void await_errand(Player *player) {
    pthread_t thread;

    pthread_create(&thread, NULL, run_errand, player);
    pthread_join(thread, NULL);
}

/* The time of the short-lived threads is logged under the thread that starts them. */
static void spawn(Player *player) {
    TIMED(player->tallies[0], await_errand, player);
}

static NAMED void await_round(void) {
    pthread_barrier_wait(&barrier);
}

static void *play(void *data) {
    Player *player = data;

    for (;;) {
        await_round();
        while (now_ns() < end_ns)
            player->step(player);
        FOREACH_ARRAY (tally, player->tallies, COUNT_OF(player->tallies)) {
            if (tally->calls)
                printf("function %d %s %ld %ld\n", gettid(), tally->function, tally->calls,
                       tally->total_ns);
            *tally = (Tally){};
        }
        pthread_barrier_wait(&barrier);
    }
    return NULL;
}

static int count_of(const char *argument) {
    const char *equals = strchr(argument, '=');

    return equals ? (int)strtol(equals + 1, NULL, 10) : 1;
}

static void start_role(const char *argument) {
    static const struct {
        const char *name;
        void (*step)(Player *player);
    } roles[] = {{"mixed", mixed},   {"periodic", periodic}, {"pool", pool},   {"lock", lock},
                 {"crunch", crunch}, {"relay", relay},       {"fault", fault}, {"spawn", spawn},
                 {"echo", echo},     {"deep", deep}};
    pthread_attr_t attributes;
    pthread_t thread;

    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    FOREACH_ARRAY (role, roles, COUNT_OF(roles)) {
        if (strncmp(argument, role->name, strlen(role->name)) != 0)
            continue;
        for (int i = 0; i < count_of(argument); i++) {
            Player *player = calloc(1, sizeof(*player));

            if (!player)
                err(1, "a player");
            *player = (Player){role->step, i};
            if (pthread_create(&thread, &attributes, play, player) != 0)
                errx(1, "cannot start a thread");
            pthread_setname_np(thread, role->name);
        }
        return;
    }
    errx(2, "there is no role %s", argument);
}

static NAMED void await_frame(void) {
    int64_t start_ns = now_ns();

    nap(FRAME_NS);
    printf("frame %ld %ld\n", start_ns, now_ns());
}

static NAMED bool await_line(void) {
    puts("waiting");
    fflush(stdout);
    return fgets((char[8]){}, 8, stdin);
}

int main(int argc, char **argv) {
    unsigned threads = 1;

    if (argc < 2)
        errx(2, "usage: wait-mix MS [ROLE[=THREADS]]...");
    prctl(PR_SET_TIMERSLACK, 1);
    setvbuf(stdout, NULL, _IOFBF, 1 << 20);
    shared_cpu = sched_getcpu();
    socketpair(AF_UNIX, SOCK_STREAM, 0, sockets);
    FOREACH_ARRAY (socket, sockets, COUNT_OF(sockets))
        setsockopt(*socket, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_usec = 20000},
                   sizeof(struct timeval));
    FOREACH_ARRAY (argument, argv + 2, argc - 2)
        threads += count_of(*argument);
    pthread_barrier_init(&barrier, NULL, threads);
    FOREACH_ARRAY (argument, argv + 2, argc - 2)
        start_role(*argument);

    while (await_line()) {
        int64_t start_ns = now_ns();

        sem_init(&turns[0], 0, 1);
        sem_init(&turns[1], 0, 0);
        end_ns = start_ns + strtol(argv[1], NULL, 10) * NS_PER_MS;
        await_round();
        while (now_ns() < end_ns)
            await_frame();
        pthread_barrier_wait(&barrier);
        printf("round %ld %ld\nuseful %ld\n", start_ns, now_ns(), atomic_exchange(&useful_ns, 0));
    }
    return 0;
}
