/* SPDX-License-Identifier: MIT */
/* Damages an input, in the same way whenever the dice have the same state. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct Input {
    uint8_t *bytes;
    size_t size, capacity;
} Input;

typedef struct Dice {
    unsigned short state[3];
} Dice;

void mutate(Input *input, Dice *dice);
