/* SPDX-License-Identifier: MIT */
/* The widgets that all pages are made of. Every text is shown as it is, and never read as
 * markup. */
#pragma once

#include <adwaita.h>

#include "agent/report/table.h"
#include "daemon/common/reason.h"

/* Adds @classes, which are CSS classes separated by spaces, and returns @widget. */
GtkWidget *styled(GtkWidget *widget, const char *classes);

/* Gives @widget the name that a screen reader says. */
GtkWidget *named(GtkWidget *widget, const char *format, ...) _printf_(2);

/* The list of children ends in NULL. */
GtkWidget *box_new(GtkOrientation orientation, int spacing, ...) G_GNUC_NULL_TERMINATED;
#define row_of(spacing, ...) box_new(GTK_ORIENTATION_HORIZONTAL, spacing, __VA_ARGS__, NULL)
#define column_of(spacing, ...) box_new(GTK_ORIENTATION_VERTICAL, spacing, __VA_ARGS__, NULL)
#define card_of(spacing, ...) styled(column_of(spacing, __VA_ARGS__), "card padded")
void box_add(GtkWidget *box, GtkWidget *child);
void box_empty(GtkWidget *box);

/* The first makes a label that is cut short where it does not fit, and the second one that
 * wraps. */
GtkWidget *line_new(const char *classes, const char *format, ...) _printf_(2);
GtkWidget *paragraph_new(const char *classes, const char *format, ...) _printf_(2);
void label_format(GtkWidget *label, const char *format, ...) _printf_(2);

/* These buttons call @action with @data and the button. An icon's @name is also its tooltip. */
GtkWidget *button_new(const char *label, void *action, void *data);
GtkWidget *icon_button_new(const char *icon, const char *name, void *action, void *data);

/* Makes @keys, such as "<Control>f", activate or focus @target while that is in view. */
void bind_key(GtkWidget *target, const char *keys);

/* Adds @controller to @widget and returns it. Its @signal calls @handler with @data first. */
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

/* Makes a drop-down list, which takes ownership of @choices. */
GtkWidget *choice_new(const char *name, GtkStringList *choices);

/* Makes a row for a group, with @suffix at its end unless that is NULL. */
GtkWidget *fact_row_new(const char *title, const char *subtitle, GtkWidget *suffix);
AdwPreferencesGroup *group_new(const char *title);

/* Adds a row without a suffix to a group. It can serve as a FactHandler. */
void group_add_fact(void *group, const char *title, const char *subtitle);

/* Makes a card that says what happened and how to fix it. */
GtkWidget *reason_card_new(const Reason *why);

/* Makes a bar with a title and a subtitle between @before and @after, and stores the two labels. */
GtkWidget *title_bar_new(GtkWidget *before, GtkWidget **title, GtkWidget **subtitle,
                         GtkWidget *after);

/* These put @child in a column of a readable width, without or with scrolling. */
GtkWidget *clamped(GtkWidget *child);
GtkWidget *scrolled(GtkWidget *child);

/* An explainer shows either its @content, or in its place why there is none. */
GtkWidget *explainer_new(GtkWidget *content);
void explainer_show_content(GtkWidget *explainer);
void explainer_show(GtkWidget *explainer, const char *icon, const char *title, const char *text);
void explainer_show_reason(GtkWidget *explainer, const char *title, const Reason *why);
void explainer_show_busy(GtkWidget *explainer, const char *title);

/* choose_path() asks for a file or a directory, and calls @chosen with its path unless the user
 * cancels. */
typedef void PathHandler(void *data, const char *path);
void choose_path(GtkWidget *from, const char *title, GtkFileChooserAction action,
                 PathHandler *chosen, void *data);

/* Does the same for a file to write, and suggests @name for it. */
void choose_new_path(GtkWidget *from, const char *title, const char *name, PathHandler *chosen,
                     void *data);

/* Asks before something is lost, and calls @confirmed with @data if the user agrees. */
void confirm(GtkWidget *from, const char *question, const char *detail, const char *verb,
             void *confirmed, void *data);

/* Makes a modal window over that of @from, which Escape closes. @button, if any, is its default. */
GtkWindow *dialog_new(GtkWidget *from, const char *title, GtkWidget *button, GtkWidget *content);

/* Appends a table with its title to the box that is the handler's data. */
TableHandler box_add_table;
