/* SPDX-License-Identifier: MIT */
/* Finds the functions in which Mono collects garbage or compiles a method. A shipped Mono has no
 * symbols for them, so they are found by the texts of their log messages. */
#pragma once

#include "daemon/common/binary/symbols.h"

#define LANDMARKS_MAX 32

typedef enum Chore {
    CHORE_NONE,
    CHORE_COLLECTING,
    CHORE_COMPILING,
} Chore;

typedef struct Landmarks {
    struct {
        Extent function;
        Chore chore;
    } items[LANDMARKS_MAX];
    size_t count;
} Landmarks;

void landmarks_find(Landmarks *landmarks, const Image *image);

/* Returns what the function at @address in the file does. */
Chore landmarks_chore_at(const Landmarks *landmarks, uint64_t address);
