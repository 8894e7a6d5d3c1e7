/* SPDX-License-Identifier: MIT */
/* Steam keeps each game's name in a manifest, in the library folder that holds the game. The names
 * of the other programs that a user has added to Steam are in that user's list of shortcuts. */
#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

#include "daemon/common/plain-file.h"
#include "daemon/common/text.h"
#include "daemon/helpers/unwind/identity/title.h"

/* A shortcut's game id has its own id in the upper half, and this in the lower. */
#define GAME_ID_OF_SHORTCUT 0x02000000

#define LIBRARIES_MAX 64

/* Steam's container may hide Steam's own files from a game, so these alone are also looked for
 * outside its root. There the path must end in the name that @format gives it: it may neither be
 * cut short nor end in a link. */
_printf_(2) static int find_steams(const Program *program, const char *format, ...) {
    char path[PATH_MAX];
    va_list arguments;

    va_start(arguments, format);
    int length = vsnprintf(path, sizeof(path), format, arguments);
    va_end(arguments);
    if (length >= PATH_MAX)
        return -1;

    int handle = program_find(program, "%s", path);
    return handle < 0 && path[0] == '/' ? open(path, AS_HANDLE | O_NOFOLLOW) : handle;
}

static bool ask_library(Title *title, const Program *program, const char *library, int length) {
    _cleanup_(freep) char *manifest =
        file_take_text(find_steams(program, "%.*s/steamapps/appmanifest_%" PRId64 ".acf", length,
                                   library, program->identity.origin.steam_app_id));

    return TITLE_FIND_QUOTED(title, manifest, "\"name\"[ \t]*");
}

static bool ask_library_around(Title *title, const Program *program, const char *path) {
    const char *end = strstr(path, "/steamapps/");

    return end && ask_library(title, program, path, (int)(end - path));
}

static bool ask_libraries(Title *title, const Program *program, const char *steam) {
    _cleanup_(freep) char *list =
        file_take_text(find_steams(program, "%s/steamapps/libraryfolders.vdf", steam));
    const char *rest = list;
    char library[PATH_MAX];

    for (int i = 0; i < LIBRARIES_MAX &&
                    (rest = text_find_quoted(library, sizeof(library), rest, "\"path\"[ \t]*"));
         i++)
        if (ask_library(title, program, library, PATH_MAX))
            return true;
    return ask_library(title, program, steam, PATH_MAX);
}

/* Calls @ask with each place where Steam itself may be installed. */
static bool ask_steam(Title *title, const Program *program,
                      bool (*ask)(Title *title, const Program *program, const char *steam)) {
    static const struct {
        const char *variable, *below;
    } places[] = {{"STEAM_COMPAT_CLIENT_INSTALL_PATH", ""},
                  {"HOME", "/.steam/steam"},
                  {"HOME", "/.local/share/Steam"}};
    char steam[PATH_MAX];

    FOREACH_ARRAY (place, places, COUNT_OF(places)) {
        const char *folder = words_variable(&program->environment, place->variable);

        FORMAT(steam, "%s%s", folder, place->below);
        if (folder[0] && ask(title, program, steam))
            return true;
    }
    return false;
}

bool title_of_steam_app(Title *title, const Program *program) {
    char cwd[PATH_MAX];

    return program->identity.origin.steam_app_id &&
           (ask_library_around(title, program, program->executable) ||
            (file_take_path(cwd, program_find(program, ".")) &&
             ask_library_around(title, program, cwd)) ||
            ask_steam(title, program, ask_libraries));
}

static uint32_t shortcut_id(const Program *program) {
    uint64_t id;

    return text_to_number(words_variable(&program->environment, "SteamGameId"), UINT64_MAX, &id) &&
                   (uint32_t)id == GAME_ID_OF_SHORTCUT
               ? id >> 32
               : 0;
}

/* In this binary file, each value follows a byte for its type and its key. A shortcut begins with
 * its id and its name. */
static bool find_shortcut(Title *title, Bytes list, uint32_t id) {
    struct __attribute__((packed)) {
        char key[sizeof("\2appid")];
        uint32_t id;
    } start = {"\2appid", id};
    const uint8_t *found = list.start ? memmem(list.start, list.size, &start, sizeof(start)) : NULL;
    Bytes rest = found ? bytes_from(list, found - list.start + sizeof(start)) : (Bytes){};

    COPY_STRING(title->text, bytes_text(rest, sizeof("\1AppName")));
    return strcasecmp(bytes_text(rest, 0), "\1AppName") == 0;
}

static bool ask_users(Title *title, const Program *program, const char *steam) {
    _cleanup_(closedirp) DIR *users =
        file_take_folder(find_steams(program, "%s/userdata/.", steam));

    for (const struct dirent *user; users && (user = readdir(users));) {
        _cleanup_(bytes_unmap) Bytes list = file_take_bytes(
            find_steams(program, "%s/userdata/%s/config/shortcuts.vdf", steam, user->d_name));

        if (find_shortcut(title, list, shortcut_id(program)))
            return true;
    }
    return false;
}

bool title_of_steam_shortcut(Title *title, const Program *program) {
    return shortcut_id(program) && ask_steam(title, program, ask_users);
}
