/* SPDX-License-Identifier: MIT */
#include "agent/panel/flame.h"

#include "agent/analysis/summary.h"
#include "agent/report/causes.h"

#define ROW 20
#define PADDING 4
#define TEXT_WIDTH_MIN 30
#define PART_MIN 0.0005
#define SETTLE_MS 120

static double x_of(const Flame *flame, double weight) {
    return CLAMP((weight - flame->from) / flame->width, 0, 1) * gtk_widget_get_width(flame->area);
}

static void draw_node(const Flame *flame, cairo_t *cairo, PangoLayout *layout,
                      const TreeNode *node) {
    static const GdkRGBA colours[CODE_ROLES] = {
        [CODE_OWN] = {1, 0.75F, 0.44F, 1},          [CODE_SYSTEM] = {0.87F, 0.87F, 0.85F, 1},
        [CODE_DISPLAY] = {0.56F, 0.94F, 0.64F, 1},  [CODE_DRIVER] = {0.6F, 0.76F, 0.95F, 1},
        [CODE_COMPILER] = {0.86F, 0.66F, 0.87F, 1}, [CODE_GENERATED] = {0.98F, 0.94F, 0.42F, 1},
        [CODE_CUT] = {0.75F, 0.75F, 0.74F, 1},
    };
    double left = x_of(flame, node->start), width = x_of(flame, node->start + node->total) - left;
    double top = (double)node->depth * ROW;

    if (width < 1)
        return;
    gdk_cairo_set_source_rgba(cairo, &colours[node->role]);
    cairo_rectangle(cairo, left, top, width - (width > 2), ROW - 1);
    cairo_fill(cairo);
    if (width < TEXT_WIDTH_MIN)
        return;

    cairo_set_source_rgb(cairo, 0.1, 0.1, 0.1);
    canvas_draw_text(cairo, layout, node->name, left + PADDING, top, width - 2 * PADDING, ROW - 1);
}

static void draw(GtkDrawingArea *area, cairo_t *cairo, int width, int height, void *data) {
    const Flame *flame = data;
    g_autoptr(PangoLayout) layout = gtk_widget_create_pango_layout(GTK_WIDGET(area), NULL);

    FOREACH_ARRAY (node, flame->tree.nodes, flame->tree.count)
        draw_node(flame, cairo, layout, node);
}

static const TreeNode *node_at(const Flame *flame, double x, double y) {
    FOREACH_ARRAY (node, flame->tree.nodes, flame->tree.count)
        if (y >= 0 && node->depth == (size_t)(y / ROW) && x >= x_of(flame, node->start) &&
            x < x_of(flame, node->start + node->total))
            return node;
    return NULL;
}

static void on_motion(Flame *flame, double x, double y) {
    const TreeNode *node = node_at(flame, x, y);
    char words[SENTENCE_SIZE];

    if (!node) {
        label_format(flame->caption, "%s", flame->summary ?: "");
        return;
    }
    words_for_function(words, node->name, node->module);
    label_format(flame->caption, "%.1f%%, %.0f ms: %s%s", 100 * node->total / flame->weight,
                 node->total, node->module ? "" : "thread ", words);
}

static void on_leave(Flame *flame) {
    on_motion(flame, -1, -1);
}

/* A click zooms in on a box, or back out if that box has the whole width already. */
static void on_click(Flame *flame, int presses, double x, double y) {
    const TreeNode *node = node_at(flame, x, y);
    bool closer = node && node->total != flame->width;

    flame->from = closer ? node->start : 0;
    flame->width = closer ? node->total : flame->weight;
    gtk_widget_queue_draw(flame->area);
}

static char *summarise(const Flame *flame, const Profile *profile) {
    const ReasonInfo *none = reason_info(REASON_NO_SAMPLES);
    bool all = capture_is_profile(flame->capture);
    size_t count = 0;

    _cleanup_(freep) Hotspot *spots = hotspots_rank(profile, BY_FUNCTION, &count);
    if (!count && all && domain_is_too_fast(flame->selection.surface))
        return g_strdup_printf("%s.", reason_info(REASON_FRAMES_TOO_SHORT)->text);
    if (!count)
        return g_strdup_printf("%s.%s", none->text,
                               all ? "" : " Auto-detect samples only frames that are late.");
    return g_strdup_printf("%zu samples%s; the hottest function is %s (%.0f%%)", profile->samples,
                           all ? "" : " of late frames", spots->name,
                           100 * spots->self / profile->weight);
}

