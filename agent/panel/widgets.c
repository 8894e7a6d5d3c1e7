/* SPDX-License-Identifier: MIT */
#include "agent/panel/widgets.h"

#define COLUMN_WIDTH 900

#define FORMATTED(format)                                      \
    ({                                                         \
        va_list arguments;                                     \
        va_start(arguments, format);                           \
        char *formatted = g_strdup_vprintf(format, arguments); \
        va_end(arguments);                                     \
        formatted;                                             \
    })

GtkWidget *styled(GtkWidget *widget, const char *classes) {
    g_auto(GStrv) names = g_strsplit(classes, " ", -1);

    for (char **name = names; *name; name++)
        gtk_widget_add_css_class(widget, *name);
    return widget;
}

GtkWidget *named(GtkWidget *widget, const char *format, ...) {
    g_autofree char *name = FORMATTED(format);

    gtk_accessible_reset_relation(GTK_ACCESSIBLE(widget), GTK_ACCESSIBLE_RELATION_LABELLED_BY);
    gtk_accessible_update_property(GTK_ACCESSIBLE(widget), GTK_ACCESSIBLE_PROPERTY_LABEL, name, -1);
    return widget;
}

GtkWidget *box_new(GtkOrientation orientation, int spacing, ...) {
    GtkWidget *box = gtk_box_new(orientation, spacing);
    va_list children;

    va_start(children, spacing);
    for (GtkWidget *child; (child = va_arg(children, GtkWidget *));)
        box_add(box, child);
    va_end(children);
    return box;
}

void box_add(GtkWidget *box, GtkWidget *child) {
    gtk_box_append(GTK_BOX(box), child);
}

void box_empty(GtkWidget *box) {
    for (GtkWidget *child; (child = gtk_widget_get_first_child(box));)
        gtk_box_remove(GTK_BOX(box), child);
}

GtkWidget *line_new(const char *classes, const char *format, ...) {
    g_autofree char *text = FORMATTED(format);

    return styled(g_object_new(GTK_TYPE_LABEL, "label", text, "xalign", 0.0, "hexpand", true,
                               "ellipsize", PANGO_ELLIPSIZE_END, NULL),
                  classes);
}

GtkWidget *paragraph_new(const char *classes, const char *format, ...) {
    g_autofree char *text = FORMATTED(format);

    return styled(g_object_new(GTK_TYPE_LABEL, "label", text, "xalign", 0.0, "hexpand", true,
                               "wrap", true, "wrap-mode", PANGO_WRAP_WORD_CHAR, NULL),
                  classes);
}

void label_format(GtkWidget *label, const char *format, ...) {
    g_autofree char *text = FORMATTED(format);

    gtk_label_set_text(GTK_LABEL(label), text);
}

GtkWidget *button_new(const char *label, void *action, void *data) {
    GtkWidget *button = gtk_button_new_with_mnemonic(label);

    named(button, "%s", gtk_label_get_text(GTK_LABEL(gtk_button_get_child(GTK_BUTTON(button)))));
    gtk_widget_set_valign(button, GTK_ALIGN_CENTER);
    g_signal_connect_swapped(button, "clicked", G_CALLBACK(action), data);
    return button;
}

GtkWidget *icon_button_new(const char *icon, const char *name, void *action, void *data) {
    GtkWidget *button = button_new("", action, data);

    gtk_button_set_icon_name(GTK_BUTTON(button), icon);
    gtk_widget_set_tooltip_text(button, name);
    return named(styled(button, "flat"), "%s", name);
}

void bind_key(GtkWidget *target, const char *keys) {
    GtkEventController *controller = gtk_shortcut_controller_new();

    gtk_shortcut_controller_set_scope(GTK_SHORTCUT_CONTROLLER(controller),
                                      GTK_SHORTCUT_SCOPE_GLOBAL);
    gtk_shortcut_controller_add_shortcut(GTK_SHORTCUT_CONTROLLER(controller),
                                         gtk_shortcut_new(gtk_shortcut_trigger_parse_string(keys),
                                                          g_object_ref(gtk_mnemonic_action_get())));
    gtk_widget_add_controller(target, controller);
}

