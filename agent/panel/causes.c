/* SPDX-License-Identifier: MIT */
/* Makes the cards and lists that say why frames were slow, for a whole capture or for one frame. */
#include "agent/base/redact.h"
#include "agent/panel/views.h"
#include "agent/report/groups.h"
#include "agent/report/worst-dips.h"
#include "daemon/common/text.h"

#define GROUPS_SHOWN 12

static void add_opening_row(GtkGrid *grid, int row, const char *label, const char *text) {
    gtk_grid_attach(
        grid,
        styled(g_object_new(GTK_TYPE_LABEL, "label", label, "xalign", 0.0, "yalign", 0.0, NULL),
               "dim-label"),
        0, row, 1, 1);
    gtk_grid_attach(grid, paragraph_new("", "%s", text), 1, row, 1, 1);
}

GtkWidget *opening_card_new(const Opening *opening) {
    GtkGrid *grid = g_object_new(GTK_TYPE_GRID, "column-spacing", 14, "row-spacing", 2, NULL);

    add_opening_row(grid, 0, LABEL_COST, opening->cost);
    add_opening_row(grid, 1, LABEL_ADVICE, opening->advice.text);
    return card_of(4, paragraph_new("heading", "%s", opening->ran), GTK_WIDGET(grid));
}

/* Makes a row that tells a cost in @sentence, followed by the advice on it. */
static GtkWidget *cost_row_new(const char *title, const char *sentence, const Remedy *remedy,
                               GtkWidget *button) {
    const char *for_developer = remedy_info(remedy->code)->for_developer;
    g_autoptr(GString) text = g_string_new(sentence);

    g_string_append_c(text, '.');
    if (remedy->code)
        g_string_append_printf(text, "\n" LABEL_ADVICE ": %s", remedy->text);
    if (for_developer[0])
        g_string_append_printf(text, "\n" LABEL_DEVELOPER ": %s", for_developer);
    return fact_row_new(title, text->str, button);
}

static void add_groups(AdwPreferencesGroup *list, const Summary *summary,
                       const Recurrence *compiles, void *show, void *data) {
    FOREACH_ARRAY (group, summary->groups.items, MIN(summary->groups.count, GROUPS_SHOWN)) {
        Remedy remedy = remedy_to_show(summary, compiles, group);
        char cause[SENTENCE_SIZE], sentence[SENTENCE_SIZE];
        GtkWidget *button = button_new("Show", show, data);

        words_for_group(cause, summary->capture, group);
        words_for_hitch(sentence, summary->capture, group->worst);
        g_object_set_data(G_OBJECT(named(button, "Show frame %zu", hitch_number(group->worst))),
                          "hitch", (void *)group->worst);

        g_autofree char *title =
            g_strdup_printf("%s: %s", cause, words_for_group_loss((char[SENTENCE_SIZE]){0}, group));
        adw_preferences_group_add(list, cost_row_new(title, sentence, &remedy, button));
    }
}

static void add_dips(AdwPreferencesGroup *list, const Summary *summary, const Recurrence *compiles,
                     void *show, void *data) {
    WorstDips worst;
    char more[64];

    worst_dips_find(&worst, summary, compiles);
    FOREACH_ARRAY (shown, worst.items, worst.count) {
        GtkWidget *button = named(button_new("Show", show, data), "Show the dip at %.1f s",
                                  seconds_into(summary->capture, shown->dip->span.start_ns));
        g_autofree char *title =
            g_strdup_printf("%s: a dip, %.0f ms lost", shown->title, shown->dip->lost_ms);

        g_object_set_data(G_OBJECT(button), "dip", (void *)shown->dip);
        adw_preferences_group_add(list,
                                  cost_row_new(title, shown->sentence, &shown->remedy, button));
    }
    FORMAT(more, "And %zu more", summary->dips.count - worst.count);
    if (summary->dips.count > worst.count)
        group_add_fact(list, more, "`gfxmon report --json` lists all dips.");
    if (worst.count)
        adw_preferences_group_set_description(list, "Dips are yellow in the graph.");
}

GtkWidget *causes_new(const Summary *summary, const Opening *opening, void *show, void *data) {
    const Verdict *verdict = &summary->verdict;
    AdwPreferencesGroup *list = group_new(summary->dips.count     ? "Why it slowed down"
                                          : summary->groups.count ? "Why it stuttered"
                                                                  : "It did not stutter");

    add_dips(list, summary, &opening->compiles, show, data);
    add_groups(list, summary, &opening->compiles, show, data);
    if (verdict->pace.kind)
        group_add_fact(list, "Pace", verdict->pace.message);
    FOREACH_ARRAY (warning, verdict->warnings, verdict->warning_count)
        group_add_fact(list, "Warning", warning->message);
    return GTK_WIDGET(list);
}

