/* SPDX-License-Identifier: MIT */
#include "agent/import/values.h"

#include <math.h>

/* This impossible time stands for any larger number, and for a cell that is no number. */
#define VALUE_MAX 1e18

static int64_t read_value(const Sheet *sheet, int place, Notation notation) {
    const char *cell = sheet_cell(sheet, place);
    Number number;

    /* A spreadsheet may have kept a column with NA in it as text, with the log's decimal points. */
    if (!cell[0] ||
        (number_read(&number, cell, &notation) && number_read(&number, cell, &(Notation){})))
        return cell_is_missing(cell) ? -1 : (int64_t)VALUE_MAX;
    return number.value < 0 ? -1 : llround(fmin(number.value * FRAME_FIGURE_SCALE, VALUE_MAX));
}

/* Returns the rest of @whole after @part, or -1 if either is unknown. */
static int64_t rest_of(int64_t whole, int64_t part) {
    return part >= 0 && whole >= part ? whole - part : -1;
}

void values_read(LoggedValues *values, const Heading *heading, const Sheet *sheet,
                 Notation notation) {
    int64_t *figures = values->figures, *displayed = &figures[FRAME_FIGURE_DISPLAYED];
    int place = heading->figure_places[FRAME_FIGURE_DISPLAYED];

    FOREACH_FRAME_FIGURE (figure)
        figures[figure] = read_value(sheet, heading->figure_places[figure], notation);
    if (place < 0) {
        place = heading->places[COLUMN_DISPLAY_LATENCY];
        *displayed = rest_of(read_value(sheet, place, notation), figures[FRAME_FIGURE_CPU_TIME]);
    }

    /* Version 1 has a column for this, and writes 0 for a time that it lacks. Version 2 leaves out
     * the display time of a dropped frame. */
    values->is_dropped = place >= 0 && (heading->infos[COLUMN_DROPPED]
                                            ? read_value(sheet, heading->places[COLUMN_DROPPED],
                                                         notation) == (int64_t)FRAME_FIGURE_SCALE
                                            : cell_is_missing(sheet_cell(sheet, place)));
    if (values->is_dropped || !*displayed)
        *displayed = -1;
    if (figures[FRAME_FIGURE_LATENCY] <= 0)
        figures[FRAME_FIGURE_LATENCY] = rest_of(figures[FRAME_FIGURE_DISPLAY_LATENCY], *displayed);
}
