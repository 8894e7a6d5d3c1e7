/* SPDX-License-Identifier: MIT */
/* The dialog "Analyze application…" is a form for `gfxmon run`. The program goes on if the window
 * is closed. */
#include <fcntl.h>

#include "agent/launch/child.h"
#include "agent/panel/panel.h"
#include "daemon/common/text.h"

#define LINES_SHOWN 8
#define TAIL_BYTES 1024

/* The JSON report begins like this, after whatever the program has printed. */
#define REPORT_START "{\"id\":\""

/* The output goes to files, because a pipe would break when the window is closed. */
typedef struct Run {
    Panel *panel;
    int output, errors;
} Run;

static void run_free(Run *run) {
    closep(&run->output);
    closep(&run->errors);
    g_free(run);
}

DEFINE_CLEANUP(Run *, run_free)

static int open_scratch(void) {
    g_autofree char *path = g_build_filename(g_get_user_cache_dir(), "gfxmon-XXXXXX", NULL);

    g_mkdir_with_parents(g_get_user_cache_dir(), 0700);
    int fd = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
    if (fd >= 0)
        unlink(path);
    return fd;
}

static void open_capture(const Run *run) {
    g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(run->output, false, NULL);
    const char *text = file ? g_mapped_file_get_contents(file) : NULL;
    size_t size = text ? g_mapped_file_get_length(file) : 0, start = size;

    while (start > 0 && (start == size || text[start - 1] != '\n'))
        start--;

    const char *json =
        size ? memmem(text + start, size - start, REPORT_START, strlen(REPORT_START)) : NULL;
    _cleanup_(cJSON_Deletep) cJSON *report =
        json ? cJSON_ParseWithLength(json, text + size - json) : NULL;
    if (report)
        captures_open(run->panel, json_string(report, "path"));
}

static void show_messages(const Run *run, int status) {
    g_autofree char *title = g_strdup_printf("The program ended with exit status %d", status);
    g_autoptr(GString) body = g_string_new(NULL);
    char tail[TAIL_BYTES + 1] = {};

    if (pread(run->errors, tail, TAIL_BYTES,
              MAX(lseek(run->errors, 0, SEEK_CUR) - TAIL_BYTES, 0)) <= 0)
        COPY_STRING(tail, "It left no message.");

    g_auto(GStrv) lines = g_strsplit(g_strstrip(tail), "\n", -1);
    for (int i = MAX((int)g_strv_length(lines) - LINES_SHOWN, 0); lines[i]; i++) {
        char line[300];

        text_escape(line, sizeof(line), lines[i]);
        g_string_append_printf(body, "%s%s", body->len ? "\n" : "", line);
    }
    panel_alert(run->panel, title, body->str);
}

static void on_ended(GObject *object, GAsyncResult *result, void *data) {
    _cleanup_(run_freep) Run *run = data;
    GSubprocess *process = G_SUBPROCESS(object);

    open_capture(run);
    if (g_subprocess_get_if_exited(process) && g_subprocess_get_exit_status(process))
        show_messages(run, g_subprocess_get_exit_status(process));
}

/* Starts `gfxmon run --json`. When it ends, the window opens its capture, and shows the last
 * messages of a program that failed. */
static int run_start(Panel *panel, const char *const *command, Reason *why) {
    _cleanup_(run_freep) Run *run =
        g_memdup2(&(Run){panel, open_scratch(), open_scratch()}, sizeof(Run));
    g_autoptr(GSubprocessLauncher) launcher = g_subprocess_launcher_new(0);

    if (run->output < 0 || run->errors < 0)
        return reason_set_errno(why, REASON_FILE_UNWRITABLE, errno, "%s", g_get_user_cache_dir());
    g_subprocess_launcher_take_stdout_fd(launcher, dup(run->output));
    g_subprocess_launcher_take_stderr_fd(launcher, dup(run->errors));

    g_autoptr(GSubprocess) process = sibling_launch(launcher, command, why);
    if (!process)
        return -ECANCELED;
    g_subprocess_wait_async(process, NULL, on_ended, TAKE(run));
    return 0;
}

typedef struct Launcher {
    Panel *panel;
    GtkWindow *dialog;
    GtkEditable *program, *arguments, *directory;
    GtkTextBuffer *variables;
    GtkWidget *problem;
} Launcher;

/* People type paths as in a shell, so a leading ~ is expanded. */
static char *path_in(GtkEditable *entry) {
    g_autofree char *text = g_strstrip(g_strdup(gtk_editable_get_text(entry)));

    return text[0] == '~' && strchr("/", text[1]) ? g_strconcat(g_get_home_dir(), text + 1, NULL)
                                                  : g_strdup(text);
}

