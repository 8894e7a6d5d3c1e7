/* SPDX-License-Identifier: MIT */
/* Finds the title that people know a program by, such as "Portal 2" for portal2_linux. Each source
 * of titles is a function that returns whether it found one. */
#pragma once

#include "daemon/helpers/unwind/identity/program.h"
#include "include/rows.h"

typedef struct Title {
    char text[ROW_TEXT_SIZE];

    /* An engine such as Godot runs any number of projects. This is the path of the one that it was
     * told to run. It is empty for a game that comes with its own copy of the engine. */
    char project[PATH_MAX];
} Title;

/* Asks the sources in the order of their worth. The texts are not escaped, and may be empty. */
void title_find(Title *title, const Program *program);

typedef bool TitleSource(Title *title, const Program *program);
TitleSource title_of_steam_app, title_of_steam_shortcut;
TitleSource title_of_godot, title_of_love, title_of_unity, title_of_unreal, title_of_renpy;
TitleSource title_of_windows_product, title_of_flatpak, title_of_desktop_file;

#define TITLE_FIND_QUOTED(title, text_of_file, before) \
    (text_find_quoted((title)->text, sizeof((title)->text), text_of_file, before) != NULL)
