/* SPDX-License-Identifier: MIT */
/* A List can have any length, because it makes widgets only for the rows on the screen. */
#pragma once

#include "agent/panel/widgets.h"

typedef struct List {
    /* Each of these functions gets @data and an item. Only the first is required. */
    GtkWidget *(*make_row)(void *data, void *item);
    bool (*passes)(void *data, const void *item);
    void (*activate)(void *data, void *item);
    void *data;

    GListStore *store;
    GtkFilter *filter;
    GListModel *shown;
    GtkWidget *view;
} List;

/* Call this after setting the functions and @data. Returns the list's scrolling widget. */
GtkWidget *list_build(List *list, const char *name);

/* Puts @items at the top, or with @replace in place of all others. The list takes ownership of the
 * elements, and frees them with g_free(). */
void list_insert(List *list, GPtrArray *items, bool replace);

/* Replaces all items too, but keeps the first and last rows whose items have the same @size bytes.
 * That preserves the focus and the scroll position. */
void list_update(List *list, GPtrArray *items, size_t size);

/* Applies `passes` again, and returns the number of rows. */
unsigned list_filter(List *list);
void *list_item(const List *list, unsigned position);

/* Tells whether @text contains @query, in any letter case. */
bool text_has(const char *text, const char *query);