void *control(GtkWidget *widget, void *controller, const char *signal, void *handler, void *data) {
    gtk_widget_add_controller(widget, controller);
    g_signal_connect_swapped(controller, signal, G_CALLBACK(handler), data);
    return controller;
}

void track_pointer(GtkWidget *widget, void *moved, void *left, void *data) {
    void *motion = control(widget, gtk_event_controller_motion_new(), "motion", moved, data);

    g_signal_connect_swapped(motion, "leave", G_CALLBACK(left), data);
}

GtkWidget *canvas_new(int height, GtkDrawingAreaDrawFunc draw, void *data) {
    GtkWidget *area = g_object_new(GTK_TYPE_DRAWING_AREA, "content-height", height, "hexpand", true,
                                   "accessible-role", GTK_ACCESSIBLE_ROLE_IMG, NULL);

    gtk_drawing_area_set_draw_func(GTK_DRAWING_AREA(area), draw, data, NULL);
    return area;
}

void canvas_draw_text(cairo_t *cairo, PangoLayout *layout, const char *text, double x, double y,
                      double width, int height) {
    int text_height;

    pango_layout_set_ellipsize(layout, PANGO_ELLIPSIZE_END);
    pango_layout_set_text(layout, text, -1);
    pango_layout_set_width(layout, (int)width * PANGO_SCALE);
    pango_layout_get_pixel_size(layout, NULL, &text_height);
    cairo_move_to(cairo, x, y + (height - text_height) / 2.0);
    pango_cairo_show_layout(cairo, layout);
    cairo_new_path(cairo);
}

GtkWidget *row_add_toggle(GtkWidget *row, const char *label) {
    GtkWidget *first = gtk_widget_get_first_child(row);
    GtkWidget *toggle = g_object_new(GTK_TYPE_TOGGLE_BUTTON, "label", label, "active", !first,
                                     "group", first, NULL);

    box_add(row, toggle);
    return toggle;
}

GtkWidget *choice_new(const char *name, GtkStringList *choices) {
    GtkWidget *choice = gtk_drop_down_new(G_LIST_MODEL(choices), NULL);

    /* The focus goes to the button inside, so that needs the name too. */
    named(gtk_widget_get_first_child(choice), "%s", name);
    return named(choice, "%s", name);
}

GtkWidget *fact_row_new(const char *title, const char *subtitle, GtkWidget *suffix) {
    GtkWidget *row = g_object_new(ADW_TYPE_ACTION_ROW, "use-markup", false, NULL);

    g_object_set(row, "title", title, "subtitle", subtitle, NULL);
    if (suffix)
        adw_action_row_add_suffix(ADW_ACTION_ROW(row), suffix);
    return named(row, "%s", title);
}

AdwPreferencesGroup *group_new(const char *title) {
    g_autofree char *markup = g_markup_escape_text(title, -1);

    return g_object_new(ADW_TYPE_PREFERENCES_GROUP, "title", markup, NULL);
}

void group_add_fact(void *group, const char *title, const char *subtitle) {
    adw_preferences_group_add(group, fact_row_new(title, subtitle, NULL));
}

GtkWidget *reason_card_new(const Reason *why) {
    const ReasonInfo *info = reason_info(why->code);

    return card_of(4,
                   styled(paragraph_new("heading", "%s", why->message),
                          info->level == LEVEL_INFO ? "" : level_name(info->level)),
                   paragraph_new("", "%s", info->fix),
                   line_new("caption dim-label monospace", "%s", info->name));
}