static int rebuild(void *data) {
    _cleanup_(profile_clear) Profile profile = {};
    Flame *flame = data;
    Selection selection = flame->selection;
    size_t rows = 0;

    if (selection.frames)
        selection.frames = flame->frames;
    flame->timer = 0;
    call_tree_clear(&flame->tree);
    g_free(flame->summary);
    if (profile_select(&profile, flame->capture, &selection) < 0 ||
        call_tree_build(&flame->tree, &profile, false, profile.weight * PART_MIN) < 0)
        flame->summary = g_strdup(reason_info(REASON_OUT_OF_RESOURCES)->text);
    else
        flame->summary = summarise(flame, &profile);

    FOREACH_ARRAY (node, flame->tree.nodes, flame->tree.count)
        rows = MAX(rows, node->depth + 1);
    flame->from = 0;
    flame->width = flame->weight = profile.weight;
    gtk_drawing_area_set_content_height(GTK_DRAWING_AREA(flame->area), (int)rows * ROW);
    gtk_widget_set_visible(flame->area, rows > 0);
    gtk_widget_queue_draw(flame->area);
    on_leave(flame);
    return G_SOURCE_REMOVE;
}

static void rebuild_soon(Flame *flame) {
    g_clear_handle_id(&flame->timer, g_source_remove);
    if (flame->capture)
        flame->timer = g_timeout_add(SETTLE_MS, rebuild, flame);
}

void flame_show(Flame *flame, const Capture *capture, const Selection *selection,
                const char *title) {
    const Selection *old = &flame->selection;

    label_format(flame->title, "%s", title);
    gtk_widget_set_visible(flame->choice, selection->frames != FRAMES_ALL);
    if (capture == flame->capture && selection->span.start_ns == old->span.start_ns &&
        selection->span.end_ns == old->span.end_ns && selection->surface == old->surface &&
        selection->frames == old->frames)
        return;
    flame->capture = capture;
    flame->selection = *selection;
    rebuild_soon(flame);
}

void flame_clear(Flame *flame) {
    g_clear_handle_id(&flame->timer, g_source_remove);
    g_free(TAKE(flame->summary));
    call_tree_clear(&flame->tree);
    flame->capture = NULL;
    on_leave(flame);
}

static void choose_frames(Flame *flame, GObject *button) {
    flame->frames = GPOINTER_TO_INT(g_object_get_data(button, "frames"));
    rebuild_soon(flame);
}

static GtkWidget *choice_of_frames_new(Flame *flame) {
    static const char *const labels[] = {[FRAMES_EVERY] = "All frames",
                                         [FRAMES_SLOW] = "Slow frames",
                                         [FRAMES_NORMAL] = "Fast frames"};
    GtkWidget *row = styled(row_of(0, NULL), "linked");

    for (FrameChoice frames = FRAMES_EVERY; frames < COUNT_OF(labels); frames++) {
        GtkWidget *button = row_add_toggle(row, labels[frames]);

        g_object_set_data(G_OBJECT(button), "frames", GINT_TO_POINTER(frames));
        g_signal_connect_swapped(button, "clicked", G_CALLBACK(choose_frames), flame);
    }
    return row;
}

void flame_init(Flame *flame) {
    *flame = (Flame){
        .title = line_new("heading", "%s", ""),
        .choice = choice_of_frames_new(flame),
        .frames = FRAMES_EVERY,
        .caption = line_new("dim-label numeric", "%s", ""),
        .area = canvas_new(0, draw, flame),
    };
    named(styled(flame->area, "caption"), "Flame graph");
    track_pointer(flame->area, on_motion, on_leave, flame);
    control(flame->area, gtk_gesture_click_new(), "released", on_click, flame);
    flame->card = card_of(6, row_of(6, flame->title, flame->choice), flame->caption, flame->area);
}
