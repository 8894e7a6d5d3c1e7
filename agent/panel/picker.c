/* SPDX-License-Identifier: MIT */
/* The dialog "Attach to…" lists the user's processes, with those that draw first. */
#include "agent/client/choice.h"
#include "agent/panel/list.h"
#include "agent/panel/panel.h"

typedef struct Candidate {
    Process process;
    bool draws;
} Candidate;

typedef struct Picker {
    Panel *panel;
    GtkWindow *dialog;
    GtkWidget *search, *explainer;
    List list;
    Work work;
    GPtrArray *found;
} Picker;

static void find_processes(void *data) {
    _cleanup_(closedirp) DIR *proc = opendir("/proc");
    Picker *picker = data;

    picker->found = g_ptr_array_new();
    for (pid_t pid; proc && (pid = process_next_id(proc));) {
        Candidate candidate = {};
        Identity identity;

        if (pid == getpid() || process_read(pid, &candidate.process, NULL, &(Reason){}) < 0 ||
            process_check_access(&candidate.process, geteuid(), &(Reason){}) < 0)
            continue;
        choice_read_identity(&candidate.process, &identity);
        if (identity.name[0])
            COPY_STRING(candidate.process.name, identity.name);
        g_ptr_array_add(picker->found, g_memdup2(&candidate, sizeof(candidate)));
    }
}

static int compare_candidates(const void *left, const void *right) {
    const Candidate *a = *(Candidate *const *)left, *b = *(Candidate *const *)right;

    return b->draws - a->draws ?: strcasecmp(a->process.name, b->process.name);
}

static void filter(Picker *picker) {
    if (list_filter(&picker->list))
        explainer_show_content(picker->explainer);
    else
        explainer_show(picker->explainer, "system-search-symbolic", "No such process",
                       "None of the processes that you may watch has this name or id.");
}

static void show_processes(void *data) {
    Picker *picker = data;
    g_autoptr(GPtrArray) found = TAKE(picker->found);

    FOREACH_ARRAY (candidate, (Candidate **)found->pdata, found->len) {
        const cJSON *program =
            remote_find_program(&picker->panel->remote, (*candidate)->process.pid);

        (*candidate)->draws = program && !json_is(program, "code", "IGNORED");
    }
    g_ptr_array_sort(found, compare_candidates);
    list_insert(&picker->list, found, true);
    filter(picker);
}

static GtkWidget *make_row(void *data, void *item) {
    const Candidate *candidate = item;
    const Process *process = &candidate->process;

    return row_of(
        8,
        column_of(2, line_new("", "%s", process->name),
                  line_new("caption dim-label", "pid %d, %s", process->pid, process->executable)),
        styled(gtk_label_new(candidate->draws ? "Uses graphics" : ""), "caption accent"));
}

static bool passes(void *data, const void *item) {
    const Process *process = &((const Candidate *)item)->process;
    g_autofree char *text = g_strdup_printf("%s %d", process->name, process->pid);
    const Picker *picker = data;

    return text_has(text, gtk_editable_get_text(GTK_EDITABLE(picker->search)));
}

static void attach(void *data, void *item) {
    const Candidate *candidate = item;
    Picker *picker = data;

    gtk_window_close(picker->dialog);
    remote_call(&picker->panel->remote, "Attach",
                g_variant_new("(ua{sv})", candidate->process.pid, NULL), panel_check_answer,
                picker->panel);
}

/* The search entry reports a change only after a pause, so the filter is applied again in case
 * Enter came sooner. */
static void attach_to_first(Picker *picker) {
    if (gtk_editable_get_text(GTK_EDITABLE(picker->search))[0] && list_filter(&picker->list))
        attach(picker, list_item(&picker->list, 0));
}

static void on_shown(Picker *picker) {
    gtk_editable_set_text(GTK_EDITABLE(picker->search), "");
    gtk_widget_grab_focus(picker->search);
    list_insert(&picker->list, &(GPtrArray){}, true);
    explainer_show_busy(picker->explainer, "Looking for processes");
    work_start(&picker->work);
}

GtkWindow *picker_new(Panel *panel) {
    Picker *picker = g_new(Picker, 1);

    *picker = (Picker){
        panel,
        .search =
            g_object_new(GTK_TYPE_SEARCH_ENTRY, "placeholder-text", "Search by name or pid", NULL),
        .list = {make_row, passes, attach, picker},
        .work = {NULL, find_processes, show_processes, picker},
    };
    picker->explainer = explainer_new(list_build(&picker->list, "Processes"));
    picker->dialog =
        dialog_new(panel->window, "Attach to a program", NULL,
                   column_of(12, named(picker->search, "Search processes"), picker->explainer));
    gtk_window_set_default_size(picker->dialog, 560, 560);

    g_signal_connect_swapped(picker->search, "search-changed", G_CALLBACK(filter), picker);
    g_signal_connect_swapped(picker->search, "activate", G_CALLBACK(attach_to_first), picker);
    g_signal_connect_swapped(picker->dialog, "show", G_CALLBACK(on_shown), picker);
    return picker->dialog;
}
