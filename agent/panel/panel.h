/* SPDX-License-Identifier: MIT */
/* The window and its pages. All of them last as long as the program. */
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

/* False if there is no page or dialog called @name. */
bool panel_is_page(const char *name);
void panel_show(Panel *panel, const char *name);

/* A passing message, and three that wait to be read. */
void panel_tell(Panel *panel, const char *format, ...) _printf_(2);
void panel_alert(Panel *panel, const char *title, const char *text);
void panel_explain(Panel *panel, const char *title, const Reason *why);
void panel_fail(Panel *panel, const Reason *why);

/* An AnswerHandler that shows the failure, if there is one. */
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

/* @capture is as on the command line. */
void captures_open(Panel *panel, const char *capture);

/* Likewise, with the way back leading to the history. */
void captures_open_from_history(Panel *panel, const char *capture);

/* Asks the package manager whether it knows of an update, and waits for the answer. Gives a
 * sentence to g_free(). */
char *updates_check(void);
