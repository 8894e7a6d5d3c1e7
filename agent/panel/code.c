/* SPDX-License-Identifier: MIT */
/* The code view shows the source, IR or assembly of a kernel. No compiler runs until it is in view.
 */
#include <inttypes.h>

#include "agent/isa/captured.h"
#include "agent/panel/views.h"

#define NAME_CHARACTERS_SHOWN 32

static const char *const targets[] = {CPU_TARGET, "gfx906", "gfx1030", "sm_86", NULL};

typedef struct Listing {
    char path[PATH_MAX], kernel[32]; /* the kernel is given by its number, or empty */
    CodeView view;
    const char *target;
    char *text; /* the code, or else the compiler's messages */
    Reason why;
} Listing;

struct CodePage {
    Panel *panel;
    GtkWidget *widget, *tools, *kernel, *views[CODE_VIEWS], *target, *copy, *explainer, *failure;
    GtkTextBuffer *buffer;
    char path[PATH_MAX]; /* the capture's, or empty */
    GArray *ids;         /* the ids of the kernels to choose from */
    bool is_stale;

    Work work;
    Listing listing;
};

static CodeView chosen_view(const CodePage *page) {
    for (CodeView view = 0; view < CODE_VIEWS; view++)
        if (gtk_toggle_button_get_active(GTK_TOGGLE_BUTTON(page->views[view])))
            return view;
    return VIEW_SOURCE;
}

static void begin_listing(void *data) {
    CodePage *page = data;
    unsigned kernel = gtk_drop_down_get_selected(GTK_DROP_DOWN(page->kernel));

    page->listing = (Listing){
        .view = chosen_view(page),
        .target = targets[gtk_drop_down_get_selected(GTK_DROP_DOWN(page->target))],
    };
    COPY_STRING(page->listing.path, page->path);
    if (kernel < page->ids->len)
        FORMAT(page->listing.kernel, "%" PRId64, g_array_index(page->ids, int64_t, kernel));
    page->is_stale = false;
}

static void write_listing(void *data) {
    Listing *listing = &((CodePage *)data)->listing;
    _cleanup_(captured_clear) CapturedKernel kernel = {};
    size_t size;
    _cleanup_(fclosep) FILE *out = open_memstream(&listing->text, &size);
    Reason why;

    if (!out)
        reason_out_of_memory(&listing->why);
    else if (listing->path[0] &&
             (captured_find(&kernel, listing->path, listing->kernel, &why) < 0 ||
              captured_write_code(&kernel, listing->view, listing->target, out, &why) < 0))
        listing->why = why;
}

static void show_listing(void *data) {
    CodePage *page = data;
    const Reason *why = &page->listing.why;
    _cleanup_(freep) char *written = TAKE(page->listing.text);
    g_autofree char *text = g_utf8_make_valid(written ?: "", -1);
    GtkTextIter start;

    if (page->work.again || page->is_stale || !page->path[0])
        return;
    if (why->code && !text[0]) {
        explainer_show_reason(page->explainer, "This code cannot be shown", why);
        return;
    }

    if (why->code)
        box_add(page->failure, reason_card_new(why));
    gtk_widget_set_visible(page->failure, why->code);
    gtk_text_buffer_set_text(page->buffer, text, -1);
    gtk_text_buffer_get_start_iter(page->buffer, &start);
    gtk_text_buffer_place_cursor(page->buffer, &start);
    gtk_widget_set_sensitive(page->copy, true);
    explainer_show_content(page->explainer);
}

static void refresh(CodePage *page) {
    if (page->is_stale && page->path[0] && gtk_widget_get_mapped(page->widget))
        work_start(&page->work);
}

static void on_changed(CodePage *page) {
    page->is_stale = true;
    gtk_widget_set_sensitive(page->target, chosen_view(page) != VIEW_SOURCE);
    gtk_widget_set_sensitive(page->copy, false);
    gtk_text_buffer_set_text(page->buffer, "", 0);
    box_empty(page->failure);
    explainer_show_busy(page->explainer, "Getting the code");
    refresh(page);
}

