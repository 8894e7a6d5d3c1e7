/* SPDX-License-Identifier: MIT */
#include "tests/unit/unit.h"

#include "daemon/common/log-file.h"
#include "daemon/common/paths.h"

static void escaping_keeps_text_and_nothing_else(void **state) {
    static const char *const cases[][2] = {
        {"Ünï \"code\" ゲーム C:\\x", "Ünï \"code\" ゲーム C:\\x"},
        {"a\nb\tc\rd\x7f", "a\\nb\\tc\\x0dd\\x7f"},
        {"\xc2\x9b", "\\xc2\\x9b"},                   /* CSI */
        {"\xe2\x80\xae", "\\xe2\\x80\\xae"},          /* NOLINT: right-to-left override */
        {"\xed\xa0\x80", "\\xed\\xa0\\x80"},          /* a surrogate */
        {"\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80"}, /* past U+10FFFF */
        {"\xc0\x80", "\\xc0\\x80"},                   /* overlong */
        {"cut\xe3\x82", "cut\\xe3\\x82"},
    };
    char once[64], twice[64];

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        text_escape(once, sizeof(once), cases[i][0]);
        text_escape(twice, sizeof(twice), once);
        assert_string_equal(once, cases[i][1]);
        assert_string_equal(twice, once);
    }
}

static void escaping_cuts_between_characters(void **state) {
    char out[6];

    text_escape(out, sizeof(out), "ゲーム");
    assert_string_equal(out, "ゲ");
    assert_int_equal(text_width(out), 2);
    text_escape(out, sizeof(out), "ab\x01");
    assert_string_equal(out, "ab");
}

static void numbers_are_digits_only(void **state) {
    static const char *const wrong[] = {"",   "-1",  "+1",  " 1",
                                        "1 ", "0x1", "101", "99999999999999999999"};
    uint64_t number;

    FOREACH_ARRAY (text, wrong, COUNT_OF(wrong))
        assert_false(text_to_number(*text, 100, &number));
    assert_true(text_to_number("0100", 100, &number));
    assert_int_equal(number, 100);
}

static void an_errno_is_told_in_words(void **state) {
    Reason why;

    reason_set_errno(&why, REASON_FILE_UNWRITABLE, -EACCES, "a\nb");
    assert_string_equal(why.message,
                        "A file could not be written or deleted: a\\nb (Permission denied).");
    reason_set_errno(&why, REASON_FILE_UNWRITABLE, EMFILE, "x");
    assert_int_equal(why.code, REASON_OUT_OF_RESOURCES);
}

static void the_longest_log_line_keeps_its_fields(void **state) {
    LogEntry entry = {.pid = INT32_MAX, .via = VIA_ATTACH};
    char line[LOG_LINE_SIZE], *fields[LOG_FIELD_COUNT];

    memset(entry.executable, 'e', sizeof(entry.executable) - 1);
    for (ReasonCode code = REASON_NONE + 1; code < REASON_COUNT; code++) {
        reason_set(&entry.reason, code, "\t%2000s", "");
        log_line_format(line, &entry);
        assert_true(log_line_split(line, fields));
        assert_int_equal(reason_from_name(fields[LOG_FIELD_CODE]), code);
        assert_string_equal(fields[LOG_FIELD_FIX], reason_info(code)->fix);
    }
}

static void write_fixture(const char *directory, const char *name, const char *text) {
    char path[PATH_MAX];

    assert_int_equal(path_make_directory(directory, 0700), 0);
    FORMAT(path, "%s/%s", directory, name);
    write_file(path, text, strlen(text));
}

static void gpus_are_named_by_driver_and_id(void **state) {
    Machine machine;

    write_fixture("root/etc", "os-release", "NAME=x\nPRETTY_NAME=\"Some Linux 1\"\n");
    write_fixture("root/sys/class/drm/card0/device", "uevent", "DRIVER=i915\nPCI_ID=8086:9A49\n");
    write_fixture("root/sys/class/drm/card0-eDP-1/device", "uevent", "DEVNAME=dri/card0\n");
    write_fixture("root/sys/class/drm/card1/device", "uevent", "DRIVER=vc4\n");
    machine_describe(&machine, "root");

    assert_string_equal(machine.os, "Some Linux 1");
    assert_string_equal(machine.gpus, "i915 (PCI 8086:9A49), vc4");
    assert_string_equal(machine.cpu, "");
}

UNIT_MAIN(TEST(escaping_keeps_text_and_nothing_else), TEST(escaping_cuts_between_characters),
          TEST(numbers_are_digits_only), TEST(an_errno_is_told_in_words),
          TEST(the_longest_log_line_keeps_its_fields), TEST(gpus_are_named_by_driver_and_id))