GtkWidget *clamped(GtkWidget *child) {
    return g_object_new(ADW_TYPE_CLAMP, "maximum-size", COLUMN_WIDTH, "tightening-threshold",
                        COLUMN_WIDTH, "child", styled(child, "column"), NULL);
}

GtkWidget *title_bar_new(GtkWidget *before, GtkWidget **title, GtkWidget **subtitle,
                         GtkWidget *after) {
    *title = line_new("title-3", "%s", "");
    *subtitle = line_new("caption dim-label", "%s", "");
    return clamped(styled(row_of(10, before, column_of(0, *title, *subtitle), after), "tools"));
}

GtkWidget *scrolled(GtkWidget *child) {
    GtkWidget *viewport =
        g_object_new(GTK_TYPE_VIEWPORT, "scroll-to-focus", true, "child", clamped(child), NULL);

    return g_object_new(GTK_TYPE_SCROLLED_WINDOW, "hscrollbar-policy", GTK_POLICY_NEVER, "vexpand",
                        true, "child", viewport, NULL);
}

GtkWidget *explainer_new(GtkWidget *content) {
    GtkStack *stack = g_object_new(GTK_TYPE_STACK, "vexpand", true, NULL);

    gtk_stack_add_named(stack, adw_status_page_new(), "why");
    gtk_stack_add_named(stack, content, "content");
    return GTK_WIDGET(stack);
}

void explainer_show_content(GtkWidget *explainer) {
    gtk_stack_set_visible_child_name(GTK_STACK(explainer), "content");
}

static void explain(GtkWidget *explainer, const char *icon, const char *title, const char *text,
                    GtkWidget *child) {
    g_autofree char *markup = g_markup_escape_text(text, -1);

    g_object_set(gtk_stack_get_child_by_name(GTK_STACK(explainer), "why"), "icon-name", icon,
                 "title", title, "description", markup, "child", child, NULL);
    gtk_stack_set_visible_child_name(GTK_STACK(explainer), "why");
}

void explainer_show(GtkWidget *explainer, const char *icon, const char *title, const char *text) {
    explain(explainer, icon, title, text, NULL);
}

void explainer_show_reason(GtkWidget *explainer, const char *title, const Reason *why) {
    g_autofree char *text = g_strdup_printf("%s\n%s", why->message, reason_info(why->code)->fix);

    explain(explainer, "dialog-warning-symbolic", title, text, NULL);
}

void explainer_show_busy(GtkWidget *explainer, const char *title) {
    explain(explainer, NULL, title, "", g_object_new(GTK_TYPE_SPINNER, "spinning", true, NULL));
}

static void on_path_chosen(GtkFileChooser *chooser, int response, void *data) {
    g_autoptr(GFile) file =
        response == GTK_RESPONSE_ACCEPT ? gtk_file_chooser_get_file(chooser) : NULL;
    PathHandler *chosen = g_object_get_data(G_OBJECT(chooser), "handler");

    if (file && g_file_peek_path(file))
        chosen(data, g_file_peek_path(file));
    g_object_unref(chooser);
}

static GtkNativeDialog *chooser_new(GtkWidget *from, const char *title, GtkFileChooserAction action,
                                    PathHandler *chosen, void *data) {
    GtkFileChooserNative *chooser = gtk_file_chooser_native_new(
        title, GTK_WINDOW(gtk_widget_get_root(from)), action, NULL, NULL);

    g_object_set_data(G_OBJECT(chooser), "handler", chosen);
    g_signal_connect(chooser, "response", G_CALLBACK(on_path_chosen), data);
    gtk_native_dialog_set_modal(GTK_NATIVE_DIALOG(chooser), true);
    return GTK_NATIVE_DIALOG(chooser);
}

void choose_path(GtkWidget *from, const char *title, GtkFileChooserAction action,
                 PathHandler *chosen, void *data) {
    gtk_native_dialog_show(chooser_new(from, title, action, chosen, data));
}

