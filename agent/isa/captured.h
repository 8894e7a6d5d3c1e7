/* SPDX-License-Identifier: MIT */
/* A kernel out of a capture: its source, made ready for the compilers, and its code. */
#pragma once

#include "agent/capture/capture.h"
#include "agent/isa/analysis.h"

/* The device that it ran on, if that was PoCL's. */
#define CPU_TARGET "cpu"

typedef struct CapturedKernel {
    const char *capture; /* its path; borrowed */
    int64_t id;
    char *name;
    char *text, *options; /* or NULL */

    /* After captured_prepare(). */
    Source source;
    int file;
    char path[64];
} CapturedKernel;

/* @word is a kernel's name or number. It may be NULL if there is only one. */
int captured_find(CapturedKernel *kernel, const char *capture, const char *word, Reason *why);
void captured_clear(CapturedKernel *kernel);

/* Sets its Source, with the program's own options and then @count more. Once only. */
int captured_prepare(CapturedKernel *kernel, const char *const *options, size_t count, Reason *why);

typedef enum CodeView {
    VIEW_SOURCE,
    VIEW_IR,
    VIEW_ASSEMBLY,
    CODE_VIEWS,
} CodeView;

/* Writes it escaped. Where the compiler fails, it writes that one's messages instead. */
int captured_write_code(CapturedKernel *kernel, CodeView view, const char *target, FILE *out,
                        Reason *why);
