/* SPDX-License-Identifier: MIT */
/* A graph of frame times can show more of each frame in layers: its parts as a stack, the figures
 * that overlap those as lines, and a marker if it was dropped. This module tells the HTML page and
 * the window which layers there are, how each looks, and what it shows of one frame or of many.
 *
 * Input latency is no layer. Pages are shared, and the frames that have it give away when keys were
 * pressed. */
#pragma once

#include "agent/analysis/curve.h"
#include "agent/report/figures.h"

/* A Pen has a colour for each theme. The colours stay apart for people with colour blindness, and
 * lines differ in their dashes too. */
typedef struct Pen {
    const char *light, *dark;
    double dashes[2]; /* the pixels of a dash and of the gap after it; zeros for a solid line */
} Pen;

typedef enum PenName {
    PEN_BLUE,
    PEN_ORANGE,
    PEN_GREEN,
    PEN_PURPLE,
    PEN_INK,
    LINE_PENS, /* the pens from here on are too faint for a line */
    PEN_PALE = LINE_PENS,
    PEN_GREY,
    PENS,
} PenName;

extern const Pen pens[PENS];

typedef enum LayerStyle {
    LAYER_PART,   /* stacked on the parts before it; the user turns all parts on or off together */
    LAYER_LINE,   /* hidden until the user asks for it */
    LAYER_MARKER, /* always shown, below the time axis */
} LayerStyle;

typedef struct Layer {
    LayerStyle style;
    FrameFigure figure; /* unless it is the marker */
    PenName pen;
} Layer;

#define LAYERS 7
extern const Layer layers[LAYERS];

#define FOREACH_LAYER(layer) for (const Layer *layer = layers; layer < layers + LAYERS; layer++)

/* The parts are painted over a grey bar. That stays visible where they are unknown, and where a
 * pixel's longest frame rises above its average. */
#define UNDIVIDED_PEN PEN_GREY
#define UNDIVIDED_TITLE "Not divided"

#define DROPPED_TITLE "Dropped"

/* A choice that the capture lacks is replaced by this line, with its title and the reason. */
#define ABSENCE_FORMAT "%s: not measured: %s"

const char *layer_title(const Layer *layer);

/* Tells whether any frame of @surface has something for @layer to show. */
bool layer_is_present(const Layer *layer, const SurfaceSummary *surface);

/* A graph starts with its parts stacked, unless it lacks some of them, as an imported log does. */
bool layers_start_stacked(const SurfaceSummary *surface);

/* Passes on each choice that the user has for the graph of @surface. @layer is the first that the
 * choice turns on. If the capture lacks it, @absence says why, and otherwise that is NULL. */
typedef void LayerChoiceHandler(void *data, const Layer *layer, const char *title,
                                const char *absence);
void layers_list_choices(const SurfaceSummary *surface, LayerChoiceHandler *handler, void *data);

/* Returns what @layer shows of the frames from @first up to @end, without those that are true in
 * @omitted, which may be NULL. For a part or a line that is the average in milliseconds, and for
 * the marker the number of dropped frames. It is NAN if there is nothing to show. */
double layer_value(const Layer *layer, const Series *series, const bool *omitted, size_t first,
                   size_t end);
