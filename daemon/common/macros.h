/* SPDX-License-Identifier: MIT */
/* Clean-up by scope, and the few other things that C lacks. */
#pragma once

#include <assert.h>
#include <dirent.h>
#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/queue.h>
#include <unistd.h>

#define _cleanup_(function) __attribute__((cleanup(function)))
#define _printf_(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* Defines functionp(), which passes a variable of @type to function() unless it is NULL. */
#define DEFINE_CLEANUP(type, function)              \
    static inline void function##p(type *pointer) { \
        if (*pointer)                               \
            function(*pointer);                     \
    }

static inline void freep(void *pointer) {
    free(*(void **)pointer);
}

static inline void closep(int *fd) {
    int saved = errno;

    if (*fd >= 0)
        close(*fd);
    *fd = -1;
    errno = saved;
}

DEFINE_CLEANUP(FILE *, fclose)
DEFINE_CLEANUP(DIR *, closedir)
DEFINE_CLEANUP(pthread_mutex_t *, pthread_mutex_unlock)

/* Holds *@mutex until the end of the enclosing block. */
#define LOCK_SCOPE(mutex)                                                            \
    _cleanup_(pthread_mutex_unlockp) __attribute__((unused)) pthread_mutex_t *held = \
        (pthread_mutex_lock(mutex), mutex)

/* Moves a value out of a variable, so that the variable's clean-up does nothing. */
#define TAKE_AS(variable, empty)             \
    ({                                       \
        typeof(variable) taken = (variable); \
        (variable) = (empty);                \
        taken;                               \
    })
#define TAKE(pointer) TAKE_AS(pointer, NULL)
#define TAKE_FD(fd) TAKE_AS(fd, -1)

#define PAGE_BYTES 4096

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define FOREACH_ARRAY(item, array, count) \
    for (__auto_type item = (array); item && item < (array) + (count); item++)

/* Like TAILQ_FOREACH, for a body that may remove @item. */
#define TAILQ_FOREACH_SAFE(item, head, field)                             \
    for (typeof(TAILQ_FIRST(head)) item = TAILQ_FIRST(head), item##_next; \
         item && (item##_next = TAILQ_NEXT(item, field), 1); item = item##_next)

/*
 * Appends a zeroed element to the heap array @array of @count elements, and returns it, or NULL.
 * The array doubles whenever its length is a power of two, so no capacity has to be kept.
 */
#define ARRAY_APPEND(array, count)                                                  \
    ({                                                                              \
        typeof(array) grown = (array);                                              \
        if (((count) & ((count)-1)) == 0)                                           \
            grown = reallocarray(grown, MAX((size_t)(count)*2, 1), sizeof(*grown)); \
        if (grown) {                                                                \
            (array) = grown;                                                        \
            grown = __builtin_memset(&grown[(count)++], 0, sizeof(*grown));         \
        }                                                                           \
        grown;                                                                      \
    })

/* These format or copy into an array, and cut off what does not fit. */
#define FORMAT(array, ...) ((void)snprintf(array, COUNT_OF(array), __VA_ARGS__))
#define COPY_STRING(array, string) FORMAT(array, "%s", string)

/* Evaluates to -1, 0 or 1, for qsort(). */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Declares the string @name with the contents of the file at @path in the source tree. */
#define EMBED_FILE(name, path)                                                               \
    __asm__(".pushsection .rodata\n" #name ":\n.incbin \"" path "\"\n.byte 0\n.popsection"); \
    extern const char name[] __attribute__((visibility("hidden")))
