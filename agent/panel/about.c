/* SPDX-License-Identifier: MIT */
/* The About page shows the system report. That report loads drivers, so a separate process makes
 * it. */
#include "agent/about/about.h"
#include "agent/desktop/icons.h"
#include "agent/panel/panel.h"

typedef struct AboutPage {
    Panel *panel;
    GtkWidget *explainer, *sections, *updates;
    cJSON *about;
    bool asking;
    Work work;
    char *verdict;
} AboutPage;

static GtkWidget *row_new(const cJSON *row, bool is_list) {
    g_autoptr(GString) text = g_string_new(json_string(row, "text"));

    FOREACH_JSON (line, cJSON_GetObjectItem(row, "below"))
        g_string_append_printf(text, "\n%s", line->valuestring);
    if (is_list)
        return fact_row_new(json_string(row, "label"), text->str, NULL);

    GtkWidget *value = paragraph_new("dim-label", "%s", text->str);
    g_object_set(value, "xalign", 1.0, "justify", GTK_JUSTIFY_RIGHT, NULL);
    return fact_row_new(json_string(row, "label"), "", value);
}

static void on_about(void *data, const cJSON *about, const Reason *why) {
    AboutPage *page = data;

    page->asking = false;
    if (why) {
        explainer_show_reason(page->explainer, "The system cannot be described", why);
        return;
    }

    _cleanup_(cJSON_Deletep) cJSON *outline = about_outline(about);
    cJSON_Delete(TAKE_AS(page->about, cJSON_Duplicate(about, true)));
    box_empty(page->sections);
    FOREACH_JSON (section, outline) {
        AdwPreferencesGroup *group =
            group_new(section == outline->child ? "" : json_string(section, "title"));

        FOREACH_JSON (row, cJSON_GetObjectItem(section, "rows"))
            adw_preferences_group_add(
                group, row_new(row, cJSON_IsTrue(cJSON_GetObjectItem(section, "is_list"))));
        box_add(page->sections, GTK_WIDGET(group));
    }
    explainer_show_content(page->explainer);
}

static void ask(AboutPage *page) {
    if (!TAKE_AS(page->asking, true))
        sibling_ask((const char *[]){"gfxmon", "about", "--json", NULL}, on_about, page);
}

static void copy(AboutPage *page) {
    _cleanup_(freep) char *text = about_text(page->about, false);

    if (!text)
        return;
    gdk_clipboard_set_text(gtk_widget_get_clipboard(page->sections), text);
    panel_tell(page->panel, "The report is in the clipboard");
}

static void begin_check(void *data) {
    AboutPage *page = data;

    label_format(page->updates, "Asking the package manager…");
}

static void check(void *data) {
    AboutPage *page = data;

    page->verdict = updates_check();
}

static void show_verdict(void *data) {
    AboutPage *page = data;

    label_format(page->updates, "%s", page->verdict);
    g_free(TAKE(page->verdict));
}

GtkWidget *about_page_new(Panel *panel) {
    AboutPage *page = g_new(AboutPage, 1);

    *page = (AboutPage){panel, .sections = column_of(24, NULL),
                        .updates =
                            paragraph_new("dim-label", "A monitor for the frames of any program"),
                        .work = {begin_check, check, show_verdict, page}};

    GtkWidget *icon = g_object_new(GTK_TYPE_IMAGE, "icon-name", ICON_IDLE, "pixel-size", 56,
                                   "accessible-role", GTK_ACCESSIBLE_ROLE_PRESENTATION, NULL);
    GtkWidget *head = row_of(
        12, icon, column_of(2, line_new("title-2", "gfxmon " GFXMON_VERSION), page->updates),
        button_new("Check for _updates", work_start, &page->work), button_new("C_opy", copy, page));
    page->explainer = explainer_new(scrolled(column_of(18, head, page->sections)));
    explainer_show_busy(page->explainer, "Asking the drivers");
    g_signal_connect_swapped(page->explainer, "map", G_CALLBACK(ask), page);
    return page->explainer;
}
