/* SPDX-License-Identifier: MIT */
#include "agent/panel/run.h"

#include <fcntl.h>

#include "daemon/common/text.h"

#define LINES_SHOWN 8
#define TAIL_BYTES 1024

/* How the report begins, after whatever the program has printed. */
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

int run_start(Panel *panel, const char *const *command, Reason *why) {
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
