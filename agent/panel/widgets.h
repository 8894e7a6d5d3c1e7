/* SPDX-License-Identifier: MIT */
/* The pieces that all pages are made of. Every text is shown as it is, and never as markup. */
#pragma once

#include <adwaita.h>

#include "agent/report/table.h"
#include "daemon/common/reason.h"

/* @classes are CSS classes with spaces between them. */
GtkWidget *styled(GtkWidget *widget, const char *classes);

/* Gives @widget the name that a screen reader says. */
GtkWidget *named(GtkWidget *widget, const char *format, ...) _printf_(2);

/* The children end in NULL. */
GtkWidget *box_new(GtkOrientation orientation, int spacing, ...) G_GNUC_NULL_TERMINATED;
#define row_of(spacing, ...) box_new(GTK_ORIENTATION_HORIZONTAL, spacing, __VA_ARGS__, NULL)
#define column_of(spacing, ...) box_new(GTK_ORIENTATION_VERTICAL, spacing, __VA_ARGS__, NULL)
#define card_of(spacing, ...) styled(column_of(spacing, __VA_ARGS__), "card padded")
void box_add(GtkWidget *box, GtkWidget *child);
void box_empty(GtkWidget *box);

/* A line that is cut short where it does not fit, and a text that wraps. */
GtkWidget *line_new(const char *classes, const char *format, ...) _printf_(2);
GtkWidget *paragraph_new(const char *classes, const char *format, ...) _printf_(2);
void label_format(GtkWidget *label, const char *format, ...) _printf_(2);

/* These call @action with @data, and with the button. An icon's @name is also its tooltip. */
GtkWidget *button_new(const char *label, void *action, void *data);
GtkWidget *icon_button_new(const char *icon, const char *name, void *action, void *data);

/* Has @keys, such as "<Control>f", activate @target or give it the focus, while that is in view. */
void bind_key(GtkWidget *target, const char *keys);

/* Adds @controller to @widget, has its @signal call @handler with @data first, and gives it. */
void *control(GtkWidget *widget, void *controller, const char *signal, void *handler, void *data);

/* Calls @moved with @data and the pointer's position, and @left when the pointer leaves @widget. */
void track_pointer(GtkWidget *widget, void *moved, void *left, void *data);

/* Makes an area that @draw paints. A screen reader takes it for an image. */
GtkWidget *canvas_new(int height, GtkDrawingAreaDrawFunc draw, void *data);

/* Draws a line of text, cut to @width and centred vertically in a row of @height at @y. */
void canvas_draw_text(cairo_t *cairo, PangoLayout *layout, const char *text, double x, double y,
                      double width, int height);

/* Adds a toggle button to @row. Only one in the row is on, and at first that is the first. */
GtkWidget *row_add_toggle(GtkWidget *row, const char *label);

/* A drop-down list, which takes over @choices. */
GtkWidget *choice_new(const char *name, GtkStringList *choices);

/* A row of a group, with @suffix, which may be NULL, at its end. */
GtkWidget *fact_row_new(const char *title, const char *subtitle, GtkWidget *suffix);
AdwPreferencesGroup *group_new(const char *title);

/* Adds a row without a suffix to a group. It can serve as a FactHandler. */
void group_add_fact(void *group, const char *title, const char *subtitle);

/* What happened, and the fix. */
GtkWidget *reason_card_new(const Reason *why);

/* A heading with a line below it, for @title and @subtitle, between @before and @after. */
GtkWidget *title_bar_new(GtkWidget *before, GtkWidget **title, GtkWidget **subtitle,
                         GtkWidget *after);

/* @child in a column of a width that reads well, with or without scrolling. */
GtkWidget *clamped(GtkWidget *child);
GtkWidget *scrolled(GtkWidget *child);

/* Shows @content, or in its place why there is none. */
GtkWidget *explainer_new(GtkWidget *content);
void explainer_show_content(GtkWidget *explainer);
void explainer_show(GtkWidget *explainer, const char *icon, const char *title, const char *text);
void explainer_show_reason(GtkWidget *explainer, const char *title, const Reason *why);
void explainer_show_busy(GtkWidget *explainer, const char *title);

/* Asks for a file or a directory, and calls @chosen with its path unless the user cancels. */
typedef void PathHandler(void *data, const char *path);
void choose_path(GtkWidget *from, const char *title, GtkFileChooserAction action,
                 PathHandler *chosen, void *data);

/* Likewise for a file to write, and suggests @name for it. */
void choose_new_path(GtkWidget *from, const char *title, const char *name, PathHandler *chosen,
                     void *data);

/* Calls @confirmed with @data if the user agrees to lose something. */
void confirm(GtkWidget *from, const char *question, const char *detail, const char *verb,
             void *confirmed, void *data);

/* A modal window over that of @from, which Escape closes. @button, if any, is its default. */
GtkWindow *dialog_new(GtkWidget *from, const char *title, GtkWidget *button, GtkWidget *content);

/* Appends a table with its title to the box that is the handler's data. */
TableHandler box_add_table;
