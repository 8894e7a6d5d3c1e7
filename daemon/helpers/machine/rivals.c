/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/machine/rivals.h"

#include <string.h>
#include <sys/stat.h>

#include "daemon/common/clock.h"
#include "daemon/common/process.h"

/* The processes are looked at once others have used this much CPU time. What they used in earlier
 * seconds then counts for the latest, so this is also the largest error of a rival's time. */
#define LOOK_AFTER_NS (50 * NS_PER_MS)

/* Trying more ids than this costs more than listing /proc. */
#define NEW_IDS_MAX 1000

/* /proc is listed at every so many looks, for processes that became the user's after they began. */
#define LOOKS_PER_LISTING 15

/* Processes of one name, such as a build's compilers, count as one rival. The names are read of at
 * most this many processes, and of none that used less than this. */
#define NAMED_MAX 32
#define NAMED_PERCENT 2

/* A round sends at most this many rivals, and none that used less than this. */
#define RIVALS_SENT 4
#define RIVAL_PERCENT 10

typedef struct NamedRival {
    int64_t cpu_ns;
    char name[THREAD_NAME_LENGTH_MAX + 1];
} NamedRival;

void rivals_init(Rivals *rivals, const Round *round, pid_t program, uid_t uid) {
    *rivals = (Rivals){program, uid, round_open(round, "/proc/loadavg")};
}

void rivals_finish(Rivals *rivals) {
    closep(&rivals->loadavg);
    free(rivals->candidates);
}

static bool is_candidate(const Rivals *rivals, pid_t pid) {
    FOREACH_ARRAY (candidate, rivals->candidates, rivals->count)
        if (candidate->pid == pid)
            return true;
    return false;
}

/* A process that began since the last look has used all of its time since then. */
static void consider(Rivals *rivals, pid_t pid, bool is_new) {
    int64_t cpu_ns = pid == rivals->program || is_candidate(rivals, pid) ? -1 : process_cpu_ns(pid);
    char path[32];
    struct stat st;

    if (cpu_ns < 0)
        return;
    FORMAT(path, "/proc/%d", pid);
    if (stat(path, &st) < 0 || st.st_uid != rivals->uid)
        return;

    Candidate *candidate = ARRAY_APPEND(rivals->candidates, rivals->count);
    if (candidate)
        *candidate = (Candidate){pid, cpu_ns, is_new ? cpu_ns : 0};
}

static pid_t read_last_pid(const Rivals *rivals) {
    char text[128];

    file_reread(rivals->loadavg, text, sizeof(text));
    return (pid_t)strtol(strrchr(text, ' ') ?: "", NULL, 10);
}

/* Linux hands out ids in rising order, and starts again from a low one when they run out. Around
 * that moment, new processes are not told from old ones, and count from the next look on. */
static void find_new_processes(Rivals *rivals) {
    pid_t last = read_last_pid(rivals), before = TAKE_AS(rivals->last_pid, last);

    if (rivals->looks++ % LOOKS_PER_LISTING && before && last >= before &&
        last - before <= NEW_IDS_MAX) {
        for (pid_t pid = before + 1; pid <= last; pid++)
            consider(rivals, pid, true);
        return;
    }

    _cleanup_(closedirp) DIR *proc = opendir("/proc");
    for (pid_t pid; proc && (pid = process_next_id(proc));)
        consider(rivals, pid, before && pid > before && pid <= last);
}

static void look(Rivals *rivals) {
    size_t kept = 0;

    FOREACH_ARRAY (candidate, rivals->candidates, rivals->count) {
        int64_t cpu_ns = process_cpu_ns(candidate->pid);

        if (cpu_ns >= candidate->cpu_ns)
            rivals->candidates[kept++] =
                (Candidate){candidate->pid, cpu_ns, cpu_ns - candidate->cpu_ns};
    }
    rivals->count = kept;
    rivals->unseen_ns = 0;
    find_new_processes(rivals);
}

/* A process can change its user, and its id can pass to another. So a name is taken only from the
 * same reading that shows the real and the effective user. Linux escapes the line breaks in a name,
 * so no line can be forged. */
static bool read_name(const Rivals *rivals, const Round *round, pid_t pid, NamedRival *rival) {
    char text[512], expected[64];

    FORMAT(expected, "\nUid:\t%u\t%u\t", rivals->uid, rivals->uid);
    if (!file_read_once(round_open(round, "/proc/%d/status", pid), text, sizeof(text)) ||
        !strstr(text, expected))
        return false;

    const char *name = text + strlen("Name:\t");
    FORMAT(rival->name, "%.*s", (int)strcspn(name, "\n"), name);
    return true;
}

static int compare_rises(const void *left, const void *right) {
    return COMPARE(((const Candidate *)right)->rise_ns, ((const Candidate *)left)->rise_ns);
}

static int compare_rivals(const void *left, const void *right) {
    return COMPARE(((const NamedRival *)right)->cpu_ns, ((const NamedRival *)left)->cpu_ns);
}

static size_t add_up_by_name(Rivals *rivals, const Round *round, NamedRival named[NAMED_MAX]) {
    size_t count = 0;

    if (rivals->count)
        qsort(rivals->candidates, rivals->count, sizeof(Candidate), compare_rises);
    FOREACH_ARRAY (candidate, rivals->candidates, MIN(rivals->count, NAMED_MAX)) {
        NamedRival *same = named, *fresh = &named[count];

        if (round_percent(round, candidate->rise_ns) < NAMED_PERCENT ||
            !read_name(rivals, round, candidate->pid, fresh))
            continue;
        while (strcmp(same->name, fresh->name) != 0)
            same++;
        same->cpu_ns += candidate->rise_ns;
        count += same == fresh;
    }
    qsort(named, count, sizeof(*named), compare_rivals);
    return count;
}

void rivals_measure(Rivals *rivals, const Round *round, int64_t others_ns) {
    NamedRival named[NAMED_MAX] = {};

    rivals->unseen_ns += others_ns;
    if (!round->elapsed_ns || rivals->unseen_ns >= LOOK_AFTER_NS)
        look(rivals);
    if (!round->elapsed_ns || rivals->unseen_ns || round_percent(round, others_ns) < RIVAL_PERCENT)
        return;

    size_t count = add_up_by_name(rivals, round, named);
    FOREACH_ARRAY (rival, named, MIN(count, RIVALS_SENT))
        if (round_percent(round, rival->cpu_ns) >= RIVAL_PERCENT)
            round_send(round, READING_RIVAL_CPU, rival->name, round_percent(round, rival->cpu_ns));
}
