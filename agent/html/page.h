/* SPDX-License-Identifier: MIT */
/* A page that is being written. Markup and numbers go straight to `out`. Whatever a capture says
 * goes through these functions, which cut it to a limit and keep it text; the script
 * takes its words from the page's elements, so there is no second way in. */
#pragma once

#include "agent/report/facts.h"
#include "agent/report/table.h"

/* The most bytes of a page that a name takes, and any other text. */
#define NAME_BYTES 320
#define TEXT_BYTES 1600

typedef struct Page {
    FILE *out;
    bool out_of_memory;
} Page;

/* Up to and with the start of the heading, which the caller goes on with. */
void page_begin(Page *page, FILE *out, const char *kind, const char *title);
int page_end(Page *page, Reason *why);

/* Also fit for an attribute in double quotes. What is cut off becomes "…". */
void page_text(Page *page, const char *text, size_t limit);

/* Writes a name from the capture between two pieces of markup. */
void page_name(Page *page, const char *before, const char *name, const char *after);

/* A whole element with text in it. @tag is its name, and any attributes. */
void page_element(Page *page, const char *tag, const char *format, ...) _printf_(3);

/* Likewise for gfxmon's own words only, in which a `command` is set as code. */
void page_prose(Page *page, const char *tag, const char *format, ...) _printf_(3);

/* Why there is nothing here, from the catalogue. */
void page_emptiness(Page *page, ReasonCode code);

/* Says that @count more of @things were left out, if any were. */
void page_more(Page *page, size_t count, const char *things);

/* A cell with a bar that is filled to @part, from 0 to 1. */
void page_bar(Page *page, double part);

/* Begin and end a table whose rows the caller writes. @title may be NULL. @heading has a word for
 * each column, with "-" for a space, and a ">" in front if the column is of figures. */
void page_begin_table(Page *page, const char *title, const char *heading);
void page_end_table(Page *page);

/* Opens a list for page_fact() under the heading @title. The caller closes it with </dl>. */
void page_begin_facts(Page *page, const char *title);

/* Writes one of the summary's lists with its heading, unless it is empty. */
void page_fact_list(Page *page, const Summary *summary, FactListKind kind);

/* Their data is the page. The second must be called between <dl> and </dl>. */
TableHandler page_table;
FactHandler page_fact;

/* Likewise, with the class of each cell after a row's first from @classify. */
typedef const char *CellClassifier(const char *text);
void page_classified_table(Page *page, const char *title, const TextTable *table,
                           CellClassifier *classify);

/* Calls @writer with a @coarseness of 0, 1 and so on, and keeps the first outcome of at most
 * @budget bytes. Each step should about halve it. It may give false to pass a step over. */
typedef bool FittingWriter(Page *page, unsigned coarseness, const void *data);
void page_fit(Page *page, size_t budget, FittingWriter *writer, const void *data);

/* A chart of frame times by percentile is the one call, then the other for each line, and the last.
 * @colour counts from 0. */
void page_begin_percentiles(Page *page);
void page_percentiles(Page *page, const char *name, size_t colour, const double *times_ms,
                      size_t count);
void page_end_percentiles(Page *page);
