/* SPDX-License-Identifier: MIT */
#include "agent/panel/legend.h"

#include "agent/panel/chart.h"

#define LINE_SAMPLE_WIDTH 24
#define SAMPLE_SIZE 10
#define REASON_COLUMNS 44

static void draw_sample(GtkDrawingArea *area, cairo_t *cairo, int width, int height, void *pen) {
    LayerStyle style = GPOINTER_TO_UINT(g_object_get_data(G_OBJECT(area), "style"));
    Chart chart = {GTK_WIDGET(area), cairo};
    double middle = floor(height / 2.0);

    chart_use_pen(&chart, pen, 1);
    if (style == LAYER_PART) {
        chart_fill(&chart, 0, middle - SAMPLE_SIZE / 2.0, width, SAMPLE_SIZE);
    } else if (style == LAYER_MARKER) {
        chart_draw_marker(&chart, width / 2.0, middle - 4);
    } else {
        cairo_move_to(cairo, 0, middle);
        cairo_rel_line_to(cairo, width, 0);
        cairo_stroke(cairo);
    }
}

GtkWidget *legend_add(GtkWidget *legend, const Pen *pen, LayerStyle style, const char *text) {
    GtkWidget *label = line_new("caption numeric", "%s", text);
    GtkDrawingArea *sample =
        g_object_new(GTK_TYPE_DRAWING_AREA, "content-width",
                     style == LAYER_LINE ? LINE_SAMPLE_WIDTH : SAMPLE_SIZE, "accessible-role",
                     GTK_ACCESSIBLE_ROLE_PRESENTATION, NULL);

    g_object_set_data(G_OBJECT(sample), "style", GUINT_TO_POINTER(style));
    gtk_drawing_area_set_draw_func(sample, draw_sample, (void *)pen, NULL);
    gtk_widget_set_hexpand(label, false);
    box_add(legend, row_of(5, GTK_WIDGET(sample), label));
    return label;
}

static void on_toggled(ShowChoices *choices, GObject *button) {
    choices->bits ^= GPOINTER_TO_UINT(g_object_get_data(button, "bits"));
    choices->changed(choices->data);
}

void show_choices_add(ShowChoices *choices, unsigned bits, const char *title, const char *absence) {
    if (absence) {
        GtkWidget *reason = paragraph_new("caption dim-label", ABSENCE_FORMAT, title, absence);

        gtk_label_set_max_width_chars(GTK_LABEL(reason), REASON_COLUMNS);
        box_add(choices->box, reason);
        return;
    }

    GtkWidget *button = g_object_new(GTK_TYPE_CHECK_BUTTON, "label", title, "active",
                                     (choices->bits & bits) != 0, NULL);
    g_object_set_data(G_OBJECT(button), "bits", GUINT_TO_POINTER(bits));
    g_signal_connect_swapped(button, "toggled", G_CALLBACK(on_toggled), choices);
    box_add(choices->box, named(button, "%s", title));
}
