/* SPDX-License-Identifier: MIT */
/* Writes the flame graph and the table of hot spots. The graph is made of boxes, which the style
 * sheet places and the script zooms. */
#include <math.h>

#include "agent/analysis/call-tree.h"
#include "agent/html/sections.h"
#include "agent/report/causes.h"
#include "daemon/common/text.h"

#define PART_MIN 0.0005
#define HOTSPOTS_SHOWN 12

typedef struct Flame {
    CallTree tree;
    double weight;
} Flame;

static const char *const role_titles[CODE_ROLES] = {
    [CODE_OWN] = "The program",
    [CODE_SYSTEM] = "System",
    [CODE_DISPLAY] = "Display",
    [CODE_DRIVER] = "Driver",
    [CODE_COMPILER] = "Compiler",
    [CODE_GENERATED] = "Generated code",
    [CODE_CUT] = "Thread, or unknown callers",
};

static void write_box(Page *page, const TreeNode *node, double weight) {
    char words[SENTENCE_SIZE];

    words_for_function(words, node->name, node->module);
    fprintf(page->out, "<div class=\"role%d\" style=\"--x:%.6f;--w:%.6f;--row:%zu\">%s", node->role,
            node->start / weight, node->total / weight, node->depth, node->module ? "" : "thread ");
    page_name(page, "", words, "</div>\n");
}

static bool write_boxes(Page *page, unsigned coarseness, const void *data) {
    const Flame *flame = data;
    double part = ldexp(PART_MIN, (int)coarseness);
    unsigned roles = 0;
    size_t rows = 0;

    FOREACH_ARRAY (node, flame->tree.nodes, flame->tree.count)
        if (node->total >= flame->weight * part) {
            rows = MAX(rows, node->depth + 1);
            roles |= 1U << node->role;
        }

    fprintf(page->out, "<div class=\"scroller\"><div class=\"boxes\" style=\"--rows:%zu\">\n",
            rows);
    FOREACH_ARRAY (node, flame->tree.nodes, flame->tree.count)
        if (node->total >= flame->weight * part && ftell(page->out) <= FLAME_BYTES)
            write_box(page, node, flame->weight);
    fputs("</div></div>\n<ul class=\"legend\">\n", page->out);
    for (CodeRole role = 0; role < CODE_ROLES; role++)
        if (roles >> role & 1)
            fprintf(page->out, "<li class=\"role%d\">%s</li>\n", role, role_titles[role]);
    fprintf(page->out,
            "</ul>\n<p class=\"aside\">A box is as wide as its CPU time, and what it calls is "
            "below it. Calls with under %.3g%% of the time are left out.</p>\n",
            100 * part);
    return true;
}

void write_hotspots(Page *page, const char *title, const Hotspot *spots, size_t count,
                    double weight) {
    page_begin_table(page, title, "FUNCTION >WITH-CALLEES >ITSELF SHARE");
    FOREACH_ARRAY (spot, spots, count) {
        char words[SENTENCE_SIZE];

        if (!(spot->self > 0))
            continue;
        words_for_function(words, spot->name, spot->module);
        page_name(page, "<tr><td class=\"name\">", words, "");
        fprintf(page->out, "</td><td class=\"r\">%.1f%%</td><td class=\"r\">%.1f%%</td>",
                100 * spot->total / weight, 100 * spot->self / weight);
        page_bar(page, spot->self / spots->self);
    }
    page_end_table(page);
}

void section_flame(Page *page, const Summary *summary) {
    const Profile *profile = &summary->profile;
    Flame flame = {.weight = profile->weight};

    if (!profile->samples) {
        page_emptiness(page, REASON_NO_SAMPLES);
        return;
    }

    page->out_of_memory |=
        call_tree_build(&flame.tree, profile, false, flame.weight * PART_MIN) < 0;
    fprintf(page->out, "<figure class=\"card flame\" data-total=\"%.0f\">\n", flame.weight);
    page_prose(page, "figcaption", "%zu sample%s%s", profile->samples, PLURAL(profile->samples),
               capture_is_profile(summary->capture)
                   ? " of running threads"
                   : ", of late frames only: `gfxmon run` and `gfxmon attach` sample all the time");
    page_fit(page, FLAME_BYTES, write_boxes, &flame);
    fputs("</figure>\n", page->out);
    call_tree_clear(&flame.tree);
    write_hotspots(page, "The busiest functions", summary->hotspots,
                   MIN(summary->hotspot_count, HOTSPOTS_SHOWN), profile->weight);
}
