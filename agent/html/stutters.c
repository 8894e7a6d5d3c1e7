/* SPDX-License-Identifier: MIT */
/* Writes the section Stutters: each cause with the stacks of its worst stutter, and a table of the
 * longest stutters. */
#include "agent/analysis/stack.h"
#include "agent/html/sections.h"
#include "agent/report/groups.h"
#include "daemon/common/text.h"

#define CALLS_SHOWN 64
#define LONGEST_SHOWN 20

static void write_stack(Page *page, const CaptureEvidence *evidence, const ChainLink *link,
                        bool is_open, size_t room) {
    const char *thread = evidence_thread_name(evidence, link->tid);
    size_t depth = 0;

    fputs(is_open ? "<details open>" : "<details>", page->out);
    page_element(page, "summary", "Stack of thread %s%s(%u)", thread, thread[0] ? " " : "",
                 link->tid);
    fputs("<ol class=\"stack\">\n", page->out);
    FOREACH_CALL (call, evidence, link->stack) {
        const StackFunction *function = &evidence->functions[call->function];
        char words[SENTENCE_SIZE];

        if (++depth > room)
            continue;
        words_for_call(words, evidence, call);
        page_name(page, function->role == CODE_OWN ? "<li class=\"own\">" : "<li>", words,
                  " <small>");
        page_name(page, "", function_has_name(evidence, call->function) ? function->module : "",
                  "</small></li>\n");
    }
    fputs("</ol>\n", page->out);
    page_more(page, depth - MIN(depth, room), "callers");
    fputs("</details>\n", page->out);
}

/* The thread at the end of the chain comes first. */
static void write_stacks(Page *page, const Summary *summary, const Chain *chain, bool opens_first,
                         size_t calls) {
    for (size_t i = chain->length; i-- > 0;)
        if (chain->links[i].stack)
            write_stack(page, &summary->capture->evidence, &chain->links[i],
                        i + 1 == chain->length && opens_first, calls);
}

static void write_hang(Page *page, const Summary *summary, size_t calls) {
    char words[SENTENCE_SIZE];

    words_for_cause(words, summary->capture, summary->hang);
    page_name(page, "<article class=\"card cause\" id=\"hang\">\n<h3>Hang: ", words, "</h3>\n");
    words_for_hang(words, summary->capture, summary->hang);
    page_element(page, "p", "%s.", words);
    write_stacks(page, summary, &summary->hang->blame.chain, true, calls);
    fputs("</article>\n", page->out);
}

static void write_cause(Page *page, const Summary *summary, const StutterGroup *group,
                        size_t calls) {
    Remedy remedy = remedy_to_show(summary, &page->opening->compiles, group);
    const Hitch *worst = group->worst;
    char words[SENTENCE_SIZE];

    words_for_group(words, summary->capture, group);
    fprintf(page->out, "<article class=\"card cause\" id=\"cause%td\">\n<h3>",
            group - summary->groups.items);
    page_text(page, words, NAME_BYTES);
    fprintf(page->out,
            "</h3>\n<div class=\"share\"><i style=\"width:%.1f%%\"></i></div>\n"
            "<p class=\"aside\">%s. The worst: ",
            100 * group->lost_ms / MAX(summary->groups.lost_ms, 1),
            words_for_group_loss(words, group));
    link_frame(page, summary, worst->series, worst->frame);
    fprintf(page->out, ", at %.3f s.</p>\n", seconds_into(summary->capture, worst->span.start_ns));
    words_for_hitch(words, summary->capture, worst);
    page_element(page, "p", "%s.", words);
    write_remedies(page, &remedy);
    write_stacks(page, summary, &worst->blame.chain, group == summary->groups.items, calls);
    fputs("</article>\n", page->out);
}

static bool write_causes(Page *page, unsigned coarseness, const void *data) {
    const Summary *summary = data;
    size_t shown = MIN(summary->groups.count, CAUSES_SHOWN);

    if (summary->hang)
        write_hang(page, summary, CALLS_SHOWN >> coarseness);
    FOREACH_ARRAY (group, summary->groups.items, shown)
        write_cause(page, summary, group, CALLS_SHOWN >> coarseness);
    page_more(page, summary->groups.count - shown, "causes");
    return true;
}

/* Finds the longest stutters, and of equal ones the earliest. Returns their number. */
static size_t find_longest(const Groups *groups, const Hitch *longest[LONGEST_SHOWN + 1]) {
    size_t count = 0;

    FOREACH_ARRAY (hitch, groups->hitches, groups->hitch_count) {
        size_t place = count;

        if (!hitch_is_stutter(*hitch))
            continue;
        for (; place && longest[place - 1]->duration_ms < (*hitch)->duration_ms; place--)
            longest[place] = longest[place - 1];
        longest[place] = *hitch;
        count = MIN(count + 1, LONGEST_SHOWN);
    }
    return count;
}

static void write_longest(Page *page, const Summary *summary) {
    const Hitch *longest[LONGEST_SHOWN + 1];
    size_t count = find_longest(&summary->groups, longest);

    page_begin_table(page, "The longest stutters", "FRAME >AT >TIME >LOST CAUSE >SHARE");
    FOREACH_ARRAY (hitch, longest, count) {
        char cause[SENTENCE_SIZE];

        fputs("<tr><td>", page->out);
        link_frame(page, summary, (*hitch)->series, (*hitch)->frame);
        fprintf(page->out,
                "</td><td class=\"r\">%.3f s</td><td class=\"r\">%.1f ms</td>"
                "<td class=\"r\">%.1f ms</td><td class=\"name\">",
                seconds_into(summary->capture, (*hitch)->span.start_ns), (*hitch)->duration_ms,
                (*hitch)->lost_ms);
        words_for_cause(cause, summary->capture, *hitch);
        page_name(page, "", cause, "</td>");
        fprintf(page->out, "<td class=\"r\">%.0f%%</td>\n",
                100 * (*hitch)->blame.shares[hitch_culprit(*hitch)->cause]);
    }
    page_end_table(page);
    page_more(page, summary->groups.stutter_count - count, "stutters");
}

void section_stutters(Page *page, const Summary *summary) {
    if (summary->groups.count || summary->hang)
        page_fit(page, CAUSES_BYTES, write_causes, summary);
    if (summary->groups.count) {
        write_longest(page, summary);
    } else if (!explain_no_graph(page, summary)) {
        page_element(page, "p class=\"empty\"",
                     "%s: no frame took much longer than those around it%s.",
                     summary->hang ? "No stutter before that" : "None",
                     summary->groups.hitch_count ? ", except for the pauses" : "");
    }
}
