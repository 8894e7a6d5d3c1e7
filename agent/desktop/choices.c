/* SPDX-License-Identifier: MIT */
#include "agent/desktop/choices.h"

#include "agent/desktop/glib.h"
#include "daemon/common/ini-file.h"
#include "daemon/common/paths.h"

#define SECTION "Notifications"

static const IniKey keys[NOTICE_KINDS + 1] = {
    {SECTION, "Recording", &ini_boolean, offsetof(Choices, notify[NOTICE_RECORDING])},
    {SECTION, "Failed", &ini_boolean, offsetof(Choices, notify[NOTICE_FAILED])},
    {SECTION, "Ended", &ini_boolean, offsetof(Choices, notify[NOTICE_ENDED])},
};

static void path_of_choices(char out[PATH_MAX]) {
    snprintf(out, PATH_MAX, "%s/" AGENT_SETTINGS_FILE, g_get_user_config_dir());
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

int choices_set(NoticeKind kind, bool notify, Reason *why) {
    g_autofree char *pattern =
        g_strdup_printf("(\\h*%s\\h*[=:]\\h*)(?:\".*?\"|'.*?'|\\w+)", keys[kind].key);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_autofree char *before = NULL;
    g_autoptr(GError) error = NULL;
    char path[PATH_MAX];

    if (choices_read(&(Choices){}, why) < 0)
        return -ECANCELED;
    path_of_choices(path);
    g_file_get_contents(path, &before, NULL, NULL);

    const char *old = before ?: "";
    g_autoptr(GString) text = g_string_new(NULL);
    g_auto(GStrv) lines = g_strsplit(old, "\n", -1);
    bool found = false;
    for (char **line = lines; *line && (line[1] || **line); line++) {
        g_autofree char *changed = g_regex_replace(regex, *line, -1, 0, notify ? "\\1yes" : "\\1no",
                                                   G_REGEX_MATCH_ANCHORED, NULL);

        found |= g_regex_match(regex, *line, G_REGEX_MATCH_ANCHORED, NULL);
        g_string_append_printf(text, "%s\n", changed);
    }
    if (!found)
        g_string_append_printf(text, "%s%s=%s\n",
                               strcasestr(old, "[" SECTION "]") ? "" : "[" SECTION "]\n",
                               keys[kind].key, notify ? "yes" : "no");

    g_autofree char *directory = g_path_get_dirname(path);
    g_autofree char *target = realpath(path, NULL);
    g_mkdir_with_parents(directory, 0700);
    if (!g_file_set_contents(target ?: path, text->str, -1, &error))
        return reason_set(why, REASON_FILE_UNWRITABLE, "%s", error->message);
    return 0;
}
