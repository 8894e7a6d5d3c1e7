/* SPDX-License-Identifier: MIT */
/* A Sheet reads the rows of a CSV file, as a logger wrote them or as a spreadsheet saved them again
 * with another separator, quoting or encoding. */
#pragma once

#include <stdint.h>

#include "agent/base/progress.h"
#include "daemon/common/reason.h"

#define SHEET_BYTES_MAX (INT64_C(4) << 30)
#define SHEET_LINES_MAX 20000000
#define SHEET_LINE_MAX 65536
#define SHEET_CELLS_MAX 1024

typedef struct Sheet {
    const char *path; /* not owned */
    FILE *file;
    bool is_wide, is_big_endian; /* is_wide means UTF-16 */
    int64_t size, modified_ns;
    Progress *progress;
    char separator;
    bool keeps_separator; /* until this is set, each line's first separator is used for it */

    /* The rest describes the row that was read last. */
    uint32_t line;
    bool is_ended;       /* the row has a line end, and does not just stop where the file does */
    size_t count, width; /* the cells up to the last that is not empty, and all cells */
    const char *cells[SHEET_CELLS_MAX];
    char text[SHEET_LINE_MAX + 8];
    bool follows_cr;
} Sheet;

int sheet_open(Sheet *sheet, const char *path, Progress *progress, Reason *why);
void sheet_close(Sheet *sheet);

/* Reads the next row that is not empty. Returns 1, or 0 at the end of the file. */
int sheet_next(Sheet *sheet, Reason *why);

/* Returns a cell without quotes or surrounding blanks. It is empty if the row has no such cell. */
static inline const char *sheet_cell(const Sheet *sheet, int column) {
    return column >= 0 && (size_t)column < sheet->count ? sheet->cells[column] : "";
}

#define refuse_line(why, path, line, format, ...)                                                \
    reason_set(why, REASON_IMPORT_MALFORMED, "%.200s, line %u: " format, path, (unsigned)(line), \
               ##__VA_ARGS__)
#define sheet_refuse(sheet, why, ...) refuse_line(why, (sheet)->path, (sheet)->line, __VA_ARGS__)
