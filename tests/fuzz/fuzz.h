/* SPDX-License-Identifier: MIT */
/* A target is a file fuzz-NAME.c with fuzz_read(). libfuzzer.c and rounds.c drive it. */
#pragma once

#include <stdint.h>

#include "daemon/common/reason.h"

/* Feeds @bytes to a reader, and aborts if the reader breaks a promise. Returns whether the reader
 * accepted all of the input, as it must for a seed. It may write files in the current directory. */
bool fuzz_read(const uint8_t *bytes, size_t size);

/* A driver calls this once, before anything else. */
void fuzz_init(void);

#define REQUIRE(condition) ((condition) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #condition))
_Noreturn void fuzz_fail(const char *file, int line, const char *condition);

/* Requires @text to be one line of printable UTF-8. */
void require_escaped(const char *text);

/* Requires @why to have a code from the catalogue, and a message that is safe to show. */
void require_reason(const Reason *why);

/* Returns a copy for the caller to free. It has no spare byte, so that a sanitizer sees any read
 * past its end. */
void *fuzz_copy(const void *bytes, size_t size);

void fuzz_write_file(const char *path, const void *bytes, size_t size);

/* fuzz_open_memory() gives a descriptor like the /proc/PID/mem of a process that has the bytes at
 * FUZZ_ADDRESS, zeros below them and nothing above. seeds/memory.py lays them out. */
#define FUZZ_ADDRESS 0x10000
int fuzz_open_memory(const uint8_t *bytes, size_t size);

/* This turns off leak checks, for a reader that has a process to itself and frees nothing before
 * that ends. */
#define FUZZ_READER_KEEPS_ITS_MEMORY           \
    const char *__asan_default_options(void);  \
    const char *__asan_default_options(void) { \
        return "detect_leaks=0";               \
    }
