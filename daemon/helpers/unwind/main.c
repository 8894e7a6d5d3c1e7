/* SPDX-License-Identifier: MIT */
/* gfxmon-unwind turns the stacks and scheduler events of one process into rows of its capture. It
 * runs as that process's user, and the daemon sends it news of each piece of code that is mapped.
 * It is a process apart from the recorder, so that no odd library or huge debug file can cost a
 * frame. */
#include <bpf/libbpf.h>
#include <poll.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "daemon/common/binary/memory.h"
#include "daemon/common/clock.h"
#include "daemon/common/names.h"
#include "daemon/common/sandbox.h"
#include "daemon/common/text.h"
#include "daemon/helpers/unwind/builds.h"
#include "daemon/helpers/unwind/itt.h"
#include "daemon/helpers/unwind/listings.h"
#include "daemon/helpers/unwind/threads.h"
#include "daemon/protocol/packet.h"

#define MEMORY_MIB 2048
#define TICK_NS NS_PER_S

/* A stack waits this long before it is unwound, so that the news of its libraries can arrive
 * first. */
#define NEWS_DELAY_NS (50 * NS_PER_MS)

/* A runtime's names exist only in its memory, and vanish with the code or the process. So its
 * stacks are unwound sooner. */
#define RUNTIME_TICK_NS (100 * NS_PER_MS)
#define RUNTIME_PROFILE_TICK_NS (10 * NS_PER_MS)
#define RUNTIME_NEWS_DELAY_NS (10 * NS_PER_MS)

/* While a program draws, its checkups bring a record at least every 4 s. After so long without one
 * it is not drawing, and the short tick would be wasted. */
#define IDLE_NS (6 * NS_PER_S)

typedef struct Unwinder {
    Outbox outbox;
    Stacks stacks;
    Threads threads;
    IttSearch itt;
    Listings listings;
    Builds builds;
    int64_t informed_ns; /* all news from before this time has arrived */
    int64_t active_ns;   /* the time of the last record, or of the unwinder's start */
    uint32_t dropped;
    bool has_sent_plan, ending;
} Unwinder;

static const int unwinder_syscalls[] = {
    SANDBOX_OPEN_TO_READ, SYS_epoll_wait, SYS_geteuid,    SYS_poll,
    SYS_readlink,         SYS_readlinkat, SYS_getdents64, SYS_shutdown};

static int64_t news_delay_ns(const Unwinder *unwinder) {
    return unwinder->stacks.runtime_state != RUNTIME_ABSENT ? RUNTIME_NEWS_DELAY_NS : NEWS_DELAY_NS;
}

static void send_call_list_plan(Unwinder *unwinder) {
    FOREACH_RUNTIME (runtime)
        if (runtime->call_list && runtime->call_list->root &&
            !TAKE_AS(unwinder->has_sent_plan, true))
            send(UNWINDER_FD_SOCKET, runtime->call_list, sizeof(CallListPlan), MSG_NOSIGNAL);
}

/* Only a profile looks for ITT: many libraries contain it, and it matters only to a developer. */
static void catch_up(Unwinder *unwinder) {
    stacks_catch_up(&unwinder->stacks, clock_ns(CLOCK_MONOTONIC));
    send_call_list_plan(unwinder);
    builds_catch_up(&unwinder->builds, &unwinder->stacks, &unwinder->outbox);
    if (unwinder->stacks.profile) {
        itt_look(&unwinder->itt, &unwinder->stacks.space, &unwinder->outbox);
        listings_catch_up(&unwinder->listings, &unwinder->stacks.space, &unwinder->outbox);
    }
}

static void receive_news(Unwinder *unwinder) {
    int fds[PACKET_FDS_MAX];
    CodeNews news;

    if (!packet_receive(UNWINDER_FD_SOCKET, &news, sizeof(news), fds)) {
        unwinder->ending = true;
        return;
    }
    space_add(&unwinder->stacks.space, &news, fds[0]);
    closep(&fds[1]);
    catch_up(unwinder);
}

static int ms_left(const Unwinder *unwinder, int64_t start_ns, int64_t time_ns) {
    bool profile = unwinder->stacks.profile, is_idle = start_ns - unwinder->active_ns > IDLE_NS;

    if (unwinder->stacks.runtime_state != RUNTIME_ABSENT && (profile || !is_idle))
        time_ns = MIN(time_ns, profile ? RUNTIME_PROFILE_TICK_NS : RUNTIME_TICK_NS);
    return (int)howmany(MAX(start_ns + time_ns - clock_ns(CLOCK_MONOTONIC), 0), NS_PER_MS);
}

