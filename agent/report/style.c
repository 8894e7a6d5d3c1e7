/* SPDX-License-Identifier: MIT */
#include "agent/report/style.h"

#include <stdarg.h>
#include <string.h>

static bool takes_colour(FILE *out) {
    return !(getenv("NO_COLOR") ?: "")[0] && strcmp(getenv("TERM") ?: "dumb", "dumb") != 0 &&
           isatty(fileno(out));
}

void style_print(FILE *out, Style style, const char *format, ...) {
    static const char *const codes[] = {
        [STYLE_HEADING] = "1", [STYLE_WARNING] = "33", [STYLE_BAD] = "1;31", [STYLE_GOOD] = "32"};
    bool coloured = style != STYLE_PLAIN && takes_colour(out);
    va_list arguments;

    if (coloured)
        fprintf(out, "\033[%sm", codes[style]);
    va_start(arguments, format);
    vfprintf(out, format, arguments);
    va_end(arguments);
    if (coloured)
        fputs("\033[m", out);
}
