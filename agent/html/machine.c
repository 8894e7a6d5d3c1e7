/* SPDX-License-Identifier: MIT */
/* What was recorded and on what, and what the capture lacks. */
#include "agent/analysis/setup.h"
#include "agent/html/sections.h"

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

void section_machine(Page *page, const Summary *summary) {
    const CaptureInfo *info = &summary->capture->head.info;
    Setup setup;

    setup_describe(&setup, summary);
    fputs("<div class=\"pair\">\n<dl class=\"card facts\">\n", page->out);
    for (Aspect aspect = 0; aspect < ASPECT_DEPTH; aspect++)
        if (aspect != ASPECT_WINDOW)
            page_fact(page, aspect_infos[aspect].title,
                      setup.texts[aspect][0]                        ? setup.texts[aspect]
                      : aspect == ASPECT_GPUS && info->machine.cpus ? "none found"
                                                                    : "not known");

    fputs("</dl>\n<dl class=\"card facts\">\n", page->out);
    page_fact(page, "Program", info->executable[0] ? info->executable : info->name);
    facts_list_recording(summary, page_fact, page);
    page_fact(page, "Capture", info->id);
    fputs("</dl>\n</div>\n", page->out);
    if (summary->capture->build_count)
        write_builds(page, summary->capture);
}

void section_notes(Page *page, const Summary *summary) {
    if (!summary->note_count) {
        page_element(page, "p class=\"empty\"",
                     "None: the capture tells of no lost event and of no other fault.");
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
