/* SPDX-License-Identifier: MIT */
#include "agent/import/heading.h"

#include <stddef.h>

#include "agent/import/number.h"
#include "daemon/common/clock.h"

#define HEADING_LINES_MAX 100

/* Where a log has several of the names for one column, the first in this list is used. */
static const ColumnInfo column_infos[] = {
    {"MsBetweenPresents", COLUMN_LENGTH, NS_PER_MS},
    {"MsBetweenAppPresents", COLUMN_LENGTH, NS_PER_MS},
    {"frametime", COLUMN_LENGTH, NS_PER_MS},
    {"CPUBusy", COLUMN_LENGTH, NS_PER_MS},
    {"CPUWait", COLUMN_MORE_LENGTH, NS_PER_MS},
    {"elapsed", COLUMN_CLOCK, 1},
    {"TimeInMs", COLUMN_CLOCK, NS_PER_MS},
    {"TimeInSeconds", COLUMN_CLOCK, NS_PER_S},
    {"CPUStartTime", COLUMN_CLOCK, NS_PER_MS, true},
    {"CPUStartQPCTime", COLUMN_CLOCK, NS_PER_MS, true},
    {"fps", COLUMN_FPS},
    {"Application", COLUMN_PROGRAM},
    {"ProcessID", COLUMN_PID},
    {"SwapChainAddress", COLUMN_CHAIN},
    {"PresentRuntime", COLUMN_RUNTIME},
    {"Runtime", COLUMN_RUNTIME},
    {"SyncInterval", COLUMN_SYNC},
    {"FrameType", COLUMN_FRAME_TYPE},
    {"Dropped", COLUMN_DROPPED},
    {"DisplayLatency", COLUMN_DISPLAY_LATENCY},
};

/* These are the facts about the machine. MangoHud has them in a table of their own, OCAT and
 * FrameView in extra columns, and CapFrameX in lines like "//KEY=VALUE". */
#define TEXT_FIELD(member) offsetof(FrameLog, member), sizeof(((FrameLog *)0)->member)
static const struct FactInfo {
    const char *name;
    size_t offset, size; /* the fact without a size is the memory, in KiB */
} fact_infos[] = {
    {"os", TEXT_FIELD(machine.os)},
    {"cpu", TEXT_FIELD(machine.cpu)},
    {"Processor", TEXT_FIELD(machine.cpu)},
    {"gpu", TEXT_FIELD(machine.gpus)},
    {"ram"},
    {"kernel", TEXT_FIELD(machine.linux_release)},
    {"driver", TEXT_FIELD(driver)},
    {"Base Driver Version", TEXT_FIELD(driver)},
    {"CreationDate", TEXT_FIELD(date)},
    {"CreationTime", TEXT_FIELD(time)},
};

void cell_copy(char *out, size_t size, const char *cell) {
    text_escape(out, size, cell + (cell[0] == '\'' && strchr("=+-@ ", cell[1] ?: '.')));
}

bool cell_is_missing(const char *cell) {
    static const char *const words[] = {"", "NA", "N/A", "#N/A", "NaN", "null", "-"};

    return name_find(words, COUNT_OF(words), cell, -1) >= 0;
}

static const FactInfo *find_fact(const char *name) {
    FOREACH_ARRAY (fact, fact_infos, COUNT_OF(fact_infos))
        if (strcasecmp(fact->name, name) == 0)
            return fact;
    return NULL;
}

static void take_fact(FrameLog *log, const FactInfo *fact, const char *cell) {
    Number memory;

    if (!fact || cell_is_missing(cell))
        return;
    if (fact->size)
        cell_copy((char *)log + fact->offset, fact->size, cell);
    else if (!number_read(&memory, cell, &(Notation){true}) && memory.value > 0 &&
             memory.value < 1e15)
        log->machine.memory_mb = (int64_t)(memory.value / 1024);
}

void heading_take_facts(const Heading *heading, const Sheet *sheet, FrameLog *log) {
    for (size_t i = 0; i < heading->count; i++)
        take_fact(log, heading->facts[i], sheet_cell(sheet, (int)i));
}

