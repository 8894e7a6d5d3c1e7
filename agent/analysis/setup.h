/* SPDX-License-Identifier: MIT */
/* What a program ran on, and as which build. Its texts are escaped, and empty if not known. */
#pragma once

#include "agent/analysis/summary.h"

typedef enum Aspect {
    /* A change of these can make a program slower. */
    ASPECT_DRIVER,
    ASPECT_BUILD,
    ASPECT_LINUX,
    ASPECT_OS,
    ASPECT_GPUS,

    /* With a change of these, runs are no longer of one kind. */
    ASPECT_CPU,
    ASPECT_WINDOW,

    ASPECT_MEMORY,
    ASPECT_DEPTH,
    ASPECTS,
} Aspect;

#define ASPECTS_WITH_FILES (ASPECT_BUILD + 1)
#define ASPECTS_OF_SOFTWARE ((1U << ASPECT_CPU) - 1)
#define ASPECTS_OF_KIND (1U << ASPECT_CPU | 1U << ASPECT_WINDOW)

typedef struct AspectInfo {
    const char *name, *title;
    const char *noun; /* as in "since the ... changed" */
} AspectInfo;

extern const AspectInfo aspect_infos[ASPECTS];

typedef struct Setup {
    char texts[ASPECTS][256];
    char files[ASPECTS_WITH_FILES][1024]; /* "/NAME/ID" of each, joined */
} Setup;

void setup_describe(Setup *setup, const Summary *summary);

/* Takes from @other the aspects that @setup does not know. */
void setup_complete(Setup *setup, const Setup *other);

/* Whether @aspect is known of both, and differs. */
bool setup_differs(const Setup *a, const Setup *b, Aspect aspect);

/* A bit for each aspect that does. */
unsigned setup_differences(const Setup *a, const Setup *b);

/* Its text, with the file or the build that differs from @other's where the texts alone are equal.
 */
#define ASPECT_WORDS_SIZE 320
const char *setup_words(char out[ASPECT_WORDS_SIZE], const Setup *setup, const Setup *other,
                        Aspect aspect);
