/* SPDX-License-Identifier: MIT */
/* The heading of a log is all that comes before its frames: facts about the machine, and the names
 * of the columns. */
#pragma once

#include "agent/import/log.h"
#include "agent/import/sheet.h"

typedef enum Column {
    COLUMN_LENGTH,
    COLUMN_MORE_LENGTH, /* PresentMon 2.0 splits the frame time into two columns */
    COLUMN_CLOCK,
    COLUMN_FPS,
    COLUMN_PROGRAM,
    COLUMN_PID,
    COLUMN_CHAIN,
    COLUMN_RUNTIME,
    COLUMN_SYNC,
    COLUMN_FRAME_TYPE,
    COLUMN_DROPPED,
    COLUMN_DISPLAY_LATENCY, /* PresentMon 2.0 counts this from the frame's start, not its present */
    COLUMNS,
} Column;

typedef struct ColumnInfo {
    const char *name;
    Column column;
    double unit_ns;
    bool is_start; /* this clock tells when a frame began, not when it ended */
} ColumnInfo;

typedef struct FactInfo FactInfo;

typedef struct Heading {
    size_t count;
    int places[COLUMNS];                   /* -1 for a column that the log lacks */
    const ColumnInfo *infos[COLUMNS];      /* NULL for a column that the log lacks */
    int figure_places[FRAME_FIGURE_COUNT]; /* of all but the frame time, or -1 */
    bool has_figures;
    const FactInfo *facts[SHEET_CELLS_MAX];
} Heading;

/* Reads the sheet up to and including the line that names the columns. */
int heading_read(Heading *heading, Sheet *sheet, FrameLog *log, Reason *why);

/* Takes facts from the sheet's current row, in those columns whose names are facts. */
void heading_take_facts(const Heading *heading, const Sheet *sheet, FrameLog *log);

/* Copies and escapes a cell, without the apostrophe that keeps a spreadsheet from taking it for a
 * formula. */
void cell_copy(char *out, size_t size, const char *cell);

/* Returns whether the cell is empty or has a word for "no value". */
bool cell_is_missing(const char *cell);
