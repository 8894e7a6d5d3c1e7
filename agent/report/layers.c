/* SPDX-License-Identifier: MIT */
#include "agent/report/layers.h"

/* The hues follow Okabe and Ito's palette, and are darker or lighter to suit each background. */
const Pen pens[PENS] = {
    [PEN_BLUE] = {"#0b5cad", "#86c3ff"},           [PEN_ORANGE] = {"#e08a00", "#f5a623", {7, 3}},
    [PEN_GREEN] = {"#00916a", "#3ddba5", {12, 3}}, [PEN_PURPLE] = {"#b8409a", "#f095d5", {4, 3}},
    [PEN_INK] = {"#24272e", "#f2f2f2", {2, 2}},    [PEN_PALE] = {"#9fd0f2", "#3470a6"},
    [PEN_GREY] = {"#b9bcc2", "#6a6e76"},
};

const Layer layers[LAYERS] = {
    {LAYER_PART, FRAME_FIGURE_CPU_TIME, PEN_BLUE},
    {LAYER_PART, FRAME_FIGURE_RUNNABLE, PEN_ORANGE},
    {LAYER_PART, FRAME_FIGURE_BLOCKED, PEN_PALE},
    {LAYER_LINE, FRAME_FIGURE_IN_PRESENT, PEN_PURPLE},
    {LAYER_LINE, FRAME_FIGURE_GPU_TIME, PEN_GREEN},
    {LAYER_LINE, FRAME_FIGURE_DISPLAYED, PEN_INK},
    {LAYER_MARKER, .pen = PEN_PURPLE},
};

const char *layer_title(const Layer *layer) {
    return layer->style == LAYER_MARKER ? DROPPED_TITLE : frame_figure_infos[layer->figure].title;
}

/* Unlike the average and the maximum, the median is only of frames that have not been folded. */
bool layer_is_present(const Layer *layer, const SurfaceSummary *surface) {
    return layer->style == LAYER_MARKER ? surface->series->has_dropped
                                        : !isnan(surface->statistics[layer->figure][STAT_P50]);
}

bool layers_start_stacked(const SurfaceSummary *surface) {
    FOREACH_LAYER (layer)
        if (layer->style == LAYER_PART && !layer_is_present(layer, surface))
            return false;
    return true;
}

void layers_list_choices(const SurfaceSummary *surface, LayerChoiceHandler *handler, void *data) {
    FOREACH_LAYER (layer) {
        const char *title = layer == layers ? "Parts of each frame" : layer_title(layer);
        const char *absence =
            surface->why_absent[layer->figure] ?: "only frames that are folded into totals had it.";

        if (layer == layers || layer->style == LAYER_LINE)
            handler(data, layer, title, layer_is_present(layer, surface) ? NULL : absence);
    }
}

double layer_value(const Layer *layer, const Series *series, const bool *omitted, size_t first,
                   size_t end) {
    size_t frames = 0, known = 0;
    double sum = 0;

    for (size_t i = first; i < end; i++) {
        const Present *present = &series->presents[i];

        if (present->fate == FRAME_UNTIMED || (omitted && omitted[i]))
            continue;

        double value = layer->style != LAYER_MARKER ? series_figure(series, layer->figure, i)
                       : present->is_dropped        ? 1
                                                    : NAN;
        frames++;
        if (!isnan(value)) {
            known++;
            sum += value;
        }
    }
    if (!known)
        return NAN;

    /* A part is averaged over all frames, so that a stack covers only the time that is known. */
    return layer->style == LAYER_MARKER
               ? sum
               : sum / (double)(layer->style == LAYER_PART ? frames : known);
}
