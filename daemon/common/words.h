/* SPDX-License-Identifier: MIT */
/* Reads a process's command line or environment, each of which is a row of words that end in NUL.
 * They are the process's own memory, so the daemon must leave this to a helper. */
#pragma once

#include <argz.h>
#include <envz.h>

typedef struct Words {
    char *bytes;
    size_t size;
} Words;

/* Reads the file @fd. If that fails, there are no words. */
Words words_read(int fd);
void words_clear(Words *words);

/* Returns the word after @word, the first one for NULL, and NULL after the last. */
static inline char *words_next(const Words *words, const char *word) {
    return argz_next(words->bytes, words->size, word);
}

/* Returns the value of the variable @name in an environment, which is empty if it is not set. */
static inline const char *words_variable(const Words *environment, const char *name) {
    return envz_get(environment->bytes, environment->size, name) ?: "";
}