static void copy_text(GtkWidget *unused, GtkWidget *button) {
    gdk_clipboard_set_text(gtk_widget_get_clipboard(button),
                           g_object_get_data(G_OBJECT(button), "text"));
}

/* The thread at the end of the chain comes first, and only its stack is expanded. */
static void add_stacks(GtkWidget *card, GString *text, const CaptureEvidence *evidence,
                       const Chain *chain) {
    for (size_t i = chain->length; i-- > 0;) {
        const ChainLink *link = &chain->links[i];
        g_autoptr(GString) calls = g_string_new("");
        g_autofree char *title =
            g_strdup_printf("Stack of thread %s", evidence_thread_name(evidence, link->tid));
        char words[SENTENCE_SIZE];

        FOREACH_CALL (call, evidence, link->stack) {
            words_for_call(words, evidence, call);
            g_string_append_printf(calls, "%s%s", calls->len ? "\n" : "", words);
        }
        if (!calls->len)
            continue;
        g_string_append_printf(text, "\n\n%s:\n%s", title, calls->str);
        box_add(card,
                g_object_new(GTK_TYPE_EXPANDER, "label", title, "expanded",
                             link == chain_end(chain), "child",
                             paragraph_new("caption monospace stack", "%s", calls->str), NULL));
    }
}

/* Makes a card that shows @text, with a button that copies @shared and the stacks. It takes
 * ownership of both texts. @hitch and @button may be NULL. */
static GtkWidget *card_new(GString *text, GString *shared, const Capture *capture,
                           const Hitch *hitch, GtkWidget *button) {
    GtkWidget *copy =
        icon_button_new("edit-copy-symbolic", "Copy for a bug report", copy_text, NULL);
    GtkWidget *row = row_of(0, paragraph_new("", "%s", text->str), copy);
    GtkWidget *card = column_of(6, row);

    if (button)
        box_add(row, button);
    if (hitch)
        add_stacks(card, shared, &capture->evidence, &hitch->blame.chain);
    g_object_set_data_full(G_OBJECT(copy), "text", redact_people(shared->str) ?: strdup(""), free);
    g_string_free(text, true);
    g_string_free(shared, true);
    return styled(card, "card padded");
}

/* A bug report must not say what else its writer was running, so the rival's name is replaced.
 * @hitch may be NULL. */
static const Hitch *without_rival(Hitch *copy, const Hitch *hitch) {
    if (!hitch || !hitch->blame.rival || !hitch->blame.rival[0])
        return hitch;
    *copy = *hitch;
    copy->blame.rival = OTHER_PROGRAM;
    return copy;
}

static GString *describe_ending(const Capture *capture, const Hitch *hang) {
    GString *text = g_string_new("");
    char words[SENTENCE_SIZE];

    words_for_hang(words, capture, hang);
    g_string_printf(text, "The program hung. %s.", words);
    words_for_exit(words, &capture->head.exit);
    if (words[0])
        g_string_append_printf(text, " Then it %s.", words);
    return text;
}

GtkWidget *hang_card_new(const Summary *summary) {
    const Capture *capture = summary->capture;
    const Hitch *hang = summary->hang;

    if (!hang)
        return NULL;
    return card_new(describe_ending(capture, hang),
                    describe_ending(capture, without_rival(&(Hitch){}, hang)), capture, hang, NULL);
}

static GString *describe_frame(const Capture *capture, const Series *series, size_t frame,
                               const Hitch *hitch) {

    GString *text = g_string_new("");
    char sentence[SENTENCE_SIZE];

    if (hitch)
        words_for_hitch(sentence, capture, hitch);
    else
        FORMAT(sentence,
               "Frame %zu took %.2f ms, which is not a stutter compared with the frames around it",
               series->skipped + frame, frame_time_ms(&series->presents[frame]));
    g_string_printf(text, "%s.", sentence);
    if (hitch && !hitch_is_stutter(hitch)) {
        words_for_pause(sentence, capture, hitch);
        g_string_append_printf(text, " This counts as a pause: %s.", sentence);
    }
    return text;
}

GtkWidget *frame_card_new(const Capture *capture, const SurfaceSummary *surface, size_t frame,
                          void *dismiss, void *data) {
    const Hitch *hitch = hitches_of_frame(&surface->hitches, frame);

    return card_new(
        describe_frame(capture, surface->series, frame, hitch),
        describe_frame(capture, surface->series, frame, without_rival(&(Hitch){}, hitch)), capture,
        hitch, icon_button_new("window-close-symbolic", "Select no frame", dismiss, data));
}
