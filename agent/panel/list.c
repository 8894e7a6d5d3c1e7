/* SPDX-License-Identifier: MIT */
#include "agent/panel/list.h"

static void *item_of(void *holder) {
    return g_object_get_data(holder, "item");
}

static void on_bind(GtkListItemFactory *factory, GtkListItem *row, void *data) {
    List *list = data;

    gtk_list_item_set_activatable(row, list->activate != NULL);
    gtk_list_item_set_child(row, list->make_row(list->data, item_of(gtk_list_item_get_item(row))));
}

static int passes(void *holder, void *data) {
    const List *list = data;

    return !list->passes || list->passes(list->data, item_of(holder));
}

void *list_item(const List *list, unsigned position) {
    g_autoptr(GObject) holder = g_list_model_get_item(list->shown, position);

    return holder ? item_of(holder) : NULL;
}

static void on_activate(List *list, unsigned position) {
    list->activate(list->data, list_item(list, position));
}

GtkWidget *list_build(List *list, const char *name) {
    GtkListItemFactory *factory = gtk_signal_list_item_factory_new();

    list->store = g_list_store_new(G_TYPE_OBJECT);
    list->filter = GTK_FILTER(gtk_custom_filter_new(passes, list, NULL));
    list->shown = G_LIST_MODEL(gtk_filter_list_model_new(G_LIST_MODEL(list->store), list->filter));
    g_signal_connect(factory, "bind", G_CALLBACK(on_bind), list);

    list->view = gtk_list_view_new(GTK_SELECTION_MODEL(gtk_no_selection_new(list->shown)), factory);
    g_object_set(list->view, "show-separators", true, "single-click-activate", true, NULL);
    g_signal_connect_swapped(list->view, "activate", G_CALLBACK(on_activate), list);
    named(list->view, "%s", name);
    return styled(g_object_new(GTK_TYPE_SCROLLED_WINDOW, "hscrollbar-policy", GTK_POLICY_NEVER,
                               "vexpand", true, "overflow", GTK_OVERFLOW_HIDDEN, "child",
                               list->view, NULL),
                  "card");
}

static void splice(List *list, unsigned first, unsigned removed, void **items, unsigned count) {
    g_autoptr(GPtrArray) holders = g_ptr_array_new_with_free_func(g_object_unref);
    GtkAdjustment *position = gtk_scrollable_get_vadjustment(GTK_SCROLLABLE(list->view));
    bool at_top = gtk_adjustment_get_value(position) == 0;

    FOREACH_ARRAY (item, items, count) {
        GObject *holder = g_object_new(G_TYPE_OBJECT, NULL);

        g_object_set_data_full(holder, "item", *item, g_free);
        g_ptr_array_add(holders, holder);
    }
    g_list_store_splice(list->store, first, removed, holders->pdata, holders->len);

    /* GTK keeps the old first row in view, so a list that was at the top is scrolled back there. */
    if (at_top && g_list_model_get_n_items(list->shown))
        gtk_widget_activate_action(list->view, "list.scroll-to-item", "u", 0);
}

static unsigned stored(const List *list) {
    return g_list_model_get_n_items(G_LIST_MODEL(list->store));
}

void list_insert(List *list, GPtrArray *items, bool replace) {
    splice(list, 0, replace ? stored(list) : 0, items->pdata, items->len);
}

/* Tells whether the item at @position equals @item, and if so frees @item. */
static bool is_stored_at(const List *list, unsigned position, void *item, size_t size) {
    g_autoptr(GObject) holder = g_list_model_get_item(G_LIST_MODEL(list->store), position);

    if (memcmp(item_of(holder), item, size) != 0)
        return false;
    g_free(item);
    return true;
}

void list_update(List *list, GPtrArray *items, size_t size) {
    unsigned first = 0, old_end = stored(list), end = items->len;

    while (first < MIN(old_end, end) && is_stored_at(list, first, items->pdata[first], size))
        first++;
    while (first < MIN(old_end, end) &&
           is_stored_at(list, old_end - 1, items->pdata[end - 1], size)) {
        old_end--;
        end--;
    }
    if (first < MAX(old_end, end))
        splice(list, first, old_end - first, first < end ? items->pdata + first : NULL,
               end - first);
}

unsigned list_filter(List *list) {
    gtk_filter_changed(list->filter, GTK_FILTER_CHANGE_DIFFERENT);
    return g_list_model_get_n_items(list->shown);
}

bool text_has(const char *text, const char *query) {
    g_autofree char *folded_text = g_utf8_casefold(text, -1);
    g_autofree char *folded_query = g_utf8_casefold(query, -1);

    return strstr(folded_text, g_strstrip(folded_query));
}
