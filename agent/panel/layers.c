/* SPDX-License-Identifier: MIT */
#include "agent/panel/layers.h"

static unsigned bit_of(const Layer *layer) {
    return 1U << (layer - layers);
}

static unsigned bits_of_style(LayerStyle style) {
    unsigned bits = 0;

    FOREACH_LAYER (layer)
        bits |= layer->style == style ? bit_of(layer) : 0;
    return bits;
}

static bool shows(const LayerView *view, unsigned bits) {
    return view->present & view->choices.bits & bits;
}

bool layer_view_is_stacked(const LayerView *view) {
    return shows(view, bits_of_style(LAYER_PART));
}

static void follow_choices(void *data) {
    LayerView *view = data;

    box_empty(view->legend);
    FOREACH_LAYER (layer) {
        bool is_last_part = layer->style == LAYER_PART && layer[1].style != LAYER_PART;

        if (shows(view, bit_of(layer)))
            legend_add(view->legend, &pens[layer->pen], layer->style, layer_title(layer));
        if (is_last_part && layer_view_is_stacked(view))
            legend_add(view->legend, &pens[UNDIVIDED_PEN], LAYER_PART, UNDIVIDED_TITLE);
    }
    gtk_widget_set_visible(view->legend, shows(view, UINT_MAX));
    gtk_widget_queue_draw(view->area);
}

static void add_choice(void *data, const Layer *layer, const char *title, const char *absence) {
    show_choices_add(data, layer->style == LAYER_PART ? bits_of_style(LAYER_PART) : bit_of(layer),
                     title, absence);
}

void layer_view_show(LayerView *view, const SurfaceSummary *surface) {
    view->present = 0;
    box_empty(view->choices.box);
    gtk_widget_set_visible(view->choices.box, surface != NULL);
    if (surface) {
        FOREACH_LAYER (layer)
            view->present |= layer_is_present(layer, surface) ? bit_of(layer) : 0;
        view->choices.bits &= ~bits_of_style(LAYER_PART);
        view->choices.bits |= layers_start_stacked(surface) ? bits_of_style(LAYER_PART) : 0;
        layers_list_choices(surface, add_choice, &view->choices);
    }
    follow_choices(view);
}

void layer_view_init(LayerView *view, GtkWidget *area) {
    *view = (LayerView){
        .legend = row_of(14, NULL),
        .choices = {column_of(4, NULL), bits_of_style(LAYER_MARKER), follow_choices, view},
        .area = area,
    };
}

double layer_view_measure(const LayerView *view, const Series *series, Column *column) {
    double highest = 0;

    FOREACH_LAYER (layer) {
        double value = shows(view, bit_of(layer))
                           ? layer_value(layer, series, NULL, column->step.first, column->step.end)
                           : NAN;

        column->values[layer - layers] = value;
        highest = layer->style == LAYER_LINE ? fmax(highest, value) : highest;
    }
    return highest;
}

/* The parts divide the bar by their shares, so that one which goes past the scale shows them all.
 */
void layers_draw_stack(const Chart *chart, const Column *column) {
    double floor_y = chart->top + chart->height, width = column->right - column->left, filled = 0;
    double height = floor_y - chart_y_of(chart, column->step.mean_ms);
    double top = chart_y_of(chart, column->step.max_ms);

    width -= width > 5;
    chart_use_pen(chart, &pens[UNDIVIDED_PEN], 1);
    chart_fill(chart, column->left, top, width, floor_y - top);
    FOREACH_LAYER (layer) {
        double share = column->values[layer - layers] / column->step.mean_ms;

        if (layer->style != LAYER_PART || !(share > 0))
            continue;
        share = fmin(share, 1 - filled);
        filled += share;
        chart_use_pen(chart, &pens[layer->pen], 1);
        chart_fill(chart, column->left, floor_y - filled * height, width, share * height);
    }
}

/* A border in the background's colour sets the line off from the stack behind it. */
static void draw_line(const Chart *chart, const Layer *layer, const Column *columns, size_t count) {
    FOREACH_ARRAY (column, columns, count)
        if (!isnan(column->values[layer - layers]))
            chart_add_level(chart, column->left, column->right, column->values[layer - layers]);

    chart_use(chart, chart->paper, 0.7F);
    cairo_set_dash(chart->cairo, NULL, 0, 0);
    cairo_set_line_width(chart->cairo, 4);
    cairo_set_line_join(chart->cairo, CAIRO_LINE_JOIN_BEVEL);
    cairo_stroke_preserve(chart->cairo);
    chart_use_pen(chart, &pens[layer->pen], 1);
    cairo_stroke(chart->cairo);
}

static void draw_markers(const Chart *chart, const Layer *layer, const Column *columns,
                         size_t count) {
    chart_use_pen(chart, &pens[layer->pen], 1);
    FOREACH_ARRAY (column, columns, count)
        if (column->values[layer - layers] > 0)
            chart_draw_marker(chart, (column->left + column->right) / 2,
                              chart->top + chart->height + 1);
}

void layers_draw_overlays(const Chart *chart, const Column *columns, size_t count) {
    FOREACH_LAYER (layer)
        if (layer->style == LAYER_LINE)
            draw_line(chart, layer, columns, count);
        else if (layer->style == LAYER_MARKER)
            draw_markers(chart, layer, columns, count);
}
