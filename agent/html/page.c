/* SPDX-License-Identifier: MIT */
#include "agent/html/page.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

#define COARSENESS_MAX 24

/* A cell that is longer than this may be broken within a word. */
#define WRAPPED_FROM 40

/* The second policy adds to the first, and applies to everything after it. So once the page's own
 * script has run, no other script can. */
#define POLICY(text) "<meta http-equiv=\"Content-Security-Policy\" content=\"" text "\">\n"
#define FIRST_POLICY                                                                     \
    POLICY("default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; " \
           "img-src data:; base-uri 'none'; form-action 'none'")
#define SECOND_POLICY POLICY("script-src 'none'")

EMBED_FILE(page_style, "agent/html/assets/page.css");
EMBED_FILE(plot_script, "agent/html/assets/plot.js");
EMBED_FILE(layers_script, "agent/html/assets/layers.js");
EMBED_FILE(tracks_script, "agent/html/assets/tracks.js");
EMBED_FILE(graph_script, "agent/html/assets/graph.js");
EMBED_FILE(percentiles_script, "agent/html/assets/percentiles.js");
EMBED_FILE(flame_script, "agent/html/assets/flame.js");
EMBED_FILE(page_script, "agent/html/assets/page.js");

void page_begin(Page *page, FILE *out, const char *kind, const char *title) {
    *page = (Page){out};
    fprintf(out,
            "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n" FIRST_POLICY
            "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
            "<meta name=\"generator\" content=\"gfxmon " GFXMON_VERSION "\">\n"
            "<link rel=\"icon\" href=\"data:,\">\n"
            "<style>\n%s</style>\n<script>\n%s%s%s%s%s%s%s</script>\n" SECOND_POLICY,
            page_style, plot_script, layers_script, tracks_script, graph_script, percentiles_script,
            flame_script, page_script);
    page_element(page, "title", "%s: gfxmon %s", title, kind);
    fprintf(out, "</head>\n<body>\n<header>\n<p class=\"brand\"><b>gfxmon</b> %s</p>\n", kind);
    page_element(page, "h1", "%s", title);
}

int page_end(Page *page, Reason *why) {
    fputs(
        "</main>\n<footer>Made by gfxmon " GFXMON_VERSION ". This file stands alone and loads "
        "nothing. Unless it was made with --with-names, it leaves out other programs, user names, "
        "home folders and the values of -D. Very long names are cut.</footer>\n"
        "</body>\n</html>\n",
        page->out);
    return page->out_of_memory ? reason_out_of_memory(why) : 0;
}

void page_text(Page *page, const char *text, size_t limit) {
    static const char *const entities[UCHAR_MAX + 1] = {
        ['&'] = "&amp;", ['<'] = "&lt;", ['>'] = "&gt;", ['"'] = "&quot;"};
    const unsigned char *next = (const unsigned char *)text;

    /* The text is never cut within a UTF-8 character. */
    for (size_t used = 0; *next && (used < limit || (*next & 0xc0) == 0x80); next++) {
        used += entities[*next] ? strlen(entities[*next]) : 1;
        if (entities[*next])
            fputs(entities[*next], page->out);
        else
            fputc(*next, page->out);
    }
    if (*next)
        fputs("…", page->out);
}

void page_name(Page *page, const char *before, const char *name, const char *after) {
    fputs(before, page->out);
    page_text(page, name, NAME_BYTES);
    fputs(after, page->out);
}

/* Text between two of the characters in @quotes is set as code. */
__attribute__((format(printf, 4, 0))) static void write_element(Page *page, const char *tag,
                                                                const char *quotes,
                                                                const char *format,
                                                                va_list arguments) {
    char text[4 * TEXT_BYTES], *rest = text;

    vsnprintf(text, sizeof(text), format, arguments);
    fprintf(page->out, "<%s>", tag);
    for (bool is_code = false; rest; is_code = !is_code) {
        fputs(is_code ? "<kbd>" : "", page->out);
        page_text(page, strsep(&rest, quotes), TEXT_BYTES);
        fputs(is_code ? "</kbd>" : "", page->out);
    }
    fprintf(page->out, "</%.*s>\n", (int)strcspn(tag, " "), tag);
}

void page_element(Page *page, const char *tag, const char *format, ...) {
    va_list arguments;

    va_start(arguments, format);
    write_element(page, tag, "", format, arguments);
    va_end(arguments);
}

void page_prose(Page *page, const char *tag, const char *format, ...) {
    va_list arguments;

    va_start(arguments, format);
    write_element(page, tag, "`", format, arguments);
    va_end(arguments);
}

