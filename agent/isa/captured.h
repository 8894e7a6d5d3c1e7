/* SPDX-License-Identifier: MIT */
/* Finds a kernel in a capture, and prepares its source for the offline analyser. The capture may
 * come from someone else, so its options are filtered and its source may not include files. */
#pragma once

#include "agent/capture/capture.h"
#include "agent/isa/analysis.h"

/* This target stands for the CPU on which PoCL ran the kernel. */
#define CPU_TARGET "cpu"

typedef struct CapturedKernel {
    const char *capture; /* the path of the capture; borrowed */
    int64_t id;
    char *name;
    char *text, *options; /* the source and the build options; each may be NULL */

    /* captured_prepare() sets these. */
    Source source;
    int file;
    char path[64];
} CapturedKernel;

/* @word is a kernel's name or number. It may be NULL if the capture has only one kernel. */
int captured_find(CapturedKernel *kernel, const char *capture, const char *word, Reason *why);
void captured_clear(CapturedKernel *kernel);

/* Sets kernel->source, with the program's own options followed by @options. Call it only once. */
int captured_prepare(CapturedKernel *kernel, const char *const *options, size_t count, Reason *why);

typedef enum CodeView {
    VIEW_SOURCE,
    VIEW_IR,
    VIEW_ASSEMBLY,
    CODE_VIEWS,
} CodeView;

/* Writes one view of the code, escaped. If the compiler fails, its messages are written instead. */
int captured_write_code(CapturedKernel *kernel, CodeView view, const char *target, FILE *out,
                        Reason *why);