static int find_cell(const Sheet *sheet, const char *name) {
    return name_find(sheet->cells, (int)sheet->count, name, -1);
}

/* Returns the place of the first of the figure's names that the heading has, or -1. */
static int find_figure(const Sheet *sheet, FrameFigure figure) {
    int place = -1;

    FOREACH_ARRAY (name, frame_figure_infos[figure].presentmon, PRESENTMON_NAMES_MAX)
        if (*name && place < 0)
            place = find_cell(sheet, *name);
    return place;
}

static void take_names(Heading *heading, const Sheet *sheet) {
    *heading = (Heading){sheet->count};
    for (size_t i = 0; i < sheet->count; i++)
        heading->facts[i] = find_fact(sheet->cells[i]);
    FOREACH_ARRAY (place, heading->places, COLUMNS)
        *place = -1;
    FOREACH_FRAME_FIGURE (figure) {
        int place = find_figure(sheet, figure);

        heading->figure_places[figure] = figure == FRAME_FIGURE_FRAME_TIME ? -1 : place;
        heading->has_figures |= heading->figure_places[figure] >= 0;
    }
    FOREACH_ARRAY (info, column_infos, COUNT_OF(column_infos))
        if (!heading->infos[info->column] &&
            (heading->places[info->column] = find_cell(sheet, info->name)) >= 0)
            heading->infos[info->column] = info;

    if (heading->places[COLUMN_LENGTH] != find_cell(sheet, "CPUBusy"))
        heading->infos[COLUMN_MORE_LENGTH] = NULL;
}

/* MangoHud does not quote its cells, so a comma in one fact shifts all that follow it. */
static void take_preamble(Heading *heading, Sheet *sheet, FrameLog *log, bool follows_names) {
    char line[256];

    if (follows_names && sheet->count <= heading->count)
        heading_take_facts(heading, sheet, log);

    COPY_STRING(line, sheet_cell(sheet, 0));
    char *value = line, *key = strsep(&value, "=");
    if (value && strncmp(key, "//", 2) == 0)
        take_fact(log, find_fact(key + 2), value);
}

int heading_read(Heading *heading, Sheet *sheet, FrameLog *log, Reason *why) {
    bool follows_names = false;

    while (sheet->line < HEADING_LINES_MAX && sheet_next(sheet, why) > 0) {
        take_preamble(heading, sheet, log, follows_names);
        take_names(heading, sheet);
        follows_names = find_cell(sheet, "os") >= 0 && find_cell(sheet, "kernel") >= 0;
        sheet->keeps_separator = follows_names;
        log->is_mangohud = heading->infos[COLUMN_FPS] && !heading->infos[COLUMN_PROGRAM];

        if (heading->infos[COLUMN_LENGTH] && (log->is_mangohud || heading->infos[COLUMN_PROGRAM])) {
            sheet->keeps_separator = true;
            log->clock = heading->infos[COLUMN_CLOCK] ? heading->infos[COLUMN_CLOCK]->name : NULL;
            return 0;
        }
        if (find_cell(sheet, "0.1% Min FPS") >= 0)
            return reason_set(why, REASON_IMPORT_NO_FRAMES,
                              "%s is MangoHud's summary of a log. The log itself has the same name "
                              "without \"_summary\"",
                              sheet->path);
        if (heading->infos[COLUMN_CHAIN] || (log->is_mangohud && heading->infos[COLUMN_CLOCK]))
            return reason_set(why, REASON_IMPORT_NO_FRAMES, "%s, line %u: there is no column %s",
                              sheet->path, sheet->line,
                              log->is_mangohud ? "frametime, which MangoHud writes from 0.6 on"
                              : heading->infos[COLUMN_LENGTH] ? "Application"
                                                              : "MsBetweenPresents or FrameTime");
    }
    return reason_set(why, REASON_NOT_A_CAPTURE,
                      "%s is not a log of MangoHud or PresentMon either: none of its "
                      "first %d lines names their columns",
                      sheet->path, HEADING_LINES_MAX);
}
