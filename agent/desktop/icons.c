/* SPDX-License-Identifier: MIT */
#include "agent/desktop/icons.h"

#include "agent/desktop/glib.h"
#include "daemon/common/paths.h"

EMBED_FILE(idle_svg, "agent/desktop/icons/" ICON_IDLE ".svg");
EMBED_FILE(recording_svg, "agent/desktop/icons/" ICON_RECORDING ".svg");
EMBED_FILE(failed_svg, "agent/desktop/icons/" ICON_FAILED ".svg");
EMBED_FILE(offline_svg, "agent/desktop/icons/" ICON_OFFLINE ".svg");

char *icons_unpack(void) {
    static const struct {
        const char *name, *svg;
    } icons[] = {{ICON_IDLE, idle_svg},
                 {ICON_RECORDING, recording_svg},
                 {ICON_FAILED, failed_svg},
                 {ICON_OFFLINE, offline_svg}};
    char *directory = g_build_filename(g_get_user_runtime_dir(), AGENT_ICONS_DIRECTORY, NULL);

    g_mkdir_with_parents(directory, 0700);
    FOREACH_ARRAY (icon, icons, COUNT_OF(icons)) {
        g_autofree char *path = g_strdup_printf("%s/%s.svg", directory, icon->name);
        g_autoptr(GError) error = NULL;

        if (!g_file_set_contents_full(path, icon->svg, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0644,
                                      &error))
            g_warning("%s", error->message);
    }
    return directory;
}
