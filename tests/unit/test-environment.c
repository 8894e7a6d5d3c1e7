/* SPDX-License-Identifier: MIT */
#include "tests/unit/unit.h"

#include "agent/launch/environment.h"
#include "daemon/common/text-file.h"

static int read_bytes(const char *bytes, size_t size, Environment *environment, Reason *why) {
    write_file("vars", bytes, size);
    environment_clear(environment);
    return environment_add_file(environment, "vars", why);
}

static void files_as_people_save_them_mean_the_same(void **state) {
    static const char *const texts[] = {
        "A=1\nB=é b\n",
        "\ufeffA=1\r\n\r\nB=é b",
        "\ufeff# caf\xe9\n\n  A = 1 \t\n\t# it's $5\n\tB\t=\té b # caf\xe9\n \n",
        "#!/bin/sh\nexport A=\"1\"\r\n export\tB = 'é b'  # \"why\"\r\n",
        "A=0\nB=é b\nA=1\n",
    };
    _cleanup_(environment_clear) Environment environment = {};
    Reason why;

    FOREACH_ARRAY (text, texts, COUNT_OF(texts)) {
        assert_int_equal(read_bytes(*text, strlen(*text), &environment, &why), 0);
        assert_string_equal(environment_get(&environment, "A"), "1");
        assert_string_equal(environment_get(&environment, "B"), "é b");
    }
}

static void a_value_arrives_as_it_was_meant(void **state) {
    static const char *const cases[][2] = {
        {"A=", "A="},
        {"A= # none", "A="},
        {"A=''", "A="},
        {"A=#fff#0", "A=#fff#0"},
        {"A=d3d11=n,b;dxgi=n", "A=d3d11=n,b;dxgi=n"},
        {"A=-Xmx1g -Dx=y", "A=-Xmx1g -Dx=y"},
        {"A=\" it's # 5$ \"", "A= it's # 5$ "},
        {"A='/usr/$LIB/`x` ~ \"\\'", "A=/usr/$LIB/`x` ~ \"\\"},
        {"A=\"\\\"\\$B\\\\ C:\\new\"", "A=\"$B\\ C:\\new"},
        {"A=€5 voilà 5° ゲーム", "A=€5 voilà 5° ゲーム"},
        {"export =1", "export=1"},
        {"exported=1", "exported=1"},
    };
    _cleanup_(environment_clear) Environment environment = {};
    Reason why;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(read_bytes(cases[i][0], strlen(cases[i][0]), &environment, &why), 0);
        assert_int_equal(environment.count, 1);
        assert_string_equal(environment.assignments[0], cases[i][1]);
    }
}

static void a_mistake_is_named_with_its_line_and_without_its_value(void **state) {
    static const char *const cases[][2] = {
        {"secret", "no ="},
        {"export A", "no ="},
        {"=secret", "\"\" is not a name"},
        {"1A=secret", "\"1A\" is not a name"},
        {"set A=secret", "\"set A\" is not a name"},
        {"A=\"secret\nB=\"", "not closed"},
        {"A='secret", "not closed"},
        {"A=\"secret\\\"", "not closed"},
        {"A='secret'#s", "after its closing quote"},
        {"A=secret\"", "a quote inside"},
        {"A=“secret”", "typographic"},
        {"A=secret:$PATH", "would expand"},
        {"A=\"${secret}\"", "would expand"},
        {"A=$(secret)", "would expand"},
        {"A=\"`secret`\"", "would expand"},
        {"A=`secret`", "would expand"},
        {"A=~/secret", "would expand"},
        {"A=/bin:~/secret", "would expand"},
        {"A=secret\\", "backslash"},
        {"A=secret;", "semicolon"},
        {"A=secret; export A", "like a command"},
        {"A=secret B=2", "another assignment"},
        {"A=secret %command%", "Steam"},
        {"A=secret\u00a0", "no-break"},
        {"A=secret\xe9", "not UTF-8"},
        {"# secret\rB=2", "CR inside"},
    };
    _cleanup_(environment_clear) Environment environment = {};
    char text[100];
    Reason why;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        FORMAT(text, "# first\r\n\n%s\n", cases[i][0]);
        assert_true(read_bytes(text, strlen(text), &environment, &why) < 0);
        assert_int_equal(why.code, REASON_BAD_ENV_FILE);
        assert_non_null(strstr(why.message, "vars, line 3: "));
        assert_non_null(strstr(why.message, cases[i][1]));
        assert_null(strstr(why.message, "secret"));
    }
    assert_true(read_bytes("\xff\xfeX\0=\0", 6, &environment, &why) < 0);
    assert_non_null(strstr(why.message, "vars is UTF-16"));
}

static void one_value_may_fill_the_file(void **state) {
    _cleanup_(environment_clear) Environment environment = {};
    char text[TEXT_FILE_SIZE] = "A=";
    Reason why;

    memset(text + 2, 'x', sizeof(text) - 2);
    assert_int_equal(read_bytes(text, TEXT_FILE_BYTES_MAX, &environment, &why), 0);
    assert_int_equal(strlen(environment_get(&environment, "A")), TEXT_FILE_BYTES_MAX - 2);
    assert_true(read_bytes(text, TEXT_FILE_BYTES_MAX + 1, &environment, &why) < 0);
    assert_non_null(strstr(why.message, "larger than 64 KiB"));
}

UNIT_MAIN(TEST(files_as_people_save_them_mean_the_same), TEST(a_value_arrives_as_it_was_meant),
          TEST(a_mistake_is_named_with_its_line_and_without_its_value),
          TEST(one_value_may_fill_the_file))
