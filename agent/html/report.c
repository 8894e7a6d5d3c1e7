/* SPDX-License-Identifier: MIT */
/* Writes the page of a report: its outline, and the short sections on compute, the machine and the
 * notes. The longer sections have their own files. */
#include "agent/analysis/setup.h"
#include "agent/html/html.h"
#include "agent/html/sections.h"
#include "agent/report/compute.h"
#include "agent/report/locks.h"
#include "agent/report/screens.h"
#include "agent/report/wall.h"

static void write_advice(Page *page, const AdviceList *list) {
    fputs("<h3 id=\"advice\">Advice</h3>\n<ul class=\"card remarks\">\n", page->out);
    FOREACH_ARRAY (advice, list->items, list->count) {
        fputs("<li>", page->out);
        page_text(page, advice->message, TEXT_BYTES);
        fprintf(page->out, " <code>%s</code></li>\n", advice->rule);
    }
    fputs("</ul>\n", page->out);
}

static void section_compute(Page *page, const Summary *summary) {
    const Capture *capture = summary->capture;

    if (summary->advice.count)
        write_advice(page, &summary->advice);
    compute_list_tables(summary, page_table, page);
    if (!capture->computed.function_count)
        page_element(page, "p class=\"empty\"",
                     "No call of OpenCL, CUDA or Vulkan compute was recorded.");
    else if (!capture_is_profile(capture))
        page_prose(page, "p class=\"aside\"",
                   "Auto-detect keeps totals only: `gfxmon attach` "
                   "and `gfxmon run` also record each call and its time.");

    if (!capture->gpus.count) {
        page_element(page, "p class=\"empty\"",
                     "There is no GPU load: the program used no GPU "
                     "whose driver reports one, or ended before the first reading.");
        return;
    }
    page_begin_facts(page, "GPU load");
    gpus_list_facts(&capture->gpus, page_fact, page);
    fputs("</dl>\n", page->out);
}

static void section_locks(Page *page, const Summary *summary) {
    Reason why;

    if (explain_missing_waits(summary->capture, &why))
        page_prose(page, "p class=\"empty\"",
                   "%s `gfxmon run` and `gfxmon attach` record every thread's.", why.message);
    else if (!locks_list_table(summary, page_table, page))
        page_element(page, "p class=\"empty\"", "No thread waited noticeably for a lock.");
}

static void write_builds(Page *page, const Capture *capture) {
    _cleanup_(table_clear) TextTable table = {"llll"};

    table_add_heading(&table, "FILE PART-OF VERSION BUILD-ID");
    FOREACH_ARRAY (build, capture->builds, capture->build_count) {
        table_add(&table, "%s", build->file[0] ? build->file : "-");
        table_add(&table, "%s", build->is_driver ? "the driver" : "the program");
        table_add(&table, "%s", build->version[0] ? build->version : "-");
        table_add(&table, "%s", build->id[0] ? build->id : "-");
    }
    page_table(page, "Builds of the program and the driver", &table);
}

static void section_machine(Page *page, const Summary *summary) {
    const CaptureInfo *info = &summary->capture->head.info;
    Setup setup;

    setup_describe(&setup, summary);
    fputs("<div class=\"pair\">\n<dl class=\"card facts\">\n", page->out);
    for (Aspect aspect = 0; aspect < ASPECT_DEPTH; aspect++)
        if (aspect != ASPECT_WINDOW && aspect != ASPECT_VARIABLES &&
            (aspect != ASPECT_TRANSLATORS || setup.texts[aspect][0]))
            page_fact(page, aspect_infos[aspect].title,
                      setup.texts[aspect][0]                        ? setup.texts[aspect]
                      : aspect == ASPECT_GPUS && info->machine.cpus ? "none found"
                                                                    : "not known");

    fputs("</dl>\n<dl class=\"card facts\">\n", page->out);
    page_fact(page, "Program", info->executable[0] ? info->executable : info->name);
    facts_list_recording(summary, page_fact, page);
    screens_list_facts(summary, page_fact, page);
    page_fact(page, "Capture", info->id);
    fputs("</dl>\n</div>\n", page->out);
    page_fact_list(page, summary, LIST_MACHINE);
    if (summary->capture->build_count)
        write_builds(page, summary->capture);
}

static void section_notes(Page *page, const Summary *summary) {
    if (!summary->note_count) {
        page_element(page, "p class=\"empty\"",
                     "None: no event was lost, and the recording had no other fault.");
        return;
    }

    fputs("<ul class=\"card remarks\">\n", page->out);
    FOREACH_ARRAY (note, summary->notes, summary->note_count) {
        const ReasonInfo *info = reason_info(note->code);

        fputs(info->level > LEVEL_INFO ? "<li class=\"caution\">" : "<li>", page->out);
        page_text(page, note->message, TEXT_BYTES);
        fprintf(page->out, " <code>%s</code>\n", info->name);
        page_prose(page, "p class=\"aside\"", "Fix: %s", info->fix);
        fputs("</li>\n", page->out);
    }
    fputs("</ul>\n", page->out);
}

static const struct {
    const char *id, *title;
    SectionWriter *write;
    bool is_beyond_logs; /* an imported log has nothing for this section */
} sections[] = {
    {"verdict", "Verdict", section_verdict},
    {"figures", "Figures", section_figures},
    {"frames", "Frame times", section_graphs},
    {"distribution", "Distribution", section_distribution},
    {"dips", "Pace and dips", section_pace},
    {"stutters", "Stutters", section_stutters},
    {"flame", "Flame graph", section_flame, true},
    {"locks", "Locks", section_locks, true},
    {"compute", "Compute and GPU", section_compute, true},
    {"marked", "Domains and tasks", section_annotations, true},
    {"machine", "Machine", section_machine},
    {"notes", "Notes", section_notes},
};

static void write_heading(Page *page, const Summary *summary) {
    const CaptureHead *head = &summary->capture->head;
    char time[TEXT_TIME_SIZE], part[96] = "";

    words_for_start(time, head->info.start_unix_ns);
    if (head->part.end_ns)
        FORMAT(part, " · only from %.3f s to %.3f s", summary->from_s,
               summary->from_s + summary->duration_s);
    page_element(page, "p class=\"subtitle\"", "%s%s%s · %s%s%s", head->label,
                 head->label[0] ? " · " : "", time, WORK_WORDS(head->frames, head->launches),
                 head->recording ? " so far" : "", part);

    fputs("</header>\n<nav>", page->out);
    FOREACH_ARRAY (section, sections, COUNT_OF(sections))
        fprintf(page->out, "<a href=\"#%s\">%s</a>\n", section->id, section->title);
    fputs("</nav>\n<main>\n", page->out);
}

static int write_summary(const Summary *summary, FILE *out, Reason *why) {
    Opening opening;
    Page page;

    opening_compose(&opening, summary);
    page_begin(&page, out, "report", summary->capture->head.info.title);
    page.opening = &opening;
    write_heading(&page, summary);
    FOREACH_ARRAY (section, sections, COUNT_OF(sections)) {
        fprintf(out, "<section id=\"%s\">\n<h2>%s</h2>\n", section->id, section->title);
        if (section->is_beyond_logs && summary->capture->head.info.via == VIA_IMPORT)
            page_element(&page, "p class=\"empty\"",
                         "This capture was made from a log, which has only the times of frames.");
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