/* Receives news for @time_ns, or until the descriptor @ring, which may be -1, is ready. */
static void listen_for(Unwinder *unwinder, int64_t time_ns, int ring) {
    struct pollfd fds[] = {{UNWINDER_FD_SOCKET, POLLIN}, {ring, POLLIN}};
    int64_t start_ns = clock_ns(CLOCK_MONOTONIC);

    outbox_flush(&unwinder->outbox);
    while (!unwinder->ending &&
           poll(fds, COUNT_OF(fds), ms_left(unwinder, start_ns, time_ns)) > 0 && fds[0].revents)
        receive_news(unwinder);
    unwinder->informed_ns = clock_ns(CLOCK_MONOTONIC) - news_delay_ns(unwinder);
}

static int on_record(void *data, void *bytes, size_t size) {
    Unwinder *unwinder = data;
    const Evidence *record = bytes;
    int64_t time_ns = (int64_t)record->time, delay_ns = news_delay_ns(unwinder);

    if (size > sizeof(*record) && time_ns > unwinder->informed_ns && !unwinder->ending)
        listen_for(unwinder, clock_ns(CLOCK_MONOTONIC) - time_ns < 2 * delay_ns ? delay_ns : 0, -1);
    unwinder->active_ns = MAX(unwinder->active_ns, time_ns);
    unwinder->dropped = MAX(unwinder->dropped, record->dropped);
    threads_take(&unwinder->threads, record, size);
    return 0;
}

int main(int argc, char **argv) {
    static Unwinder unwinder;
    UnwinderStart start;

    /* At shutdown every process gets SIGTERM. This one ends when its socket closes. */
    signal(SIGTERM, SIG_IGN);
    text_init();

    /* The epoll is edge-triggered. The ring is readable as soon as it has one record, but the BPF
     * programs signal it only when a wake-up is worth its cost. */
    struct ring_buffer *ring = ring_buffer__new(UNWINDER_FD_RING, on_record, &unwinder, NULL);
    int signals = epoll_create1(0);
    epoll_ctl(signals, EPOLL_CTL_ADD, UNWINDER_FD_RING, &(struct epoll_event){EPOLLIN | EPOLLET});
    sandbox_enter(argc, argv, MEMORY_MIB, unwinder_syscalls, COUNT_OF(unwinder_syscalls));
    if (!ring || recv(UNWINDER_FD_SOCKET, &start, sizeof(start), 0) != sizeof(start))
        _exit(EXIT_FAILURE);

    builds_init(&unwinder.builds);
    unwinder.active_ns = clock_ns(CLOCK_MONOTONIC);
    unwinder.outbox.socket = UNWINDER_FD_ROWS;
    unwinder.stacks = (Stacks){
        &unwinder.outbox, {UNWINDER_FD_MEMORY}, {UNWINDER_FD_TMP, start.own_pid}, start.profile};
    unwinder.threads = (Threads){&unwinder.outbox, &unwinder.stacks};
    for (int i = 0; i < COUNTER_COUNT; i++)
        if (start.counters >> i & 1)
            outbox_add(&unwinder.outbox,
                       ROW(counters, .id = i, .available = start.available >> i & 1,
                           .name = counter_names[i]));

    while (!unwinder.ending) {
        listen_for(&unwinder, TICK_NS, signals);
        epoll_wait(signals, &(struct epoll_event){}, 1, 0);
        catch_up(&unwinder);
        ring_buffer__consume(ring);
    }
    builds_catch_up(&unwinder.builds, &unwinder.stacks, &unwinder.outbox);
    threads_finish(&unwinder.threads, clock_ns(CLOCK_MONOTONIC));
    itt_conclude(&unwinder.itt, &unwinder.stacks.space, &unwinder.outbox);
    outbox_add(&unwinder.outbox, ROW(evidence_end, .dropped = unwinder.dropped));
    outbox_flush(&unwinder.outbox);
    title_search_finish(&unwinder.builds.title_search);

    /* A thread that waits for a FUSE server can outlast the exit, and would keep the socket open.
     */
    shutdown(UNWINDER_FD_ROWS, SHUT_WR);

    /* Exit handlers, such as a sanitizer's, would need more than the sandbox allows. */
    _exit(EXIT_SUCCESS);
}
