/* SPDX-License-Identifier: MIT */
#include "agent/export/csv.h"

#include <stdbool.h>
#include <string.h>

#define SPECIAL ",;\""

/* A spreadsheet takes a cell that begins with one of these signs for a formula. */
static const char *guard_for(const char *text, const char *blanks) {
    return strchr("=+-@", text[strspn(text, blanks)] ?: ' ') ? "'" : "";
}

void csv_write_cell(const char *text, FILE *out) {
    bool is_quoted = strpbrk(text, SPECIAL);

    fprintf(out, "%s%s", is_quoted ? "\"" : "", guard_for(text, " "));
    for (; *text; text++)
        fprintf(out, *text == '"' ? "%c\"" : "%c", *text);
    fputs(is_quoted ? "\"" : "", out);
}

void csv_write_bare_cell(const char *text, FILE *out) {
    fputs(guard_for(text, " " SPECIAL), out);
    for (; *text; text++)
        fputc(strchr(SPECIAL, *text) ? ' ' : *text, out);
}
