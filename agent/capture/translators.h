/* SPDX-License-Identifier: MIT */
/* The translators that a capture's frames went through, such as Wine and DXVK. The file lists all
 * that were loaded, and the reader keeps those that did any work. */
#pragma once

#include "daemon/common/translators.h"

typedef struct Translator {
    bool is_used;
    char version[48]; /* empty if it is not known */
} Translator;

typedef struct Translators {
    bool are_known; /* false for an imported log, and for a capture from before gfxmon looked */
    Translator of[TRANSLATOR_KINDS];
} Translators;

/* Writes a list such as "Wine 10.0, DXVK 2.7", which is empty if there are none. */
#define TRANSLATORS_WORDS_SIZE 256
const char *translators_words(char out[TRANSLATORS_WORDS_SIZE], const Translators *translators);
