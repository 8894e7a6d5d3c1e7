/* SPDX-License-Identifier: MIT */
/* Writes the section Verdict: the report's opening, and the warnings that bear on it. */
#include "agent/html/sections.h"

void write_remedy(Page *page, const char *tag, const Remedy *remedy) {
    (remedy->has_names ? page_element : page_prose)(page, tag, "%s", remedy->text);
}

void write_remedies(Page *page, const Remedy *remedy) {
    const char *for_developer = remedy_info(remedy->code)->for_developer;

    if (!remedy->code)
        return;
    fputs("<dl class=\"facts\">\n<dt>" LABEL_ADVICE "</dt>\n", page->out);
    write_remedy(page, "dd", remedy);
    if (for_developer[0]) {
        page_element(page, "dt", LABEL_DEVELOPER);
        page_prose(page, "dd", "%s", for_developer);
    }
    fputs("</dl>\n", page->out);
}

void section_verdict(Page *page, const Summary *summary) {
    static const char *const tones[] = {
        [TONE_PLAIN] = "", [TONE_GOOD] = "good", [TONE_WARNING] = "warning", [TONE_BAD] = "bad"};
    const Opening *opening = page->opening;
    const CaptureHead *head = &summary->capture->head;

    fprintf(page->out, "<div class=\"card verdict %s\">\n", tones[opening->tone]);
    page_element(page, "p class=\"lead\"", "%s", opening->ran);
    fputs("<dl class=\"facts\">\n<dt>", page->out);
    if (summary->hang)
        fputs("<a href=\"#hang\">" LABEL_COST "</a>", page->out);
    else if (opening->is_about_dips)
        fputs("<a href=\"#dips\">" LABEL_COST "</a>", page->out);
    else if (opening->group && opening->group - summary->groups.items < CAUSES_SHOWN)
        fprintf(page->out, "<a href=\"#cause%td\">" LABEL_COST "</a>",
                opening->group - summary->groups.items);
    else
        fputs(LABEL_COST, page->out);
    fputs("</dt>\n", page->out);
    page_element(page, "dd", "%s", opening->cost);
    page_element(page, "dt", LABEL_ADVICE);
    write_remedy(page, "dd", &opening->advice);
    fputs("</dl>\n", page->out);

    FOREACH_ARRAY (warning, summary->verdict.warnings, summary->verdict.warning_count)
        page_prose(page, "p class=\"caution\"", "%s", warning->message);
    FOREACH_ARRAY (note, summary->notes, summary->note_count)
        if (reason_info(note->code)->level > LEVEL_INFO || note->code == REASON_DETAIL_FOLDED ||
            (!head->frames && !head->launches))
            page_element(page, "p class=\"caution\"", "%s", note->message);
    fputs("</div>\n", page->out);
}
