/* SPDX-License-Identifier: MIT */
#include "agent/panel/plot.h"

#include <math.h>

#include "agent/panel/chart.h"

#define HEIGHT 220
#define LEFT 66
#define RIGHT 8
#define TOP 8
#define FLAG_HEIGHT 16
#define TICK_SPACE 11 /* pixels for each character of a tick's label */
#define SAMPLE_WIDTH 26

/* Points that are closer than this many pixels get no dots. */
#define DOT_SPACE 12

/* Lines differ in their dashes too, for people with colour blindness. */
static void use_pen(cairo_t *cairo, size_t line) {
    static const char *const colours[PLOT_LINES_MAX] = {"#3584e4", "#e66100", "#26a269", "#c061cb",
                                                        "#e01b24", "#2190a4", "#b5835a", "#8b8e8f"};
    static const double dashes[][2] = {{1, 0}, {7, 3}, {2, 3}, {12, 4}};
    GdkRGBA colour;

    gdk_rgba_parse(&colour, colours[line]);
    gdk_cairo_set_source_rgba(cairo, &colour);
    cairo_set_line_width(cairo, 2);
    cairo_set_line_join(cairo, CAIRO_LINE_JOIN_ROUND);
    cairo_set_dash(cairo, dashes[line % COUNT_OF(dashes)], line % COUNT_OF(dashes) ? 2 : 0, 0);
}

static int plot_width(const Plot *plot) {
    return MAX(gtk_widget_get_width(plot->area) - LEFT - RIGHT, 1);
}

/* Each point stands in the middle of a column of this width. */
static double spacing(const Plot *plot) {
    return plot_width(plot) / (double)MAX(plot->count, 1);
}

static double x_of(const Plot *plot, double point) {
    return LEFT + (point + 0.5) * spacing(plot);
}

static double value_of(const Plot *plot, size_t point, size_t line) {
    double value = plot->source->value(plot->data, point, line);

    return isfinite(value) && value >= 0 ? value : NAN;
}

static char *flag_of(const Plot *plot, size_t point) {
    return plot->source->flag ? plot->source->flag(plot->data, point) : NULL;
}

static void draw_ticks(const Plot *plot, const Chart *chart) {
    double free_x = 0;

    for (size_t i = 0; i < plot->count; i++) {
        double x = x_of(plot, (double)i);
        g_autofree char *text = x >= free_x ? plot->source->tick(plot->data, i) : NULL;

        if (text) {
            chart_draw_tick(chart, x, text);
            free_x = x + (double)strlen(text) * TICK_SPACE;
        }
    }
}

/* Each flag is drawn once the position of the next is known. */
static void draw_flags(const Plot *plot, Chart *chart) {
    g_autofree char *text = NULL;
    double x = 0;

    for (size_t i = 0; i <= plot->count; i++) {
        char *next = i < plot->count ? flag_of(plot, i) : NULL;
        double next_x = x_of(plot, (double)i - 0.5);

        if (!next && i < plot->count)
            continue;
        if (text)
            chart_draw_flag(chart, x, next_x, 0, text);
        g_free(TAKE_AS(text, next));
        x = next_x;
    }
}

/* The line skips the points that have no value. */
static void draw_line(const Plot *plot, const Chart *chart, size_t line) {
    use_pen(chart->cairo, line);
    for (size_t i = 0; i < plot->count; i++)
        if (!isnan(value_of(plot, i, line)))
            cairo_line_to(chart->cairo, x_of(plot, (double)i),
                          chart_y_of(chart, value_of(plot, i, line)));
    cairo_stroke(chart->cairo);

    for (size_t i = 0; i < plot->count; i++)
        if (!isnan(value_of(plot, i, line)) && (spacing(plot) >= DOT_SPACE || i == plot->cursor)) {
            cairo_arc(chart->cairo, x_of(plot, (double)i),
                      chart_y_of(chart, value_of(plot, i, line)), i == plot->cursor ? 4.5 : 3, 0,
                      2 * G_PI);
            cairo_fill(chart->cairo);
        }
}

static void draw(GtkDrawingArea *area, cairo_t *cairo, int width, int height, void *data) {
    const Plot *plot = data;
    int top = TOP + (plot->source->flag ? FLAG_HEIGHT : 0);
    Chart chart = {plot->area, cairo, LEFT, top, plot_width(plot), height - top - CHART_BOTTOM};
    double most = 0;

    for (size_t line = 0; line < plot->line_count; line++)
        for (size_t i = 0; i < plot->count; i++)
            most = fmax(most, value_of(plot, i, line));

    chart_begin(&chart);
    chart_draw_scale(&chart, most > 0 ? most : 1, plot->unit);
    draw_ticks(plot, &chart);
    draw_flags(plot, &chart);
    chart_use(&chart, chart.ink, 0.3F);
    if (plot->cursor < plot->count)
        chart_fill(&chart, floor(x_of(plot, (double)plot->cursor)), top, 1, chart.height);
    for (size_t line = 0; line < plot->line_count; line++)
        draw_line(plot, &chart, line);
}

