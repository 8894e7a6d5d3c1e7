/* SPDX-License-Identifier: MIT */
#include "agent/about/isolate.h"

#include <poll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "agent/about/facts.h"
#include "agent/base/spawn.h"
#include "daemon/common/clock.h"

#define ANSWER_SIZE 65536
#define ANSWER_MS 10000
#define DEATH_MS 1000

static _Noreturn void answer_in_child(Query *query, const char *subject, char *shared) {
    cJSON *answer = cJSON_CreateObject();

    setrlimit(RLIMIT_CORE, &(struct rlimit){});
    fact_set(answer, "problem", query(answer, subject));
    cJSON_PrintPreallocated(answer, shared, ANSWER_SIZE - 1, false);
    _exit(EXIT_SUCCESS);
}

static bool ends_within(int pidfd, int ms) {
    int64_t deadline = clock_ns(CLOCK_MONOTONIC) + ms * NS_PER_MS;
    int r;

    while ((r = poll(&(struct pollfd){pidfd, POLLIN}, 1, ms)) < 0 && errno == EINTR)
        ms = (int)MAX((deadline - clock_ns(CLOCK_MONOTONIC)) / NS_PER_MS, 0);
    return r > 0;
}

/* Returns the explanation to show if the child turns out to have left no answer. */
static const char *await_child(pid_t pid) {
    _cleanup_(closep) int pidfd = process_open_pidfd(pid);
    bool ended = pidfd < 0 ? errno == ESRCH : ends_within(pidfd, ANSWER_MS);

    if (!ended) {
        kill(pid, SIGKILL);
        ends_within(pidfd, DEATH_MS);
    }

    /* The wait must not block: not even SIGKILL ends a process that is stuck in a driver. */
    waitpid(pid, NULL, WNOHANG);
    if (ended)
        return "it crashed when queried";
    return pidfd < 0 ? "it was not queried, because the process for that could not be monitored"
                     : "it did not answer in time";
}

cJSON *isolate(Query *query, const char *subject) {
    char *shared =
        mmap(NULL, ANSWER_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    const char *problem = "it was not queried, because no process could be started";
    cJSON *answer = NULL;

    if (shared != MAP_FAILED) {
        /* Drivers print, and one that hangs inside Linux would keep the caller's pipes open. */
        pid_t pid = spawn_fork(&(Spawn){{-1, -1, -1}, 3, .death_signal = SIGKILL});

        if (pid == 0)
            answer_in_child(query, subject, shared);
        if (pid > 0)
            problem = await_child(pid);
        answer = cJSON_ParseWithLength(shared, ANSWER_SIZE);
        munmap(shared, ANSWER_SIZE);
    }
    if (!answer) {
        answer = cJSON_CreateObject();
        fact_set(answer, "problem", problem);
    }
    return answer;
}
