/* SPDX-License-Identifier: MIT */
/* A round is one reading of everything that gfxmon-machine measures. Most sources are counters, and
 * their value for a second is how far they have risen since the round before. */
#pragma once

#include <sys/types.h>

#include "daemon/protocol/outbox.h"
#include "include/readings.h"

typedef struct Round {
    const char *root; /* is put before every path; "" except in tests */
    Outbox *outbox;
    int64_t now_ns;

    /* The time since the round before. It is 0 at the start and after a pause, and such a round
     * only notes where the counters stand. */
    int64_t elapsed_ns;
} Round;

static inline double round_percent(const Round *round, int64_t ns) {
    return 100.0 * (double)ns / (double)round->elapsed_ns;
}

/* Sends a value, to one decimal. */
void round_send(const Round *round, ReadingKind kind, const char *subject, double value);

/* Says why a reading is missing. */
#define ROUND_NOTE(round, code, ...)               \
    ({                                             \
        Reason note;                               \
        reason_write(&note, code, 0, __VA_ARGS__); \
        outbox_add_note((round)->outbox, &note);   \
    })

/* Opens the file with this path below the root for reading, or returns -1 and sets errno. */
int round_open(const Round *round, const char *format, ...) _printf_(2);

/* Reads a file of /proc or /sys from its start, which gives its current contents. Files that are
 * read every second stay open, because opening one costs several times as much as reading it. */
bool file_reread(int fd, char *text, size_t size);

/* Reads the file that was just opened as @fd, which may be -1, and closes it. */
bool file_read_once(int fd, char *text, size_t size);

/* Returns the number that the file holds, or -1 if it holds none or a negative one. */
int64_t file_reread_number(int fd);

/* Returns the CPU time of all of a process's threads, also of those that have ended. The result is
 * -1 unless @pid is a process. Linux tells this to anyone, and no file has to be opened for it. */
int64_t process_cpu_ns(pid_t pid);
