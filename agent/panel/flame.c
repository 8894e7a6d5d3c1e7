/* SPDX-License-Identifier: MIT */
#include "agent/panel/flame.h"

#include "agent/analysis/summary.h"
#include "agent/report/wall.h"

#define ROW 20
#define PADDING 4
#define TEXT_WIDTH_MIN 30
#define PART_MIN 0.0005
#define SETTLE_MS 120
#define STRIPE 4
#define KEY_WIDTH 24
#define KEY_HEIGHT 12

static double x_of(const Flame *flame, double weight) {
    return CLAMP((weight - flame->from) / flame->width, 0, 1) * gtk_widget_get_width(flame->area);
}

/* The boxes are light in both themes, because their text is dark. */
static void fill_waiting(cairo_t *cairo, double left, double top, double width, double height) {
    cairo_pattern_t *stripes = cairo_pattern_create_linear(0, 0, STRIPE, STRIPE);

    cairo_pattern_add_color_stop_rgb(stripes, 0.5, 0.89, 0.97, 0.97);
    cairo_pattern_add_color_stop_rgb(stripes, 0.5, 0.59, 0.82, 0.85);
    cairo_pattern_set_extend(stripes, CAIRO_EXTEND_REPEAT);
    cairo_set_source(cairo, stripes);
    cairo_pattern_destroy(stripes);
    cairo_rectangle(cairo, left, top, width, height);
    cairo_fill(cairo);
}

static void draw_key(GtkDrawingArea *area, cairo_t *cairo, int width, int height, void *data) {
    fill_waiting(cairo, 0, (height - KEY_HEIGHT) / 2.0, width, KEY_HEIGHT);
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
    double filled = width - (width > 2), striped = filled * node->waiting / node->total;

    if (width < 1)
        return;
    gdk_cairo_set_source_rgba(cairo, &colours[node->role]);
    cairo_rectangle(cairo, left, top, filled, ROW - 1);
    cairo_fill(cairo);
    if (striped > 0)
        fill_waiting(cairo, left + filled - striped, top, striped, ROW - 1);
    if (width < TEXT_WIDTH_MIN)
        return;

    cairo_set_source_rgb(cairo, 0.1, 0.1, 0.1);
    canvas_draw_text(cairo, layout, tree_node_name(node), left + PADDING, top, width - 2 * PADDING,
                     ROW - 1);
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
    char words[SENTENCE_SIZE], waiting[64] = "";

    if (!node) {
        label_format(flame->caption, "%s", flame->summary ?: "");
        return;
    }
    if (node->waiting > 0)
        FORMAT(waiting, ", of which %.0f ms waiting", node->waiting);
    label_format(flame->caption, "%.1f%%, %.0f ms%s: %s", 100 * node->total / flame->weight,
                 node->total, waiting, words_for_node(words, node));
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
    char words[SENTENCE_SIZE];
    size_t count = 0;

    _cleanup_(freep) Hotspot *spots = hotspots_rank(profile, BY_FUNCTION, &count);
    if (!count && all && domain_is_too_fast(flame->selection.surface))
        return g_strdup_printf("%s.", reason_info(REASON_FRAMES_TOO_SHORT)->text);
    if (!count)
        return g_strdup_printf("%s.%s", none->text,
                               all ? "" : " Auto-detect samples only frames that are late.");
    if (profile->waiting > 0)
        return g_strdup_printf(
            "%.0f ms running and %.0f ms waiting; the most time went to %s (%.0f%%), %s",
            MAX(profile->weight - profile->waiting, 0), profile->waiting, spots->name,
            100 * spots->self / profile->weight, words_for_time(words, spots));
    return g_strdup_printf("%zu samples%s; the hottest function is %s (%.0f%%)", profile->samples,
                           all ? "" : " of late frames", spots->name,
                           100 * spots->self / profile->weight);
}

static void tell_left_out(const Flame *flame, const Profile *profile) {
    g_autoptr(GString) text = g_string_new(NULL);
    char words[SENTENCE_SIZE];

    for (Omission omission = OMIT_IDLE; profile->evidence && omission < OMISSIONS; omission++)
        if (words_for_left_out(words, profile->evidence, profile->left_out, omission,
                               profile->weight))
            g_string_append_printf(text, "%sLeft out: %s.", text->len ? "\n" : "", words);
    label_format(flame->left_out, "%s", text->str);
    gtk_widget_set_visible(flame->left_out, text->len > 0);
    gtk_widget_set_visible(flame->legend, profile->waiting > 0);
}

