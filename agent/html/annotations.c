/* SPDX-License-Identifier: MIT */
/* Writes the section on a program's ITT annotations: its frame domains, tasks and counters. */
#include "agent/report/annotations.h"
#include "agent/html/sections.h"
#include "daemon/common/text.h"

#define HOTSPOTS_SHOWN 5

static void write_ranking(Page *page, const char *frames, const Ranking *ranking) {
    char title[128];

    if (ranking->is_wall)
        FORMAT(title, "Hot spots of %s: %zu frame%s, running and waiting", frames, ranking->frames,
               PLURAL(ranking->frames));
    else
        FORMAT(title, "Hot spots of %s: %zu frame%s, %zu sample%s", frames, ranking->frames,
               PLURAL(ranking->frames), ranking->samples, PLURAL(ranking->samples));
    if (ranking->count)
        write_hotspots(page, title, ranking->spots, MIN(ranking->count, HOTSPOTS_SHOWN),
                       ranking->weight, ranking->is_wall);
}

static void write_domain(Page *page, const Summary *summary, const DomainSummary *domain) {
    const char *why_none = annotations_why_no_hotspots(summary->capture, domain);
    const Series *series = domain->surface->series;

    page_element(page, "h3 class=\"domain\"", "Frame domain %s", series->domain);
    if (why_none) {
        page_prose(page, "p class=\"empty\"", "It has no hot spots: %s.", why_none);
        return;
    }

    const Ranking *all = rankings_best(&domain->all);
    write_ranking(page, "all", all);
    write_left_out(page, &summary->capture->evidence, all->left_out, all->weight);
    if (all->is_wall)
        write_ranking(page, "all, by CPU time alone", &domain->all.cpu);
    write_ranking(page, "the slow", rankings_best(&domain->slow));
    if (domain->slow.cpu.frames)
        write_ranking(page, "the fast", rankings_best(&domain->fast));

    page_begin_table(page, "Its longest frames", "FRAME >TIME SPENT-ON");
    FOREACH_ARRAY (longest, domain->longest, domain->longest_count) {
        char words[SENTENCE_SIZE];

        annotations_explain_frame(words, summary->capture, domain->surface, longest->timed.frame,
                                  &longest->rankings);
        fputs("<tr><td>", page->out);
        link_frame(page, summary, series, longest->timed.frame);
        fprintf(page->out, "</td><td class=\"r\">%.2f ms</td><td class=\"name\">",
                longest->timed.duration_ms);
        page_name(page, "", words, "</td>\n");
    }
    page_end_table(page);
}

void section_annotations(Page *page, const Summary *summary) {
    const CaptureAnnotations *annotations = &summary->capture->annotations;
    size_t shown = MIN(summary->domain_count, GRAPHS_EACH);

    if (!shown && !annotations->kind_count && !annotations->gauge_count)
        page_element(page, "p class=\"empty\"", "No ITT frame, task or counter was recorded.");
    FOREACH_ARRAY (domain, summary->domains, shown)
        write_domain(page, summary, domain);
    page_more(page, summary->domain_count - shown, "frame domains");

    page_fact_list(page, summary, LIST_TASKS);
    page_fact_list(page, summary, LIST_COUNTERS);
}