void page_emptiness(Page *page, ReasonCode code) {
    page_prose(page, "p class=\"empty\"", "%s. %s", reason_info(code)->text,
               reason_info(code)->fix);
}

void page_more(Page *page, size_t count, const char *things) {
    if (count)
        page_prose(page, "p class=\"aside\"",
                   "Left out: %zu more %s, which `gfxmon report --json` lists.", count, things);
}

void page_bar(Page *page, double part) {
    fprintf(page->out, "<td class=\"bar\">");
    if (part > 0)
        fprintf(page->out, "<i style=\"width:%.1f%%\"></i>", 100 * fmin(part, 1));
    fputs("</td>", page->out);
}

static void open_table(Page *page, const char *title) {
    if (title)
        page_element(page, "h3", "%s", title);
    fputs("<div class=\"card table\"><table>\n<tr>", page->out);
}

static void write_column_name(Page *page, const char *word, bool of_figures) {
    fputs(of_figures ? "<th class=\"r\">" : "<th>", page->out);
    for (; *word; word++)
        fputc(*word == '-' ? ' ' : *word, page->out);
    fputs("</th>", page->out);
}

void page_begin_table(Page *page, const char *title, const char *heading) {
    _cleanup_(table_clear) TextTable words = {};

    table_add_heading(&words, heading);
    open_table(page, title);
    FOREACH_ARRAY (word, words.cells, words.count)
        write_column_name(page, *word + (**word == '>'), **word == '>');
}

void page_end_table(Page *page) {
    fputs("</table></div>\n", page->out);
}

void page_classified_table(Page *page, const char *title, const TextTable *table,
                           CellClassifier *classify) {
    size_t columns = strlen(table->alignments);

    open_table(page, title);
    for (size_t i = 0; i < columns; i++)
        write_column_name(page, table->cells[i], table->alignments[i] == 'r');
    for (size_t i = columns; columns && i < table->count; i++) {
        const char *text = table->wholes[i] ?: table->cells[i];

        fprintf(page->out, "%s<td class=\"%c%s %s\">", i % columns ? "" : "\n<tr>",
                table->alignments[i % columns], strlen(text) > WRAPPED_FROM ? " name" : "",
                classify && i % columns ? classify(text) : "");
        page_name(page, "", text, "</td>");
    }
    page_end_table(page);
}

void page_table(void *page, const char *title, const TextTable *table) {
    page_classified_table(page, title, table, NULL);
}

void page_begin_facts(Page *page, const char *title) {
    fprintf(page->out, "<h3>%s</h3>\n<dl class=\"card facts\">\n", title);
}

void page_fact(void *page, const char *label, const char *text) {
    page_element(page, "dt", "%s", label);
    page_element(page, "dd", "%s", text);
}

void page_fact_list(Page *page, const Summary *summary, FactListKind kind) {
    FactList list = fact_list(summary, kind);

    if (!list.count)
        return;
    page_begin_facts(page, list.title);
    list.tell(summary, list.shown, page_fact, page);
    fputs("</dl>\n", page->out);
    page_more(page, list.count - list.shown, list.things);
}

void page_fit(Page *page, size_t budget, FittingWriter *writer, const void *data) {
    FILE *out = page->out;
    bool fits = false;

    for (unsigned coarseness = 0; coarseness < COARSENESS_MAX && !fits; coarseness++) {
        _cleanup_(freep) char *draft = NULL;
        size_t size = 0;

        if (!(page->out = open_memstream(&draft, &size)))
            break;

        bool is_written = writer(page, coarseness, data) && !ferror(page->out);
        fits = fclose(page->out) == 0 && is_written && size <= budget;
        if (fits)
            fwrite(draft, 1, size, out);
    }
    page->out = out;
    page->out_of_memory |= !fits;
}

void page_begin_percentiles(Page *page) {
    fputs("<figure class=\"card percentiles\">\n<figcaption>Frame time by percentile, from the 1st "
          "to the 99th. Lower is faster, and flatter is smoother.</figcaption>\n"
          "<noscript><p class=\"aside\">This chart needs JavaScript.</p></noscript>\n"
          "<ul class=\"legend\">\n",
          page->out);
}

/* The last percentile is left out. It is the longest frame, which would flatten all the others. */
void page_percentiles(Page *page, const char *name, size_t colour, const double *times_ms,
                      size_t count) {
    fprintf(page->out, "<li class=\"side%zu\" data-times=\"", colour);
    FOREACH_ARRAY (time, times_ms, count - 1)
        fprintf(page->out, "%s%.5g", time == times_ms ? "" : " ", *time);
    page_name(page, "\">", name, "</li>\n");
}

void page_end_percentiles(Page *page) {
    fputs("</ul>\n</figure>\n", page->out);
}
