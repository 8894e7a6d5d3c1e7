/* SPDX-License-Identifier: MIT */
#include "agent/panel/panel.h"

#include "agent/desktop/icons.h"
#include "agent/panel/saver.h"

static const struct {
    const char *name, *title, *icon;
    GtkWidget *(*make)(Panel *panel);
} pages[] = {
    {"now", "_Now", "media-record-symbolic", now_page_new},
    {"captures", "_Captures", "view-list-symbolic", captures_page_new},
    {"history", "_History", "document-open-recent-symbolic", history_page_new},
    {"log", "_MonitorLog", "text-x-generic-symbolic", log_page_new},
    {"settings", "_Settings", "emblem-system-symbolic", settings_page_new},
    {"about", "_About", "help-about-symbolic", about_page_new},
};

bool panel_is_page(const char *name) {
    FOREACH_ARRAY (page, pages, COUNT_OF(pages))
        if (strcmp(page->name, name) == 0)
            return true;
    return strcmp(name, "attach") == 0 || strcmp(name, "launch") == 0;
}

void panel_show(Panel *panel, const char *name) {
    GtkWindow *dialog = strcmp(name, "attach") == 0   ? panel->picker
                        : strcmp(name, "launch") == 0 ? panel->launcher
                                                      : NULL;

    gtk_widget_hide(GTK_WIDGET(panel->picker));
    gtk_widget_hide(GTK_WIDGET(panel->launcher));
    adw_view_stack_set_visible_child_name(ADW_VIEW_STACK(panel->pages), dialog ? "now" : name);
    gtk_window_present(GTK_WINDOW(panel->window));
    if (dialog)
        gtk_window_present(dialog);
}

void panel_tell(Panel *panel, const char *format, ...) {
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *markup = g_markup_vprintf_escaped(format, arguments);
    va_end(arguments);
    adw_toast_overlay_add_toast(ADW_TOAST_OVERLAY(panel->toasts), adw_toast_new(markup));
}

void panel_alert(Panel *panel, const char *title, const char *text) {
    GtkWidget *dialog = adw_message_dialog_new(GTK_WINDOW(panel->window), title, text);

    adw_message_dialog_add_response(ADW_MESSAGE_DIALOG(dialog), "close", "_OK");
    gtk_window_present(GTK_WINDOW(dialog));
}

void panel_explain(Panel *panel, const char *title, const Reason *why) {
    const ReasonInfo *info = reason_info(why->code);
    g_autofree char *text = g_strdup_printf("%s\n\n%s [%s]", why->message, info->fix, info->name);

    panel_alert(panel, title, text);
}

void panel_fail(Panel *panel, const Reason *why) {
    panel_explain(panel, "That did not work", why);
}

void panel_check_answer(void *panel, const cJSON *result, const Reason *why) {
    if (why)
        panel_fail(panel, why);
}

void panel_add_meter(Panel *panel, Work *work, const char *title) {
    box_add(panel->meters, work_meter_new(work, title));
}

typedef struct Refresher {
    void (*refresh)(void *data);
    void *data;
    unsigned timer;
} Refresher;

static int on_tick(void *data) {
    const Refresher *refresher = data;

    refresher->refresh(refresher->data);
    return G_SOURCE_CONTINUE;
}

static void on_map(Refresher *refresher) {
    refresher->timer = g_timeout_add_seconds(1, on_tick, refresher);
    on_tick(refresher);
}

static void on_unmap(Refresher *refresher) {
    g_clear_handle_id(&refresher->timer, g_source_remove);
}

void panel_keep_fresh(GtkWidget *page, void (*refresh)(void *data), void *data) {
    Refresher *refresher = g_memdup2(&(Refresher){refresh, data}, sizeof(Refresher));

    g_signal_connect_swapped(page, "map", G_CALLBACK(on_map), refresher);
    g_signal_connect_swapped(page, "unmap", G_CALLBACK(on_unmap), refresher);
}

static void on_show(GSimpleAction *action, GVariant *name, void *panel) {
    panel_show(panel, g_variant_get_string(name, NULL));
}

static void add_shortcuts(Panel *panel, GtkApplication *application) {
    static const char *const shortcuts[][3] = {
        {"win.show::now", "<Control>1"},      {"win.show::captures", "<Control>2"},
        {"win.show::history", "<Control>3"},  {"win.show::log", "<Control>4"},
        {"win.show::settings", "<Control>5"}, {"win.show::about", "<Control>6"},
        {"win.show::attach", "<Control>t"},   {"win.show::launch", "<Control>r"},
        {"window.close", "<Control>q"},
    };

    g_action_map_add_action_entries(G_ACTION_MAP(panel->window),
                                    &(GActionEntry){"show", on_show, "s"}, 1, panel);
    for (size_t i = 0; i < COUNT_OF(shortcuts); i++)
        gtk_application_set_accels_for_action(application, shortcuts[i][0], &shortcuts[i][1]);
}

void panel_build(Panel *panel, GtkApplication *application) {
    remote_init(&panel->remote);
    panel->pages = g_object_new(ADW_TYPE_VIEW_STACK, "vexpand", true, NULL);
    panel->toasts = g_object_new(ADW_TYPE_TOAST_OVERLAY, "child", panel->pages, NULL);
    panel->meters = column_of(0, NULL);

    GtkWidget *switcher = g_object_new(ADW_TYPE_VIEW_SWITCHER, "stack", panel->pages, "policy",
                                       ADW_VIEW_SWITCHER_POLICY_WIDE, NULL);
    GtkWidget *header = g_object_new(ADW_TYPE_HEADER_BAR, "title-widget", switcher, NULL);
    panel->window = g_object_new(ADW_TYPE_APPLICATION_WINDOW, "application", application, "title",
                                 "gfxmon", "icon-name", ICON_IDLE, "default-width", 960,
                                 "default-height", 720, "height-request", 400, "content",
                                 column_of(0, header, panel->toasts, panel->meters), NULL);
    panel->saver = saver_new(panel);

    FOREACH_ARRAY (page, pages, COUNT_OF(pages))
        adw_view_stack_page_set_use_underline(
            adw_view_stack_add_titled_with_icon(ADW_VIEW_STACK(panel->pages), page->make(panel),
                                                page->name, page->title, page->icon),
            true);
    panel->picker = picker_new(panel);
    panel->launcher = launcher_new(panel);
    add_shortcuts(panel, application);
}