/* All frames of a window together stand for the whole program, so they have every thread. */
static int select_profile(Flame *flame, Profile *profile) {
    Selection selection = flame->selection;
    const SurfaceSummary *surface = selection.surface;

    if (!flame->threads.capture && thread_index_build(&flame->threads, flame->capture) < 0) {
        thread_index_clear(&flame->threads);
        return -ENOMEM;
    }
    if (selection.frames)
        selection.frames = flame->frames;
    if (!flame->only_running)
        selection.waits = &flame->threads;
    if (!surface || (!surface->series->domain && selection.frames == FRAMES_EVERY))
        return profile_select(profile, flame->capture, &selection);

    selection.crew = &flame->crew;
    if (flame->crew_surface != surface) {
        crew_clear(&flame->crew);
        flame->crew_surface = NULL;
        if (crew_find(&flame->crew, &flame->threads, surface->series) < 0)
            return -ENOMEM;
        flame->crew_surface = surface;
    }
    return profile_select(profile, flame->capture, &selection);
}

static int rebuild(void *data) {
    _cleanup_(profile_clear) Profile profile = {};
    Flame *flame = data;
    size_t rows = 0;

    flame->timer = 0;
    call_tree_clear(&flame->tree);
    g_free(flame->summary);
    if (select_profile(flame, &profile) < 0 ||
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
    tell_left_out(flame, &profile);
    on_leave(flame);
    return G_SOURCE_REMOVE;
}

static void rebuild_soon(Flame *flame) {
    g_clear_handle_id(&flame->timer, g_source_remove);
    if (flame->capture)
        flame->timer = g_timeout_add(SETTLE_MS, rebuild, flame);
}

static void forget_threads(Flame *flame) {
    crew_clear(&flame->crew);
    flame->crew_surface = NULL;
    thread_index_clear(&flame->threads);
}

void flame_show(Flame *flame, const Capture *capture, const Selection *selection,
                const char *title) {
    const Selection *old = &flame->selection;

    label_format(flame->title, "%s", title);
    gtk_widget_set_visible(flame->choice, selection->frames != FRAMES_ALL);
    gtk_widget_set_visible(flame->time_choice, capture_has_waits(capture));
    if (capture == flame->capture && selection->span.start_ns == old->span.start_ns &&
        selection->span.end_ns == old->span.end_ns && selection->surface == old->surface &&
        selection->frames == old->frames && selection->frame == old->frame)
        return;
    if (capture != flame->capture)
        forget_threads(flame);
    flame->capture = capture;
    flame->selection = *selection;
    rebuild_soon(flame);
}

void flame_clear(Flame *flame) {
    g_clear_handle_id(&flame->timer, g_source_remove);
    g_free(TAKE(flame->summary));
    call_tree_clear(&flame->tree);
    forget_threads(flame);
    flame->capture = NULL;
    tell_left_out(flame, &(Profile){});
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

static void choose_time(Flame *flame, GtkToggleButton *only_running) {
    flame->only_running = gtk_toggle_button_get_active(only_running);
    rebuild_soon(flame);
}

static GtkWidget *choice_of_time_new(Flame *flame) {
    GtkWidget *row = styled(row_of(0, NULL), "linked");

    row_add_toggle(row, "With waits");
    g_signal_connect_swapped(row_add_toggle(row, "Running only"), "toggled",
                             G_CALLBACK(choose_time), flame);
    return row;
}

static GtkWidget *legend_new(void) {
    GtkDrawingArea *key = g_object_new(GTK_TYPE_DRAWING_AREA, "content-width", KEY_WIDTH,
                                       "accessible-role", GTK_ACCESSIBLE_ROLE_PRESENTATION, NULL);

    gtk_drawing_area_set_draw_func(key, draw_key, NULL, NULL);
    return row_of(
        5, GTK_WIDGET(key),
        line_new("caption", "The striped part of a box is waiting, and the rest is running"));
}

void flame_init(Flame *flame) {
    *flame = (Flame){
        .title = line_new("heading", "%s", ""),
        .choice = choice_of_frames_new(flame),
        .time_choice = choice_of_time_new(flame),
        .legend = legend_new(),
        .left_out = paragraph_new("caption dim-label", "%s", ""),
        .frames = FRAMES_EVERY,
        .caption = line_new("dim-label numeric", "%s", ""),
        .area = canvas_new(0, draw, flame),
    };
    named(styled(flame->area, "caption"), "Flame graph");
    track_pointer(flame->area, on_motion, on_leave, flame);
    control(flame->area, gtk_gesture_click_new(), "released", on_click, flame);
    flame->card = card_of(6, row_of(6, flame->title, flame->time_choice, flame->choice),
                          flame->caption, flame->area, flame->legend, flame->left_out);
    tell_left_out(flame, &(Profile){});
}
