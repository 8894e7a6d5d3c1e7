/* SPDX-License-Identifier: MIT */
/* Parses numbers as a spreadsheet may write them in any language: 1234.5, 1.234,5, 1 234,5 or
 * 1,2345E+03. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* A Notation is what a column's numbers so far have shown about how they are written. */
typedef struct Notation {
    bool is_whole; /* the column has whole numbers, so 1.234 is over a thousand */
    char decimal;  /* the decimal separator, or 0 if none has been seen */
    bool is_proven;

    /* These count the numbers like 1.234, those among them like 1.230, and those like 123. */
    size_t doubtful, padded, plain;
} Notation;

typedef struct Number {
    double value;
    double unit; /* the place value of the last digit */
} Number;

/* Returns NULL on success, or else what is wrong, in words that can follow "the text". */
const char *number_read(Number *number, const char *text, Notation *notation);

/* Returns whether what was taken for the decimal separator could as well separate thousands. */
bool notation_is_in_doubt(const Notation *notation);
