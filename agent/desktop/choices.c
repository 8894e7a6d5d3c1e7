/* SPDX-License-Identifier: MIT */
#include "agent/desktop/choices.h"

#include "agent/desktop/glib.h"
#include "daemon/common/ini-file.h"

#define SECTION "Notifications"

static const IniKey keys[NOTICE_KINDS + 1] = {
    {SECTION, "Recording", &ini_boolean, offsetof(Choices, notify[NOTICE_RECORDING])},
    {SECTION, "Failed", &ini_boolean, offsetof(Choices, notify[NOTICE_FAILED])},
    {SECTION, "Ended", &ini_boolean, offsetof(Choices, notify[NOTICE_ENDED])},
};

static void path_of_choices(char out[PATH_MAX]) {
    snprintf(out, PATH_MAX, "%s/gfxmon/agent.conf", g_get_user_config_dir());
}

int choices_read(Choices *choices, Reason *why) {
    const Choices defaults = {{true, true, true}};
    char path[PATH_MAX];

    *choices = defaults;
    path_of_choices(path);
    int r = ini_file_read(path, false, keys, choices, why);
    if (r < 0)
        *choices = defaults;
    return r;
}

int choices_write(const Choices *choices, Reason *why) {
    g_autoptr(GString) text = g_string_new("[" SECTION "]\n");
    g_autoptr(GError) error = NULL;
    char path[PATH_MAX];

    for (NoticeKind kind = 0; kind < NOTICE_KINDS; kind++)
        g_string_append_printf(text, "%s=%s\n", keys[kind].key,
                               choices->notify[kind] ? "yes" : "no");

    path_of_choices(path);
    g_autofree char *directory = g_path_get_dirname(path);
    g_mkdir_with_parents(directory, 0700);
    if (!g_file_set_contents(path, text->str, -1, &error))
        return reason_set(why, REASON_FILE_UNWRITABLE, "%s", error->message);
    return 0;
}
