/* SPDX-License-Identifier: MIT */
#include "daemon/helpers/unwind/identity/title.h"

#include <ctype.h>
#include <string.h>

static bool trim(char *text) {
    size_t start = strspn(text, " \t"), end = strlen(text);

    while (end > start && isspace((unsigned char)text[end - 1]))
        end--;
    memmove(text, text + start, end - start);
    text[end - start] = '\0';
    return text[0];
}

static bool ask(Title *title, const Program *program, TitleSource *const *sources) {
    for (; *sources; sources++)
        if ((*sources)(title, program) && trim(title->text))
            return true;
    title->text[0] = '\0';
    return false;
}

void title_find(Title *title, const Program *program) {
    static TitleSource *const engines[] = {title_of_godot,  title_of_love,  title_of_unity,
                                           title_of_unreal, title_of_renpy, NULL};
    static TitleSource *const steam[] = {title_of_steam_app, title_of_steam_shortcut, NULL};
    static TitleSource *const packages[] = {title_of_windows_product, title_of_flatpak,
                                            title_of_desktop_file, NULL};
    Title listed = {};

    *title = (Title){};
    bool has_title = ask(title, program, engines);

    /* A project in Steam's library or inside a Flatpak is that app. Any other is only run by the
     * app, as one's own game is by Steam's copy of Godot. */
    if ((program->identity.origin.steam_app_id && strstr(title->project, "/steamapps/")) ||
        (program->identity.origin.flatpak_id[0] && strncmp(title->project, "/app/", 5) == 0))
        title->project[0] = '\0';
    if (title->project[0])
        return;
    if (ask(&listed, program, steam) || (!has_title && ask(&listed, program, packages)))
        *title = listed;
}
