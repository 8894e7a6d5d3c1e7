/* SPDX-License-Identifier: MIT */
/* The Now page has a card for each program that has a driver loaded, with a live graph while it is
 * recorded. */
#include "agent/analysis/surface.h"
#include "agent/panel/graph.h"
#include "agent/panel/panel.h"
#include "daemon/common/clock.h"
#include "daemon/common/text.h"

#define GRAPH_HEIGHT 150
#define GRAPH_NS (10 * NS_PER_S)

typedef struct Card {
    Panel *panel;
    pid_t pid;
    char path[PATH_MAX]; /* its capture's, or empty */
    GtkWidget *widget, *name, *detail, *rate, *reason, *stop, *attach, *open;
    Graph graph;
    Capture capture;
} Card;

typedef struct Reading {
    pid_t pid;
    char path[PATH_MAX];
    Capture capture;
    const Series *busiest;
    FrameStats stats;
} Reading;

typedef struct NowPage {
    Panel *panel;
    GtkWidget *widget, *buttons, *explainer, *watched, *unwatched;
    GtkWidget *expander, *left_alone; /* the compositor, browsers and the like */
    GHashTable *cards;                /* by pid */
    Work work;
    GArray *readings;
} NowPage;

static void stop(Card *card) {
    remote_call(&card->panel->remote, "Detach", g_variant_new("(u)", card->pid), panel_check_answer,
                card->panel);
}

static void attach(Card *card) {
    remote_call(&card->panel->remote, "Attach", g_variant_new("(ua{sv})", card->pid, NULL),
                panel_check_answer, card->panel);
}

static void open_report(Card *card) {
    captures_open(card->panel, card->path);
}

static Card *card_new(Panel *panel, pid_t pid) {
    Card *card = g_new(Card, 1);

    *card = (Card){panel,
                   pid,
                   .name = line_new("heading", "%s", ""),
                   .detail = line_new("caption dim-label", "%s", ""),
                   .rate = styled(gtk_label_new(NULL), "title-2 numeric"),
                   .reason = paragraph_new("dim-label", "%s", ""),
                   .stop = button_new("Stop", stop, card),
                   .attach = button_new("Record", attach, card),
                   .open = button_new("Report", open_report, card)};
    graph_init(&card->graph, GRAPH_HEIGHT);
    card->widget =
        g_object_ref_sink(card_of(8,
                                  row_of(10, column_of(2, card->name, card->detail), card->rate,
                                         card->open, card->stop, card->attach),
                                  card->reason, card->graph.area));
    return card;
}

static void card_move(Card *card, GtkWidget *box) {
    GtkWidget *parent = gtk_widget_get_parent(card->widget);

    if (parent && parent != box)
        gtk_box_remove(GTK_BOX(parent), card->widget);
    if (box && parent != box)
        box_add(box, card->widget);
}

static void card_free(void *data) {
    Card *card = data;

    card_move(card, NULL);
    g_object_unref(card->widget);
    graph_clear(&card->graph);
    capture_clear(&card->capture);
    g_free(card);
}

static bool has_compute_api(const cJSON *program) {
    FOREACH_JSON (api, cJSON_GetObjectItem(program, "apis"))
        if (g_strv_contains((const char *[]){"opencl", "cuda", NULL}, api->valuestring))
            return true;
    return false;
}

static const char *explain_state(const cJSON *program) {
    if (json_is(program, "state", "counting"))
        return "A desktop program is recorded once it has drawn for 5 s without a pause.";
    if (json_is(program, "state", "waiting"))
        return has_compute_api(program) ? "Waiting for its first frame or launch."
                                        : "Waiting for its first frame.";
    return json_string(program, "message");
}

static void card_update(Card *card, const cJSON *program) {
    const char *name = json_string(program, "name"), *words = explain_state(program);
    bool is_recording = json_is(program, "state", "recording");
    bool is_watched = is_recording || json_is(program, "state", "waiting");
    double fps = json_number(program, "fps"), frames = json_number(program, "frames");
    bool draws = is_recording && frames > 0;
    char detail[200] = "";

    FOREACH_JSON (api, cJSON_GetObjectItem(program, "apis"))
        text_list_add(detail, sizeof(detail), "%s", api->valuestring);
    text_list_add(detail, sizeof(detail), "pid %d", card->pid);
    if (is_recording)
        text_list_add(detail, sizeof(detail), "%s",
                      WORK_WORDS(frames, json_number(program, "launches")));

    COPY_STRING(card->path, is_recording ? json_string(program, "path") : "");
    label_format(card->name, "%s", name);
    label_format(card->detail, "%s", detail);
    label_format(card->rate, fps > 0 ? "%.0f fps" : "Not drawing", fps);
    label_format(card->reason, "%s", words);
    gtk_widget_set_visible(card->reason, words[0]);
    gtk_widget_set_visible(card->rate, draws);
    gtk_widget_set_visible(card->graph.area, draws);
    gtk_widget_set_visible(named(card->open, "Report on %s", name), is_recording);
    gtk_widget_set_visible(named(card->stop, "Stop recording %s", name), is_watched);
    gtk_widget_set_visible(named(card->attach, "Record %s", name), !is_watched);
}

static int has_ended(void *pid, void *card, void *remote) {
    return !remote_find_program(remote, GPOINTER_TO_INT(pid));
}

