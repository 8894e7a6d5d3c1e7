/* SPDX-License-Identifier: MIT */
/* Pairs begins with ends by ITT's rules: a begin whose id is open already is ignored, and so is an
 * end whose id is not. An end without an id closes the last begin. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "include/event.h"

/* Past this many, the one that has been open longest is given up. */
#define BRACKETS_MAX 1024

typedef struct Brackets {
    Event *open; /* the oldest first */
    size_t count;
    __u64 ignored_begins, ignored_ends;
} Brackets;

/* False if memory has run out. */
bool brackets_begin(Brackets *brackets, const Event *begin);

/* Gives whether @end has a @begin. */
bool brackets_end(Brackets *brackets, const Event *end, Event *begin);
