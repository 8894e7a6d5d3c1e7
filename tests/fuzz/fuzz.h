/* SPDX-License-Identifier: MIT */
/* A target is a file fuzz-NAME.c with fuzz_read(). libfuzzer.c and rounds.c drive it. */
#pragma once

#include <stdint.h>

#include "daemon/common/reason.h"

/* Has a reader read @bytes, and aborts if it breaks a promise. Gives whether the reader got to the
 * bottom of them, as it must for a seed. It may write files in the current directory. */
bool fuzz_read(const uint8_t *bytes, size_t size);

/* Called once by a driver, before any of the rest. */
void fuzz_init(void);

#define REQUIRE(condition) ((condition) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #condition))
_Noreturn void fuzz_fail(const char *file, int line, const char *condition);

/* It is one line of printable UTF-8. */
void require_escaped(const char *text);

/* It is of the catalogue, and fit to be shown. */
void require_reason(const Reason *why);

/* For the caller to free. It has no byte to spare, so that a sanitizer sees a read past its end. */
void *fuzz_copy(const void *bytes, size_t size);

void fuzz_write_file(const char *path, const void *bytes, size_t size);

/* A descriptor like /proc/PID/mem, of a process that has @bytes at FUZZ_ADDRESS, zeros below them,
 * and nothing above. seeds/memory.py lays them out. */
#define FUZZ_ADDRESS 0x10000
int fuzz_open_memory(const uint8_t *bytes, size_t size);

/* For a target whose reader has a process to itself, and frees nothing before that ends. */
#define FUZZ_READER_KEEPS_ITS_MEMORY           \
    const char *__asan_default_options(void);  \
    const char *__asan_default_options(void) { \
        return "detect_leaks=0";               \
    }
