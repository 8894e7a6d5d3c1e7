/* SPDX-License-Identifier: MIT */
/* The Panel is the window with its pages and dialogs. All of them last as long as the program. */
#pragma once

#include "agent/panel/widgets.h"

#include "agent/desktop/remote.h"
#include "agent/panel/work.h"

typedef struct CapturesPage CapturesPage;
typedef struct Saver Saver;

typedef struct Panel {
    Remote remote;
    GtkWidget *window, *pages, *toasts, *meters;
    GtkWindow *picker, *launcher;
    CapturesPage *captures;
    Saver *saver;
} Panel;

void panel_build(Panel *panel, GtkApplication *application);

/* Tells whether a page or a dialog is called @name. */
bool panel_is_page(const char *name);
void panel_show(Panel *panel, const char *name);

/* The first shows a message that goes away by itself. The other three open a dialog. */
void panel_tell(Panel *panel, const char *format, ...) _printf_(2);
void panel_alert(Panel *panel, const char *title, const char *text);
void panel_explain(Panel *panel, const char *title, const Reason *why);
void panel_fail(Panel *panel, const Reason *why);

/* This is an AnswerHandler that shows the failure, if there is one. */
void panel_check_answer(void *panel, const cJSON *result, const Reason *why);

/* Shows the progress of @work at the foot of the window, whenever that takes long. */
void panel_add_meter(Panel *panel, Work *work, const char *title);

/* Calls @refresh with @data when @page comes into view, and each second while it is. */
void panel_keep_fresh(GtkWidget *page, void (*refresh)(void *data), void *data);

GtkWidget *now_page_new(Panel *panel);
GtkWidget *captures_page_new(Panel *panel);
GtkWidget *history_page_new(Panel *panel);
GtkWidget *log_page_new(Panel *panel);
GtkWidget *settings_page_new(Panel *panel);
GtkWidget *about_page_new(Panel *panel);
GtkWindow *picker_new(Panel *panel);
GtkWindow *launcher_new(Panel *panel);

/* Opens the report of @capture, which is named as on the command line. */
void captures_open(Panel *panel, const char *capture);

/* Does the same, with a back button that leads to the history. */
void captures_open_from_history(Panel *panel, const char *capture);

/* Asks the package manager whether it knows of an update, and waits for the answer. Gives a
 * sentence to g_free(). */
char *updates_check(void);
