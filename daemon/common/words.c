/* SPDX-License-Identifier: MIT */
#include "daemon/common/words.h"

#include "daemon/common/macros.h"

/* The most that exec accepts by default. A Java class path can come close to it. */
#define WORDS_BYTES_MAX (2 << 20)

Words words_read(int fd) {
    Words words = {calloc(1, WORDS_BYTES_MAX + 1)};

    for (ssize_t length; words.bytes && (length = read(fd, words.bytes + words.size,
                                                       WORDS_BYTES_MAX - words.size)) > 0;)
        words.size += length;
    words.size += words.size > 0;
    return words;
}

void words_clear(Words *words) {
    free(words->bytes);
}
