/* SPDX-License-Identifier: MIT */
/* The Settings page has auto-detect and the ignore list, which the daemon keeps, and the choice of
 * notifications. */
#include "agent/desktop/choices.h"
#include "agent/panel/panel.h"

typedef struct SettingsPage {
    Panel *panel;
    GtkWidget *problems, *daemons, *auto_switch, *entry, *rules;
    GtkWidget *switches[NOTICE_KINDS];
    cJSON *shown_rules;
    bool updating; /* the code is moving the switches, and not the user */
} SettingsPage;

static void on_auto_switched(SettingsPage *page) {
    if (!page->updating)
        remote_set_auto(&page->panel->remote, gtk_switch_get_active(GTK_SWITCH(page->auto_switch)),
                        panel_check_answer, page->panel);
}

static void on_notice_switched(SettingsPage *page, GParamSpec *property, GtkWidget *moved) {
    Reason why;

    for (NoticeKind kind = 0; kind < NOTICE_KINDS && !page->updating; kind++)
        if (page->switches[kind] == moved &&
            choices_set(kind, gtk_switch_get_active(GTK_SWITCH(moved)), &why) < 0)
            panel_fail(page->panel, &why);
}

static void refresh(void *data);

static void on_rule_changed(void *data, const cJSON *result, const Reason *why) {
    SettingsPage *page = data;

    panel_check_answer(page->panel, result, why);
    refresh(page);
}

static void call_with_name(SettingsPage *page, const char *method, const char *name) {
    remote_call(&page->panel->remote, method, g_variant_new("(s)", name), on_rule_changed, page);
}

static void add_rule(SettingsPage *page) {
    g_autofree char *name = g_strstrip(g_strdup(gtk_editable_get_text(GTK_EDITABLE(page->entry))));

    if (name[0])
        call_with_name(page, "Ignore", name);
    gtk_editable_set_text(GTK_EDITABLE(page->entry), "");
}

static bool is_ignored(const cJSON *rule) {
    return cJSON_IsTrue(cJSON_GetObjectItem(rule, "ignore"));
}

static void reverse_rule(SettingsPage *page, GtkWidget *button) {
    const cJSON *rule = g_object_get_data(G_OBJECT(button), "rule");

    call_with_name(page, is_ignored(rule) ? "Unignore" : "Ignore", json_string(rule, "pattern"));
}

static GtkWidget *rule_row_new(SettingsPage *page, const cJSON *rule, const char *subtitle) {
    const char *pattern = json_string(rule, "pattern"),
               *verb = is_ignored(rule) ? "Watch" : "Ignore";
    GtkWidget *button = named(button_new(verb, reverse_rule, page), "%s %s", verb, pattern);

    g_object_set_data(G_OBJECT(button), "rule", (void *)rule);
    return fact_row_new(pattern, subtitle, button);
}

static void on_rules(void *data, const cJSON *rules, const Reason *why) {
    SettingsPage *page = data;

    if (!rules || cJSON_Compare(rules, page->shown_rules, true))
        return;
    box_empty(page->rules);
    cJSON_Delete(TAKE_AS(page->shown_rules, cJSON_Duplicate(rules, true)));

    AdwPreferencesGroup *group = group_new("");
    AdwExpanderRow *defaults =
        g_object_new(ADW_TYPE_EXPANDER_ROW, "title", "Defaults", "subtitle",
                     "Compositors, shells, browsers and Steam's own windows", NULL);
    FOREACH_JSON (rule, page->shown_rules) {
        if (json_is(rule, "source", "user"))
            adw_preferences_group_add(
                group,
                rule_row_new(page, rule,
                             is_ignored(rule) ? "Ignored" : "Watched, whatever the defaults say"));
        else
            adw_expander_row_add_row(defaults, rule_row_new(page, rule,
                                                            json_is(rule, "source", "built-in")
                                                                ? ""
                                                                : "Set by the administrator"));
    }
    adw_preferences_group_add(group, named(GTK_WIDGET(defaults), "Defaults"));
    box_add(page->rules, GTK_WIDGET(group));
}

