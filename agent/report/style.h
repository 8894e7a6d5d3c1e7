/* SPDX-License-Identifier: MIT */
/* Colours text, but only on a terminal, and never if NO_COLOR is set. */
#pragma once

#include <stdio.h>

#include "daemon/common/macros.h"

typedef enum Style {
    STYLE_PLAIN,
    STYLE_HEADING,
    STYLE_WARNING,
    STYLE_BAD,
    STYLE_GOOD,
} Style;

/* Works like fprintf(), with a style. */
void style_print(FILE *out, Style style, const char *format, ...) _printf_(3);
