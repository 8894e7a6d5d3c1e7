/* SPDX-License-Identifier: MIT */
/* Declares the views that the Captures page opens, and their parts. Each view lasts as long as the
 * program. */
#pragma once

#include "agent/panel/panel.h"
#include "agent/report/opening.h"

/* Returns the name that the user gave the capture, or else the title of its program. */
static inline const char *capture_title(const CaptureHead *head) {
    return head->label[0] ? head->label : head->info.title;
}

/* report.c shows one capture. */
typedef struct Report Report;

/* @buttons stand before the title. */
GtkWidget *report_new(Report **report, Panel *panel, GtkWidget *buttons);

/* @capture is named as on the command line. */
void report_open(Report *report, const char *capture);

/* Frees the capture that was read. */
void report_close(Report *report);

/* causes.c says why frames were slow. */

GtkWidget *opening_card_new(const Opening *opening);

/* Lists the groups of stutters, the dips and the verdict. Each button calls @show with @data and
 * itself. It has its group's worst Hitch as its data "hitch", or its Dip as "dip". */
GtkWidget *causes_new(const Summary *summary, const Opening *opening, void *show, void *data);

/* Shows the cause of a @frame of @surface, with the stacks of its threads. Its button calls
 * @dismiss. */
GtkWidget *frame_card_new(const Capture *capture, const SurfaceSummary *surface, size_t frame,
                          void *dismiss, void *data);

/* Shows the hang with its stacks. Returns NULL if there was none. */
GtkWidget *hang_card_new(const Summary *summary);

/* trace.c lists and searches a capture's compute calls. */
typedef struct TracePage TracePage;

GtkWidget *trace_page_new(TracePage **page);

/* Starts again with an empty search. It keeps no pointer to @head, which is NULL for no capture. */
void trace_page_show(TracePage *page, const CaptureHead *head);

/* code.c shows a kernel's source, IR or assembly. */
typedef struct CodePage CodePage;

GtkWidget *code_page_new(CodePage **page, Panel *panel);

/* The page keeps no pointer to @summary, which is NULL for no capture. */
void code_page_show(CodePage *page, const Summary *summary);

/* exports.c is the dialog that offers each export format. */
typedef struct Exports Exports;

Exports *exports_new(Panel *panel);

/* The dialog keeps no pointer to @capture, and reads its file again. @view is a part to offer, or
 * NULL. */
void exports_show(Exports *exports, const Capture *capture, const Part *view);

/* compare.c sets captures side by side. */
typedef struct Compare Compare;

/* @buttons stand before the title. */
GtkWidget *compare_new(Compare **compare, Panel *panel, GtkWidget *buttons);

/* Takes ownership of @paths, which has from two to SIDES_MAX paths and ends in NULL. The first is
 * side A. */
void compare_open(Compare *compare, char **paths);
