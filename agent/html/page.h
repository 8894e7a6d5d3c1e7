/* SPDX-License-Identifier: MIT */
/* The building blocks of a page. Markup and numbers go straight to `out`. Any text from a capture
 * must go through these functions, which escape it and cut it to a limit. The script takes its
 * words from the page's elements, so a capture has no other way into the page. */
#pragma once

#include "agent/report/opening.h"
#include "agent/report/table.h"

/* A name may take this many bytes of a page, and any other text TEXT_BYTES. */
#define NAME_BYTES 320
#define TEXT_BYTES 1600

typedef struct Page {
    FILE *out;
    bool out_of_memory;
    const Opening *opening; /* NULL in a comparison */
} Page;

/* Writes the page up to its title, and leaves the <header> open for the caller. */
void page_begin(Page *page, FILE *out, const char *kind, const char *title);
int page_end(Page *page, Reason *why);

/* Escapes @text, also for an attribute in double quotes. What is cut off becomes "…". */
void page_text(Page *page, const char *text, size_t limit);

/* Writes a name from the capture between two pieces of markup. */
void page_name(Page *page, const char *before, const char *name, const char *after);

/* Writes a whole element with text in it. @tag is its name, followed by any attributes. */
void page_element(Page *page, const char *tag, const char *format, ...) _printf_(3);

/* Does the same for gfxmon's own words only, in which a `command` is set as code. */
void page_prose(Page *page, const char *tag, const char *format, ...) _printf_(3);

/* Says why a section is empty, in the words of the reason @code. */
void page_emptiness(Page *page, ReasonCode code);

/* Says that @count more of @things were left out, if any were. */
void page_more(Page *page, size_t count, const char *things);

/* Writes a cell with a bar that is filled to @part, from 0 to 1. */
void page_bar(Page *page, double part);

/* These begin and end a table whose rows the caller writes. @title may be NULL. @heading has a word
 * for each column, with "-" for a space, and with ">" in front for a column of numbers. */
void page_begin_table(Page *page, const char *title, const char *heading);
void page_end_table(Page *page);

/* Opens a list for page_fact() under the heading @title. The caller closes it with </dl>. */
void page_begin_facts(Page *page, const char *title);

/* Writes one of the summary's lists with its heading, unless it is empty. */
void page_fact_list(Page *page, const Summary *summary, FactListKind kind);

/* These handlers take the page as their data. page_fact() must be called between <dl> and </dl>. */
TableHandler page_table;
FactHandler page_fact;

/* page_classified_table() is page_table() with a CSS class from @classify on each cell but a row's
 * first. */
typedef const char *CellClassifier(const char *text);
void page_classified_table(Page *page, const char *title, const TextTable *table,
                           CellClassifier *classify);

/* page_fit() calls @writer with a @coarseness of 0, 1 and so on, and keeps the first output of at
 * most @budget bytes. Each step should about halve the output. The writer may return false to skip
 * a step. */
typedef bool FittingWriter(Page *page, unsigned coarseness, const void *data);
void page_fit(Page *page, size_t budget, FittingWriter *writer, const void *data);

/* To chart frame times by percentile, call the first function, then the second for each line, and
 * then the third. @colour counts from 0. */
void page_begin_percentiles(Page *page);
void page_percentiles(Page *page, const char *name, size_t colour, const double *times_ms,
                      size_t count);
void page_end_percentiles(Page *page);
