/* SPDX-License-Identifier: MIT */
/* Finds the title of a game that was made with LÖVE, Unity, Unreal or Ren'Py, in the files that
 * each of these engines puts around it. Scripts are only searched, and never run. */
#include <string.h>

#include "daemon/common/text.h"
#include "daemon/helpers/unwind/identity/title.h"
#include "daemon/helpers/unwind/identity/zip.h"

/* A game is a folder, an archive, or an archive at the end of the executable. */
static bool read_love_game(Title *title, const Program *program, const char *game) {
    _cleanup_(bytes_unmap) Bytes archive = file_take_bytes(program_find(program, "%s", game));
    _cleanup_(freep) char *settings =
        archive.start ? zip_read_text(archive, "conf.lua")
                      : file_take_text(program_find(program, "%s/conf.lua", game));

    /* Two dashes begin a comment, and "Untitled" is what LÖVE's template has. */
    return TITLE_FIND_QUOTED(title, settings, "^(-?[^-\"'])*\\<title[ \t]*=[ \t]*") &&
           strcmp(title->text, "Untitled") != 0;
}

bool title_of_love(Title *title, const Program *program) {
    const char *game = program->identity.origin.program_path;
    char path[PATH_MAX];

    if (read_love_game(title, program, program->executable))
        return true;
    if (!text_matches("love*", basename(program->executable)) || !game[0] ||
        !file_take_path(path, program_find(program, "%s", game)))
        return false;
    if (!read_love_game(title, program, game))
        FORMAT(title->text, "%.*s",
               (int)(strlen(basename(path)) - (text_ends_with(path, ".love") ? 5 : 0)),
               basename(path));
    return true;
}

/* The file app.info has the company on its first line, and the product on its second. */
bool title_of_unity(Title *title, const Program *program) {
    const char *path = program->executable;
    _cleanup_(freep) char *info =
        file_take_text(program_find(program, "%.*s_Data/app.info", path_stem_length(path), path));
    const char *product = info ? strchr(info, '\n') : NULL;

    if (product)
        FORMAT(title->text, "%.*s", (int)strcspn(product + 1, "\n"), product + 1);
    return product;
}

/* A packaged game is PROJECT/Binaries/PLATFORM/EXECUTABLE, beside PROJECT/Content/Paks. The title
 * itself is inside those packs, so the project's name has to do unless a Windows build has one. */
bool title_of_unreal(Title *title, const Program *program) {
    const char *binaries = strstr(program->executable, "/Binaries/");
    char project[PATH_MAX];

    if (!binaries)
        return false;
    FORMAT(project, "%.*s", (int)(binaries - program->executable), program->executable);
    _cleanup_(closep) int packs = program_find(program, "%s/Content/Paks", project);
    if (packs >= 0 && !title_of_windows_product(title, program))
        COPY_STRING(title->text, basename(project));
    return packs >= 0;
}

static bool read_renpy_game(Title *title, const Program *program, const char *folder, int length) {
    _cleanup_(freep) char *options =
        file_take_text(program_find(program, "%.*s/game/options.rpy", length, folder));

    return TITLE_FIND_QUOTED(title, options,
                             "^[ \t]*(define[ \t]+)?config\\.name[ \t]*=[ \t]*(_\\()?u?");
}

/* A released game has its executable in GAME/lib/PLATFORM. Ren'Py's own is given a game's folder.
 */
bool title_of_renpy(Title *title, const Program *program) {
    const char *path = program->executable;
    char folder[PATH_MAX];

    if (text_matches("renpy*", program->identity.name[0] ? program->identity.name : basename(path)))
        for (const char *word = NULL; (word = words_next(&program->arguments, word));)
            if (word[0] && read_renpy_game(title, program, word, PATH_MAX))
                return file_take_path(title->project, program_find(program, "%s", word));

    FORMAT(folder, "%.*s", path_folder_length(path), path);
    folder[path_folder_length(folder)] = '\0';
    return read_renpy_game(title, program, path, path_folder_length(path)) ||
           (text_ends_with(folder, "/lib") &&
            read_renpy_game(title, program, folder, path_folder_length(folder)));
}
