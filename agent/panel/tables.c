/* SPDX-License-Identifier: MIT */
#include "agent/panel/tables.h"

/* A terminal's LOCAL-MEMORY is "Local memory" here. */
static GtkWidget *heading_new(const char *word) {
    g_autofree char *text = g_strdelimit(g_ascii_strdown(word, -1), "-", ' ');

    text[0] = word[0];
    return styled(gtk_label_new(strcmp(word, "API") == 0 ? word : text),
                  "caption-heading dim-label");
}

void tables_append(void *box, const char *title, const TextTable *table) {
    GtkWidget *grid = g_object_new(GTK_TYPE_GRID, "column-spacing", 18, "row-spacing", 6, NULL);
    int columns = (int)strlen(table->alignments);

    for (int i = 0; columns && i < (int)table->count; i++) {
        GtkWidget *cell = i < columns ? heading_new(table->cells[i])
                                      : styled(gtk_label_new(table->cells[i]), "numeric");

        gtk_label_set_xalign(GTK_LABEL(cell), table->alignments[i % columns] == 'r' ? 1 : 0);
        gtk_grid_attach(GTK_GRID(grid), cell, i % columns, i / columns, 1, 1);
    }

    /* A wide one scrolls sideways, and takes the focus for that. */
    GtkWidget *card =
        g_object_new(GTK_TYPE_SCROLLED_WINDOW, "vscrollbar-policy", GTK_POLICY_NEVER, "overflow",
                     GTK_OVERFLOW_HIDDEN, "child", styled(grid, "padded"), NULL);
    AdwPreferencesGroup *group = group_new(title);
    adw_preferences_group_add(group, named(styled(card, "card table"), "Table: %s", title));
    gtk_box_append(box, GTK_WIDGET(group));
}
