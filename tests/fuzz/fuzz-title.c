/* SPDX-License-Identifier: MIT */
/* The input is a file that may tell a program's title or a translator's version. The target puts it
 * in every place where such a file is looked for, and asks each source of titles. */
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "daemon/helpers/unwind/identity/title.h"
#include "daemon/helpers/unwind/identity/translators.h"
#include "tests/fuzz/fuzz.h"

#define TITLE_IN_SEEDS "Cube Quest"

/* The current directory is the program's root. */
static void link_places(void) {
    static const char *const places[] = {
        "game_Data/app.info",           "game/options.rpy",
        "applications/game.desktop",    "steamapps/appmanifest_620.acf",
        "steamapps/libraryfolders.vdf", "userdata/1/config/shortcuts.vdf"};
    char folder[PATH_MAX];

    FOREACH_ARRAY (place, places, COUNT_OF(places)) {
        for (const char *end = *place; (end = strchr(end + 1, '/'));) {
            FORMAT(folder, "%.*s", (int)(end - *place), *place);
            mkdir(folder, S_IRWXU);
        }
        REQUIRE(symlink("/game.exe", *place) == 0 || errno == EEXIST);
    }
}

bool fuzz_read(const uint8_t *bytes, size_t size) {
    static TitleSource *const sources[] = {title_of_steam_app,       title_of_steam_shortcut,
                                           title_of_godot,           title_of_love,
                                           title_of_unity,           title_of_renpy,
                                           title_of_windows_product, title_of_desktop_file};
    static char environment[] = "SteamGameId=4328521728\0STEAM_COMPAT_CLIENT_INSTALL_PATH=/.\0"
                                "XDG_DATA_HOME=/.\0XDG_DATA_DIRS=none";
    static Outbox outbox;
    bool has_title = false;

    fuzz_write_file("game.exe", bytes, size);
    link_places();

    _cleanup_(closep) int root = open(".", O_PATH | O_CLOEXEC),
                          fd = open("game.exe", O_RDONLY | O_CLOEXEC);
    Pe pe;
    bool is_pe = pe_open(&pe, fd);
    Program program = {root,
                       root,
                       .environment = {environment, sizeof(environment)},
                       .identity.origin.steam_app_id = 620,
                       .executable = "/game.exe",
                       .pe = is_pe ? &pe : NULL};

    FOREACH_ARRAY (source, sources, COUNT_OF(sources)) {
        Title title = {};

        has_title |= (*source)(&title, &program) && strcmp(title.text, TITLE_IN_SEEDS) == 0;
        REQUIRE(memchr(title.text, '\0', sizeof(title.text)));
    }

    outbox.used = 0;
    translators_examine(&program, &(Module){.path = "/d3d11.dll", .fd = fd}, &outbox);
    bytes_unmap(&pe.file);
    return has_title || memmem(outbox.packet, outbox.used, "2.7.1", sizeof("2.7.1"));
}
