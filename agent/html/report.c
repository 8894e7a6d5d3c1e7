/* SPDX-License-Identifier: MIT */
#include "agent/html/html.h"
#include "agent/html/sections.h"

static const struct {
    const char *id, *title;
    SectionWriter *write;
    bool is_beyond_logs; /* an imported capture has nothing for it */
} sections[] = {
    {"verdict", "Verdict", section_verdict},
    {"figures", "Figures", section_figures},
    {"frames", "Frame times", section_graphs},
    {"distribution", "Distribution", section_distribution},
    {"stutters", "Stutters", section_stutters},
    {"flame", "Flame graph", section_flame, true},
    {"compute", "Compute and GPU", section_compute, true},
    {"marked", "Domains and tasks", section_annotations, true},
    {"machine", "Machine", section_machine},
    {"notes", "Notes", section_notes},
};

static void write_heading(Page *page, const Summary *summary) {
    const CaptureHead *head = &summary->capture->head;
    char time[TEXT_TIME_SIZE], part[96] = "";

    text_from_time(time, head->info.start_unix_ns);
    if (head->part.end_ns)
        FORMAT(part, " · only from %.3f s to %.3f s", summary->from_s,
               summary->from_s + summary->duration_s);
    page_element(page, "p class=\"subtitle\"", "%s%s%.10s %.5s · %s%s%s", head->label,
                 head->label[0] ? " · " : "", time, time + 11,
                 WORK_WORDS(head->frames, head->launches), head->recording ? " so far" : "", part);

    fputs("</header>\n<nav>", page->out);
    FOREACH_ARRAY (section, sections, COUNT_OF(sections))
        fprintf(page->out, "<a href=\"#%s\">%s</a>\n", section->id, section->title);
    fputs("</nav>\n<main>\n", page->out);
}

static int write_summary(const Summary *summary, FILE *out, Reason *why) {
    Page page;

    page_begin(&page, out, "report", summary->capture->head.info.name);
    write_heading(&page, summary);
    FOREACH_ARRAY (section, sections, COUNT_OF(sections)) {
        fprintf(out, "<section id=\"%s\">\n<h2>%s</h2>\n", section->id, section->title);
        if (section->is_beyond_logs && summary->capture->head.info.via == VIA_IMPORT)
            page_element(&page, "p class=\"empty\"",
                         "This capture was made from a log, which has frame times only.");
        else
            section->write(&page, summary);
        fputs("</section>\n", out);
    }
    return page_end(&page, why);
}

int html_write_report(const Capture *capture, bool json, FILE *out, Reason *why) {
    _cleanup_(summary_clear) Summary summary = {};

    return summary_compute(&summary, capture) < 0 ? reason_out_of_memory(why)
                                                  : write_summary(&summary, out, why);
}
