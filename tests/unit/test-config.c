/* SPDX-License-Identifier: MIT */
#include "tests/unit/unit.h"

#include "daemon/base/config.h"

static int read_bytes(const char *bytes, size_t size, Config *config, Reason *why) {
    write_file("conf", bytes, size);
    config_init(config);
    config->file = "conf";
    return config_read(config, why);
}

static void files_as_people_save_them_mean_the_same(void **state) {
    static const char *const texts[] = {
        "[Detect]\nAuto=no\n[Log]\nMaxSize=2M\n",
        "[Detect]\nAuto=\"no\"\n[Log]\nMaxSize=\"2M\" # why\n",
        "\xef\xbb\xbf[Detect]\r\nAuto=no\r\n\r\n[Log]\r\nMaxSize=2M",
        "[detect]\nAUTO = Off ; why\n[LOG]\nmaxsize = 2048 kb  # why\n",
        "# a comment\n  [Detect]\n\tAuto=yes\n\tAuto=false\n  [Log]\n  MaxSize=2MiB\n",
    };
    Config config;
    Reason why;

    FOREACH_ARRAY (text, texts, COUNT_OF(texts)) {
        assert_int_equal(read_bytes(*text, strlen(*text), &config, &why), 0);
        assert_false(config.auto_detect);
        assert_int_equal(config.log_bytes, 2 << 20);
    }
}

static void a_mistake_is_named_with_its_line(void **state) {
    static const char *const cases[][2] = {
        {"[Detect]\n\nAtuo=no\n", "line 3: there is no key \"Atuo\""},
        {"Auto=no\n", "line 1: Auto belongs under [Detect]"},
        {"[Detect]\nAuto\nAuto=maybe\n", "line 2: it is neither"},
        {"[Log]\nMaxSize=1,5M\n", "line 2: MaxSize must be"},
        {"[Log]\nDebug=verbose\n", "line 2: Debug must be yes or no"},
        {"[Log]\nMaxSize=100\n", "line 2: MaxSize must be"},
        {"[Log]\nMaxSize=-1K\n", "line 2: MaxSize must be"},
        {"[Detect]\nIgnore=my game\n", "line 2: Ignore must be up to 256 names with commas"},
        {"[Detect]\nIgnore=a;b\n", "commas"},
        {"[Detect]\nIgnore=a,\u00a0b\n", "no-break"},
        {"[Detect]\nIgnore=“a”\n", "straight quotes"},
        {"[Detect]\nIgnore=\"game\n", "line 2: Ignore must be"},
        {"[Metrics]\nTextFile=gfxmon.prom\n", "line 2: TextFile must be a path that begins with /"},
        {"[Metrics]\nTextFile=/var/lib/node-exporter/\n", "ends in .prom"},
        {"[Metrics]\nPrograms=one,my game\n", "line 2: Programs must be"},
        {"[Detect]\rAuto=no\r", "CR alone"},
    };
    Config config;
    Reason why;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_true(read_bytes(cases[i][0], strlen(cases[i][0]), &config, &why) < 0);
        assert_non_null(strstr(why.message, cases[i][1]));
        config_finish(&config);
    }
    assert_true(read_bytes("\xff\xfe[\0", 4, &config, &why) < 0);
    assert_non_null(strstr(why.message, "UTF-16"));
}

static void lists_of_names_as_people_write_them_mean_the_same(void **state) {
    static const char *const texts[] = {
        "[Detect]\nIgnore=one,\"my game\",*.exe\n",
        "[Detect]\r\nignore = one, 'my game' ,*.exe, ; why\r\n",
        "[Detect]\nIgnore=one # why\nIgnore=\"my game\"\nIgnore=\nIGNORE=*.exe\n",
    };
    Config config;
    Reason why;

    FOREACH_ARRAY (text, texts, COUNT_OF(texts)) {
        assert_int_equal(read_bytes(*text, strlen(*text), &config, &why), 0);
        assert_int_equal(config.rules.count, 3);
        assert_string_equal(config.rules.items[1].pattern, "my game");
        assert_non_null(rules_match(&config.rules, (const char *[]){"GAME.EXE", NULL}));
        config_finish(&config);
    }
}

static void only_a_comment_may_be_long(void **state) {
    char text[70000];
    Config config;
    Reason why;

    FORMAT(text, "#%1000s\n[Detect]\nAuto=no%1000s\n", "x", "x");
    assert_true(read_bytes(text, strlen(text), &config, &why) < 0);
    assert_non_null(strstr(why.message, "line 3: it is longer"));

    memset(text, '\n', sizeof(text));
    assert_true(read_bytes(text, sizeof(text), &config, &why) < 0);
    assert_non_null(strstr(why.message, "larger than 64 KiB"));
}

UNIT_MAIN(TEST(files_as_people_save_them_mean_the_same), TEST(a_mistake_is_named_with_its_line),
          TEST(lists_of_names_as_people_write_them_mean_the_same), TEST(only_a_comment_may_be_long))
