/* SPDX-License-Identifier: MIT */
/* The rows of a CSV file, as a logger wrote them or as a spreadsheet saved them again. */
#pragma once

#include <stdint.h>

#include "agent/base/progress.h"
#include "daemon/common/reason.h"

#define SHEET_BYTES_MAX (INT64_C(4) << 30)
#define SHEET_LINES_MAX 20000000
#define SHEET_LINE_MAX 65536
#define SHEET_CELLS_MAX 1024

typedef struct Sheet {
    const char *path; /* borrowed */
    FILE *file;
    bool is_wide, is_big_endian; /* it is in UTF-16 */
    int64_t size, modified_ns;
    Progress *progress;
    char separator;
    bool keeps_separator; /* until this is set, each line's first separator counts */

    /* The row that was read last. */
    uint32_t line;
    bool is_ended;       /* by a line end, and not only by that of the file */
    size_t count, width; /* of its cells: up to the last that is not empty, and all */
    const char *cells[SHEET_CELLS_MAX];
    char text[SHEET_LINE_MAX + 8];
    bool follows_cr;
} Sheet;

int sheet_open(Sheet *sheet, const char *path, Progress *progress, Reason *why);
void sheet_close(Sheet *sheet);

/* Reads the next row that is not empty. Gives 1, or 0 at the end. */
int sheet_next(Sheet *sheet, Reason *why);

/* Without quotes and blanks around it. It is empty if the row has no such cell. */
static inline const char *sheet_cell(const Sheet *sheet, int column) {
    return column >= 0 && (size_t)column < sheet->count ? sheet->cells[column] : "";
}

#define refuse_line(why, path, line, format, ...)                                                \
    reason_set(why, REASON_IMPORT_MALFORMED, "%.200s, line %u: " format, path, (unsigned)(line), \
               ##__VA_ARGS__)
#define sheet_refuse(sheet, why, ...) refuse_line(why, (sheet)->path, (sheet)->line, __VA_ARGS__)
