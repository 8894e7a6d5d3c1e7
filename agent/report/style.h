/* SPDX-License-Identifier: MIT */
/* Colour, for a terminal only, and never with NO_COLOR. */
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

/* Like fprintf(). */
void style_print(FILE *out, Style style, const char *format, ...) _printf_(3);