/* Setting a switch, even to the state that it has, cancels a click whose animation is still
 * running. */
static void show_switch(GtkWidget *toggle, bool on) {
    if (gtk_switch_get_active(GTK_SWITCH(toggle)) != on)
        gtk_switch_set_active(GTK_SWITCH(toggle), on);
}

static void show_state(SettingsPage *page) {
    const Remote *remote = &page->panel->remote;
    Choices choices;
    Reason why;

    box_empty(page->problems);
    if (choices_read(&choices, &why) < 0)
        box_add(page->problems, reason_card_new(&why));
    reason_set(&why, REASON_DAEMON_NOT_RUNNING, "it keeps auto-detect and the ignore list");
    if (remote->known && !remote->running)
        box_add(page->problems, reason_card_new(&why));
    gtk_widget_set_visible(page->problems, gtk_widget_get_first_child(page->problems) != NULL);
    gtk_widget_set_sensitive(page->daemons, remote->running);

    page->updating = true;
    show_switch(page->auto_switch, remote->running && remote->auto_on);
    for (NoticeKind kind = 0; kind < NOTICE_KINDS; kind++)
        show_switch(page->switches[kind], choices.notify[kind]);
    page->updating = false;
}

static void refresh(void *data) {
    SettingsPage *page = data;

    show_state(page);
    if (page->panel->remote.running)
        remote_call(&page->panel->remote, "ListRules", NULL, on_rules, page);
}

static GtkWidget *add_switch(SettingsPage *page, AdwPreferencesGroup *group, const char *title,
                             const char *subtitle, void *switched) {
    GtkWidget *toggle = g_object_new(GTK_TYPE_SWITCH, "valign", GTK_ALIGN_CENTER, NULL);
    GtkWidget *row = fact_row_new(title, subtitle, toggle);

    adw_action_row_set_activatable_widget(ADW_ACTION_ROW(row), toggle);
    adw_preferences_group_add(group, row);
    g_signal_connect_swapped(toggle, "notify::active", G_CALLBACK(switched), page);
    return named(toggle, "%s", title);
}

static GtkWidget *ignore_list_new(SettingsPage *page) {
    AdwPreferencesGroup *group = group_new("Ignore list");

    page->entry =
        named(g_object_new(GTK_TYPE_ENTRY, "hexpand", true, "placeholder-text",
                           "A name, a pattern with *, a Steam app id or a Flatpak id", NULL),
              "Name to ignore");
    g_signal_connect_swapped(page->entry, "activate", G_CALLBACK(add_rule), page);
    adw_preferences_group_set_description(group, "Auto-detect never touches these programs.");
    adw_preferences_group_add(
        group,
        column_of(12, row_of(8, page->entry, button_new("_Ignore", add_rule, page)), page->rules));
    return GTK_WIDGET(group);
}

GtkWidget *settings_page_new(Panel *panel) {
    static const char *const notices[NOTICE_KINDS][2] = {
        {"Recording has begun", "Once a program has drawn steadily for 3 seconds"},
        {"Recording failed", "With the reason and the fix"},
        {"A program ended", "With its average frame rate and its 1% low"},
    };
    AdwPreferencesGroup *recording = group_new("Recording"),
                        *notifications = group_new("Notifications");
    SettingsPage *page = g_new(SettingsPage, 1);

    *page = (SettingsPage){panel, column_of(12, NULL), .rules = column_of(0, NULL)};
    page->auto_switch = add_switch(page, recording, "Auto-detect",
                                   "Record each of your programs that draws", on_auto_switched);
    for (NoticeKind kind = 0; kind < NOTICE_KINDS; kind++)
        page->switches[kind] =
            add_switch(page, notifications, notices[kind][0], notices[kind][1], on_notice_switched);
    page->daemons = column_of(24, GTK_WIDGET(recording), ignore_list_new(page));

    GtkWidget *widget =
        scrolled(column_of(24, page->problems, page->daemons, GTK_WIDGET(notifications)));
    panel_keep_fresh(widget, refresh, page);
    return widget;
}
