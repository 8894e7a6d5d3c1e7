/* SPDX-License-Identifier: MIT */
#include "agent/desktop/sibling.h"

#include "daemon/common/paths.h"

typedef struct Request {
    AnswerHandler *handler;
    void *data;
} Request;

GSubprocess *sibling_launch(GSubprocessLauncher *launcher, const char *const *words, Reason *why) {
    g_auto(GStrv) command = g_strdupv((char **)words);
    g_autoptr(GError) error = NULL;
    char path[PATH_MAX] = "";

    path_of_sibling(path, words[0]);
    g_free(command[0]);
    command[0] = g_strdup(path);

    GSubprocess *process =
        g_subprocess_launcher_spawnv(launcher, (const char *const *)command, &error);
    if (!process)
        reason_set(why, REASON_NOT_INSTALLED, "%s", error->message);
    return process;
}

GSubprocess *sibling_start(const char *const *words, GSubprocessFlags flags, Reason *why) {
    g_autoptr(GSubprocessLauncher) launcher = g_subprocess_launcher_new(flags);

    return sibling_launch(launcher, words, why);
}

static void on_output(GObject *process, GAsyncResult *outcome, void *data) {
    g_autofree Request *request = data;
    g_autofree char *output = NULL, *errors = NULL;
    Reason why;

    g_subprocess_communicate_utf8_finish(G_SUBPROCESS(process), outcome, &output, &errors, NULL);
    _cleanup_(cJSON_Deletep) cJSON *result = cJSON_Parse(output ?: "");
    reason_set(&why, REASON_NOT_INSTALLED, "gfxmon gave no answer (%s)", errors ?: "");
    request->handler(request->data, result, result ? NULL : &why);
}

void sibling_ask(const char *const *words, AnswerHandler *handler, void *data) {
    Reason why;
    g_autoptr(GSubprocess) process =
        sibling_start(words, G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_PIPE, &why);

    if (process)
        g_subprocess_communicate_utf8_async(process, NULL, NULL, on_output,
                                            g_memdup2(&(Request){handler, data}, sizeof(Request)));
    else
        handler(data, NULL, &why);
}
