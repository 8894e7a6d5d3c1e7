/* SPDX-License-Identifier: MIT */
/* Numbers as a spreadsheet writes them in any language: 1234.5, 1.234,5, 1 234,5 or 1,2345E+03. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* What a column has shown of how it is written. */
typedef struct Notation {
    bool is_whole; /* it holds whole numbers, so that 1.234 is above a thousand */
    char decimal;  /* its decimal mark, or 0 */
    bool is_proven;

    /* Of its numbers so far: those like 1.234, those of them like 1.230, and those like 123. */
    size_t doubtful, padded, plain;
} Notation;

typedef struct Number {
    double value;
    double unit; /* of its last digit */
} Number;

/* Gives NULL, or the words that go on from "the text" to say what is wrong with it. */
const char *number_read(Number *number, const char *text, Notation *notation);

/* Whether what was taken for the decimal mark may as well stand between the thousands. */
bool notation_is_in_doubt(const Notation *notation);