void code_page_show(CodePage *page, const Summary *summary) {
    g_autoptr(GtkStringList) names = gtk_string_list_new(NULL);
    size_t count = summary ? summary->capture->computed.kernel_count : 0;

    page->path[0] = '\0';
    g_array_set_size(page->ids, 0);
    for (size_t i = 0; i < count; i++) {
        const ComputeKernel *kernel = summary->compute.kernels[i].kernel;
        long length = g_utf8_strlen(kernel->name, -1);
        g_autofree char *name =
            g_utf8_substring(kernel->name, 0, MIN(length, NAME_CHARACTERS_SHOWN));

        gtk_string_list_take(names, g_strdup_printf("%s%s (#%" PRId64 ")", name,
                                                    length > NAME_CHARACTERS_SHOWN ? "…" : "",
                                                    kernel->id));
        g_array_append_val(page->ids, kernel->id);
    }
    gtk_drop_down_set_model(GTK_DROP_DOWN(page->kernel), G_LIST_MODEL(names));
    gtk_toggle_button_set_active(GTK_TOGGLE_BUTTON(page->views[VIEW_SOURCE]), true);
    gtk_widget_set_visible(page->tools, count > 0);

    COPY_STRING(page->path, count ? summary->capture->head.path : "");
    on_changed(page);
    if (!count)
        explainer_show(page->explainer, "text-x-generic-symbolic", "No kernels",
                       "No kernel launch was recorded.");
}

static void copy(CodePage *page) {
    g_autofree char *text = NULL;

    g_object_get(page->buffer, "text", &text, NULL);
    gdk_clipboard_set_text(gtk_widget_get_clipboard(page->widget), text);
    panel_tell(page->panel, "The text is in the clipboard");
}

/* The button that goes off gets this signal too. */
static void on_toggled(CodePage *page, GtkToggleButton *button) {
    if (gtk_toggle_button_get_active(button))
        on_changed(page);
}

static GtkWidget *choice_of_views_new(CodePage *page) {
    static const char *const labels[CODE_VIEWS] = {"Source", "IR", "Assembly"};
    GtkWidget *row = g_object_new(GTK_TYPE_BOX, "hexpand", true, NULL);

    for (CodeView view = 0; view < CODE_VIEWS; view++) {
        page->views[view] = row_add_toggle(row, labels[view]);
        g_signal_connect_swapped(page->views[view], "toggled", G_CALLBACK(on_toggled), page);
    }
    return styled(row, "linked");
}

GtkWidget *code_page_new(CodePage **out, Panel *panel) {
    CodePage *page = *out = g_new(CodePage, 1);
    GtkWidget *text = g_object_new(GTK_TYPE_TEXT_VIEW, "editable", false, "monospace", true,
                                   "accepts-tab", false, "left-margin", 14, "right-margin", 14,
                                   "top-margin", 12, "bottom-margin", 12, NULL);
    GtkWidget *card =
        g_object_new(GTK_TYPE_SCROLLED_WINDOW, "vexpand", true, "overflow", GTK_OVERFLOW_HIDDEN,
                     "child", named(styled(text, "code"), "Code of the kernel"), NULL);

    *page = (CodePage){
        panel,
        .kernel = choice_new("Kernel", NULL),
        .target = choice_new("Target", gtk_string_list_new(targets)),
        .copy = button_new("C_opy code", copy, page),
        .failure = column_of(0, NULL),
        .buffer = gtk_text_view_get_buffer(GTK_TEXT_VIEW(text)),
        .ids = g_array_new(false, false, sizeof(int64_t)),
        .work = {begin_listing, write_listing, show_listing, page},
    };
    page->tools = row_of(8, page->kernel, choice_of_views_new(page), page->target, page->copy);
    page->explainer = explainer_new(column_of(12, page->failure, styled(card, "card")));
    page->widget = clamped(column_of(12, page->tools, page->explainer));
    g_signal_connect_swapped(page->kernel, "notify::selected", G_CALLBACK(on_changed), page);
    g_signal_connect_swapped(page->target, "notify::selected", G_CALLBACK(on_changed), page);
    g_signal_connect_data(page->widget, "map", G_CALLBACK(refresh), page, NULL,
                          G_CONNECT_SWAPPED | G_CONNECT_AFTER);
    return page->widget;
}
