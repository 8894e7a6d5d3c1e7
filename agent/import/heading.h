/* SPDX-License-Identifier: MIT */
/* What stands above a log's frames: facts of its machine, and the names of its columns. */
#pragma once

#include "agent/import/log.h"
#include "agent/import/sheet.h"

typedef enum Column {
    COLUMN_LENGTH,
    COLUMN_MORE_LENGTH, /* PresentMon 2.0 has a frame time in two parts */
    COLUMN_CLOCK,
    COLUMN_FPS,
    COLUMN_PROGRAM,
    COLUMN_PID,
    COLUMN_CHAIN,
    COLUMN_RUNTIME,
    COLUMN_SYNC,
    COLUMN_FRAME_TYPE,
    COLUMNS,
} Column;

typedef struct ColumnInfo {
    const char *name;
    Column column;
    double unit_ns;
    bool is_start; /* of a clock that tells when a frame began */
} ColumnInfo;

typedef struct FactInfo FactInfo;

typedef struct Heading {
    size_t count;
    int places[COLUMNS];                   /* or -1 */
    const ColumnInfo *infos[COLUMNS];      /* or NULL */
    int figure_places[FRAME_FIGURE_COUNT]; /* of the stored figures, or -1 */
    bool has_figures;
    const FactInfo *facts[SHEET_CELLS_MAX];
} Heading;

/* Reads up to the names of the columns. */
int heading_read(Heading *heading, Sheet *sheet, FrameLog *log, Reason *why);

/* From the sheet's row, where the heading has columns of facts. */
void heading_take_facts(const Heading *heading, const Sheet *sheet, FrameLog *log);

/* Copies a cell, escaped, without the sign that keeps a spreadsheet from taking it for a formula.
 */
void cell_copy(char *out, size_t size, const char *cell);

/* Whether it says that there is no value. */
bool cell_is_missing(const char *cell);