static void read_point(Plot *plot, size_t point) {
    plot->cursor = MIN(point, plot->count);
    gtk_widget_queue_draw(plot->area);
    if (point >= plot->count) {
        label_format(plot->caption, "%s", plot->hint);
        return;
    }

    g_autofree char *title = plot->source->title(plot->data, point), *flag = flag_of(plot, point);
    g_autoptr(GString) text = g_string_new(title);
    const char *separator = ": ";
    for (size_t line = 0; line < plot->line_count; line++)
        if (!isnan(value_of(plot, point, line)))
            g_string_append_printf(text, "%s%s %.*f %s", TAKE_AS(separator, ", "),
                                   plot->lines[line], plot->decimals, value_of(plot, point, line),
                                   plot->unit);
    label_format(plot->caption, "%s%s%s", text->str, flag ? "; " : "", flag ?: "");
}

static void read_at(Plot *plot, double x) {
    read_point(plot, x < LEFT ? plot->count : (size_t)((x - LEFT) / spacing(plot)));
}

/* GTK reports a resting pointer after each change of the layout. That is ignored, because it would
 * undo what a key did. */
static void on_motion(Plot *plot, double x) {
    double before = TAKE_AS(plot->pointer_x, x);

    if (before && before != x)
        read_at(plot, x);
}

static void on_leave(Plot *plot) {
    plot->pointer_x = 0;
    read_point(plot, plot->count);
}

static void activate(const Plot *plot) {
    if (plot->source->activate && plot->cursor < plot->count)
        plot->source->activate(plot->data, plot->cursor);
}

static void on_click(Plot *plot, int presses, double x) {
    gtk_widget_grab_focus(plot->area);
    read_at(plot, x);
    activate(plot);
}

static int on_key(Plot *plot, unsigned key, unsigned code, GdkModifierType modifiers) {
    if (modifiers & GDK_ALT_MASK)
        return false;
    if (key == GDK_KEY_Left)
        read_point(plot, MAX(plot->cursor, 1) - 1);
    else if (key == GDK_KEY_Right)
        read_point(plot, plot->cursor < plot->count ? MIN(plot->cursor + 1, plot->count - 1) : 0);
    else if (key == GDK_KEY_Home || key == GDK_KEY_End)
        read_point(plot, key == GDK_KEY_Home ? 0 : plot->count - 1);
    else if (key == GDK_KEY_Return || key == GDK_KEY_KP_Enter)
        activate(plot);
    else
        return false;
    return true;
}

static void draw_sample(GtkDrawingArea *area, cairo_t *cairo, int width, int height, void *line) {
    use_pen(cairo, GPOINTER_TO_SIZE(line));
    cairo_move_to(cairo, 0, floor(height / 2.0));
    cairo_rel_line_to(cairo, width, 0);
    cairo_stroke(cairo);
}

void plot_add_line(Plot *plot, const char *name, const char *unit, int decimals) {
    GtkDrawingArea *sample =
        g_object_new(GTK_TYPE_DRAWING_AREA, "content-width", SAMPLE_WIDTH, "accessible-role",
                     GTK_ACCESSIBLE_ROLE_PRESENTATION, NULL);

    gtk_drawing_area_set_draw_func(sample, draw_sample, GSIZE_TO_POINTER(plot->line_count), NULL);
    box_add(plot->legend, row_of(6, GTK_WIDGET(sample), styled(gtk_label_new(name), "caption")));
    plot->lines[plot->line_count++] = g_strdup(name);
    plot->unit = unit;
    plot->decimals = decimals;
}

void plot_reset(Plot *plot, size_t count) {
    while (plot->line_count)
        g_free(plot->lines[--plot->line_count]);
    box_empty(plot->legend);
    plot->count = count;
    read_point(plot, count);
}

void plot_init(Plot *plot, const char *name, const char *hint, const PlotSource *source,
               void *data) {
    *plot = (Plot){
        .area = canvas_new(HEIGHT, draw, plot),
        .caption = line_new("dim-label numeric", "%s", hint),
        .legend = g_object_new(GTK_TYPE_BOX, "spacing", 14, "halign", GTK_ALIGN_CENTER, NULL),
        .source = source,
        .data = data,
        .hint = hint,
        .unit = "",
    };
    plot->card = card_of(6, plot->caption, plot->area, plot->legend);
    named(styled(plot->area, "graph"), "%s", name);
    gtk_accessible_update_property(GTK_ACCESSIBLE(plot->area), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION,
                                   "The arrow keys go from point to point", -1);
    gtk_widget_set_focusable(plot->area, true);
    track_pointer(plot->area, on_motion, on_leave, plot);
    control(plot->area, gtk_gesture_click_new(), "released", on_click, plot);
    control(plot->area, gtk_event_controller_key_new(), "key-pressed", on_key, plot);
}
