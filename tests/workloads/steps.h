/* SPDX-License-Identifier: MIT */
/* Takes the words of a command line as steps, in order. A step is a name, with or without =NUMBER.
 * Beside its own, every program has these:
 *
 *   wait      print "waiting" and read a line
 *   sleep=MS  sleep
 *   close     release what was passed to until_close(), the latest first. Nothing else does.
 */
#pragma once

#include <err.h>
#include <string.h>

#include "daemon/common/clock.h"
#include "daemon/common/macros.h"

#define MIB (1L << 20)

/* Ends the program unless @call gives @wanted. Each of the APIs has 0 for success. */
#define EXPECT(wanted, call) expect(wanted, call, #call)
#define CHECK(call) expect(0, call, #call)

struct step {
    const char *name;
    void (*take)(long number);
};

static struct kept {
    void (*release)(void *object);
    void *object;
} * kept;
static size_t kept_count;

static inline void expect(long wanted, long result, const char *call) {
    if (result != wanted)
        errx(EXIT_FAILURE, "%s gave %ld, not %ld", call, result, wanted);
}

static inline void *until_close(void (*release)(void *object), void *object) {
    struct kept *entry = ARRAY_APPEND(kept, kept_count);

    if (!entry)
        errx(EXIT_FAILURE, "out of memory");
    *entry = (struct kept){release, object};
    return object;
}

static inline void release_kept(long unused) {
    for (; kept_count > 0; kept_count--)
        kept[kept_count - 1].release(kept[kept_count - 1].object);
}

static inline void await_line(long unused) {
    puts("waiting");
    fflush(stdout);
    for (int c = 0; c != '\n' && c != EOF;)
        c = getchar();
}

static inline void sleep_ms(long time_ms) {
    nanosleep(&(struct timespec){time_ms / 1000, time_ms % 1000 * NS_PER_MS}, NULL);
}

static inline const struct step *find_step(const struct step *steps, size_t count,
                                           const char *name) {
    FOREACH_ARRAY (step, steps, count)
        if (strcmp(step->name, name) == 0)
            return step;
    return NULL;
}

/* @words ends with NULL. Gives the status to exit with. */
static inline int take_steps(const struct step *steps, size_t count, char **words) {
    static const struct step common[] = {
        {"wait", await_line}, {"sleep", sleep_ms}, {"close", release_kept}};

    for (; *words; words++) {
        char name[32];
        int length = (int)strcspn(*words, "=");
        const struct step *step;

        FORMAT(name, "%.*s", length, *words);
        step = find_step(steps, count, name) ?: find_step(common, COUNT_OF(common), name);
        if (!step)
            errx(EXIT_FAILURE, "there is no step %s", name);
        step->take((*words)[length] ? strtol(*words + length + 1, NULL, 10) : 0);
    }
    return EXIT_SUCCESS;
}
