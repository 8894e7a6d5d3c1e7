/* SPDX-License-Identifier: MIT */
/* Advice, the tables of kernels, transfers and calls, and the GPUs' load. */
#include "agent/report/compute.h"
#include "agent/html/sections.h"
#include "agent/report/gpus.h"

static void write_advice(Page *page, const AdviceList *list) {
    fputs("<h3 id=\"advice\">Advice</h3>\n<ul class=\"card remarks\">\n", page->out);
    FOREACH_ARRAY (advice, list->items, list->count) {
        fputs("<li>", page->out);
        page_text(page, advice->message, TEXT_BYTES);
        fprintf(page->out, " <code>%s</code></li>\n", advice->rule);
    }
    fputs("</ul>\n", page->out);
}

void section_compute(Page *page, const Summary *summary) {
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
    fputs("<h3>GPU load</h3>\n<dl class=\"card facts\">\n", page->out);
    gpus_list_facts(&capture->gpus, page_fact, page);
    fputs("</dl>\n", page->out);
}