static void explain(NowPage *page) {
    const Remote *remote = &page->panel->remote;
    Reason why;

    reason_set_plain(&why, REASON_DAEMON_NOT_RUNNING);
    gtk_widget_set_sensitive(page->buttons, remote->running);
    if (gtk_widget_get_first_child(page->watched) || gtk_widget_get_first_child(page->unwatched))
        explainer_show_content(page->explainer);
    else if (!remote->known)
        explainer_show_busy(page->explainer, "Waiting for gfxmond");
    else if (!remote->running)
        explainer_show_reason(page->explainer, "Nothing can be recorded", &why);
    else
        explainer_show(page->explainer, "applications-games-symbolic", "No program is drawing",
                       remote->auto_on
                           ? "Start a game, and it is recorded from its first frame."
                           : "Auto-detect is off. Turn it on in Settings, or attach to a program.");
}

static void on_remote(void *data, const char *name, const cJSON *value) {
    NowPage *page = data;
    Remote *remote = &page->panel->remote;
    int left_alone = 0;

    if (name)
        return;
    g_hash_table_foreach_remove(page->cards, has_ended, remote);
    FOREACH_JSON (program, remote->programs) {
        pid_t pid = (pid_t)json_number(program, "pid");
        Card *card = g_hash_table_lookup(page->cards, GINT_TO_POINTER(pid));
        bool is_left_alone =
            json_is(program, "code", "IGNORED") || json_is(program, "state", "counting");

        if (pid == getpid())
            continue;
        if (!card)
            g_hash_table_insert(page->cards, GINT_TO_POINTER(pid),
                                card = card_new(page->panel, pid));
        card_update(card, program);
        card_move(card, card->path[0]   ? page->watched
                        : is_left_alone ? page->left_alone
                                        : page->unwatched);
        left_alone += is_left_alone;
    }

    g_autofree char *title =
        g_strdup_printf("%d ignored or desktop program%s", left_alone, PLURAL(left_alone));
    g_object_set(page->expander, "label", title, "visible", left_alone > 0, NULL);
    named(page->expander, "%s", title);
    gtk_widget_set_visible(page->watched, gtk_widget_get_first_child(page->watched) != NULL);
    explain(page);
    if (gtk_widget_get_mapped(page->widget))
        work_start(&page->work);
}

static void begin_reading(void *data) {
    NowPage *page = data;

    g_array_set_size(page->readings, 0);
    FOREACH_JSON (program, page->panel->remote.programs) {
        Reading reading = {(pid_t)json_number(program, "pid")};

        COPY_STRING(reading.path, json_string(program, "path"));
        if (json_is(program, "state", "recording") && json_number(program, "frames") > 0)
            g_array_append_val(page->readings, reading);
    }
}

/* A capture that cannot be read has ended or been deleted, and its card is about to go. */
static void read_captures(void *data) {
    const NowPage *page = data;

    FOREACH_ARRAY (reading, (Reading *)page->readings->data, page->readings->len) {
        if (capture_read_recent(&reading->capture, reading->path, &(Reason){}) < 0)
            continue;
        FOREACH_ARRAY (series, reading->capture.series, reading->capture.series_count)
            if (series->count > (reading->busiest ? reading->busiest->count : 0))
                reading->busiest = series;

        _cleanup_(surface_clear) SurfaceSummary surface = {};
        if (reading->busiest &&
            surface_summarise(&surface, &reading->capture, reading->busiest) >= 0)
            reading->stats = surface.stats;
    }
}

static void show_readings(void *data) {
    const NowPage *page = data;

    FOREACH_ARRAY (reading, (Reading *)page->readings->data, page->readings->len) {
        Card *card = g_hash_table_lookup(page->cards, GINT_TO_POINTER(reading->pid));
        const Series *series = reading->busiest;

        if (card && series) {
            int64_t last_ns = series->presents[series->count - 1].time_ns;

            capture_clear(&card->capture);
            card->capture = TAKE_AS(reading->capture, (Capture){});
            graph_show(&card->graph, &card->capture, series, reading->stats.p50_ms,
                       MAX(last_ns - GRAPH_NS, series->presents[0].time_ns), last_ns);
        }
        capture_clear(&reading->capture);
    }
}

static void refresh(void *remote) {
    remote_refresh(remote);
}

static void show_picker(Panel *panel) {
    panel_show(panel, "attach");
}

static void show_launcher(Panel *panel) {
    panel_show(panel, "launch");
}

GtkWidget *now_page_new(Panel *panel) {
    NowPage *page = g_new(NowPage, 1);

    *page = (NowPage){
        panel,
        .buttons = row_of(8, button_new("Attach _to…", show_picker, panel),
                          button_new("Analy_ze application…", show_launcher, panel)),
        .watched = column_of(12, NULL),
        .unwatched = column_of(12, NULL),
        .expander = g_object_new(GTK_TYPE_EXPANDER, "visible", false, NULL),
        .left_alone = styled(column_of(12, NULL), "folded"),
        .cards = g_hash_table_new_full(NULL, NULL, NULL, card_free),
        .work = {begin_reading, read_captures, show_readings, page},
        .readings = g_array_new(false, false, sizeof(Reading)),
    };
    page->explainer = explainer_new(column_of(12, page->watched, page->unwatched));
    gtk_stack_set_vhomogeneous(GTK_STACK(page->explainer), false);
    gtk_expander_set_child(GTK_EXPANDER(page->expander), page->left_alone);
    page->widget = scrolled(column_of(18, page->buttons, page->explainer, page->expander));
    explain(page);
    remote_listen(&panel->remote, on_remote, page);
    panel_keep_fresh(page->widget, refresh, &panel->remote);
    return page->widget;
}
