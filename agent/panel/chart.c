/* SPDX-License-Identifier: MIT */
#include "agent/panel/chart.h"

#include <math.h>

#define SCALE_STEP_MIN 36
#define FLAG_PADDING 5
#define FLAG_TEXT_MIN 24

void chart_begin(Chart *chart) {
    GtkStyleContext *style = gtk_widget_get_style_context(chart->area);

    gtk_style_context_get_color(style, &chart->ink);
    gtk_style_context_lookup_color(style, "view_bg_color", &chart->paper);
    gtk_style_context_lookup_color(style, "accent_color", &chart->accent);
    gtk_style_context_lookup_color(style, "error_color", &chart->alarm);
    gtk_style_context_lookup_color(style, "warning_color", &chart->warning);
    chart->flagged_to = chart->left;
}

void chart_use(const Chart *chart, GdkRGBA colour, float opacity) {
    colour.alpha *= opacity;
    gdk_cairo_set_source_rgba(chart->cairo, &colour);
}

void chart_fill(const Chart *chart, double x, double y, double width, double height) {
    cairo_rectangle(chart->cairo, x, y, width, height);
    cairo_fill(chart->cairo);
}

void chart_use_pen(const Chart *chart, const Pen *pen, float opacity) {
    GdkRGBA colour;

    gdk_rgba_parse(&colour, adw_style_manager_get_dark(adw_style_manager_get_default())
                                ? pen->dark
                                : pen->light);
    chart_use(chart, colour, opacity);
    cairo_set_line_width(chart->cairo, 2);
    cairo_set_dash(chart->cairo, pen->dashes, pen->dashes[0] > 0 ? COUNT_OF(pen->dashes) : 0, 0);
}

void chart_add_level(const Chart *chart, double left, double right, double value) {
    double y = chart_y_of(chart, value), last_x = -INFINITY;

    if (cairo_has_current_point(chart->cairo))
        cairo_get_current_point(chart->cairo, &last_x, NULL);
    if (left - last_x >= 1)
        cairo_new_sub_path(chart->cairo);
    cairo_line_to(chart->cairo, left, y);
    cairo_line_to(chart->cairo, right, y);
}

void chart_draw_marker(const Chart *chart, double x, double y) {
    cairo_move_to(chart->cairo, x, y);
    cairo_rel_line_to(chart->cairo, 4, 7);
    cairo_rel_line_to(chart->cairo, -8, 0);
    cairo_fill(chart->cairo);
}

double chart_round_step(double least) {
    double power = pow(10, floor(log10(least)));

    return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}

int chart_decimals(double step) {
    return (int)MAX(-floor(log10(step) + 1e-9), 0);
}

static PangoLayout *small_text_new(const Chart *chart, const char *text) {
    PangoLayout *layout = gtk_widget_create_pango_layout(chart->area, text);
    g_autoptr(PangoAttrList) attributes = pango_attr_list_new();

    pango_attr_list_insert(attributes, pango_attr_scale_new(PANGO_SCALE_SMALL));
    pango_layout_set_attributes(layout, attributes);
    return layout;
}

static void show_text(const Chart *chart, PangoLayout *layout, double x, double y) {
    cairo_move_to(chart->cairo, x, y);
    pango_cairo_show_layout(chart->cairo, layout);
    cairo_new_path(chart->cairo);
}

/* @align is the share of the text's width that lies left of @x. */
static void draw_label(const Chart *chart, double x, double y, double align, const char *text) {
    g_autoptr(PangoLayout) layout = small_text_new(chart, text);
    int width, height;

    pango_layout_get_pixel_size(layout, &width, &height);
    chart_use(chart, chart->ink, 0.7F);
    show_text(chart, layout, CLAMP(x - align * width, 0, gtk_widget_get_width(chart->area) - width),
              y - height / 2.0);
}

double chart_y_of(const Chart *chart, double value) {
    return chart->top + chart->height * (1 - MIN(value / chart->top_value, 1));
}

void chart_draw_rule(const Chart *chart, double value, const char *text) {
    double y = chart_y_of(chart, value);

    chart_use(chart, chart->ink, value > 0 ? 0.1F : 0.35F);
    chart_fill(chart, chart->left, floor(y), chart->width, 1);
    draw_label(chart, chart->left - 6, y, 1, text);
}

void chart_draw_scale(Chart *chart, double most, const char *unit) {
    double step = chart_round_step(most / MAX(chart->height / SCALE_STEP_MIN, 2));
    int lines = (int)ceil(most / step);

    chart->top_value = lines * step;
    for (int i = 0; i <= lines && chart->height > 0; i++) {
        g_autofree char *text = g_strdup_printf("%.*f %s", chart_decimals(step), i * step, unit);

        chart_draw_rule(chart, i * step, text);
    }
}

void chart_draw_tick(const Chart *chart, double x, const char *text) {
    chart_use(chart, chart->ink, 0.35F);
    chart_fill(chart, floor(x), chart->top + chart->height, 1, 4);
    draw_label(chart, x, chart->top + chart->height + 13, 0.5, text);
}

void chart_draw_flag(Chart *chart, double x, double next_x, double top, const char *text) {
    double before = x - chart->flagged_to - 2 * FLAG_PADDING;
    double after = fmin(next_x, chart->left + chart->width) - x - 2 * FLAG_PADDING;
    int width;

    chart_use(chart, chart->warning, 1);
    chart_fill(chart, floor(x), top, 1, chart->top + chart->height - top);
    chart->flagged_to = x;
    if (fmax(before, after) < FLAG_TEXT_MIN)
        return;

    g_autoptr(PangoLayout) layout = small_text_new(chart, text);
    pango_layout_set_ellipsize(layout, PANGO_ELLIPSIZE_END);
    pango_layout_set_width(layout, (int)fmax(before, after) * PANGO_SCALE);
    pango_layout_get_pixel_size(layout, &width, NULL);

    bool stands_after = width <= after || after >= before;
    show_text(chart, layout, stands_after ? x + FLAG_PADDING : x - FLAG_PADDING - width, top);
    if (stands_after)
        chart->flagged_to += FLAG_PADDING + width;
}
