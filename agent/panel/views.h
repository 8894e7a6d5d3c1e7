/* SPDX-License-Identifier: MIT */
/* The views that the Captures page opens, and the parts that they are made of. Each is in the file
 * that its heading names, and lasts as long as the program. */
#pragma once

#include "agent/analysis/summary.h"
#include "agent/panel/panel.h"

/* Gives the name that the user gave the capture, or else the name of its program. */
static inline const char *capture_title(const CaptureHead *head) {
    return head->label[0] ? head->label : head->info.name;
}

/* report.c: The report of one capture has its figures, its graph, and the causes of what is
 * selected there. */
typedef struct Report Report;

/* @buttons stand before the title. */
GtkWidget *report_new(Report **report, Panel *panel, GtkWidget *buttons);

/* @capture is as on the command line. */
void report_open(Report *report, const char *capture);

/* Frees what was read. */
void report_close(Report *report);

/* causes.c: These cards and lists say why frames were slow. */

/* The groups of stutters, and the verdict. A group's button calls @show with @data and itself, and
 * has its worst Hitch as the data "hitch". */
GtkWidget *causes_new(const Summary *summary, void *show, void *data);

/* The cause of a @frame of @surface, and the stacks of its threads. Its button calls @dismiss. */
GtkWidget *frame_card_new(const Capture *capture, const SurfaceSummary *surface, size_t frame,
                          void *dismiss, void *data);

/* The hang, with its stacks, and the crash or failure that the program ended with. NULL if it had
 * none of these. */
GtkWidget *ending_card_new(const Summary *summary);

/* trace.c: The trace lists a capture's compute calls, which are read when it first comes into view.
 */
typedef struct TracePage TracePage;

GtkWidget *trace_page_new(TracePage **page);

/* Begins anew, with no search. It keeps nothing of @head, which is NULL for no capture. */
void trace_page_show(TracePage *page, const CaptureHead *head);

/* code.c: The code view shows the source, IR or assembly of a kernel. No compiler runs until it is
 * in view. */
typedef struct CodePage CodePage;

GtkWidget *code_page_new(CodePage **page, Panel *panel);

/* It keeps nothing of @summary, which is NULL for no capture. */
void code_page_show(CodePage *page, const Summary *summary);

/* exports.c: The export dialog offers each format of `gfxmon export`. */
typedef struct Exports Exports;

Exports *exports_new(Panel *panel);

/* It keeps nothing of @capture, and reads its file again. @view, or NULL, is a part to offer. */
void exports_show(Exports *exports, const Capture *capture, const Part *view);

/* compare.c: The comparison shows verdicts, a plot of frame times and tables for several captures.
 */
typedef struct Compare Compare;

/* @buttons stand before the title. */
GtkWidget *compare_new(Compare **compare, Panel *panel, GtkWidget *buttons);

/* Takes over @paths: from two to SIDES_MAX, and NULL. The others are set against the first. */
void compare_open(Compare *compare, char **paths);
