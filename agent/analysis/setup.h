/* SPDX-License-Identifier: MIT */
/* A setup describes what a run ran on and which build it was, as a short text for each aspect.
 * `compare` and `history` use it to say what changed between runs. The texts are escaped, and empty
 * if not known. */
#pragma once

#include "agent/analysis/summary.h"

typedef enum Aspect {
    /* A change in one of these can make a program slower. */
    ASPECT_DRIVER,
    ASPECT_BUILD,
    ASPECT_TRANSLATORS,
    ASPECT_VARIABLES,
    ASPECT_LINUX,
    ASPECT_OS,
    ASPECT_GPUS,

    /* After a change in one of these, runs cannot be set against each other. */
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
    char files[ASPECTS_WITH_FILES][1024]; /* "/NAME/BUILD-ID" for each file, concatenated */
} Setup;

void setup_describe(Setup *setup, const Summary *summary);

/* Copies from @other the aspects that @setup does not know. */
void setup_complete(Setup *setup, const Setup *other);

/* Tells whether @aspect is known in both setups and differs. */
bool setup_differs(const Setup *a, const Setup *b, Aspect aspect);

/* Returns a bit for each aspect that differs. */
unsigned setup_differences(const Setup *a, const Setup *b);

/* setup_words() writes the text of an aspect. Where @other has the same text but differs, it adds
 * the file or the build that tells the two apart. */
#define ASPECT_WORDS_SIZE 320
const char *setup_words(char out[ASPECT_WORDS_SIZE], const Setup *setup, const Setup *other,
                        Aspect aspect);
