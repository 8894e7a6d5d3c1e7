/* SPDX-License-Identifier: MIT */
/* Writes the flame graph and the table of hot spots. The graph is made of boxes, which the style
 * sheet places and the script zooms. A capture with waits has two graphs, with and without them,
 * and the style sheet shows the one that the reader chooses. */
#include <math.h>

#include "agent/html/sections.h"
#include "agent/report/annotations.h"
#include "agent/report/wall.h"
#include "daemon/common/text.h"

#define PART_MIN 0.0005
#define HOTSPOTS_SHOWN 12

typedef struct Flame {
    CallTree tree;
    double weight;
    bool is_wall;
    long budget;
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

    if (node->wait)
        fputs("<div class=\"wait\"", page->out);
    else
        fprintf(page->out, "<div class=\"role%d\"", node->role);
    fprintf(page->out, " style=\"--x:%.6f;--w:%.6f;--row:%zu", node->start / weight,
            node->total / weight, node->depth);
    if (node->waiting > 0)
        fprintf(page->out, ";--waits:%.3f", node->waiting / node->total);
    page_name(page, "\">", words_for_node(words, node), "</div>\n");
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
        if (node->total >= flame->weight * part && ftell(page->out) <= flame->budget)
            write_box(page, node, flame->weight);
    fputs("</div></div>\n<ul class=\"legend\">\n", page->out);
    for (CodeRole role = 0; role < CODE_ROLES; role++)
        if (roles >> role & 1)
            fprintf(page->out, "<li class=\"role%d\">%s</li>\n", role, role_titles[role]);
    if (flame->is_wall)
        fputs("<li class=\"wait\">Waiting: the striped part of a box</li>\n", page->out);
    fprintf(page->out,
            "</ul>\n<p class=\"aside\">A box is as wide as its %s, and what it calls is "
            "below it. Calls with under %.3g%% of the time are left out.</p>\n",
            flame->is_wall ? "time, running and waiting" : "CPU time", 100 * part);
    return true;
}

void write_hotspots(Page *page, const char *title, const Hotspot *spots, size_t count,
                    double weight, bool is_wall) {
    page_begin_table(page, title,
                     is_wall ? "FUNCTION SPENT >WITH-CALLEES >ITSELF SHARE"
                             : "FUNCTION >WITH-CALLEES >ITSELF SHARE");
    FOREACH_ARRAY (spot, spots, count) {
        char words[SENTENCE_SIZE];

        if (!(spot->self > 0))
            continue;
        words_for_function(words, spot->name, spot->module);
        page_name(page, "<tr><td class=\"name\">", words, "");
        if (is_wall)
            page_name(page, "</td><td>", words_for_time(words, spot), "");
        fprintf(page->out, "</td><td class=\"r\">%.1f%%</td><td class=\"r\">%.1f%%</td>",
                100 * spot->total / weight, 100 * spot->self / weight);
        page_bar(page, spot->self / spots->self);
    }
    page_end_table(page);
}

void write_left_out(Page *page, const CaptureEvidence *evidence, const LeftOut left_out[OMISSIONS],
                    double weight) {
    char words[SENTENCE_SIZE];

    for (Omission omission = OMIT_IDLE; omission < OMISSIONS; omission++)
        if (words_for_left_out(words, evidence, left_out, omission, weight))
            page_element(page, "p class=\"aside\"", "Left out: %s.", words);
}

static void write_caption(Page *page, const Summary *summary, const Profile *profile,
                          const DomainSummary *domain) {
    if (profile->is_wall)
        page_element(page, "figcaption", "%.0f ms running and %.0f ms waiting%s%s",
                     fmax(profile->weight - profile->waiting, 0), profile->waiting,
                     domain ? ", for the frames of " : "",
                     domain ? domain->surface->series->domain : "");
    else
        page_prose(
            page, "figcaption", "%zu sample%s%s", profile->samples, PLURAL(profile->samples),
            capture_is_profile(summary->capture)
                ? " of running threads"
                : ", of late frames only: `gfxmon run` and `gfxmon attach` sample all the time");
}

/* @domain is the one whose frames @profile has, or NULL. */
static void write_profile(Page *page, const Summary *summary, const Profile *profile,
                          const DomainSummary *domain, long budget) {
    Flame flame = {.weight = profile->weight, .is_wall = profile->is_wall, .budget = budget};
    size_t count = 0;

    if (!profile->count) {
        page_emptiness(page, REASON_NO_SAMPLES);
        return;
    }

    _cleanup_(freep) Hotspot *spots = hotspots_rank(profile, BY_FUNCTION, &count);
    page->out_of_memory |=
        !spots || call_tree_build(&flame.tree, profile, false, flame.weight * PART_MIN) < 0;
    fprintf(page->out, "<figure class=\"card flame\" data-total=\"%.0f\">\n", flame.weight);
    write_caption(page, summary, profile, domain);
    page_fit(page, budget, write_boxes, &flame);
    write_left_out(page, profile->evidence, profile->left_out, profile->weight);
    fputs("</figure>\n", page->out);
    call_tree_clear(&flame.tree);
    write_hotspots(page,
                   profile->is_wall ? "The functions with the most time" : "The busiest functions",
                   spots, MIN(count, HOTSPOTS_SHOWN), profile->weight, profile->is_wall);
}

/* A program whose only frames are a domain's is shown by the time of those frames. */
static int select_wall(Profile *profile, const Summary *summary, const DomainSummary *domain) {
    _cleanup_(crew_clear) Crew crew = {};
    Selection selection = {.waits = &summary->threads};

    if (domain) {
        selection = (Selection){.frames = FRAMES_EVERY,
                                .surface = domain->surface,
                                .crew = &crew,
                                .waits = &summary->threads};
        if (crew_find(&crew, &summary->threads, domain->surface->series) < 0)
            return -ENOMEM;
    }
    return profile_select(profile, summary->capture, &selection);
}

void section_flame(Page *page, const Summary *summary) {
    const DomainSummary *domain = annotations_leading_domain(summary);
    _cleanup_(profile_clear) Profile wall = {};

    if (capture_has_waits(summary->capture))
        page->out_of_memory |= select_wall(&wall, summary, domain) < 0;
    if (!(wall.waiting > 0)) {
        write_profile(page, summary, &summary->profile, NULL, FLAME_BYTES);
        return;
    }

    fputs("<input type=\"radio\" name=\"time\" id=\"with-waits\" checked>"
          "<label for=\"with-waits\">Running and waiting</label>\n"
          "<input type=\"radio\" name=\"time\" id=\"only-running\">"
          "<label for=\"only-running\">Running only, in all threads</label>\n"
          "<div class=\"with-waits\">\n",
          page->out);
    write_profile(page, summary, &wall, domain, FLAME_BYTES / 2);
    fputs("</div>\n<div class=\"only-running\">\n", page->out);
    write_profile(page, summary, &summary->profile, NULL, FLAME_BYTES / 2);
    fputs("</div>\n", page->out);
}