void choose_new_path(GtkWidget *from, const char *title, const char *name, PathHandler *chosen,
                     void *data) {
    GtkNativeDialog *chooser = chooser_new(from, title, GTK_FILE_CHOOSER_ACTION_SAVE, chosen, data);

    gtk_file_chooser_set_current_name(GTK_FILE_CHOOSER(chooser), name);
    gtk_native_dialog_show(chooser);
}

void confirm(GtkWidget *from, const char *question, const char *detail, const char *verb,
             void *confirmed, void *data) {
    AdwMessageDialog *dialog = ADW_MESSAGE_DIALOG(
        adw_message_dialog_new(GTK_WINDOW(gtk_widget_get_root(from)), question, detail));

    adw_message_dialog_add_responses(dialog, "close", "_Cancel", "yes", verb, NULL);
    adw_message_dialog_set_response_appearance(dialog, "yes", ADW_RESPONSE_DESTRUCTIVE);
    adw_message_dialog_set_default_response(dialog, "close");
    g_signal_connect_swapped(dialog, "response::yes", G_CALLBACK(confirmed), data);
    gtk_window_present(GTK_WINDOW(dialog));
}

GtkWindow *dialog_new(GtkWidget *from, const char *title, GtkWidget *button, GtkWidget *content) {
    GtkEventController *keys = gtk_shortcut_controller_new();
    GtkWidget *header = adw_header_bar_new();
    GtkWindow *dialog = g_object_new(
        ADW_TYPE_WINDOW, "title", title, "modal", true, "transient-for", gtk_widget_get_root(from),
        "hide-on-close", true, "default-width", 560, "default-widget", button, "content",
        column_of(0, header, styled(content, "column")), NULL);

    if (button)
        adw_header_bar_pack_end(ADW_HEADER_BAR(header), styled(button, "suggested-action"));
    gtk_event_controller_set_propagation_phase(keys, GTK_PHASE_CAPTURE);
    gtk_shortcut_controller_add_shortcut(GTK_SHORTCUT_CONTROLLER(keys),
                                         gtk_shortcut_new(gtk_keyval_trigger_new(GDK_KEY_Escape, 0),
                                                          gtk_named_action_new("window.close")));
    gtk_widget_add_controller(GTK_WIDGET(dialog), keys);
    return dialog;
}

/* A terminal's heading LOCAL-MEMORY becomes "Local memory". */
static GtkWidget *heading_new(const char *word) {
    g_autofree char *text = g_strdelimit(g_ascii_strdown(word, -1), "-", ' ');

    text[0] = word[0];
    return styled(gtk_label_new(strcmp(word, "API") == 0 ? word : text),
                  "caption-heading dim-label");
}

void box_add_table(void *box, const char *title, const TextTable *table) {
    GtkWidget *grid = g_object_new(GTK_TYPE_GRID, "column-spacing", 18, "row-spacing", 6, NULL);
    int columns = (int)strlen(table->alignments);

    for (int i = 0; columns && i < (int)table->count; i++) {
        GtkWidget *cell = i < columns ? heading_new(table->cells[i])
                                      : styled(gtk_label_new(table->cells[i]), "numeric");

        gtk_label_set_xalign(GTK_LABEL(cell), table->alignments[i % columns] == 'r' ? 1 : 0);
        gtk_grid_attach(GTK_GRID(grid), cell, i % columns, i / columns, 1, 1);
    }

    /* A wide table scrolls sideways, and takes the focus so that the keys can scroll it. */
    GtkWidget *card =
        g_object_new(GTK_TYPE_SCROLLED_WINDOW, "vscrollbar-policy", GTK_POLICY_NEVER, "overflow",
                     GTK_OVERFLOW_HIDDEN, "child", styled(grid, "padded"), NULL);
    AdwPreferencesGroup *group = group_new(title);
    adw_preferences_group_add(group, named(styled(card, "card table"), "Table: %s", title));
    box_add(box, GTK_WIDGET(group));
}