static int start(Launcher *launcher, Reason *why) {
    g_autofree char *program = path_in(launcher->program),
                    *directory = path_in(launcher->directory);
    g_autofree char *line =
        g_strconcat("program ", gtk_editable_get_text(launcher->arguments), NULL);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    _cleanup_(child_clear) Child child = CHILD_INIT;
    g_autofree char *variables = NULL;
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) words = NULL;

    if (!launcher->panel->remote.running)
        return reason_set_plain(why, REASON_DAEMON_NOT_RUNNING);
    if (!program[0])
        return reason_set(why, REASON_PROGRAM_NOT_FOUND, "the field Program is empty");
    if (!g_shell_parse_argv(line, NULL, &words, &error))
        return reason_set(why, REASON_PROGRAM_NOT_STARTED,
                          "a quote in its arguments is not closed");

    /* A game often looks for its data in its own directory. */
    if (!directory[0] && program[0] == '/')
        g_free(TAKE_AS(directory, g_path_get_dirname(program)));
    g_free(TAKE_AS(words[0], g_strdup(program)));
    g_object_get(launcher->variables, "text", &variables, NULL);
    if (environment_add_lines(&child.environment, variables, "Environment", why) < 0 ||
        child_prepare(&child, words, directory[0] ? directory : NULL, why) < 0)
        return -ECANCELED;

    g_strv_builder_add_many(builder, "gfxmon", "run", "--json", "--cwd",
                            directory[0] ? directory : ".", NULL);
    FOREACH_ARRAY (assignment, child.environment.assignments, child.environment.count)
        g_strv_builder_add_many(builder, "--env", *assignment, NULL);
    g_strv_builder_add(builder, "--");
    g_strv_builder_addv(builder, (const char **)words);

    g_auto(GStrv) command = g_strv_builder_end(builder);
    return run_start(launcher->panel, (const char *const *)command, why);
}

static void on_start(Launcher *launcher) {
    Reason why;

    box_empty(launcher->problem);
    if (start(launcher, &why) < 0)
        box_add(launcher->problem, reason_card_new(&why));
    else
        gtk_window_close(launcher->dialog);
}

static void set_path(void *entry, const char *path) {
    if (g_utf8_validate(path, -1, NULL))
        gtk_editable_set_text(entry, path);
}

static void browse_programs(GtkWidget *entry) {
    choose_path(entry, "Choose the program", GTK_FILE_CHOOSER_ACTION_OPEN, set_path, entry);
}

static void browse_directories(GtkWidget *entry) {
    choose_path(entry, "Choose the directory", GTK_FILE_CHOOSER_ACTION_SELECT_FOLDER, set_path,
                entry);
}

static void add_label(GtkGrid *grid, int row, const char *label, GtkWidget *field) {
    gtk_grid_attach(grid,
                    g_object_new(GTK_TYPE_LABEL, "label", label, "xalign", 1.0, "valign",
                                 GTK_ALIGN_START, "margin-top", 8, NULL),
                    0, row, 1, 1);
    named(field, "%s", label);
}

static GtkEditable *add_entry(GtkGrid *grid, int row, const char *label, const char *hint,
                              void *browse) {
    GtkWidget *entry = g_object_new(GTK_TYPE_ENTRY, "hexpand", true, "placeholder-text", hint,
                                    "activates-default", true, NULL);
    g_autofree char *name = g_strconcat("Browse for ", label, NULL);

    add_label(grid, row, label, entry);
    gtk_grid_attach(grid, entry, 1, row, 1, 1);
    if (browse)
        gtk_grid_attach(grid, icon_button_new("document-open-symbolic", name, browse, entry), 2,
                        row, 1, 1);
    return GTK_EDITABLE(entry);
}

GtkWindow *launcher_new(Panel *panel) {
    GtkGrid *grid = g_object_new(GTK_TYPE_GRID, "row-spacing", 10, "column-spacing", 10, NULL);
    GtkWidget *variables = g_object_new(GTK_TYPE_TEXT_VIEW, "monospace", true, "accepts-tab", false,
                                        "wrap-mode", GTK_WRAP_CHAR, NULL);
    Launcher *launcher = g_new(Launcher, 1);

    *launcher = (Launcher){panel, .variables = gtk_text_view_get_buffer(GTK_TEXT_VIEW(variables)),
                           .problem = column_of(0, NULL)};
    launcher->program = add_entry(grid, 0, "Program", "A command or a file", browse_programs);
    launcher->arguments = add_entry(grid, 1, "Arguments", "With quotes, as in a shell", NULL);
    launcher->directory =
        add_entry(grid, 2, "Directory", "The program's own directory", browse_directories);
    add_label(grid, 3, "Environment", styled(variables, "variables"));
    gtk_grid_attach(grid,
                    column_of(4,
                              g_object_new(GTK_TYPE_SCROLLED_WINDOW, "min-content-height", 90,
                                           "has-frame", true, "child", variables, NULL),
                              line_new("caption dim-label", "One NAME=VALUE per line")),
                    1, 3, 1, 1);

    launcher->dialog = dialog_new(panel->window, "Analyze an application",
                                  button_new("_Start", on_start, launcher),
                                  column_of(12, GTK_WIDGET(grid), launcher->problem));
    g_signal_connect_swapped(launcher->dialog, "show", G_CALLBACK(gtk_widget_grab_focus),
                             launcher->program);
    return launcher->dialog;
}
