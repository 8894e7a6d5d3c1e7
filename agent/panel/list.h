/* SPDX-License-Identifier: MIT */
/* A list of any length, which makes widgets only for the rows on the screen. */
#pragma once

#include "agent/panel/widgets.h"

typedef struct List {
    /* Each of these gets @data and an item. Only the first is needed. */
    GtkWidget *(*make_row)(void *data, void *item);
    bool (*passes)(void *data, const void *item);
    void (*activate)(void *data, void *item);
    void *data;

    GListStore *store;
    GtkFilter *filter;
    GListModel *shown;
    GtkWidget *view;
} List;

/* Once the first members are set. Gives the list's widget, which scrolls. */
GtkWidget *list_build(List *list, const char *name);

/* Takes over the elements of @items, to g_free(), and puts them first or in place of all others. */
void list_insert(List *list, GPtrArray *items, bool replace);

/* Likewise in place of all others, but the first and last rows stay for as far as their items have
 * the same @size bytes. So do the focus and the place in the list. */
void list_update(List *list, GPtrArray *items, size_t size);

/* Applies `passes` anew, and gives the number of rows. */
unsigned list_filter(List *list);
void *list_item(const List *list, unsigned position);

/* Whether @text has @query in it, in any letter case. */
bool text_has(const char *text, const char *query);
