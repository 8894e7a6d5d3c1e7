/* SPDX-License-Identifier: MIT */
#include "tests/unit/unit.h"

#include <fcntl.h>

#include "daemon/detect/lineage.h"

/* @line has a | for the end of each word. */
static Identity identify(const char *executable, const char *alias, const char *line) {
    char words[256];
    Identity identity;

    COPY_STRING(words, line);
    for (char *end = words; (end = strchr(end, '|'));)
        *end++ = '\0';
    write_file("cmdline", words, strlen(line));

    _cleanup_(closep) int fd = open("cmdline", O_RDONLY | O_CLOEXEC);
    identity_read(&identity, executable, alias, fd, -1);
    return identity;
}

static void an_interpreter_goes_by_what_it_runs(void **state) {
    static const char *const cases[][3] = {
        {"java", "java|-Xmx2G|-jar|/opt/My Game.jar|--fast|", "My Game.jar"},
        {"java", "java|-cp|a.jar:b.jar|net.example.Main|", "net.example.Main"},
        {"python3.11", "python3|-m|game|", "game"},
        {"python3.11", "python3|-uc|import game|", ""},
        {"python3.11", "python3|", ""},
        {"wine64-preloader", "C:\\Games\\GAME.EXE|-dx11|||", "GAME.EXE"},
        {"wine64", "Z:\\games\\game|other.exe|", "game.exe"},
        {"python3", "python3|-mgame|level|", "game"},
        {"python3", "python3|-uX|dev|game.py|", "game.py"},
        {"wine-preloader", "/usr/lib/wine/wine|", ""},
        {"mono-sgen", "mono|--debug|./Game.exe|", "Game.exe"},
        {"ld-linux-x86-64.so.2", "ld.so|--library-path|lib|bin/game|", "game"},
        {"love", "love|games/pong/.|", "pong"},
        {"vkcube", "vkcube|script.py|", ""},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Identity identity = identify(cases[i][0], "MainThread", cases[i][1]);

        assert_string_equal(identity.name, cases[i][2]);
    }
}

static void a_program_goes_by_the_file_that_was_executed(void **state) {
    /* The executable, the main thread's name and the command line; the name and the path. */
    static const char *const cases[][5] = {
        {"game", "MainThread", "./game|level|", "", ""},
        {"game", "exe", "/proc/self/exe|--restarted|", "", ""},
        {"game", "main", "./game|main|", "", ""},
        {"game", "exe", "exe|", "", ""},
        {"game", "3", "/dev/fd/3|", "", ""},
        {"ioquake3", "openarena", "/usr/games/openarena|", "openarena", ""},
        {"guile", "a-game-with-a-l", "guile|-s|/opt/a-game-with-a-long-name|",
         "a-game-with-a-long-name", "/opt/a-game-with-a-long-name"},
        {"python3.11", "python3", "python3|pong/main.py|", "main.py", "pong/main.py"},
        {"python3.11", "python3", "python3|-m|pong.main|", "pong.main", ""},
        {"java", "java", "java|net.example.Main|", "net.example.Main", ""},
        {"wine64", "GAME.EXE", "C:\\Games\\GAME.EXE|", "GAME.EXE", "C:\\Games\\GAME.EXE"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Identity identity = identify(cases[i][0], cases[i][1], cases[i][2]);

        assert_string_equal(identity.name, cases[i][3]);
        assert_string_equal(identity.origin.program_path, cases[i][4]);
    }
}

/* Pids that no process has, as after their launchers have ended. */
enum {
    STORE = 5000001,
    SCRIPT,
    GAME,
    OTHER
};

static void launchers_that_have_ended_are_remembered_for_a_while(void **state) {
    static Lineage lineage;
    const Step steps[] = {
        {STEP_FORK, STORE, .parent = getpid()},     {STEP_EXEC, STORE, .name = "store"},
        {STEP_FORK, SCRIPT, .parent = STORE},       {STEP_EXEC, SCRIPT, .name = "wine"},
        {STEP_RENAME, SCRIPT, .name = "start.exe"}, {STEP_FORK, GAME, .parent = SCRIPT},
        {STEP_EXEC, GAME, .name = "game"},
    };
    Origin origin;

    FOREACH_ARRAY (step, steps, COUNT_OF(steps))
        lineage_add(&lineage, step);
    lineage_find_launchers(&lineage, &(Process){GAME}, getpid(), &origin, (pid_t[LAUNCHERS_MAX]){});
    assert_string_equal(origin.launchers[0], "store");
    assert_string_equal(origin.launchers[1], "start.exe");
    assert_string_equal(origin.launchers[2], "");
    assert_true(lineage_descends_from(&lineage, GAME, getpid()));
    assert_false(lineage_descends_from(&lineage, GAME, OTHER));

    for (int i = 0; i < LINEAGE_STEPS; i++)
        lineage_add(&lineage, &(Step){STEP_EXEC, OTHER, .name = "other"});
    assert_false(lineage_descends_from(&lineage, GAME, getpid()));
}

UNIT_MAIN(TEST(an_interpreter_goes_by_what_it_runs),
          TEST(a_program_goes_by_the_file_that_was_executed),
          TEST(launchers_that_have_ended_are_remembered_for_a_while))
