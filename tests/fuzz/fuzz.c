/* SPDX-License-Identifier: MIT */
#include "tests/fuzz/fuzz.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#include "daemon/common/text.h"

void fuzz_init(void) {
    setenv("TZ", "UTC0", true);
    tzset();
    text_init();
}

void fuzz_fail(const char *file, int line, const char *condition) {
    fprintf(stderr, "%s:%d: it is not so that %s\n", file, line, condition);
    abort();
}

void require_escaped(const char *text) {
    _cleanup_(freep) char *escaped = text_escape_copy(text);

    REQUIRE(escaped && strcmp(escaped, text) == 0);
}

void require_reason(const Reason *why) {
    REQUIRE(why->code > REASON_NONE && why->code < REASON_COUNT);
    REQUIRE(why->message[0] && memchr(why->message, '\0', sizeof(why->message)));
    require_escaped(why->message);
}

void *fuzz_copy(const void *bytes, size_t size) {
    void *copy = malloc(size ?: 1);

    REQUIRE(copy);
    return memcpy(copy, bytes, size);
}

/* A file system may write a file to disk at once if it was truncated, but not if it is new. */
void fuzz_write_file(const char *path, const void *bytes, size_t size) {
    unlink(path);

    _cleanup_(closep) int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    REQUIRE(fd >= 0 && write(fd, bytes, size) == (ssize_t)size);
}

int fuzz_open_memory(const uint8_t *bytes, size_t size) {
    int fd = memfd_create("memory", MFD_CLOEXEC);

    REQUIRE(fd >= 0 && pwrite(fd, bytes, size, FUZZ_ADDRESS) == (ssize_t)size);
    return fd;
}
